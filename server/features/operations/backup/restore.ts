import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { claimDataFolder, LOCK_FILE, requireWritable } from '@/server/db/data-folder';
import { DATABASE_FILE, NewerDatabase, openDatabase } from '@/server/db/database';
import { renewInstallationId } from '@/server/db/installation';
import { MIGRATIONS } from '@/server/db/migrations';
import { REPOSITORY_FOLDERS } from './format';
import { type Contents, readBackup, tooNew } from './reader';
import { forgetCheckouts } from './workspace-places';

const STAGE = 'restoring';
/** A new file system's own folder, the settings, and what a restore that was killed leaves. */
const HARMLESS = ['lost+found', '.env', STAGE, LOCK_FILE];

/**
 * Fills an empty data folder, or leaves it as it was. It needs no sandbox: a workspace stays an archive until its
 * session is next used, so the back end may be another than before.
 */
export async function restore(backup: Readable, dataDir: string, signal: AbortSignal): Promise<Contents> {
  requireWritable(dataDir);
  const found = existsSync(dataDir) ? readdirSync(dataDir) : [];
  const other = found.find((name) => !HARMLESS.includes(name));
  if (other !== undefined) {
    throw new Error(
      `The data folder ${dataDir} is not empty: it holds ${other}. Move it away, or set BERTH_DATA_DIR to a new folder.`,
    );
  }
  const made = mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const release = claimDataFolder(dataDir);
  const stage = join(dataDir, STAGE);
  const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true });
  try {
    await remove(stage);
    const contents = await unpack(backup, stage, signal);
    adopt(stage, contents);
    // Without its database, a folder does not pass for an installation.
    const names = (await readdir(stage)).filter((name) => !name.startsWith('berth'));
    for (const name of [...names, DATABASE_FILE]) await rename(join(stage, name), join(dataDir, name));
    return contents;
  } catch (error) {
    if (made !== undefined) await remove(made);
    else if (!found.includes(LOCK_FILE)) await remove(join(dataDir, LOCK_FILE));
    throw error;
  } finally {
    await remove(stage);
    release();
  }
}

async function unpack(backup: Readable, stage: string, signal: AbortSignal): Promise<Contents> {
  const gunzip = createGunzip({ chunkSize: 2 ** 18 });
  signal.addEventListener('abort', () => gunzip.destroy(signal.reason));
  // A failure of either stream comes out of the reading.
  const tar = pipeline(backup, gunzip, () => {});
  const contents = await readBackup(tar, async (name, bytes, isFirst) => {
    const path = join(stage, name);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, bytes, { flag: isFirst ? 'w' : 'a', mode: 0o600, flush: true });
  });
  for (const name of contents.voided) await rm(join(stage, name));
  // Git wants these folders even when they are empty.
  for (const folder of REPOSITORY_FOLDERS.map((name) => join(stage, name)).filter(existsSync))
    for (const repository of await readdir(folder))
      for (const name of ['refs', 'objects/pack'])
        await mkdir(join(folder, repository, name), { recursive: true });
  return contents;
}

function adopt(stage: string, { label, manifest }: Contents): void {
  try {
    const database = openDatabase(stage, MIGRATIONS, { isCopy: true });
    try {
      renewInstallationId(database);
      // One whose workspace is missing is found empty at its first use, and comes back from its last checkpoint.
      forgetCheckouts(
        database,
        manifest.missing.map(({ sessionId }) => sessionId),
      );
    } finally {
      database.$client.close();
    }
  } catch (error) {
    throw error instanceof NewerDatabase ? tooNew(label) : error;
  }
}
