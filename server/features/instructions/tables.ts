import { sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { users } from '@/server/db/schema/accounts';

/** The instructions that are written in Berth, not in a repository. */
export const instructions = sqliteTable('instructions', {
  /** `organisation`, or the user's id. */
  owner: text('owner').primaryKey(),
  userId: text('user_id').references(() => users.id, { onDelete: 'cascade' }),
  text: text('text').notNull(),
});
