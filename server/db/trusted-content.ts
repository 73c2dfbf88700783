import { and, eq, type SQL } from 'drizzle-orm';
import { type Database, upsert } from './database';
import { trustedContent } from './schema/permissions';

type TrustedRow = typeof trustedContent.$inferSelect;

const named = (projectId: string, name: string): SQL | undefined =>
  and(eq(trustedContent.projectId, projectId), eq(trustedContent.name, name));

export function findTrusted(database: Database, projectId: string, name: string): TrustedRow | undefined {
  return database.select().from(trustedContent).where(named(projectId, name)).get();
}

export function saveTrusted(database: Database, row: TrustedRow): void {
  upsert(database, trustedContent, row);
}

export function deleteTrusted(database: Database, projectId: string, name: string): void {
  database.delete(trustedContent).where(named(projectId, name)).run();
}
