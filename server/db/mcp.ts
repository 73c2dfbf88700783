import { eq } from 'drizzle-orm';
import { type Database, upsert } from './database';
import { mcpServers } from './schema/mcp';

export type McpServerRow = typeof mcpServers.$inferSelect;

export function listMcpServers(database: Database): McpServerRow[] {
  return database.select().from(mcpServers).orderBy(mcpServers.name).all();
}

export function saveMcpServer(database: Database, row: McpServerRow): void {
  upsert(database, mcpServers, row);
}

export function deleteMcpServer(database: Database, id: string): void {
  database.delete(mcpServers).where(eq(mcpServers.id, id)).run();
}
