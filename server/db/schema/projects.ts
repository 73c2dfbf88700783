import { index, integer, primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { ProjectRole } from '@/lib/protocol/projects';
import { users } from './accounts';

export const projects = sqliteTable('projects', {
  id: text('id').primaryKey(),
  name: text('name').notNull(),
  /** Never holds a credential. Null for a project that began empty. */
  gitUrl: text('git_url'),
  /** Sealed by the vault. */
  credential: text('credential'),
  /** The role of whoever gave the URL. A member's URL passes the address guard at every fetch. */
  addedAs: text('added_as', { enum: ['admin', 'member'] }).notNull(),
  defaultBranch: text('default_branch').notNull(),
  /** A maintainer chose it, so it does not follow the remote's. */
  defaultBranchChosen: integer('default_branch_chosen', { mode: 'boolean' }).notNull().default(false),
  planApprovals: integer('plan_approvals').notNull().default(0),
  createdAt: text('created_at').notNull(),
});

export const projectMembers = sqliteTable(
  'project_members',
  {
    projectId: text('project_id')
      .notNull()
      .references(() => projects.id, { onDelete: 'cascade' }),
    userId: text('user_id')
      .notNull()
      .references(() => users.id, { onDelete: 'cascade' }),
    role: text('role').$type<ProjectRole>().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.projectId, table.userId] }),
    index('project_members_by_user').on(table.userId),
  ],
);

/** A key that was generated for a project still to be added. The project takes it over. */
export const deployKeys = sqliteTable('deploy_keys', {
  id: text('id').primaryKey(),
  userId: text('user_id')
    .notNull()
    .references(() => users.id, { onDelete: 'cascade' }),
  /** Sealed by the vault. */
  privateKey: text('private_key').notNull(),
  createdAt: text('created_at').notNull(),
});
