import { and, asc, eq, inArray, type SQL, sql } from 'drizzle-orm';
import type { Author } from '@/lib/protocol/accounts';
import type { Database } from './database';
import { users } from './schema/accounts';
import { handovers, sessionDrivers } from './schema/drivers';
import { sessions } from './schema/sessions';
import { byName } from './users';

const driver = (sessionId: string, userId: string): SQL | undefined =>
  and(eq(sessionDrivers.sessionId, sessionId), eq(sessionDrivers.userId, userId));

export function isDriver(database: Database, sessionId: string, userId: string): boolean {
  return database.select().from(sessionDrivers).where(driver(sessionId, userId)).get() !== undefined;
}

export function listDrivers(database: Database, sessionId: string): Author[] {
  return database
    .select({ id: users.id, name: users.name })
    .from(sessionDrivers)
    .innerJoin(users, eq(users.id, sessionDrivers.userId))
    .where(eq(sessionDrivers.sessionId, sessionId))
    .orderBy(byName)
    .all();
}

export function insertDriver(database: Database, sessionId: string, userId: string): void {
  database.insert(sessionDrivers).values({ sessionId, userId }).run();
}

export function deleteDriver(database: Database, sessionId: string, userId: string): void {
  database.delete(sessionDrivers).where(driver(sessionId, userId)).run();
}

export function deleteDriverFromProject(database: Database, projectId: string, userId: string): void {
  const inProject = database
    .select({ id: sessions.id })
    .from(sessions)
    .where(eq(sessions.projectId, projectId));
  database
    .delete(sessionDrivers)
    .where(and(eq(sessionDrivers.userId, userId), inArray(sessionDrivers.sessionId, inProject)))
    .run();
}

/** A subquery. */
export function sessionIdsDrivenBy(userId: string): SQL {
  return sql`(select ${sessionDrivers.sessionId} from ${sessionDrivers} where ${sessionDrivers.userId} = ${userId})`;
}

type HandoverRow = typeof handovers.$inferSelect;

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
