import { sql } from 'drizzle-orm';
import { index, integer, sqliteTable, text, uniqueIndex } from 'drizzle-orm/sqlite-core';
import type { TriggerDelivery, TriggerStatus } from '@/lib/protocol/triggers';
import { projects } from '@/server/db/schema/projects';
import { sessions } from '@/server/db/schema/sessions';

/** A project has a row while its labels and mentions start sessions. */
export const triggerSettings = sqliteTable('trigger_settings', {
  projectId: text('project_id')
    .primaryKey()
    .references(() => projects.id, { onDelete: 'cascade' }),
  label: text('label').notNull(),
  mention: text('mention').notNull(),
  /** What the forge dates before this starts nothing. */
  since: text('since').notNull(),
  /** When the last poll that read everything began. */
  polledAt: text('polled_at').notNull(),
});

/** A label or a mention, and what became of it. */
export const triggerDeliveries = sqliteTable(
  'trigger_deliveries',
  {
    id: integer('id').primaryKey({ autoIncrement: true }),
    projectId: text('project_id')
      .notNull()
      .references(() => projects.id, { onDelete: 'cascade' }),
    /** Made of the forge's own ids, so it is the same however Berth came to hear of it. */
    key: text('key').notNull(),
    at: text('at').notNull(),
    cause: text('cause').$type<TriggerDelivery['cause']>().notNull(),
    kind: text('kind').$type<TriggerDelivery['kind']>().notNull(),
    number: integer('number').notNull(),
    title: text('title').notNull(),
    url: text('url').notNull(),
    /** The API that it was read from. On another, the same id is somebody else. */
    apiUrl: text('api_url').notNull().default(''),
    forgeUserId: text('forge_user_id').notNull(),
    login: text('login').notNull(),
    /** Of a mention in a review thread. */
    threadId: text('thread_id'),
    /** What the person wrote, until it has been dealt with. A mention without it may have been edited. */
    text: text('text'),
    /** `old` is what must never start anything, such as what was there when triggers were turned on. */
    status: text('status').$type<TriggerStatus | 'old'>().notNull(),
    detail: text('detail'),
    /** The session that it started or steered. */
    sessionId: text('session_id').references(() => sessions.id, { onDelete: 'set null' }),
    /** What Berth has yet to say on the forge. */
    answer: text('answer'),
    failures: integer('failures').notNull().default(0),
  },
  (table) => [
    uniqueIndex('trigger_deliveries_by_key').on(table.projectId, table.key),
    index('trigger_deliveries_open')
      .on(table.projectId)
      .where(sql`status = 'received' or answer is not null`),
    index('trigger_deliveries_by_session').on(table.sessionId),
  ],
);
