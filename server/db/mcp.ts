import { eq } from 'drizzle-orm';
import type { Database } from './database';
import { mcpServers } from './schema/mcp';

export type McpServerRow = typeof mcpServers.$inferSelect;

export function listMcpServers(database: Database): McpServerRow[] {
  return database.select().from(mcpServers).orderBy(mcpServers.name).all();
}

export function saveMcpServer(database: Database, row: McpServerRow): void {
  database.insert(mcpServers).values(row).onConflictDoUpdate({ target: mcpServers.id, set: row }).run();
}

export function deleteMcpServer(database: Database, id: string): void {
  database.delete(mcpServers).where(eq(mcpServers.id, id)).run();
}
