import { sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { sessions } from '@/server/db/schema/sessions';

/** Shells that may still run, so that the next server finds them and knows whose they are. */
export const terminals = sqliteTable('terminals', {
  id: text('id').primaryKey(),
  sessionId: text('session_id')
    .notNull()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  ownerId: text('owner_id').notNull(),
});
