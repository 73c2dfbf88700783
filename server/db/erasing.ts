// Takes deleted text out of SQLite's files. `secure_delete` overwrites a row where it lies, but the write-ahead log
// still has the old page, and a row that once moved may have left a copy in the free part of another.
import { readdirSync, statfsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { logger } from '@/server/platform/logger';

/** Rewriting a file holds the server up, so a larger one waits for the next start. */
const MAX_BYTES_AT_ONCE = 16 * 2 ** 20;
const RETRY_MS = 1000;
/** Kept as `application_id`, a field of the file's header that commits with the rows. Earlier versions left it 0. */
const REWRITTEN = 1;
const DELETED_FROM = 2;
const UPGRADE_COPY = /^berth-before-.*\.db$/;

const stateOf = (client: Sqlite.Database): unknown => client.pragma('application_id', { simple: true });

export function mayHoldDeleted(client: Sqlite.Database): boolean {
  return stateOf(client) !== REWRITTEN;
}

/** Call it in the transaction that deletes. */
export function noteDeletion(client: Sqlite.Database): void {
  client.pragma(`application_id = ${DELETED_FROM}`);
}

/** Call it outside a transaction. A full disk or a failure leaves the work to the next start. */
export function erase(client: Sqlite.Database, maxBytes = MAX_BYTES_AT_ONCE): void {
  if (!client.open || !mayHoldDeleted(client)) return;
  const number = (pragma: string): number => Number(client.pragma(pragma, { simple: true }));
  try {
    if (
      (number('page_count') - number('freelist_count')) * number('page_size') <= maxBytes &&
      hasRoom(client)
    ) {
      client.exec('vacuum');
      client.pragma(`application_id = ${REWRITTEN}`);
    }
  } catch (error) {
    logger.warn({ err: error, file: client.name }, 'A database could not be rewritten after a deletion');
  }
  emptyLog(client);
}

/** A reader on another connection, such as a replay, holds the log. Waiting for it would stall the server. */
function emptyLog(client: Sqlite.Database): void {
  if (!client.open) return;
  const timeout = Number(client.pragma('busy_timeout', { simple: true }));
  try {
    client.pragma('busy_timeout = 0');
    const isBusy = client.pragma('wal_checkpoint(truncate)', { simple: true }) === 1;
    if (isBusy) setTimeout(emptyLog, RETRY_MS, client).unref();
  } catch (error) {
    logger.warn({ err: error, file: client.name }, 'A write-ahead log could not be emptied after a deletion');
  } finally {
    client.pragma(`busy_timeout = ${timeout}`);
  }
}

/** Deletes a row with all that refers to it, and erases them once the caller's transaction has ended. */
export function deleteForGood(client: Sqlite.Database, table: 'sessions' | 'projects', id: string): void {
  const deleteFrom = (file: Sqlite.Database): void =>
    file.transaction(() => {
      if (file.prepare(`delete from ${table} where id = ?`).run(id).changes > 0) noteDeletion(file);
    })();
  // These come first: until the row is gone here, the deletion can be repeated.
  inUpgradeCopies(client, (copy) => {
    deleteFrom(copy);
    if (stateOf(copy) === DELETED_FROM) erase(copy);
  });
  // Overwriting passes through the log, and a deletion is how people make room on a full disk.
  if (!hasRoom(client)) client.pragma('secure_delete = FAST');
  try {
    deleteFrom(client);
  } finally {
    client.pragma('secure_delete = ON');
  }
  queueMicrotask(() => erase(client));
}

/** Whatever the last server left, also one of a version that erased nothing. */
export function eraseAtStart(client: Sqlite.Database): void {
  if (mayHoldDeleted(client)) erase(client, Infinity);
  else emptyLog(client);
  inUpgradeCopies(client, (copy) => {
    if (stateOf(copy) === DELETED_FROM) erase(copy, Infinity);
  });
}

function hasRoom({ name, memory }: Sqlite.Database): boolean {
  if (memory) return true;
  const { bavail, bsize } = statfsSync(name);
  return bavail * bsize > 2 * statSync(name).size;
}

function inUpgradeCopies({ name, memory }: Sqlite.Database, work: (copy: Sqlite.Database) => void): void {
  const names = memory ? [] : readdirSync(dirname(name)).filter((each) => UPGRADE_COPY.test(each));
  for (const file of names.map((each) => join(dirname(name), each))) {
    let copy: Sqlite.Database | undefined;
    try {
      copy = new Sqlite(file);
      copy.pragma('secure_delete = ON');
      work(copy);
    } catch (error) {
      logger.warn({ err: error, file }, 'Deleted text may remain in the copy from before an upgrade');
    } finally {
      copy?.close();
    }
  }
}
