import { asc, eq } from 'drizzle-orm';
import type { Database } from './database';
import { handovers } from './schema/drivers';

export type HandoverRow = typeof handovers.$inferSelect;

export function findHandover(database: Database, sessionId: string): HandoverRow | undefined {
  return database.select().from(handovers).where(eq(handovers.sessionId, sessionId)).get();
}

/** Oldest first. */
export function handoversTo(database: Database, userId: string): HandoverRow[] {
  return database.select().from(handovers).where(eq(handovers.toId, userId)).orderBy(asc(handovers.at)).all();
}

export function insertHandover(database: Database, handover: HandoverRow): void {
  database.insert(handovers).values(handover).run();
}

export function deleteHandover(database: Database, sessionId: string): void {
  database.delete(handovers).where(eq(handovers.sessionId, sessionId)).run();
}
