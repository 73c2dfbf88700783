import { sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { sessions } from './sessions';

/** The operation that holds a session's workspace, from before its first step until after its last. */
export const intents = sqliteTable('intents', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  kind: text('kind').notNull(),
  details: text('details', { mode: 'json' }).$type<unknown>().notNull(),
});
