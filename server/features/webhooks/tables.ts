import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from 'drizzle-orm/sqlite-core';
import type { Outcome, Topic } from '@/lib/protocol/webhook';
import { projects } from '@/server/db/schema/projects';
import type { Hint } from './subscriber';

/** A project has a row while it takes deliveries. */
export const incomingWebhooks = sqliteTable('incoming_webhooks', {
  projectId: text('project_id')
    .primaryKey()
    .references(() => projects.id, { onDelete: 'cascade' }),
  /** Sealed by the vault. */
  secret: text('secret').notNull(),
  /** The address that Berth gave the forge. Null if a person is to enter it. */
  registeredUrl: text('registered_url'),
  /** Turning reviews on made it, and turning them off removes it unless it has found another use. */
  forReviews: integer('for_reviews', { mode: 'boolean' }).notNull(),
  heardAt: text('heard_at'),
  /** What has come with this secret. A person may have chosen only some events. */
  heardTopics: text('heard_topics', { mode: 'json' }).$type<Topic[]>().notNull().default([]),
});

/** The body is not kept: it is only a hint. */
export const incomingDeliveries = sqliteTable(
  'incoming_deliveries',
  {
    id: integer('id').primaryKey({ autoIncrement: true }),
    projectId: text('project_id')
      .notNull()
      .references(() => projects.id, { onDelete: 'cascade' }),
    /** Of the body. A forge's id for a delivery is not signed, so a replay could carry any. */
    digest: text('digest').notNull(),
    at: text('at').notNull(),
    event: text('event').notNull(),
    subject: text('subject'),
    note: text('note'),
    repeats: integer('repeats').notNull().default(0),
    hint: text('hint', { mode: 'json' }).$type<Omit<Hint, 'projectId' | 'digest'>>(),
    /** Such as `pull 7`, and when that had last changed by the forge's clock. */
    target: text('target'),
    changedAt: text('changed_at'),
  },
  (table) => [
    uniqueIndex('incoming_deliveries_by_digest').on(table.projectId, table.digest),
    index('incoming_deliveries_by_time').on(table.projectId, table.at),
    index('incoming_deliveries_by_target').on(table.projectId, table.target, table.changedAt),
  ],
);

/** What each subscriber made of a delivery. */
export const incomingOutcomes = sqliteTable(
  'incoming_outcomes',
  {
    deliveryId: integer('delivery_id')
      .notNull()
      .references(() => incomingDeliveries.id, { onDelete: 'cascade' }),
    projectId: text('project_id').notNull(),
    listener: text('listener').notNull(),
    status: text('status').$type<Outcome['status']>().notNull(),
    detail: text('detail'),
  },
  (table) => [
    primaryKey({ columns: [table.deliveryId, table.listener] }),
    index('incoming_outcomes_by_status').on(table.status, table.projectId, table.listener, table.deliveryId),
  ],
);
