import { and, desc, eq, gt, inArray, lt, sql } from 'drizzle-orm';
import type { Outcome, WebhookDelivery } from '@/lib/protocol/webhook';
import { type Database, upsert } from '@/server/db/database';
import {
  incomingDeliveries as deliveries,
  incomingOutcomes as outcomes,
  incomingWebhooks as webhooks,
} from './tables';

export type WebhookRow = typeof webhooks.$inferSelect;
export type DeliveryRow = typeof deliveries.$inferSelect;
export type NewDelivery = Omit<typeof deliveries.$inferInsert, 'at'>;

const KEPT_DAYS = 30;

export function findWebhook(database: Database, projectId: string): WebhookRow | undefined {
  return database.select().from(webhooks).where(eq(webhooks.projectId, projectId)).get();
}

export function saveWebhook(database: Database, row: WebhookRow): void {
  upsert(database, webhooks, row);
}

export function updateWebhook(database: Database, projectId: string, changes: Partial<WebhookRow>): void {
  database.update(webhooks).set(changes).where(eq(webhooks.projectId, projectId)).run();
}

export function deleteWebhook(database: Database, projectId: string): void {
  database.delete(webhooks).where(eq(webhooks.projectId, projectId)).run();
}

/** Gives the stored delivery, whose `repeats` say if it has come before. Then only those who failed at it get it again. */
export function storeDelivery(database: Database, row: NewDelivery, listeners: string[]): DeliveryRow {
  const { projectId } = row;
  const oldest = new Date(Date.now() - KEPT_DAYS * 86_400_000).toISOString();
  database
    .delete(deliveries)
    .where(and(eq(deliveries.projectId, projectId), lt(deliveries.at, oldest)))
    .run();
  const stored = database
    .insert(deliveries)
    .values({ ...row, at: new Date().toISOString() })
    .onConflictDoUpdate({
      target: [deliveries.projectId, deliveries.digest],
      set: { repeats: sql`${deliveries.repeats} + 1` },
    })
    .returning()
    .get();
  const waiting = { deliveryId: stored.id, projectId, status: 'waiting', detail: null } as const;
  const failed = and(eq(outcomes.deliveryId, stored.id), eq(outcomes.status, 'failed'));
  if (stored.repeats > 0) database.update(outcomes).set(waiting).where(failed).run();
  else for (const listener of listeners) upsert(database, outcomes, { ...waiting, listener });
  return stored;
}

export function hasNewer(database: Database, projectId: string, target: string, changedAt: string): boolean {
  const where = and(
    eq(deliveries.projectId, projectId),
    eq(deliveries.target, target),
    gt(deliveries.changedAt, changedAt),
  );
  return database.select({ id: deliveries.id }).from(deliveries).where(where).limit(1).get() !== undefined;
}

/** Oldest first. */
export function waitingFor(
  database: Database,
  projectId: string,
  listener: string,
  limit: number,
): DeliveryRow[] {
  return database
    .select({ deliveries })
    .from(outcomes)
    .innerJoin(deliveries, eq(deliveries.id, outcomes.deliveryId))
    .where(
      and(eq(outcomes.status, 'waiting'), eq(outcomes.projectId, projectId), eq(outcomes.listener, listener)),
    )
    .orderBy(outcomes.deliveryId)
    .limit(limit)
    .all()
    .map((row) => row.deliveries);
}

export function projectsWithWaiting(database: Database): string[] {
  const rows = database.selectDistinct({ id: outcomes.projectId }).from(outcomes);
  return rows
    .where(eq(outcomes.status, 'waiting'))
    .all()
    .map(({ id }) => id);
}

export function settle(database: Database, deliveryIds: number[], outcome: Outcome): void {
  const where = and(inArray(outcomes.deliveryId, deliveryIds), eq(outcomes.listener, outcome.listener));
  database.update(outcomes).set(outcome).where(where).run();
}

export function outcomesOf(database: Database, deliveryId: number): Outcome[] {
  const { listener, status, detail } = outcomes;
  return database
    .select({ listener, status, detail })
    .from(outcomes)
    .where(eq(outcomes.deliveryId, deliveryId))
    .all();
}

export function latestDeliveries(database: Database, projectId: string, limit: number): WebhookDelivery[] {
  const { id, at, event, subject, note, repeats } = deliveries;
  return database
    .select({ id, at, event, subject, note, repeats })
    .from(deliveries)
    .where(eq(deliveries.projectId, projectId))
    .orderBy(desc(at), desc(id))
    .limit(limit)
    .all()
    .map((delivery) => ({ ...delivery, outcomes: outcomesOf(database, delivery.id) }));
}
