// The certificate authorities that a sandbox's programs trust, where the server has more than the public ones.
import { createHash } from 'node:crypto';
import { writeFile } from '@/lib/executor/files';
import { OperationFailure, STATE_FOLDER } from '@/lib/executor/operation';
import type { Executor } from '@/server/sandbox/sandbox';

export const AUTHORITIES_PATH = `${STATE_FOLDER}/authorities.pem`;
/** Java reads no PEM. */
export const JAVA_AUTHORITIES_PATH = `${STATE_FOLDER}/authorities.jks`;

export async function installAuthorities(sandbox: Executor, pem: string, signal: AbortSignal): Promise<void> {
  const files = { [AUTHORITIES_PATH]: Buffer.from(pem), [JAVA_AUTHORITIES_PATH]: javaKeyStore(pem) };
  for (const [path, body] of Object.entries(files)) {
    await sandbox.call(writeFile, { path }, { body, signal }).catch((error: unknown) => {
      // A full disk must not stop the command that would clear it.
      if (!(error instanceof OperationFailure)) throw error;
    });
  }
}

const JKS = {
  magic: 0xfeedfeed,
  version: 2,
  trustedEntry: 2,
  salt: 'Mighty Aphrodite',
  password: 'changeit',
};

/** In the JKS format, which every Java reads. The password is that of Java's own store. */
function javaKeyStore(pem: string): Buffer {
  const int = (value: number): Buffer => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const name = (text: string): Buffer[] => [int(text.length).subarray(2), Buffer.from(text)];
  const certificates = [...pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)/g)];
  const entries = certificates.flatMap(([, base64 = ''], index) => {
    const der = Buffer.from(base64, 'base64');
    const date = Buffer.alloc(8);
    return [
      int(JKS.trustedEntry),
      ...name(`authority-${index}`),
      date,
      ...name('X.509'),
      int(der.length),
      der,
    ];
  });
  const store = Buffer.concat([int(JKS.magic), int(JKS.version), int(certificates.length), ...entries]);
  const password = Buffer.from(JKS.password, 'utf16le').swap16();
  return Buffer.concat([store, createHash('sha1').update(password).update(JKS.salt).update(store).digest()]);
}
