import { primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { McpToolList } from '@/lib/protocol/mcp';
import { projects } from '@/server/db/schema/projects';
import { sessions } from '@/server/db/schema/sessions';

/** A project's row is what its new sessions start with. A session's row is what its agents have. */
export const mcpToolLists = sqliteTable(
  'mcp_tool_lists',
  {
    /** The id of the session, or else of the project. */
    owner: text('owner').notNull(),
    server: text('server').notNull(),
    projectId: text('project_id')
      .notNull()
      .references(() => projects.id, { onDelete: 'cascade' }),
    sessionId: text('session_id').references(() => sessions.id, { onDelete: 'cascade' }),
    /** Of the server's definition when it gave the list. */
    revision: text('revision').notNull(),
    list: text('list', { mode: 'json' }).$type<McpToolList>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.owner, table.server] })],
);
