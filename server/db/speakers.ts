import { and, eq, gt, type SQL, sql } from 'drizzle-orm';
import type { Author } from '@/lib/protocol/accounts';
import type { Database } from './database';
import { toEvent } from './events';
import { events } from './schema/sessions';

function lastAuthor(database: Database, sessionId: string, ...conditions: SQL[]): Author | undefined {
  const row = database
    .select()
    .from(events)
    .where(
      and(
        eq(events.sessionId, sessionId),
        eq(events.type, 'message.delivered'),
        sql`${events.payload} -> 'author' is not null`,
        ...conditions,
      ),
    )
    // The plus keeps SQLite on the index of types.
    .orderBy(sql`+${events.seq} desc`)
    .limit(1)
    .get();
  const event = row && toEvent(row);
  return event?.type === 'message.delivered' ? event.author : undefined;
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
