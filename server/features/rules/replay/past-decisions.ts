import { and, asc, eq, gt, inArray, type SQL, sql } from 'drizzle-orm';
import type { BetterSQLite3Database } from 'drizzle-orm/better-sqlite3';
import type { EventPayload, EventType } from '@/lib/protocol/events';
import { events, sessions } from '@/server/db/schema/sessions';
import type { SessionRow } from '@/server/db/sessions';

const TYPES: EventType[] = ['tool.started', 'tool.refused', 'network.decided', 'stance.changed'];

export type PastEvent = EventPayload & { seq: number; at: string };

/** Gives a reader of one session's decisions and changes of policy, oldest first. */
export function pastDecisions(database: BetterSQLite3Database): (sessionId: string) => PastEvent[] {
  const query = database
    .select({ seq: events.seq, at: events.at, payload: events.payload })
    .from(events)
    .where(and(eq(events.sessionId, sql.placeholder('sessionId')), inArray(events.type, TYPES)))
    // The plus keeps SQLite on the index of types. In the order of the key it would read every event.
    .orderBy(sql`+${events.seq}`)
    .prepare();
  return (sessionId) =>
    // Drizzle's rows and a copy of each payload would take a tenth of a replay's time.
    query
      .values({ sessionId })
      .map(([seq, at, payload]) => Object.assign(JSON.parse(String(payload)), { seq, at }));
}

/** A page of sessions in the order of their ids, each with whether it meets `visible`. */
export function sessionsAfter(
  database: BetterSQLite3Database,
  { after, projectId, visible }: { after: string; projectId?: string; visible?: SQL },
  limit: number,
): { session: SessionRow; isVisible: boolean }[] {
  return database
    .select({ session: sessions, isVisible: sql`${visible ?? sql`1`}`.mapWith(Boolean) })
    .from(sessions)
    .where(
      and(gt(sessions.id, after), projectId === undefined ? undefined : eq(sessions.projectId, projectId)),
    )
    .orderBy(asc(sessions.id))
    .limit(limit)
    .all();
}
