import { sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { projects } from '@/server/db/schema/projects';

/** A project with no row has Berth's own pattern. */
export const branchPatterns = sqliteTable('branch_patterns', {
  projectId: text('project_id')
    .primaryKey()
    .references(() => projects.id, { onDelete: 'cascade' }),
  pattern: text('pattern').notNull(),
});
