import { sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { SetupChoices } from '@/lib/protocol/setup';
import { projects } from '@/server/db/schema/projects';

export const projectSetups = sqliteTable('project_setups', {
  projectId: text('project_id')
    .primaryKey()
    .references(() => projects.id, { onDelete: 'cascade' }),
  choices: text('choices', { mode: 'json' }).$type<SetupChoices>().notNull(),
});
