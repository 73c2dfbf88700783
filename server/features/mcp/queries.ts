import { and, eq, type SQL } from 'drizzle-orm';
import type { McpToolList } from '@/lib/protocol/mcp';
import { type Database, upsert } from '@/server/db/database';
import { mcpToolLists } from './tables';

/** Without a session it names the project's list. */
export interface ToolListKey {
  projectId: string;
  sessionId?: string;
  server: string;
  revision: string;
}

function matching({ projectId, sessionId, server, revision }: ToolListKey): SQL | undefined {
  return and(
    eq(mcpToolLists.owner, sessionId ?? projectId),
    eq(mcpToolLists.server, server),
    eq(mcpToolLists.revision, revision),
  );
}

export function findToolList(database: Database, key: ToolListKey): McpToolList | undefined {
  return database.select().from(mcpToolLists).where(matching(key)).get()?.list;
}

export function saveToolList(database: Database, key: ToolListKey, list: McpToolList): void {
  const row = { ...key, owner: key.sessionId ?? key.projectId, list };
  upsert(database, mcpToolLists, row);
}

export function deleteToolList(database: Database, key: ToolListKey): void {
  database.delete(mcpToolLists).where(matching(key)).run();
}
