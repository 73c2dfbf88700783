import { index, integer, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { Author } from '@/lib/protocol/accounts';
import { sessions } from '@/server/db/schema/sessions';

/** A row is stored before the workspace moves, and counts for as long as `head` is in the workspace's history. */
export const rebases = sqliteTable(
  'rebases',
  {
    id: integer('id').primaryKey(),
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id, { onDelete: 'cascade' }),
    head: text('head').notNull(),
    /** Commits of the remote's branch. `head` has all their work, so a push may overwrite them. */
    replaces: text('replaces', { mode: 'json' }).$type<string[]>().notNull(),
  },
  (table) => [index('rebases_by_session').on(table.sessionId)],
);

/** From before the remote is asked until other features have been told. */
export const pushesUnderWay = sqliteTable('pushes_under_way', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  person: text('person', { mode: 'json' }).$type<Author>().notNull(),
  byAgent: integer('by_agent', { mode: 'boolean' }).notNull(),
  branch: text('branch').notNull(),
  base: text('base').notNull(),
  commit: text('commit').notNull(),
});
