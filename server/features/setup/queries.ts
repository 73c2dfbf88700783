import { desc, eq, sql } from 'drizzle-orm';
import type { SetupChoices } from '@/lib/protocol/setup';
import type { Database } from '@/server/db/database';
import { prepared } from '@/server/db/prepared';
import { preparedWorkspaces, projectSetups } from './tables';

const ofProject = prepared((database) =>
  database
    .select()
    .from(projectSetups)
    .where(eq(projectSetups.projectId, sql.placeholder('projectId')))
    .prepare(),
);

export function findChoices(database: Database, projectId: string): SetupChoices {
  return ofProject(database).get({ projectId })?.choices ?? {};
}

export function saveChoices(database: Database, projectId: string, choices: SetupChoices): void {
  database
    .insert(projectSetups)
    .values({ projectId, choices })
    .onConflictDoUpdate({ target: projectSetups.projectId, set: { choices } })
    .run();
}

export type PreparedRow = typeof preparedWorkspaces.$inferSelect;

/** The newest first. Without a project, those of all. */
export function listPrepared(database: Database, projectId?: string): PreparedRow[] {
  return database
    .select()
    .from(preparedWorkspaces)
    .where(projectId === undefined ? undefined : eq(preparedWorkspaces.projectId, projectId))
    .orderBy(desc(sql`rowid`))
    .all();
}

export function insertPrepared(database: Database, row: typeof preparedWorkspaces.$inferInsert): void {
  database.insert(preparedWorkspaces).values(row).run();
}

export function updatePrepared(database: Database, id: string, change: Partial<PreparedRow>): void {
  database.update(preparedWorkspaces).set(change).where(eq(preparedWorkspaces.id, id)).run();
}

export function deletePrepared(database: Database, id: string): void {
  database.delete(preparedWorkspaces).where(eq(preparedWorkspaces.id, id)).run();
}
