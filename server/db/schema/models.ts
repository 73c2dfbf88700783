import { index, integer, primaryKey, real, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { ModelApi, ModelPrice, ModelProfile } from '@/lib/protocol/models';
import type { Caps } from '@/lib/protocol/spending';
import { users } from './accounts';
import { projects } from './projects';
import { sessions } from './sessions';

/** In the built-in endpoint's row, null follows the environment. */
export const modelEndpoints = sqliteTable('model_endpoints', {
  id: text('id').primaryKey(),
  name: text('name'),
  provider: text('provider'),
  /** Null beside a base URL is `anthropic`. */
  api: text('api').$type<ModelApi>(),
  baseUrl: text('base_url'),
  region: text('region'),
  project: text('project'),
  /** Entered for this base URL, and sent to no other. */
  sealedKey: text('sealed_key'),
  model: text('model'),
  smallModel: text('small_model'),
  contextTokens: integer('context_tokens'),
  prices: text('prices', { mode: 'json' }).$type<ModelPrice[]>().notNull(),
});

/** What is known of a model beyond its preset. */
export const modelProfiles = sqliteTable(
  'model_profiles',
  {
    /** As in `Model.endpoint`. */
    address: text('address').notNull(),
    model: text('model').notNull(),
    /** From the endpoint's own statements and refusals. */
    learnt: text('learnt', { mode: 'json' }).$type<Partial<ModelProfile>>().notNull(),
    /** By an admin. It wins, until a refusal proves it wrong. */
    edited: text('edited', { mode: 'json' }).$type<Partial<ModelProfile>>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.address, table.model] })],
);

/** A project with no row allows every endpoint. Deleting an endpoint leaves the row, and so the restriction. */
export const projectEndpoints = sqliteTable('project_endpoints', {
  projectId: text('project_id')
    .primaryKey()
    .references(() => projects.id, { onDelete: 'cascade' }),
  allowed: text('allowed', { mode: 'json' }).$type<string[]>().notNull(),
});

export const userCaps = sqliteTable('user_caps', {
  userId: text('user_id')
    .primaryKey()
    .references(() => users.id, { onDelete: 'cascade' }),
  caps: text('caps', { mode: 'json' }).$type<Caps>().notNull(),
});

/** What an admin has set for one session, in place of its owner's caps. */
export const sessionCaps = sqliteTable('session_caps', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  caps: text('caps', { mode: 'json' }).$type<Caps>().notNull(),
});

/** The sums of `model_calls`, so that neither a cap nor a chart has to read every call. */
export const dailySpending = sqliteTable(
  'daily_spending',
  {
    userId: text('user_id').notNull(),
    /** In UTC. */
    day: text('day').notNull(),
    projectId: text('project_id').notNull(),
    endpointId: text('endpoint_id').notNull(),
    model: text('model').notNull(),
    calls: integer('calls').notNull(),
    inputTokens: integer('input_tokens').notNull(),
    outputTokens: integer('output_tokens').notNull(),
    cacheReadTokens: integer('cache_read_tokens').notNull(),
    cacheWriteTokens: integer('cache_write_tokens').notNull(),
    /** Null until one of the calls has a price. */
    costUsd: real('cost_usd'),
    unpricedTokens: integer('unpriced_tokens').notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.userId, table.day, table.projectId, table.endpointId, table.model] }),
    index('daily_spending_by_day').on(table.day),
  ],
);
