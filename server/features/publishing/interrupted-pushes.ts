// A kill can come between the remote's yes and the features that act on a push. They hear of it at the next start.
import { and, eq } from 'drizzle-orm';
import { type Database, upsert } from '@/server/db/database';
import { findSession } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { logger } from '@/server/platform/logger';
import { findCommit } from '@/server/projects/mirror-contents';
import { type PublishingHooks, type Pushed, tellAll } from './hooks';
import { pushesUnderWay } from './tables';

export function notePush(database: Database, { session, person, ...push }: Pushed): void {
  upsert(database, pushesUnderWay, {
    sessionId: session.id,
    person: { id: person.id, name: person.name },
    ...push,
  });
}

export function forgetPush(database: Database, sessionId: string): void {
  database.delete(pushesUnderWay).where(eq(pushesUnderWay.sessionId, sessionId)).run();
}

export async function followInterruptedPushes({
  database,
  projects,
  hooks,
}: Pick<Core, 'database' | 'projects'> & { hooks: readonly PublishingHooks[] }): Promise<void> {
  for (const { sessionId, ...push } of database.select().from(pushesUnderWay).all()) {
    try {
      const session = findSession(database, sessionId);
      if (!session) continue;
      await projects.fetch(session.projectId);
      const tip = await findCommit(projects.mirrorOf(session.projectId).folder, `refs/heads/${push.branch}`);
      if (tip === push.commit) await tellAll(hooks, (each) => each.afterPush?.({ session, ...push }));
      // The session may have begun another push meanwhile.
      database
        .delete(pushesUnderWay)
        .where(and(eq(pushesUnderWay.sessionId, sessionId), eq(pushesUnderWay.commit, push.commit)))
        .run();
    } catch (error) {
      logger.warn({ err: error, session: sessionId }, 'An interrupted push could not be followed up');
    }
  }
}
