import { eq, sql } from 'drizzle-orm';
import type { CapList, Caps } from '@/lib/protocol/spending';
import { type Database, upsert } from './database';
import { finder } from './prepared';
import { users } from './schema/accounts';
import { sessionCaps, userCaps } from './schema/models';

const ofUser = finder(userCaps, userCaps.userId);

export function findUserCaps(database: Database, userId: string): Caps {
  return ofUser(database, userId)?.caps ?? {};
}

export function saveUserCaps(database: Database, userId: string, caps: Caps): void {
  upsert(database, userCaps, { userId, caps });
}

const ofSession = finder(sessionCaps, sessionCaps.sessionId);

export function findSessionCaps(database: Database, sessionId: string): Caps {
  return ofSession(database, sessionId)?.caps ?? {};
}

export function saveSessionCaps(database: Database, sessionId: string, caps: Caps): void {
  upsert(database, sessionCaps, { sessionId, caps });
}

export function listUsersWithCaps(database: Database): Omit<CapList['people'][number], 'month'>[] {
  return database
    .select({ id: users.id, name: users.name, email: users.email, caps: userCaps.caps })
    .from(users)
    .leftJoin(userCaps, eq(userCaps.userId, users.id))
    .orderBy(sql`${users.name} collate nocase`)
    .all()
    .map((user) => ({ ...user, caps: user.caps ?? {} }));
}
