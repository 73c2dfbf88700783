import { sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { SessionPullRequest } from '@/lib/protocol/pull-requests';
import { sessions } from '@/server/db/schema/sessions';

/** What the forge last said. A session has a row once its branch has been on the remote. */
export const pullRequestStates = sqliteTable('pull_request_states', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  state: text('state', { mode: 'json' }).$type<SessionPullRequest>(),
  /** Of the last reading, if that failed. */
  error: text('error'),
});
