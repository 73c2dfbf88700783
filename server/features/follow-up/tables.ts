import { integer, primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { users } from '@/server/db/schema/accounts';
import { sessions } from '@/server/db/schema/sessions';

const sessionId = () =>
  text('session_id')
    .notNull()
    .references(() => sessions.id, { onDelete: 'cascade' });

/** A session has a row from when its follow-up is turned on. It holds only while that person owns the session. */
export const followUps = sqliteTable('follow_ups', {
  sessionId: sessionId().primaryKey(),
  ownerId: text('owner_id')
    .notNull()
    .references(() => users.id, { onDelete: 'cascade' }),
  /** Of the log, when it was turned on. */
  seq: integer('seq').notNull(),
  rounds: integer('rounds').notNull().default(0),
  needsPerson: text('needs_person'),
  /** Marks the comment that asks for a person, until that has been posted. */
  commentKey: text('comment_key'),
});

/** The failures, comments and merges that have been dealt with, by the forge's own ids. */
export const followedUp = sqliteTable(
  'followed_up',
  { sessionId: sessionId(), key: text('key').notNull() },
  (table) => [primaryKey({ columns: [table.sessionId, table.key] })],
);

/** The people whose labels and mentions start sessions with follow-up on. */
export const followUpDefaults = sqliteTable('follow_up_defaults', {
  userId: text('user_id')
    .primaryKey()
    .references(() => users.id, { onDelete: 'cascade' }),
});
