import { and, eq } from 'drizzle-orm';
import { type Database, upsert } from './database';
import { sessionPorts } from './schema/drivers';

type PortRow = typeof sessionPorts.$inferSelect;

export function shownPorts(database: Database, sessionId: string): number[] {
  return database
    .select({ port: sessionPorts.port })
    .from(sessionPorts)
    .where(and(eq(sessionPorts.sessionId, sessionId), eq(sessionPorts.shown, true)))
    .all()
    .map(({ port }) => port);
}

export function savePort(database: Database, row: PortRow): void {
  upsert(database, sessionPorts, row);
}

export function showUnlessHidden(database: Database, target: Omit<PortRow, 'shown'>): void {
  database
    .insert(sessionPorts)
    .values({ ...target, shown: true })
    .onConflictDoNothing()
    .run();
}
