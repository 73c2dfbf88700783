// What a team needs to know of its session's log.
import { and, eq, gt, isNotNull, lt, max, type SQL, sql } from 'drizzle-orm';
import type { EventOf, EventType } from '@/lib/protocol/events';
import type { Database } from '@/server/db/database';
import { newestEvents } from '@/server/db/events';
import { events } from '@/server/db/schema/sessions';

const ofType = (sessionId: string, type: EventType, ...more: (SQL | undefined)[]): SQL | undefined =>
  and(eq(events.sessionId, sessionId), eq(events.type, type), ...more);

function lastSeq(database: Database, where: SQL | undefined): number {
  const query = database.select({ seq: max(events.seq) }).from(events);
  return query.where(where).get()?.seq ?? 0;
}

function lastWordOfPeople(database: Database, sessionId: string): number {
  return lastSeq(database, ofType(sessionId, 'message.queued', isNotNull(events.userId)));
}

export function isPaused(database: Database, sessionId: string): boolean {
  return lastSeq(database, ofType(sessionId, 'team.paused')) > lastWordOfPeople(database, sessionId);
}

/** The seq at which a person last wrote, or a task was last completed. */
export function lastProgress(database: Database, sessionId: string): number {
  const completed = sql`${events.payload} ->> '$.task.status' = 'completed'`;
  return Math.max(
    lastWordOfPeople(database, sessionId),
    lastSeq(database, ofType(sessionId, 'task.changed', completed)),
  );
}

/** Newest first, with an event for each recipient. */
export function mailEvents(
  database: Database,
  sessionId: string,
  { after = 0, before }: { after?: number; before?: number },
  limit: number,
): EventOf<'message.queued'>[] {
  const range = [gt(events.seq, after), before === undefined ? undefined : lt(events.seq, before)];
  const isMail = sql`${events.payload} -> 'mail' is not null`;
  return newestEvents(database, sessionId, 'message.queued', [...range, isMail], limit);
}

export function lastEventOf<Type extends EventType>(
  database: Database,
  sessionId: string,
  agentId: string,
  type: Type,
): EventOf<Type> | undefined {
  return newestEvents(database, sessionId, type, [eq(events.agentId, agentId)])[0];
}
