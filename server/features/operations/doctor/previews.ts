import { lookup } from 'node:dns/promises';
import { messageOf } from '@/lib/protocol/errors';
import { isLocal, originOf, requireUsable, type Site } from '@/server/http/preview-hosts';
import { newId } from '@/server/platform/ids';
import type { Verdict } from './finding';

const LIMIT_MS = 10_000;

export interface Network {
  lookup(host: string): Promise<unknown>;
  fetch: typeof fetch;
}

/** Goes the way that a browser would to a preview that nobody has: DNS, and if Berth runs, TLS and the proxy. */
export async function checkPreviews(
  site: Site,
  isRunning: boolean,
  network: Network = { lookup, fetch },
): Promise<Verdict> {
  requireUsable(site);
  const names = `*.${site.previewDomain}`;
  if (isLocal(site.previewDomain)) return `${names} serves browsers on this machine, with no DNS.`;
  const url = new URL(originOf(site, { sessionId: newId(), port: 3000 }));
  await network.lookup(url.hostname).catch((error: unknown) => {
    throw new Error(
      `${names} does not resolve (${messageOf(error)}). Add a wildcard DNS record that leads to Berth.`,
    );
  });
  if (!isRunning)
    return { warning: `${names} resolves. Check again while Berth runs, to see that it leads there.` };

  const remedy = `Have the reverse proxy pass ${names} to Berth with its Host header, under a wildcard certificate.`;
  const response = await network
    .fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(LIMIT_MS) })
    .catch((error: Error) => {
      throw new Error(`${url.origin} cannot be reached (${messageOf(error.cause ?? error)}). ${remedy}`);
    });
  if ((await response.text()).includes('<title>Berth preview</title>')) return `${names} leads to Berth.`;
  throw new Error(`${url.origin} answers with ${response.status}, and not as a preview. ${remedy}`);
}
