import type { Settings } from '@/server/platform/settings';
import { trustedAuthorities } from '@/server/sandbox/network/outbound';

/** How the image build reaches package registries. */
export interface BuildNetwork {
  aptMirror?: string;
  proxyVariables: Record<string, string>;
  /** Every authority to trust, as PEM, when there are more than the public ones. */
  authorities?: string;
}

export async function buildNetwork({
  sandbox,
  network,
}: Pick<Settings, 'sandbox' | 'network'>): Promise<BuildNetwork> {
  const { httpsProxy, noProxy } = network;
  return {
    aptMirror: sandbox.aptMirror,
    proxyVariables: {
      // apt fetches over plain HTTP, and reads only the lowercase names.
      ...(httpsProxy && { http_proxy: httpsProxy, https_proxy: httpsProxy }),
      ...(noProxy && { no_proxy: noProxy }),
    },
    authorities: await trustedAuthorities(network),
  };
}
