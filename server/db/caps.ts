import { eq, sql } from 'drizzle-orm';
import type { CapList, Caps } from '@/lib/protocol/spending';
import type { Database } from './database';
import { prepared } from './prepared';
import { users } from './schema/accounts';
import { sessionCaps, userCaps } from './schema/models';

const ofUser = prepared((database) =>
  database
    .select()
    .from(userCaps)
    .where(eq(userCaps.userId, sql.placeholder('userId')))
    .prepare(),
);

export function findUserCaps(database: Database, userId: string): Caps {
  return ofUser(database).get({ userId })?.caps ?? {};
}

export function saveUserCaps(database: Database, userId: string, caps: Caps): void {
  database
    .insert(userCaps)
    .values({ userId, caps })
    .onConflictDoUpdate({ target: userCaps.userId, set: { caps } })
    .run();
}

const ofSession = prepared((database) =>
  database
    .select()
    .from(sessionCaps)
    .where(eq(sessionCaps.sessionId, sql.placeholder('sessionId')))
    .prepare(),
);

export function findSessionCaps(database: Database, sessionId: string): Caps {
  return ofSession(database).get({ sessionId })?.caps ?? {};
}

export function saveSessionCaps(database: Database, sessionId: string, caps: Caps): void {
  database
    .insert(sessionCaps)
    .values({ sessionId, caps })
    .onConflictDoUpdate({ target: sessionCaps.sessionId, set: { caps } })
    .run();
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
