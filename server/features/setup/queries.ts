import { eq, sql } from 'drizzle-orm';
import type { SetupChoices } from '@/lib/protocol/setup';
import type { Database } from '@/server/db/database';
import { prepared } from '@/server/db/prepared';
import { projectSetups } from './tables';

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
