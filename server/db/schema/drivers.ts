import { integer, primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { users } from './accounts';
import { sessions } from './sessions';

/** Whom a session's owner has invited to drive it. */
export const sessionDrivers = sqliteTable(
  'session_drivers',
  {
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id, { onDelete: 'cascade' }),
    userId: text('user_id')
      .notNull()
      .references(() => users.id, { onDelete: 'cascade' }),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.userId] })],
);

/** The ports that a driver has shown to a session's viewers, or has hidden again. */
export const sessionPorts = sqliteTable(
  'session_ports',
  {
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id, { onDelete: 'cascade' }),
    port: integer('port').notNull(),
    shown: integer('shown', { mode: 'boolean' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.port] })],
);

/** A session that waits for a new owner to accept it. */
export const handovers = sqliteTable('handovers', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  toId: text('to_id')
    .notNull()
    .references(() => users.id, { onDelete: 'cascade' }),
  offeredById: text('offered_by_id')
    .notNull()
    .references(() => users.id, { onDelete: 'cascade' }),
  at: text('at').notNull(),
});
