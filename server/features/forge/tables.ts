import { integer, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { ForgeKind } from '@/lib/protocol/forge';
import { projects } from '@/server/db/schema/projects';
import { sessions } from '@/server/db/schema/sessions';

/** Where a project's pull requests are opened. It is chosen or detected; well-known hosts need no row. */
export const forges = sqliteTable('forges', {
  projectId: text('project_id')
    .primaryKey()
    .references(() => projects.id, { onDelete: 'cascade' }),
  kind: text('kind').$type<ForgeKind>().notNull(),
  apiUrl: text('api_url').notNull(),
  /** Sealed by the vault. */
  token: text('token'),
});

/** The last one that each session opened. */
export const pullRequests = sqliteTable('pull_requests', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  number: integer('number').notNull(),
  url: text('url').notNull(),
});
