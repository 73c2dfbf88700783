import { eq } from 'drizzle-orm';
import type { PullRequest } from '@/lib/protocol/publishing';
import type { Database } from '@/server/db/database';
import { forges, pullRequests } from './tables';

export type ForgeRow = typeof forges.$inferSelect;

export function findForge(database: Database, projectId: string): ForgeRow | undefined {
  return database.select().from(forges).where(eq(forges.projectId, projectId)).get();
}

export function saveForge(database: Database, row: ForgeRow): void {
  database.insert(forges).values(row).onConflictDoUpdate({ target: forges.projectId, set: row }).run();
}

export function deleteForge(database: Database, projectId: string): void {
  database.delete(forges).where(eq(forges.projectId, projectId)).run();
}

export function findPullRequest(database: Database, sessionId: string): PullRequest | undefined {
  const { number, url } = pullRequests;
  return database
    .select({ number, url })
    .from(pullRequests)
    .where(eq(pullRequests.sessionId, sessionId))
    .get();
}

export function savePullRequest(database: Database, sessionId: string, request: PullRequest): void {
  database
    .insert(pullRequests)
    .values({ sessionId, ...request })
    .onConflictDoUpdate({ target: pullRequests.sessionId, set: request })
    .run();
}
