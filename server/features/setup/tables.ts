import { integer, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { SetupChoices } from '@/lib/protocol/setup';
import { projects } from '@/server/db/schema/projects';
import type { Destination } from '@/server/sandbox/network/destination';

export const projectSetups = sqliteTable('project_setups', {
  projectId: text('project_id')
    .primaryKey()
    .references(() => projects.id, { onDelete: 'cascade' }),
  choices: text('choices', { mode: 'json' }).$type<SetupChoices>().notNull(),
});

export const preparedWorkspaces = sqliteTable('prepared_workspaces', {
  /** Also its sandbox's. */
  id: text('id').primaryKey(),
  /** No foreign key: the row outlives its project until its files are removed. */
  projectId: text('project_id').notNull(),
  /** A `retired` one is removed once no session's files rest on it. */
  status: text('status', { enum: ['building', 'ready', 'failed', 'retired'] }).notNull(),
  /** A keyed hash of the chosen image, the command and the variables. */
  recipe: text('recipe').notNull(),
  /** What the back end called the image. */
  image: text('image'),
  /** A hash of the lock files. */
  locks: text('locks').notNull(),
  commit: text('commit').notNull(),
  /** Whom it was made for. */
  personId: text('person_id').notNull(),
  /** The hosts that the rules kept it from. */
  refused: text('refused', { mode: 'json' }).$type<Destination[]>().notNull(),
  startedAt: text('started_at').notNull(),
  endedAt: text('ended_at'),
  usedAt: text('used_at').notNull(),
  bytes: integer('bytes'),
  failure: text('failure'),
  log: text('log').notNull(),
});
