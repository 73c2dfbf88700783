import { integer, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { McpLaunch } from '@/lib/protocol/mcp';

/** The servers that admins provide. */
export const mcpServers = sqliteTable('mcp_servers', {
  id: text('id').primaryKey(),
  name: text('name').notNull().unique(),
  launch: text('launch', { mode: 'json' }).$type<McpLaunch>().notNull(),
  /** Its variables or headers by name, each value sealed. */
  sealedSecrets: text('sealed_secrets', { mode: 'json' }).$type<Record<string, string>>().notNull(),
  timeoutMs: integer('timeout_ms'),
  /** Null for every project. */
  projectIds: text('project_ids', { mode: 'json' }).$type<string[]>(),
});
