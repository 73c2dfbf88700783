import { primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { projects } from '@/server/db/schema/projects';

export const registryLogins = sqliteTable(
  'registry_logins',
  {
    projectId: text('project_id')
      .notNull()
      .references(() => projects.id, { onDelete: 'cascade' }),
    registry: text('registry').notNull(),
    username: text('username').notNull(),
    sealedPassword: text('sealed_password').notNull(),
    savedAt: text('saved_at').notNull(),
  },
  (table) => [primaryKey({ columns: [table.projectId, table.registry] })],
);

/** Any row makes its repository private. It outlives its project, as the engine's copy of the image does. */
export const privateImages = sqliteTable('private_images', {
  id: text('id').primaryKey(),
  repository: text('repository').notNull(),
  projectId: text('project_id').notNull(),
  /** The copy that the registry gave to this project. */
  imageId: text('image_id'),
});
