import { and, asc, eq, max, type SQL, sql } from 'drizzle-orm';
import type { Database } from '@/server/db/database';
import { events, sessions } from '@/server/db/schema/sessions';

/** Each session's last seq. Oldest first, which is the order to index them in. */
export function logLengths(database: Database): { id: string; seq: number }[] {
  const last = database
    .select({ seq: max(events.seq) })
    .from(events)
    .where(eq(events.sessionId, sessions.id));
  return database
    .select({ id: sessions.id, seq: sql<number>`coalesce(${last}, 0)` })
    .from(sessions)
    .orderBy(asc(sessions.updatedAt))
    .all();
}

export function searchableSessionIds(database: Database, visible?: SQL, projectId?: string): string[] {
  const where = and(visible, projectId === undefined ? undefined : eq(sessions.projectId, projectId));
  const query = database.select({ id: sessions.id }).from(sessions).where(where);
  return query.all().map(({ id }) => id);
}
