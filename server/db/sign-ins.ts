import { and, eq, gt, ne, type SQL } from 'drizzle-orm';
import type { User } from '@/lib/protocol/accounts';
import { newId } from '@/server/platform/ids';
import { type Database, upsert } from './database';
import { passwordLinks, signInMethods, signIns, users } from './schema/accounts';
import { auditLog } from './schema/audit';
import { OIDC_METHOD, PASSWORD_METHOD, userColumns } from './users';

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

function method(providerId: string, userId?: string): SQL | undefined {
  return and(
    eq(signInMethods.providerId, providerId),
    userId === undefined ? undefined : eq(signInMethods.userId, userId),
  );
}

export function findPasswordHash(database: Database, userId: string): string | undefined {
  return (
    database.select().from(signInMethods).where(method(PASSWORD_METHOD, userId)).get()?.password ?? undefined
  );
}

export function savePasswordHash(database: Database, userId: string, hash: string): void {
  database.delete(signInMethods).where(method(PASSWORD_METHOD, userId)).run();
  database
    .insert(signInMethods)
    .values({ id: newId(), userId, providerId: PASSWORD_METHOD, accountId: userId, password: hash })
    .run();
}

export function hasOidcIdentity(database: Database, userId: string): boolean {
  return database.select().from(signInMethods).where(method(OIDC_METHOD, userId)).get() !== undefined;
}

/** One user's, or everyone's. */
export function forgetOidcIdentities(database: Database, userId?: string): void {
  database.delete(signInMethods).where(method(OIDC_METHOD, userId)).run();
}

type PasswordLinkRow = typeof passwordLinks.$inferSelect;

export function savePasswordLink(database: Database, link: PasswordLinkRow): void {
  upsert(database, passwordLinks, link);
}

export function findPasswordLink(database: Database, hash: string): PasswordLinkRow | undefined {
  return database.select().from(passwordLinks).where(eq(passwordLinks.hash, hash)).get();
}

export function deletePasswordLink(database: Database, userId: string): void {
  database.delete(passwordLinks).where(eq(passwordLinks.userId, userId)).run();
}
