// Triggers hear of every write, cascading deletes included, so no writer has to remember who follows its table.
// A listener runs inside the statement: it must not use the database, and the write may yet be rolled back.
import { getTableName } from 'drizzle-orm';
import type { SQLiteColumn } from 'drizzle-orm/sqlite-core';
import type { EventType } from '@/lib/protocol/events';
import type { Database } from './database';

type Listener = (value: string) => void;

let triggers = 0;

/** `write` is a trigger's condition, such as `UPDATE ON projects`, and `value` the SQL for what the listener gets. */
export function onStatement({ $client }: Database, write: string, value: string, listener: Listener): void {
  const name = `written_${triggers++}`;
  $client.function(name, (given: unknown) => {
    listener(String(given));
  });
  $client.exec(`CREATE TEMP TRIGGER ${name} AFTER ${write} BEGIN SELECT ${name}(${value}); END`);
}

/** Gives the listener this column of each row that is added, changed or deleted. */
export function onWrite(database: Database, { table, name }: SQLiteColumn, listener: Listener): void {
  for (const [verb, row] of Object.entries({ INSERT: 'new', UPDATE: 'new', DELETE: 'old' }))
    onStatement(database, `${verb} ON ${getTableName(table)}`, `${row}.${name}`, listener);
}

/** Gives the listener the id of each session that stores an event of these types. */
export function onEvents(database: Database, types: EventType[], listener: Listener): void {
  const list = types.map((type) => `'${type}'`).join(', ');
  onStatement(database, `INSERT ON events WHEN new.type IN (${list})`, 'new.session_id', listener);
}
