import { index, integer, primaryKey, real, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { BUILT_IN_ENDPOINT, type ModelSize } from '@/lib/protocol/models';
import type { Mode } from '@/lib/protocol/permissions';
import type { SessionStatus } from '@/lib/protocol/sessions';
import { users } from './accounts';
import { projects } from './projects';

/** Where the workspace's code came from. Agent files come from `rulesCommit`. */
export interface SessionOrigin {
  kind: 'pull-request';
  headCommit: string;
  rulesCommit: string;
}

export const sessions = sqliteTable(
  'sessions',
  {
    id: text('id').primaryKey(),
    projectId: text('project_id')
      .notNull()
      .references(() => projects.id),
    ownerId: text('owner_id')
      .notNull()
      .references(() => users.id),
    title: text('title'),
    ref: text('ref').notNull(),
    /** Null in a repository with no commits. */
    baseCommit: text('base_commit'),
    branch: text('branch').notNull(),
    /** The tip at which it took up an existing branch. `baseCommit` is then where that branch left `ref`. */
    branchCommit: text('branch_commit'),
    /** Null for a session that a person started on a branch. */
    origin: text('origin', { mode: 'json' }).$type<SessionOrigin>(),
    /** Whether the workspace's code may run unasked and get secrets, and its agent files may be read. */
    trusted: integer('trusted', { mode: 'boolean' }).notNull().default(true),
    sandboxId: text('sandbox_id').notNull(),
    checkedOut: integer('checked_out', { mode: 'boolean' }).notNull().default(false),
    /** Whether the project's members may watch it. */
    openToProject: integer('open_to_project', { mode: 'boolean' }).notNull().default(false),
    mode: text('mode').$type<Mode>().notNull(),
    team: integer('team', { mode: 'boolean' }).notNull().default(false),
    readOnly: integer('read_only', { mode: 'boolean' }).notNull().default(false),
    offline: integer('offline', { mode: 'boolean' }).notNull().default(false),
    /** Has no foreign key: a session whose endpoint is deleted waits for a person to choose another. */
    endpointId: text('endpoint_id').notNull().default(BUILT_IN_ENDPOINT),
    modelSize: text('model_size').$type<ModelSize>().notNull().default('main'),
    /** Follows the log, in the same transaction, so lists and boot need not fold it. */
    status: text('status').$type<SessionStatus>().notNull().default('idle'),
    createdAt: text('created_at').notNull(),
    updatedAt: text('updated_at').notNull(),
    archivedAt: text('archived_at'),
  },
  (table) => [
    index('sessions_by_project').on(table.projectId, table.updatedAt),
    index('sessions_by_owner').on(table.ownerId, table.updatedAt),
    index('sessions_by_update').on(table.updatedAt),
    index('sessions_by_status').on(table.status),
  ],
);

export const events = sqliteTable(
  'events',
  {
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id, { onDelete: 'cascade' }),
    seq: integer('seq').notNull(),
    type: text('type').notNull(),
    version: integer('version').notNull(),
    at: text('at').notNull(),
    agentId: text('agent_id').notNull(),
    userId: text('user_id'),
    /** JSON. */
    payload: text('payload').notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.seq] }),
    index('events_by_type').on(table.sessionId, table.type, table.agentId, table.seq),
  ],
);

/** Every message that was ever accepted, so that a repeated id is recognised. */
export const inbox = sqliteTable(
  'inbox',
  {
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id, { onDelete: 'cascade' }),
    messageId: text('message_id').notNull(),
    /** Of its `message.queued` event. */
    seq: integer('seq').notNull(),
    delivered: integer('delivered', { mode: 'boolean' }).notNull().default(false),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.messageId] })],
);

/** One row for each billed model call. Rows outlive their session, so deleting one hides no spending. */
export const modelCalls = sqliteTable(
  'model_calls',
  {
    id: integer('id').primaryKey(),
    sessionId: text('session_id').notNull(),
    projectId: text('project_id').notNull(),
    userId: text('user_id').notNull(),
    agentId: text('agent_id').notNull(),
    endpointId: text('endpoint_id').notNull().default(BUILT_IN_ENDPOINT),
    model: text('model').notNull(),
    inputTokens: integer('input_tokens').notNull(),
    outputTokens: integer('output_tokens').notNull(),
    cacheReadTokens: integer('cache_read_tokens').notNull(),
    cacheWriteTokens: integer('cache_write_tokens').notNull(),
    costUsd: real('cost_usd'),
    at: text('at').notNull(),
  },
  (table) => [index('model_calls_by_session').on(table.sessionId)],
);
