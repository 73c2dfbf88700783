import { eq, sql } from 'drizzle-orm';
import type { Database } from '@/server/db/database';
import { updateSession } from '@/server/db/sessions';
import { terminals } from './tables';

export type TerminalRow = typeof terminals.$inferSelect;

export function insertTerminal(database: Database, row: TerminalRow): void {
  database.insert(terminals).values(row).run();
  noteUse(database, row.sessionId);
}

export function deleteTerminal(database: Database, id: string): void {
  const row = database.delete(terminals).where(eq(terminals.id, id)).returning().get();
  if (row) noteUse(database, row.sessionId);
}

/** Work in a terminal leaves no event, and retention must know of it. */
function noteUse(database: Database, sessionId: string): void {
  updateSession(database, sessionId, { updatedAt: new Date().toISOString() });
}

/** Oldest first. */
export function listTerminals(database: Database): TerminalRow[] {
  return database.select().from(terminals).orderBy(sql`rowid`).all();
}
