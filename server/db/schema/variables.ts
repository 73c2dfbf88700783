import { index, integer, primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { projects } from './projects';

export const projectVariables = sqliteTable(
  'project_variables',
  {
    projectId: text('project_id')
      .notNull()
      .references(() => projects.id, { onDelete: 'cascade' }),
    name: text('name').notNull(),
    secret: integer('secret', { mode: 'boolean' }).notNull(),
    /** Sealed by the vault if it is secret. */
    value: text('value').notNull(),
  },
  (table) => [primaryKey({ columns: [table.projectId, table.name] })],
);

/** Secrets that the project's sandboxes once had. Their files and transcripts may still hold them. */
export const formerSecrets = sqliteTable(
  'former_secrets',
  {
    // Masks in the log name it, so it is never given twice.
    id: integer('id').primaryKey({ autoIncrement: true }),
    projectId: text('project_id')
      .notNull()
      .references(() => projects.id, { onDelete: 'cascade' }),
    name: text('name').notNull(),
    /** Sealed by the vault. */
    value: text('value').notNull(),
  },
  (table) => [index('former_secrets_by_project').on(table.projectId)],
);
