import { and, desc, eq, isNull } from 'drizzle-orm';
import type { Database } from '@/server/db/database';
import { finder } from '@/server/db/prepared';
import { auditLog } from '@/server/db/schema/audit';
import { sessions } from '@/server/db/schema/sessions';
import type { SessionRow } from '@/server/db/sessions';
import { followedUp, followUpDefaults, followUps } from './tables';

export type FollowUpRow = typeof followUps.$inferSelect;

const findRow = finder(followUps, followUps.sessionId);
const findDefault = finder(followUpDefaults, followUpDefaults.userId);

/** Nothing while it is off, as it is after a handover. */
export function findFollowUp(database: Database, { id, ownerId }: SessionRow): FollowUpRow | undefined {
  const row = findRow(database, id);
  return row?.ownerId === ownerId ? row : undefined;
}

/** With all its rounds before it. */
export function turnOn(database: Database, sessionId: string, ownerId: string, seq: number): void {
  const row = { sessionId, ownerId, seq, rounds: 0, needsPerson: null, commentKey: null };
  database.insert(followUps).values(row).onConflictDoUpdate({ target: followUps.sessionId, set: row }).run();
}

export function turnOff(database: Database, sessionId: string): void {
  database.delete(followUps).where(eq(followUps.sessionId, sessionId)).run();
}

export function updateFollowUp(database: Database, sessionId: string, changes: Partial<FollowUpRow>): void {
  database.update(followUps).set(changes).where(eq(followUps.sessionId, sessionId)).run();
}

export function doneKeys(database: Database, sessionId: string): Set<string> {
  const rows = database.select().from(followedUp).where(eq(followedUp.sessionId, sessionId)).all();
  return new Set(rows.map(({ key }) => key));
}

export function markDone(database: Database, sessionId: string, keys: string[]): void {
  const rows = keys.map((key) => ({ sessionId, key }));
  database.insert(followedUp).values(rows).onConflictDoNothing().run();
}

export const isOnByDefault = (database: Database, userId: string): boolean =>
  findDefault(database, userId) !== undefined;

export function setDefault(database: Database, userId: string, enabled: boolean): void {
  if (enabled) database.insert(followUpDefaults).values({ userId }).onConflictDoNothing().run();
  else database.delete(followUpDefaults).where(eq(followUpDefaults.userId, userId)).run();
}

export function lastRestoredAt(database: Database, sessionId: string): string | undefined {
  return database
    .select({ at: auditLog.at })
    .from(auditLog)
    .where(and(eq(auditLog.sessionId, sessionId), eq(auditLog.action, 'session.restored')))
    .orderBy(desc(auditLog.id))
    .get()?.at;
}

export function unarchivedSessionIds(database: Database): string[] {
  const rows = database.select({ id: sessions.id }).from(sessions).where(isNull(sessions.archivedAt)).all();
  return rows.map(({ id }) => id);
}
