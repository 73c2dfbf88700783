import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const KEY_FILE = 'secret.key';
const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;

/** Encrypts the secrets that the database holds, with a key kept in a file beside it. */
export interface Vault {
  seal(secret: string): string;
  open(sealed: string): string;
  /** A stable secret for one purpose, such as signing cookies. */
  derive(purpose: string): string;
}

function loadKey(file: string): Buffer {
  if (!existsSync(file)) {
    writeFileSync(`${file}.new`, randomBytes(KEY_BYTES).toString('hex'), { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
  }
  const key = Buffer.from(readFileSync(file, 'utf8').trim(), 'hex');
  if (key.length !== KEY_BYTES) throw new Error(`${file} is damaged. Restore it from a backup.`);
  return key;
}

export function openVault(dataDir: string): Vault {
  const file = join(dataDir, KEY_FILE);
  const key = loadKey(file);
  return {
    seal(secret) {
      const nonce = randomBytes(12);
      const cipher = createCipheriv(CIPHER, key, nonce);
      const body = Buffer.concat([cipher.update(secret, 'utf8'), cipher.final()]);
      return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64');
    },
    open(sealed) {
      const bytes = Buffer.from(sealed, 'base64');
      try {
        const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, 12));
        decipher.setAuthTag(bytes.subarray(12, 28));
        return Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString('utf8');
      } catch (cause) {
        throw new Error(`A stored secret cannot be decrypted with ${file}. Enter it again.`, { cause });
      }
    },
    derive: (purpose) => Buffer.from(hkdfSync('sha256', key, '', purpose, KEY_BYTES)).toString('hex'),
  };
}
