import { eq } from 'drizzle-orm';
import { type Database, upsert } from './database';
import { finder } from './prepared';
import { modelEndpoints, modelProfiles, projectEndpoints } from './schema/models';

export type ModelEndpointRow = typeof modelEndpoints.$inferSelect;

export function listModelEndpoints(database: Database): ModelEndpointRow[] {
  return database.select().from(modelEndpoints).all();
}

export function saveModelEndpoint(database: Database, row: ModelEndpointRow): void {
  upsert(database, modelEndpoints, row);
}

export function deleteModelEndpoint(database: Database, id: string): void {
  database.delete(modelEndpoints).where(eq(modelEndpoints.id, id)).run();
}

export type ModelProfileRow = typeof modelProfiles.$inferSelect;

export function listModelProfiles(database: Database): ModelProfileRow[] {
  return database.select().from(modelProfiles).all();
}

export function saveModelProfile(database: Database, row: ModelProfileRow): void {
  upsert(database, modelProfiles, row);
}

const ofProject = finder(projectEndpoints, projectEndpoints.projectId);

/** Undefined where the project allows all. */
export function findAllowedEndpoints(database: Database, projectId: string): string[] | undefined {
  return ofProject(database, projectId)?.allowed;
}

export function saveAllowedEndpoints(database: Database, projectId: string, allowed: string[] | null): void {
  database.delete(projectEndpoints).where(eq(projectEndpoints.projectId, projectId)).run();
  if (allowed) database.insert(projectEndpoints).values({ projectId, allowed }).run();
}
