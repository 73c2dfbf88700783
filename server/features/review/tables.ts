import { index, integer, sqliteTable, text, uniqueIndex } from 'drizzle-orm/sqlite-core';
import type { DeliveryStatus } from '@/lib/protocol/review';
import { users } from '@/server/db/schema/accounts';
import { projects } from '@/server/db/schema/projects';
import { sessions } from '@/server/db/schema/sessions';

/** The open pull requests as they last were, by which a poll tells what is new. */
export interface SeenPulls {
  /** By number. */
  states: Record<string, string>;
  /** Where the forge's list was cut off. Nothing is known of lower numbers. */
  lowest: number;
}

/** A project has a row while its pull requests are reviewed. */
export const reviewSettings = sqliteTable('review_settings', {
  projectId: text('project_id')
    .primaryKey()
    .references(() => projects.id, { onDelete: 'cascade' }),
  ownerId: text('owner_id')
    .notNull()
    .references(() => users.id, { onDelete: 'cascade' }),
  drafts: integer('drafts', { mode: 'boolean' }).notNull(),
  outsiders: integer('outsiders', { mode: 'boolean' }).notNull(),
  /** Null until the first poll. */
  seen: text('seen', { mode: 'json' }).$type<SeenPulls>(),
});

/** What a delivery, a poll or a maintainer asked for, and how far it has come. */
export const deliveries = sqliteTable(
  'deliveries',
  {
    id: integer('id').primaryKey({ autoIncrement: true }),
    projectId: text('project_id')
      .notNull()
      .references(() => projects.id, { onDelete: 'cascade' }),
    /** The hint's, or one made up for a poll. Null if a maintainer asked. */
    digest: text('digest'),
    at: text('at').notNull(),
    event: text('event').notNull(),
    number: integer('number'),
    title: text('title'),
    headCommit: text('head_commit'),
    status: text('status').$type<DeliveryStatus>().notNull(),
    detail: text('detail'),
    sessionId: text('session_id').references(() => sessions.id, { onDelete: 'set null' }),
    reviewUrl: text('review_url'),
    /** Of the current step. */
    failures: integer('failures').notNull().default(0),
    /** In milliseconds since 1970. */
    retryAt: integer('retry_at').notNull().default(0),
  },
  (table) => [
    uniqueIndex('deliveries_by_digest').on(table.projectId, table.digest),
    index('deliveries_by_number').on(table.projectId, table.number),
    index('deliveries_by_session').on(table.sessionId),
  ],
);
