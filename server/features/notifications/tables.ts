import { index, integer, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { DeliveryResult, NotificationTopic } from '@/lib/protocol/notifications';
import { projects } from '@/server/db/schema/projects';
import { sessions } from '@/server/db/schema/sessions';

export const outgoingWebhooks = sqliteTable('outgoing_webhooks', {
  id: text('id').primaryKey(),
  projectId: text('project_id')
    .notNull()
    .references(() => projects.id, { onDelete: 'cascade' }),
  name: text('name').notNull(),
  host: text('host').notNull(),
  /** Whoever knows a Slack webhook's URL can post there. */
  sealedUrl: text('sealed_url').notNull(),
  sealedSecret: text('sealed_secret').notNull(),
  topics: text('topics', { mode: 'json' }).$type<NotificationTopic[]>().notNull(),
  last: text('last', { mode: 'json' }).$type<DeliveryResult>(),
});
export type WebhookRow = typeof outgoingWebhooks.$inferSelect;

/** What is still to be sent. A row only names its event, so that it holds nothing of a session's content. */
export const outgoingDeliveries = sqliteTable(
  'outgoing_deliveries',
  {
    id: text('id').primaryKey(),
    webhookId: text('webhook_id')
      .notNull()
      .references(() => outgoingWebhooks.id, { onDelete: 'cascade' }),
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id, { onDelete: 'cascade' }),
    seq: integer('seq').notNull(),
    attempts: integer('attempts').notNull().default(0),
    /** In milliseconds since 1970. */
    dueAt: integer('due_at').notNull().default(0),
  },
  (table) => [index('outgoing_deliveries_due').on(table.webhookId, table.dueAt)],
);
export type DeliveryRow = typeof outgoingDeliveries.$inferSelect;
