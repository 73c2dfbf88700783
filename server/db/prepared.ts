// Building and compiling a query costs many times what running it does, so those of an agent's step are kept.
import { eq, type Placeholder, sql } from 'drizzle-orm';
import type { SQLiteColumn, SQLiteTable } from 'drizzle-orm/sqlite-core';
import type { Database } from './database';

/** Builds the query once for each database and variant. A variant is what shapes its text, such as a list's length. */
export function prepared<Query, Variant = void>(
  build: (database: Database, variant: Variant) => Query,
): (database: Database, variant: Variant) => Query {
  const kept = new WeakMap<Database, Map<string, Query>>();
  return (database, variant) => {
    const queries = kept.get(database) ?? new Map<string, Query>();
    const query = queries.get(String(variant)) ?? build(database, variant);
    kept.set(database, queries.set(String(variant), query));
    return query;
  };
}

function placeholders(names: string[]): Record<string, Placeholder> {
  return Object.fromEntries(names.map((name) => [name, sql.placeholder(name)]));
}

/** A field that is null or undefined gets its column's default. */
export function inserter<Table extends SQLiteTable>(
  table: Table,
): (database: Database, row: Table['$inferInsert']) => void {
  const into: SQLiteTable = table;
  const query = prepared((database, names: string[]) =>
    database.insert(into).values(placeholders(names)).prepare(),
  );
  return (database, row) => {
    const given = Object.entries(row).filter(([, value]) => value !== undefined && value !== null);
    query(
      database,
      given.map(([name]) => name),
    ).run(row);
  };
}

/** Finds a row by a unique column. */
export function finder<Table extends SQLiteTable>(
  table: Table,
  column: SQLiteColumn,
): (database: Database, value: string) => Table['$inferSelect'] | undefined {
  const from: SQLiteTable = table;
  const where = eq(column, sql.placeholder('value'));
  const query = prepared((database) => database.select().from(from).where(where).prepare());
  return (database, value) => query(database).get({ value });
}
