import { accessSync, chmodSync, constants, existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { messageOf } from '@/lib/protocol/errors';

export const LOCK_FILE = 'server.lock';

/** What the server writes at the top of its folder. Anything else there, such as `lost+found`, is not its business. */
const WRITTEN =
  /^(?:(?:berth|search)\.db(?:-wal|-shm)?|server\.lock|mirrors|sandboxes|archives|checkpoints)$/;
/** The mark of a folder that is for everybody, such as /tmp. */
const STICKY = 0o1000;
const CAUSES: Record<string, string> = {
  EACCES: 'this user may not write to',
  EPERM: 'this user may not write to',
  EROFS: 'a read-only file system holds',
};

/** Refuses a folder that this user can neither write to nor make, and changes nothing. */
export function requireWritable(dataDir: string): void {
  let path = dataDir;
  try {
    while (!existsSync(path)) path = dirname(path);
    accessSync(path, constants.W_OK);
    const names = path === dataDir ? readdirSync(dataDir).filter((name) => WRITTEN.test(name)) : [];
    for (const name of names) {
      path = join(dataDir, name);
      // SQLite opens a file that it cannot write without a word, and fails at the first change.
      accessSync(path, constants.R_OK | constants.W_OK);
    }
  } catch (cause) {
    const known = cause instanceof Error && 'code' in cause && CAUSES[String(cause.code)];
    throw new Error(unusable(dataDir, `${known ? `${known} ${path}` : messageOf(cause)}. Make it writable`), {
      cause,
    });
  }
}

/**
 * Makes the data folder and takes it for this process, since two servers would both resume every turn.
 * The lock is SQLite's, which the system drops when the process dies. Returns the function that releases it.
 */
export function claimDataFolder(dataDir: string): () => void {
  requireWritable(dataDir);
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    closeToOthers(dataDir);
    const lock = new Sqlite(join(dataDir, LOCK_FILE), { timeout: 2000 });
    lock.pragma('journal_mode = MEMORY');
    lock.exec('BEGIN EXCLUSIVE');
    return () => void lock.close();
  } catch (cause) {
    if (cause instanceof Sqlite.SqliteError && cause.code === 'SQLITE_BUSY')
      throw new Error(unusable(dataDir, 'Another Berth is using it. Stop that one'), { cause });
    throw new Error(unusable(dataDir, `${messageOf(cause)}. Make it writable`), { cause });
  }
}

/** Transcripts are not encrypted. A folder that holds something may be shared, so there only Berth's own is closed. */
function closeToOthers(dataDir: string): void {
  const names = readdirSync(dataDir).filter((name) => name !== 'lost+found');
  const own = names.filter((name) => WRITTEN.test(name)).map((name) => join(dataDir, name));
  for (const path of names.length === 0 ? [dataDir] : own) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats || stats.uid !== process.getuid?.() || stats.mode & STICKY) continue;
    if (stats.mode & 0o077) chmodSync(path, stats.mode & 0o700);
  }
}

function unusable(dataDir: string, problem: string): string {
  return `The data folder ${dataDir} cannot be used: ${problem}, or set BERTH_DATA_DIR.`;
}
