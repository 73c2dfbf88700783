import { and, asc, desc, eq, isNull, ne, sql } from 'drizzle-orm';
import type { Database } from '@/server/db/database';
import { finder } from '@/server/db/prepared';
import { sessions } from '@/server/db/schema/sessions';
import type { Target } from '@/server/features/forge';
import { triggerDeliveries as deliveries, triggerSettings } from './tables';

export type SettingsRow = typeof triggerSettings.$inferSelect;
export type Delivery = typeof deliveries.$inferSelect;
export type NewDelivery = typeof deliveries.$inferInsert;

export const findSettings = finder(triggerSettings, triggerSettings.projectId);

export function allSettings(database: Database): SettingsRow[] {
  return database.select().from(triggerSettings).all();
}

export function saveSettings(database: Database, row: SettingsRow): void {
  database
    .insert(triggerSettings)
    .values(row)
    .onConflictDoUpdate({ target: triggerSettings.projectId, set: row })
    .run();
}

export function deleteSettings(database: Database, projectId: string): void {
  database.delete(triggerSettings).where(eq(triggerSettings.projectId, projectId)).run();
}

/** Leaves out those that are known. */
export function addDeliveries(database: Database, rows: NewDelivery[]): void {
  database.transaction(() => {
    for (const row of rows) database.insert(deliveries).values(row).onConflictDoNothing().run();
  });
}

export function updateDelivery(database: Database, id: number, changes: Partial<Delivery>): void {
  database.update(deliveries).set(changes).where(eq(deliveries.id, id)).run();
}

export function findDelivery(database: Database, id: number): Delivery | undefined {
  return database.select().from(deliveries).where(eq(deliveries.id, id)).get();
}

/** The ids of those that wait to be dealt with or answered, oldest first. */
export function openDeliveries(database: Database, projectId: string): number[] {
  // Spelt as in its index.
  const isOpen = sql`(status = 'received' or answer is not null)`;
  return database
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(and(eq(deliveries.projectId, projectId), isOpen))
    .orderBy(asc(deliveries.id))
    .all()
    .map(({ id }) => id);
}

export function latestDeliveries(database: Database, projectId: string, limit: number): Delivery[] {
  return database
    .select()
    .from(deliveries)
    .where(and(eq(deliveries.projectId, projectId), ne(deliveries.status, 'old')))
    .orderBy(desc(deliveries.id))
    .limit(limit)
    .all();
}

/** The sessions that a label or a mention has led to, and that are not archived. */
export function sessionsAt(database: Database, projectId: string, { kind, number }: Target): string[] {
  const isAt = and(
    eq(deliveries.projectId, projectId),
    eq(deliveries.kind, kind),
    eq(deliveries.number, number),
  );
  return database
    .selectDistinct({ id: sessions.id })
    .from(deliveries)
    .innerJoin(sessions, eq(sessions.id, deliveries.sessionId))
    .where(and(isAt, isNull(sessions.archivedAt)))
    .all()
    .map(({ id }) => id);
}

/** The issue that the session was started for. */
export function issueOf(database: Database, sessionId: string): number | undefined {
  return database
    .select({ number: deliveries.number })
    .from(deliveries)
    .where(and(eq(deliveries.sessionId, sessionId), eq(deliveries.kind, 'issue')))
    .get()?.number;
}
