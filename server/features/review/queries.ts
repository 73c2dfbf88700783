import { and, desc, eq, inArray, lt } from 'drizzle-orm';
import { ACTIVE_STATUSES } from '@/lib/protocol/review';
import { type Database, upsert } from '@/server/db/database';
import { deliveries, reviewSettings, type SeenPulls } from './tables';

export type ReviewSettingsRow = typeof reviewSettings.$inferSelect;
export type DeliveryRow = typeof deliveries.$inferSelect;
export type NewDelivery = Omit<typeof deliveries.$inferInsert, 'at'>;

const SKIPPED_KEPT_DAYS = 30;

export function findReviewSettings(database: Database, projectId: string): ReviewSettingsRow | undefined {
  return database.select().from(reviewSettings).where(eq(reviewSettings.projectId, projectId)).get();
}

export function saveReviewSettings(database: Database, row: Omit<ReviewSettingsRow, 'seen'>): void {
  upsert(database, reviewSettings, row);
}

export function saveSeen(database: Database, projectId: string, seen: SeenPulls): void {
  database.update(reviewSettings).set({ seen }).where(eq(reviewSettings.projectId, projectId)).run();
}

export function deleteReviewSettings(database: Database, projectId: string): void {
  database.delete(reviewSettings).where(eq(reviewSettings.projectId, projectId)).run();
}

/** Gives nothing for a delivery that is stored already. */
export function insertDelivery(database: Database, row: NewDelivery): DeliveryRow | undefined {
  const oldest = new Date(Date.now() - SKIPPED_KEPT_DAYS * 86_400_000).toISOString();
  const stale = and(eq(deliveries.status, 'skipped'), lt(deliveries.at, oldest));
  return database.transaction(() => {
    database
      .delete(deliveries)
      .where(and(eq(deliveries.projectId, row.projectId), stale))
      .run();
    const values = { ...row, at: new Date().toISOString() };
    return database.insert(deliveries).values(values).onConflictDoNothing().returning().get();
  });
}

export function findDelivery(database: Database, id: number): DeliveryRow | undefined {
  return database.select().from(deliveries).where(eq(deliveries.id, id)).get();
}

export function updateDelivery(database: Database, id: number, changes: Partial<DeliveryRow>): void {
  database.update(deliveries).set(changes).where(eq(deliveries.id, id)).run();
}

export function latestDeliveries(database: Database, projectId: string, limit: number): DeliveryRow[] {
  const ofProject = database.select().from(deliveries).where(eq(deliveries.projectId, projectId));
  return ofProject.orderBy(desc(deliveries.id)).limit(limit).all();
}

export function deliveriesOfPull(database: Database, projectId: string, number: number): DeliveryRow[] {
  const where = and(eq(deliveries.projectId, projectId), eq(deliveries.number, number));
  return database.select().from(deliveries).where(where).all();
}

/** Of all projects, oldest first. */
export function activeDeliveries(database: Database): DeliveryRow[] {
  const where = inArray(deliveries.status, [...ACTIVE_STATUSES]);
  return database.select().from(deliveries).where(where).orderBy(deliveries.id).all();
}
