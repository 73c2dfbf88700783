import { and, desc, eq, inArray, ne, type SQL, sql } from 'drizzle-orm';
import type { SessionStatus, SessionSummary } from '@/lib/protocol/sessions';
import type { Database } from './database';
import { deleteForGood } from './erasing';
import { finder, prepared } from './prepared';
import { users } from './schema/accounts';
import { sessions } from './schema/sessions';

export type SessionRow = typeof sessions.$inferSelect;

export function insertSession(database: Database, session: typeof sessions.$inferInsert): SessionRow {
  return database.insert(sessions).values(session).returning().get();
}

export const findSession = finder(sessions, sessions.id);

/** Counts changes to any session's row. */
let writes = 0;

/** Gives a reader of one row, which asks the database only if a row has changed since. A step reads it dozens of times. */
export function sessionReader(database: Database, id: string): () => SessionRow | undefined {
  let known: { row: SessionRow | undefined; writes: number } | undefined;
  return () => {
    if (known?.writes === writes) return known.row;
    const row = findSession(database, id);
    // A transaction may yet be rolled back.
    if (!database.$client.inTransaction) known = { row, writes };
    return row;
  };
}

export function updateSession(database: Database, id: string, changes: Partial<SessionRow>): void {
  writes += 1;
  database.update(sessions).set(changes).where(eq(sessions.id, id)).run();
}

export function deleteSession(database: Database, id: string): void {
  writes += 1;
  deleteForGood(database.$client, 'sessions', id);
}

function idsWhere(database: Database, condition: SQL): string[] {
  const rows = database.select({ id: sessions.id }).from(sessions).where(condition).all();
  return rows.map(({ id }) => id);
}

export function sessionIdsWithStatus(database: Database, statuses: SessionStatus[]): string[] {
  return idsWhere(database, inArray(sessions.status, statuses));
}

export function sessionIdsOfProject(database: Database, projectId: string): string[] {
  return idsWhere(database, eq(sessions.projectId, projectId));
}

export function sessionsOutsidePlanMode(database: Database): SessionRow[] {
  return database.select().from(sessions).where(ne(sessions.mode, 'plan')).all();
}

export function sandboxIds(database: Database): Set<string> {
  const rows = database.select({ id: sessions.sandboxId }).from(sessions).all();
  return new Set(rows.map(({ id }) => id));
}

export interface SessionFilter {
  projectId?: string;
  /** The last session of the page before. Its id orders those that changed in the same millisecond. */
  before?: { updatedAt: string; id: string };
  visible?: SQL;
}

const SUMMARY = {
  id: sessions.id,
  projectId: sessions.projectId,
  title: sessions.title,
  owner: { id: users.id, name: users.name },
  ref: sessions.ref,
  branch: sessions.branch,
  status: sessions.status,
  mode: sessions.mode,
  team: sessions.team,
  createdAt: sessions.createdAt,
  updatedAt: sessions.updatedAt,
  archivedAt: sessions.archivedAt,
};

const summaryById = prepared((database) =>
  database
    .select(SUMMARY)
    .from(sessions)
    .innerJoin(users, eq(users.id, sessions.ownerId))
    .where(eq(sessions.id, sql.placeholder('id')))
    .prepare(),
);

export function findSummary(database: Database, id: string): SessionSummary | undefined {
  return summaryById(database).get({ id });
}

/** Newest first. */
export function listSessions(database: Database, filter: SessionFilter, limit: number): SessionSummary[] {
  const { id, projectId, updatedAt } = sessions;
  return database
    .select(SUMMARY)
    .from(sessions)
    .innerJoin(users, eq(users.id, sessions.ownerId))
    .where(
      and(
        filter.visible,
        filter.projectId === undefined ? undefined : eq(projectId, filter.projectId),
        filter.before && sql`(${updatedAt}, ${id}) < (${filter.before.updatedAt}, ${filter.before.id})`,
      ),
    )
    .orderBy(desc(updatedAt), desc(id))
    .limit(limit)
    .all();
}
