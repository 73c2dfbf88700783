import { existsSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { type BetterSQLite3Database, drizzle } from 'drizzle-orm/better-sqlite3';
import { getTableConfig, type SQLiteTable } from 'drizzle-orm/sqlite-core';
import { messageOf } from '@/lib/protocol/errors';
import { packageVersion } from '@/server/platform/package-files';
import { MIGRATIONS, type SchemaAge, schemaAge, upgrade } from './migrations';

export type Database = BetterSQLite3Database & { $client: Sqlite.Database };

export const DATABASE_FILE = 'berth.db';

export class NewerDatabase extends Error {}

/** Opens and migrates the database in a data folder, or one in memory. */
export function openDatabase(
  dataDir?: string,
  migrationsFolder = MIGRATIONS,
  { isCopy = false } = {},
): Database {
  const client = new Sqlite(dataDir === undefined ? ':memory:' : join(dataDir, DATABASE_FILE));
  try {
    if (dataDir !== undefined) requireKnownSchema(dataDir, migrationsFolder);
    client.pragma('journal_mode = WAL');
    // An acknowledged event must survive a power cut, which WAL's default of NORMAL does not promise.
    client.pragma('synchronous = FULL');
    client.pragma('secure_delete = ON');
    // In KiB. The system's own cache holds the file, so more of it here would only be a second copy.
    client.pragma('cache_size = -4000');
    upgrade(client, migrationsFolder, isCopy);
    client.pragma('foreign_keys = ON');
    return drizzle(client);
  } catch (error) {
    client.close();
    throw error;
  }
}

/** Opens it as it is, to be read. Its schema may be another version's, and a server may be using it. */
export function peekAtDatabase(dataDir: string): Database {
  const file = join(dataDir, DATABASE_FILE);
  // On closing, a writer would fold a write-ahead log into the file, and a reader would leave a new one behind.
  const client = new Sqlite(file, { fileMustExist: true, readonly: existsSync(`${file}-wal`) });
  client.pragma('query_only = ON');
  return drizzle(client);
}

/** Refuses a database that is damaged or from a newer version, and changes nothing. */
export function requireKnownSchema(
  dataDir: string,
  migrationsFolder = MIGRATIONS,
): Exclude<SchemaAge, 'newer'> {
  const file = join(dataDir, DATABASE_FILE);
  if (!existsSync(file)) return 'empty';
  let client: Sqlite.Database | undefined;
  let age: SchemaAge;
  try {
    client = peekAtDatabase(dataDir).$client;
    age = schemaAge(client, migrationsFolder);
  } catch (cause) {
    const remedy = 'Restore a backup into an empty folder with berth restore.';
    throw new Error(`${file} cannot be read: ${messageOf(cause)}. ${remedy}`, { cause });
  } finally {
    client?.close();
  }
  if (age !== 'newer') return age;
  throw new NewerDatabase(
    `${file} is from a newer version of Berth than this one, ${packageVersion()}, and was left untouched. ` +
      'Install that version again, or restore a backup from before the upgrade.',
  );
}

/** Adds the row, or updates the one with its primary key. */
export function upsert<Table extends SQLiteTable>(
  database: Database,
  table: Table,
  row: Table['$inferInsert'],
): void {
  const into: SQLiteTable = table;
  const { columns, primaryKeys } = getTableConfig(table);
  const target = primaryKeys[0]?.columns ?? columns.filter(({ primary }) => primary);
  database.insert(into).values(row).onConflictDoUpdate({ target, set: row }).run();
}
