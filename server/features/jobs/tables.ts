import { sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { sessions } from '@/server/db/schema/sessions';

/** Sessions whose log may hold a job that has not ended, so that a starting server need not read the others. */
export const sessionsWithJobs = sqliteTable('sessions_with_jobs', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
});
