import { and, asc, desc, eq, gt, gte, inArray, lt, lte, max, type SQL, sql } from 'drizzle-orm';
import type { Author } from '@/lib/protocol/accounts';
import {
  type EventOf,
  type EventPayload,
  type EventType,
  MAIN_AGENT,
  type SessionEvent,
} from '@/lib/protocol/events';
import type { Database } from './database';
import { inserter, prepared } from './prepared';
import { approvals } from './schema/permissions';
import { events, inbox } from './schema/sessions';

export type EventRow = typeof events.$inferSelect;

export function toEvent({ seq, version, at, agentId, userId, payload }: EventRow): SessionEvent {
  const fields: EventPayload = JSON.parse(payload);
  return { seq, version, at, agentId, ...(userId === null ? {} : { userId }), ...fields };
}

export const insertEvent = inserter(events);

function select(database: Database, sessionId: string, ...conditions: (SQL | undefined)[]): SessionEvent[] {
  const where = and(eq(events.sessionId, sessionId), ...conditions);
  return database.select().from(events).where(where).orderBy(asc(events.seq)).all().map(toEvent);
}

function onlyOf(agentId: string | undefined): SQL | undefined {
  return agentId === undefined ? undefined : eq(events.agentId, agentId);
}

/** The events from `first` to `last`, both included. */
export function eventsBetween(
  database: Database,
  sessionId: string,
  first: number,
  last: number,
  agentId?: string,
): SessionEvent[] {
  return select(database, sessionId, gte(events.seq, first), lte(events.seq, last), onlyOf(agentId));
}

export function eventsOfAgent(database: Database, sessionId: string, agentId: string): SessionEvent[] {
  return select(database, sessionId, eq(events.agentId, agentId));
}

// Asked to sort, SQLite would walk the whole log by seq and pass over the index of types.
const ofTypes = prepared((database, types: EventType[]) => {
  const where = and(eq(events.sessionId, sql.placeholder('sessionId')), inArray(events.type, types));
  return database.select().from(events).where(where).prepare();
});

export function eventsOfTypes<Type extends EventType>(
  database: Database,
  sessionId: string,
  types: Type[],
): EventOf<Type>[] {
  const rows = ofTypes(database, types).all({ sessionId });
  return eventsIn(rows, types).sort((a, b) => a.seq - b.seq);
}

function eventsIn<Type extends EventType>(rows: EventRow[], types: Type[]): EventOf<Type>[] {
  return rows
    .map(toEvent)
    .filter((event): event is EventOf<Type> => types.some((type) => type === event.type));
}

/** The events of one type that meet the conditions, newest first. A negative limit is none. */
export function newestEvents<Type extends EventType>(
  database: Database,
  sessionId: string,
  type: Type,
  conditions: (SQL | undefined)[],
  limit = 1,
): EventOf<Type>[] {
  const where = and(eq(events.sessionId, sessionId), eq(events.type, type), ...conditions);
  // The plus keeps SQLite on the index of types.
  const query = database.select().from(events).where(where).orderBy(sql`+${events.seq} desc`);
  return eventsIn(query.limit(limit).all(), [type]);
}

/** The seq and stored size of the events next to a seq, nearest first, without reading their payloads. */
export function eventSizes(
  database: Database,
  sessionId: string,
  range: { after: number } | { before: number },
  limit: number,
  agentId?: string,
): { seq: number; bytes: number }[] {
  const forwards = 'after' in range;
  return database
    .select({ seq: events.seq, bytes: sql<number>`octet_length(${events.payload})` })
    .from(events)
    .where(
      and(
        eq(events.sessionId, sessionId),
        onlyOf(agentId),
        forwards ? gt(events.seq, range.after) : lt(events.seq, range.before),
      ),
    )
    .orderBy(forwards ? asc(events.seq) : desc(events.seq))
    .limit(limit)
    .all();
}

const lastOfTypes = prepared((database, types: EventType[]) => {
  const where = and(
    eq(events.sessionId, sql.placeholder('sessionId')),
    inArray(events.type, types),
    eq(events.agentId, sql.placeholder('agentId')),
    lte(events.seq, sql.placeholder('seq')),
  );
  return database
    .select({ seq: max(events.seq) })
    .from(events)
    .where(where)
    .prepare();
});

/** The seq of an agent's last event of one of these types, at or before `seq`. */
export function lastSeqOfTypes(
  database: Database,
  sessionId: string,
  agentId: string,
  types: EventType[],
  seq: number,
): number | undefined {
  return lastOfTypes(database, types).get({ sessionId, agentId, seq })?.seq ?? undefined;
}

export function lastSeq(database: Database, sessionId: string): number {
  const query = database.select({ seq: max(events.seq) }).from(events);
  return query.where(eq(events.sessionId, sessionId)).get()?.seq ?? 0;
}

/** Each agent's last event of each of these types, and the messages and approvals that still wait, oldest first. */
export function latestEvents(database: Database, sessionId: string, types: EventType[]): SessionEvent[] {
  const latest = database
    .select({ seq: max(events.seq) })
    .from(events)
    .where(and(eq(events.sessionId, sessionId), inArray(events.type, types)))
    .groupBy(events.type, events.agentId);
  const waiting = database
    .select({ seq: inbox.seq })
    .from(inbox)
    .where(and(eq(inbox.sessionId, sessionId), eq(inbox.delivered, false)));
  const pending = database
    .select({ seq: approvals.seq })
    .from(approvals)
    .where(and(eq(approvals.sessionId, sessionId), eq(approvals.status, 'pending')));
  return [latest, waiting, pending]
    .flatMap((seqs) => select(database, sessionId, inArray(events.seq, seqs)))
    .sort((a, b) => a.seq - b.seq);
}

/** The event that started an agent. The main agent has none. */
export function findAgentStart(
  database: Database,
  sessionId: string,
  agentId: string,
): EventOf<'agent.started'> | undefined {
  if (agentId === MAIN_AGENT) return undefined;
  return newestEvents(database, sessionId, 'agent.started', [
    sql`${events.payload} ->> 'startedId' = ${agentId}`,
  ])[0];
}

function lastAuthor(database: Database, sessionId: string, ...conditions: SQL[]): Author | undefined {
  const ofPerson = sql`${events.payload} -> 'author' is not null`;
  return newestEvents(database, sessionId, 'message.delivered', [ofPerson, ...conditions])[0]?.author;
}

/** The person whose message the agent last heard. */
export function lastSpeaker(database: Database, sessionId: string, agentId: string): Author | undefined {
  const heard = sql`json_array_length(${events.payload}, '$.content') is not 0`;
  return lastAuthor(database, sessionId, eq(events.agentId, agentId), heard);
}

/** The person whose message or command any agent of the session last took up. */
export function lastRequester(database: Database, sessionId: string, after: number): Author | undefined {
  return lastAuthor(database, sessionId, gt(events.seq, after), sql`${events.payload} -> 'withheld' is null`);
}
