import { and, eq, inArray, lt, notInArray, sql } from 'drizzle-orm';
import type { Database } from '@/server/db/database';
import { events, sessions } from '@/server/db/schema/sessions';
import { terminals } from '@/server/features/terminals';

/** The sessions with no turn or terminal, in which nothing has happened since that time. With `id`, at most that one. */
export function sessionsQuietSince(database: Database, time: string, id?: string): string[] {
  const lastEventAt = sql`(select ${events.at} from ${events} where ${events.sessionId} = ${sessions.id}
    order by ${events.seq} desc limit 1)`;
  return database
    .select({ id: sessions.id })
    .from(sessions)
    .where(
      and(
        id === undefined ? undefined : eq(sessions.id, id),
        inArray(sessions.status, ['idle', 'error']),
        lt(sessions.updatedAt, time),
        notInArray(sessions.id, database.select({ id: terminals.sessionId }).from(terminals)),
        sql`coalesce(${lastEventAt}, '') < ${time}`,
      ),
    )
    .all()
    .map((row) => row.id);
}
