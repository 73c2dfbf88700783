import { and, eq, sql } from 'drizzle-orm';
import type { Author } from '@/lib/protocol/accounts';
import { recordAudit } from './audit';
import type { Database } from './database';
import { deleteForGood } from './erasing';
import { deployKeys, projects } from './schema/projects';

export type ProjectRow = typeof projects.$inferSelect;

export function insertProject(database: Database, row: ProjectRow): void {
  database.insert(projects).values(row).run();
}

export function findProject(database: Database, id: string): ProjectRow | undefined {
  return database.select().from(projects).where(eq(projects.id, id)).get();
}

export function listProjects(database: Database): ProjectRow[] {
  return database.select().from(projects).orderBy(sql`${projects.name} collate nocase`).all();
}

export type DefaultBranch = Pick<ProjectRow, 'defaultBranch' | 'defaultBranchChosen'>;

/** It goes on the record, since rules and trust come from that branch. Without a person, Berth followed the remote. */
export function setDefaultBranch(
  database: Database,
  before: ProjectRow,
  next: DefaultBranch,
  person?: Author,
): void {
  database.transaction(() => {
    database.update(projects).set(next).where(eq(projects.id, before.id)).run();
    recordAudit(database, {
      category: 'settings',
      action: 'default-branch.changed',
      subject: next.defaultBranch,
      details: { from: before.defaultBranch, follows: !next.defaultBranchChosen },
      person,
      projectId: before.id,
    });
  });
}

export function setCredential(database: Database, id: string, credential: string | null): void {
  database.update(projects).set({ credential }).where(eq(projects.id, id)).run();
}

export function setPlanApprovals(database: Database, id: string, planApprovals: number): void {
  database.update(projects).set({ planApprovals }).where(eq(projects.id, id)).run();
}

export function deleteProject(database: Database, id: string): void {
  deleteForGood(database.$client, 'projects', id);
}

type DeployKeyRow = typeof deployKeys.$inferSelect;

export function insertDeployKey(database: Database, row: DeployKeyRow): void {
  database.insert(deployKeys).values(row).run();
}

export function findDeployKey(database: Database, id: string, userId: string): DeployKeyRow | undefined {
  return database
    .select()
    .from(deployKeys)
    .where(and(eq(deployKeys.id, id), eq(deployKeys.userId, userId)))
    .get();
}

export function deleteDeployKey(database: Database, id: string): void {
  database.delete(deployKeys).where(eq(deployKeys.id, id)).run();
}
