import { eq, sql } from 'drizzle-orm';
import type { ApiToken, User } from '@/lib/protocol/accounts';
import type { Database } from './database';
import { apiTokens, users } from './schema/accounts';
import { userColumns } from './users';

export type ApiTokenRow = typeof apiTokens.$inferSelect;

export function insertApiToken(database: Database, row: typeof apiTokens.$inferInsert): void {
  database.insert(apiTokens).values(row).run();
}

export function findApiToken(database: Database, id: string): ApiTokenRow | undefined {
  return database.select().from(apiTokens).where(eq(apiTokens.id, id)).get();
}

type Found = Pick<ApiTokenRow, 'id' | 'lastUsedAt' | 'expiresAt'> & { user: User; disabled: boolean };

/** Prepared once, because it runs for every request that carries a token. */
export function apiTokenLookup(database: Database): (hash: string) => Found | undefined {
  const query = database
    .select({
      id: apiTokens.id,
      lastUsedAt: apiTokens.lastUsedAt,
      expiresAt: apiTokens.expiresAt,
      user: userColumns,
      disabled: users.disabled,
    })
    .from(apiTokens)
    .innerJoin(users, eq(users.id, apiTokens.userId))
    .where(eq(apiTokens.hash, sql.placeholder('hash')))
    .prepare();
  return (hash) => query.get({ hash });
}

export function listApiTokens(database: Database, userId: string): ApiToken[] {
  const { id, name, createdAt, lastUsedAt, expiresAt } = apiTokens;
  return database
    .select({ id, name, createdAt, lastUsedAt, expiresAt })
    .from(apiTokens)
    .where(eq(apiTokens.userId, userId))
    .orderBy(createdAt)
    .all();
}

export function markApiTokenUsed(database: Database, id: string, lastUsedAt: string): void {
  database.update(apiTokens).set({ lastUsedAt }).where(eq(apiTokens.id, id)).run();
}

export function deleteApiToken(database: Database, id: string): void {
  database.delete(apiTokens).where(eq(apiTokens.id, id)).run();
}

export function deleteApiTokensOf(database: Database, userId: string): ApiTokenRow[] {
  return database.delete(apiTokens).where(eq(apiTokens.userId, userId)).returning().all();
}
