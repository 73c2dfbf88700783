import { and, eq, type SQL, sql } from 'drizzle-orm';
import type { Account, User, UserChanges } from '@/lib/protocol/accounts';
import { type Database, upsert } from './database';
import { finder, prepared } from './prepared';
import { passwordLinks, signInMethods, users } from './schema/accounts';

/** better-auth's name for it. */
export const PASSWORD_METHOD = 'credential';
export const OIDC_METHOD = 'oidc';

export const userColumns = { id: users.id, name: users.name, email: users.email, role: users.role };

const byId = prepared((database) =>
  database
    .select(userColumns)
    .from(users)
    .where(eq(users.id, sql.placeholder('id')))
    .prepare(),
);

export function findUser(database: Database, id: string): User | undefined {
  return byId(database).get({ id });
}

export function findUserByEmail(database: Database, email: string): User | undefined {
  return database.select(userColumns).from(users).where(eq(users.email, email)).get();
}

/** Adds the user, or updates the one with this id. */
export function saveUser(database: Database, user: User): void {
  upsert(database, users, user);
}

export function updateUser(database: Database, id: string, changes: UserChanges): void {
  database
    .update(users)
    .set({ ...changes, updatedAt: new Date() })
    .where(eq(users.id, id))
    .run();
}

const rowById = finder(users, users.id);

export function isDisabled(database: Database, id: string): boolean {
  return rowById(database, id)?.disabled === true;
}

export const byName: SQL = sql`${users.name} collate nocase`;

export function listAccounts(database: Database, id?: string): Omit<Account, 'builtIn'>[] {
  const has = (providerId: string): SQL<number> =>
    sql`exists (select 1 from ${signInMethods} where ${and(eq(signInMethods.userId, users.id), eq(signInMethods.providerId, providerId))})`;
  return database
    .select({
      ...userColumns,
      disabled: users.disabled,
      linkExpiresAt: passwordLinks.expiresAt,
      password: has(PASSWORD_METHOD),
      oidc: has(OIDC_METHOD),
    })
    .from(users)
    .leftJoin(passwordLinks, eq(passwordLinks.userId, users.id))
    .where(id === undefined ? undefined : eq(users.id, id))
    .orderBy(users.disabled, byName)
    .all()
    .map(({ password, oidc, ...account }) => ({
      ...account,
      signsInWith: [...(password ? ['password' as const] : []), ...(oidc ? ['oidc' as const] : [])],
    }));
}

/** Only a password counts, since it still works when an identity provider does not. */
export function anAdminCanSignIn(database: Database): boolean {
  const admin = database
    .select({ id: users.id })
    .from(signInMethods)
    .innerJoin(users, eq(users.id, signInMethods.userId))
    .where(
      and(eq(signInMethods.providerId, PASSWORD_METHOD), eq(users.role, 'admin'), eq(users.disabled, false)),
    )
    .get();
  return admin !== undefined;
}
