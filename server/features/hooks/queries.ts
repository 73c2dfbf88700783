import { and, asc, eq, gt } from 'drizzle-orm';
import type { EventOf } from '@/lib/protocol/events';
import type { Database } from '@/server/db/database';
import { toEvent } from '@/server/db/events';
import { withoutRewound } from '@/server/db/rewinds';
import { events } from '@/server/db/schema/sessions';

/** What an agent's hooks did after this seq, oldest first. */
export function hookRunsAfter(
  database: Database,
  sessionId: string,
  agentId: string,
  seq: number,
): EventOf<'hook.ran'>[] {
  const where = and(
    eq(events.sessionId, sessionId),
    eq(events.type, 'hook.ran'),
    eq(events.agentId, agentId),
    gt(events.seq, seq),
  );
  const rows = database.select().from(events).where(where).orderBy(asc(events.seq)).all();
  return withoutRewound(database, sessionId, rows.map(toEvent)).filter((event) => event.type === 'hook.ran');
}
