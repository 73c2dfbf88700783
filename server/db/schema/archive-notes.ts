import { sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { sessions } from './sessions';

/** What was seen in a workspace as it was archived, since the server never opens an archive. Version 0.1.0 noted nothing. */
export const archiveNotes = sqliteTable('archive_notes', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  /** It held nothing but these commits of the remote's, with their history. Null if it held more, or that is not known. */
  publishedTips: text('published_tips', { mode: 'json' }).$type<string[]>(),
  /** Its `.env` files, as JSON that the vault has sealed. */
  envFiles: text('env_files').notNull(),
});
