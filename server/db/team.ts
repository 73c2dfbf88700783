import { and, eq, getTableColumns, isNull, sql } from 'drizzle-orm';
import type { StoredTask, Teammate } from '@/lib/protocol/team';
import { type Database, upsert } from './database';
import { tasks, teammates } from './schema/team';

const { sessionId: _ofTask, ...TASK } = getTableColumns(tasks);
const { sessionId: _ofTeammate, ...TEAMMATE } = getTableColumns(teammates);

export function saveTask(database: Database, sessionId: string, task: StoredTask): void {
  upsert(database, tasks, { ...task, sessionId });
}

/** Oldest first. */
export function listTasks(database: Database, sessionId: string): StoredTask[] {
  return database.select(TASK).from(tasks).where(eq(tasks.sessionId, sessionId)).orderBy(sql`rowid`).all();
}

export function saveTeammate(database: Database, sessionId: string, teammate: Teammate): void {
  upsert(database, teammates, { ...teammate, sessionId });
}

/** Oldest first. */
export function listTeammates(database: Database, sessionId: string): Teammate[] {
  const where = eq(teammates.sessionId, sessionId);
  return database.select(TEAMMATE).from(teammates).where(where).orderBy(sql`rowid`).all();
}

export function findTeammate(database: Database, sessionId: string, id: string): Teammate | undefined {
  const where = and(eq(teammates.sessionId, sessionId), eq(teammates.id, id));
  return database.select(TEAMMATE).from(teammates).where(where).get();
}

export function sessionIdsWithTeammates(database: Database): string[] {
  const query = database.selectDistinct({ id: teammates.sessionId }).from(teammates);
  return query
    .where(isNull(teammates.shutDown))
    .all()
    .map(({ id }) => id);
}
