import { existsSync, statfsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '@/lib/protocol/errors';
import { requireWritable } from '@/server/db/data-folder';
import { DATABASE_FILE, peekAtDatabase, requireKnownSchema } from '@/server/db/database';
import { KEY_FILE, openVault } from '@/server/platform/vault';
import type { Verdict } from './finding';

const MIB = 2 ** 20;
/** Below about this, the server makes agents wait. */
const FULL_BYTES = 100 * MIB;
const LOW_BYTES = 2048 * MIB;

const size = (bytes: number): string =>
  bytes < 1024 * MIB ? `${Math.ceil(bytes / MIB)} MiB` : `${(bytes / 1024 / MIB).toFixed(1)} GiB`;

export function checkDisk(dataDir: string): Verdict {
  requireWritable(dataDir);
  let folder = dataDir;
  while (!existsSync(folder)) folder = dirname(folder);
  const { bavail, bsize } = statfsSync(folder);
  const free = bavail * bsize;
  if (free >= LOW_BYTES) return `${dataDir} is writable, with ${size(free)} free.`;
  const warning = `${dataDir} has only ${size(free)} free. Make room, delete old sessions, or set BERTH_RETENTION_DAYS.`;
  if (free < FULL_BYTES) throw new Error(warning);
  return { warning };
}

export function checkDatabase(dataDir: string): Verdict {
  const file = join(dataDir, DATABASE_FILE);
  const age = requireKnownSchema(dataDir);
  if (age === 'empty')
    return { warning: `${dataDir} has none yet. berth serve makes it; if you have one, set BERTH_DATA_DIR.` };
  const damage = damageIn(dataDir);
  if (damage !== undefined)
    throw new Error(
      `${file} is damaged: ${damage}\nRestore a backup into an empty folder with berth restore.`,
    );
  const key = join(dataDir, KEY_FILE);
  if (!existsSync(key))
    throw new Error(`${key} is missing. Put it back from a backup, or enter every stored secret again.`);
  openVault(dataDir);
  const sound = `${file} is sound, and takes ${size(statSync(file).size)}.`;
  return age === 'older' ? { warning: `${sound} The next start copies and migrates it.` } : sound;
}

function damageIn(dataDir: string): string | undefined {
  const { $client } = peekAtDatabase(dataDir);
  try {
    const verdict = String($client.pragma('quick_check(1)', { simple: true }));
    return verdict === 'ok' ? undefined : verdict;
  } catch (error) {
    return messageOf(error);
  } finally {
    $client.close();
  }
}
