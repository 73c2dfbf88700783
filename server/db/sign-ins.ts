import { and, eq, gt, ne } from 'drizzle-orm';
import type { User } from '@/lib/protocol/accounts';
import type { Database } from './database';
import { signIns, users } from './schema/accounts';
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

export function hasSignIn(database: Database, userId: string): boolean {
  return database.select({ id: signIns.id }).from(signIns).where(eq(signIns.userId, userId)).get() !== undefined;
}
