import { chmodSync, closeSync, fsyncSync, openSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { drizzle } from 'drizzle-orm/better-sqlite3';
import { migrate } from 'drizzle-orm/better-sqlite3/migrator';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { messageOf } from '@/lib/protocol/errors';
import { logger } from '@/server/platform/logger';
import { packageFile, packageVersion } from '@/server/platform/package-files';

export const MIGRATIONS = packageFile('drizzle');

/** How a database's schema compares with this version's. */
export type SchemaAge = 'empty' | 'older' | 'current' | 'newer';

export function schemaAge(client: Sqlite.Database, migrationsFolder = MIGRATIONS): SchemaAge {
  const begun = client.prepare("select 1 from sqlite_master where name = '__drizzle_migrations'").get();
  const applied = begun ? client.prepare('select created_at from __drizzle_migrations').pluck().all() : [];
  if (applied.length === 0) return 'empty';
  const known = readMigrationFiles({ migrationsFolder }).map(({ folderMillis }) => folderMillis);
  if (applied.some((time) => !known.includes(Number(time)))) return 'newer';
  return applied.length < known.length ? 'older' : 'current';
}

/** Brings the schema up to date, in one transaction and after making a copy, unless it is itself a copy. */
export function upgrade(client: Sqlite.Database, migrationsFolder: string, isCopy: boolean): void {
  const age = schemaAge(client, migrationsFolder);
  if (age === 'current') return;
  if (age === 'older' && !isCopy)
    logger.info({ copy: keepCopy(client) }, 'Copied the database, and now migrating it');
  // A migration that rebuilds a table drops the old one, which would cascade to every row that refers to it.
  // Its own pragma against that does nothing inside a transaction.
  client.pragma('foreign_keys = OFF');
  try {
    migrate(drizzle(client), { migrationsFolder });
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new Error(`${client.name} could not be migrated, and is as it was: ${messageOf(cause)}.`, {
      cause,
    });
  }
}

function keepCopy(client: Sqlite.Database): string {
  // Builds between two releases share a version.
  const schema = Number(client.prepare('select count(*) from __drizzle_migrations').pluck().get());
  const copy = join(dirname(client.name), `berth-before-${packageVersion()}-${schema}.db`);
  const draft = `${copy}.part`;
  try {
    rmSync(draft, { force: true });
    client.prepare('vacuum into ?').run(draft);
    chmodSync(draft, 0o600);
    const descriptor = openSync(draft, 'r+');
    fsyncSync(descriptor);
    closeSync(descriptor);
    renameSync(draft, copy);
    return copy;
  } catch (cause) {
    rmSync(draft, { force: true });
    throw new Error(
      `The database could not be copied to ${copy}, so it was not migrated: ${messageOf(cause)}. Make room there.`,
      { cause },
    );
  }
}
