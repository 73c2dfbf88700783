// The full-text index. It is derived from the log, so it has a file of its own, outside migrations and backups,
// and a commit to it does not wait for the disk.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { erase, mayHoldDeleted, noteDeletion } from '@/server/db/erasing';
import { logger } from '@/server/platform/logger';

/** Raise it with any change to the tables or to what is indexed, and the index is made anew. */
const VERSION = 1;
const PAGES_PER_MERGE = 100;

const SCHEMA = `
  create table progress (session_id text primary key, seq integer not null);
  create table entries (id integer primary key autoincrement, session_id text not null, seq integer not null);
  create index entries_by_session on entries (session_id);
  create virtual table words using fts5(
    tokens, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
  );
  pragma user_version = ${VERSION};`;

export type Place = { id: number; sessionId: string; seq: number };

function open(file: string): Sqlite.Database {
  const client = new Sqlite(file);
  try {
    client.pragma('journal_mode = WAL');
    client.pragma('synchronous = NORMAL');
    client.pragma('cache_size = -2000');
    client.pragma('secure_delete = ON');
    const version = client.pragma('user_version', { simple: true });
    if (version === 0) client.transaction(() => client.exec(SCHEMA))();
    else if (version !== VERSION) throw new Error('It was made by another version of Berth.');
    if (mayHoldDeleted(client)) client.exec("insert into words (words) values ('optimize')");
    erase(client, Infinity);
    return client;
  } catch (error) {
    client.close();
    throw error;
  }
}

export class IndexFile {
  readonly #client: Sqlite.Database;
  #holdsRemoved = false;

  constructor(dataDir: string) {
    const file = join(dataDir, 'search.db');
    try {
      this.#client = open(file);
    } catch (error) {
      logger.warn({ err: error }, 'The search index is made anew');
      for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix, { force: true });
      this.#client = open(file);
    }
  }

  /** The seq up to which each session is indexed. */
  progress(): Map<string, number> {
    return new Map(
      this.#client.prepare<[], [string, number]>('select session_id, seq from progress').raw().all(),
    );
  }

  progressOf(sessionId: string): number {
    const query = this.#client.prepare<[string], number>('select seq from progress where session_id = ?');
    return query.pluck().get(sessionId) ?? 0;
  }

  /** The entries and the progress are one transaction, so a crash neither skips nor doubles an event. */
  add(sessionId: string, entries: { seq: number; tokens: string[] }[], upTo: number): void {
    const client = this.#client;
    const place = client.prepare('insert into entries (session_id, seq) values (?, ?)');
    const words = client.prepare('insert into words (rowid, tokens) values (?, ?)');
    client.transaction(() => {
      for (const { seq, tokens } of entries) {
        words.run(BigInt(place.run(sessionId, seq).lastInsertRowid), tokens.join(' '));
      }
      client.prepare('replace into progress (session_id, seq) values (?, ?)').run(sessionId, upTo);
    })();
  }

  remove(sessionId: string): void {
    const statements = [
      'delete from words where rowid in (select id from entries where session_id = ?)',
      'delete from entries where session_id = ?',
      'delete from progress where session_id = ?',
    ];
    this.#client.transaction(() => {
      for (const statement of statements) this.#client.prepare(statement).run(sessionId);
      noteDeletion(this.#client);
    })();
    this.#holdsRemoved = true;
  }

  /** Removing only marks words, which stay until all of the index is merged. Gives whether there is more to do. */
  eraseSome(): boolean {
    if (!this.#holdsRemoved) return false;
    const changes = this.#client.prepare<[], number>('select total_changes()').pluck();
    const before = changes.get() ?? 0;
    this.#client.exec(`insert into words (words, rank) values ('merge', -${PAGES_PER_MERGE})`);
    // FTS5's own sign that it found nothing to merge.
    this.#holdsRemoved = (changes.get() ?? 0) - before >= 2;
    if (!this.#holdsRemoved) erase(this.#client);
    return this.#holdsRemoved;
  }

  find(expression: string, sessionIds: string[], before: number, limit: number): Place[] {
    const query = `
      select entries.id, session_id as sessionId, seq from words cross join entries on entries.id = words.rowid
      where words match ? and words.rowid < ? and +session_id in (select value from json_each(?))
      order by words.rowid desc limit ?`;
    return this.#client
      .prepare<[string, bigint, string, number], Place>(query)
      .all(expression, BigInt(before), JSON.stringify(sessionIds), limit);
  }

  close(): void {
    this.#client.close();
  }
}
