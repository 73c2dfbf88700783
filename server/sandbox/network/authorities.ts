import { readFile } from 'node:fs/promises';
import { rootCertificates } from 'node:tls';
import { messageOf } from '@/lib/protocol/errors';
import type { Settings } from '@/server/platform/settings';
import { SandboxError } from '@/server/sandbox/sandbox';

/** The public authorities and the company's own, as PEM. Nothing if there are only the public ones. */
export async function trustedAuthorities({ extraCaFile }: Settings['network']): Promise<string | undefined> {
  if (!extraCaFile) return undefined;
  const text = await readFile(extraCaFile, 'utf8').catch((error: unknown) => {
    throw new SandboxError(`The file named by NODE_EXTRA_CA_CERTS cannot be read: ${messageOf(error)}`);
  });
  // Such a file sometimes holds a private key too, which must reach no image or sandbox.
  const certificates = text.match(/-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+/g) ?? [];
  return `${[...rootCertificates, ...certificates].join('\n')}\n`;
}
