import { and, eq, gt, ne } from 'drizzle-orm';
import type { User } from '@/lib/protocol/accounts';
import type { Database } from './database';
import { signIns, users } from './schema/accounts';
import { auditLog } from './schema/audit';
import { userColumns } from './users';

/** Undefined once the sign-in has ended or expired. */
export function findSignedInUser(database: Database, signInId: string): User | undefined {
  return database
    .select(userColumns)
    .from(signIns)
    .innerJoin(users, eq(users.id, signIns.userId))
    .where(and(eq(signIns.id, signInId), gt(signIns.expiresAt, new Date()), eq(users.disabled, false)))
    .get();
}

export function deleteSignIns(database: Database, userId: string, exceptId = ''): void {
  database
    .delete(signIns)
    .where(and(eq(signIns.userId, userId), ne(signIns.id, exceptId)))
    .run();
}

/** By the audit log, since a sign-in's own row goes when it ends. */
export function hasEverSignedIn(database: Database, userId: string): boolean {
  const succeeded = and(eq(auditLog.personId, userId), eq(auditLog.action, 'sign-in.succeeded'));
  return database.select({ id: auditLog.id }).from(auditLog).where(succeeded).get() !== undefined;
}
