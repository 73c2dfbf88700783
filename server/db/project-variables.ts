import { and, eq, sql } from 'drizzle-orm';
import { type Database, upsert } from './database';
import { prepared } from './prepared';
import { formerSecrets, projectVariables } from './schema/variables';

export type VariableRow = typeof projectVariables.$inferSelect;

const variablesOfProject = prepared((database) =>
  database
    .select()
    .from(projectVariables)
    .where(eq(projectVariables.projectId, sql.placeholder('projectId')))
    .orderBy(projectVariables.name)
    .prepare(),
);

export function listVariables(database: Database, projectId: string): VariableRow[] {
  return variablesOfProject(database).all({ projectId });
}

export function saveVariable(database: Database, row: VariableRow): void {
  upsert(database, projectVariables, row);
}

/** Whether there was one. */
export function deleteVariable(database: Database, projectId: string, name: string): boolean {
  const named = and(eq(projectVariables.projectId, projectId), eq(projectVariables.name, name));
  return database.delete(projectVariables).where(named).run().changes > 0;
}

export type FormerSecretRow = typeof formerSecrets.$inferSelect;

/** The oldest first. */
export function listFormerSecrets(database: Database, projectId: string): FormerSecretRow[] {
  const ofProject = eq(formerSecrets.projectId, projectId);
  return database.select().from(formerSecrets).where(ofProject).orderBy(formerSecrets.id).all();
}

export function insertFormerSecret(database: Database, row: Omit<FormerSecretRow, 'id'>): void {
  database.insert(formerSecrets).values(row).run();
}

export function deleteFormerSecret(database: Database, id: number): void {
  database.delete(formerSecrets).where(eq(formerSecrets.id, id)).run();
}
