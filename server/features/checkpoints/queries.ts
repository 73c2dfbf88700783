import { isDeepStrictEqual } from 'node:util';
import { and, asc, eq, inArray, isNotNull, lte, type SQL } from 'drizzle-orm';
import { type Authorship, authorship } from '@/lib/executor/checkpoints';
import { type Database, upsert } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';
import { auditLog } from '@/server/db/schema/audit';
import { turnCheckpoints, uncopiedEdits } from './tables';

export type TurnCheckpointRow = typeof turnCheckpoints.$inferSelect;
type Key = Pick<TurnCheckpointRow, 'sessionId' | 'id'>;

const only = ({ sessionId, id }: Key): SQL | undefined =>
  and(eq(turnCheckpoints.sessionId, sessionId), eq(turnCheckpoints.id, id));

export function insertTurnCheckpoint(database: Database, row: TurnCheckpointRow): void {
  database.insert(turnCheckpoints).values(row).run();
}

export function setDue(database: Database, key: Key, due: TurnCheckpointRow['due']): void {
  database.update(turnCheckpoints).set({ due }).where(only(key)).run();
}

export function deleteTurnCheckpoint(database: Database, key: Key): void {
  database.delete(turnCheckpoints).where(only(key)).run();
}

/** Oldest first. */
export function turnCheckpointsOf(database: Database, sessionId: string): TurnCheckpointRow[] {
  const query = database.select().from(turnCheckpoints).where(eq(turnCheckpoints.sessionId, sessionId));
  return query.orderBy(asc(turnCheckpoints.id)).all();
}

export function dueTurnCheckpoints(database: Database): TurnCheckpointRow[] {
  return database.select().from(turnCheckpoints).where(isNotNull(turnCheckpoints.due)).all();
}

export function markEditsUncopied(database: Database, sessionId: string, seq: number): void {
  upsert(database, uncopiedEdits, { sessionId, seq });
}

/** Does nothing if there has been an edit after `seq`. */
export function markEditsCopied(database: Database, sessionId: string, seq: number): void {
  const where = and(eq(uncopiedEdits.sessionId, sessionId), lte(uncopiedEdits.seq, seq));
  database.delete(uncopiedEdits).where(where).run();
}

export function hasUncopiedEdits(database: Database, sessionId: string): boolean {
  return (
    database.select().from(uncopiedEdits).where(eq(uncopiedEdits.sessionId, sessionId)).get() !== undefined
  );
}

export function sessionsWithUncopiedEdits(database: Database): string[] {
  return database
    .select()
    .from(uncopiedEdits)
    .all()
    .map(({ sessionId }) => sessionId);
}

/** What the session pushed or tried to, and so did those that it was forked from. Oldest first. */
export function pushesOf(database: Database, sessionId: string): Authorship['pushes'] {
  const origins = eventsOfTypes(database, sessionId, ['session.forked']).map((event) => event.sessionId);
  const where = and(
    inArray(auditLog.sessionId, [...origins, sessionId]),
    inArray(auditLog.action, ['push.started', 'branch.pushed', 'push.failed']),
  );
  const rows = database
    .select({ details: auditLog.details })
    .from(auditLog)
    .where(where)
    .orderBy(asc(auditLog.id))
    .all();
  const pushes = rows.flatMap(({ details }) => authorship.shape.pushes.element.safeParse(details).data ?? []);
  // A push has an entry at its start and one at its end.
  return pushes.filter((push, at) => !isDeepStrictEqual(push, pushes[at - 1]));
}
