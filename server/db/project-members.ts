import { and, eq, isNull, type SQL, sql } from 'drizzle-orm';
import type { User } from '@/lib/protocol/accounts';
import type { Member } from '@/lib/protocol/members';
import type { ProjectRole } from '@/lib/protocol/projects';
import { type Database, upsert } from './database';
import { prepared } from './prepared';
import { users } from './schema/accounts';
import { projectMembers } from './schema/projects';
import { byName, userColumns } from './users';

const roleOf = prepared((database) => {
  const where = and(
    eq(projectMembers.projectId, sql.placeholder('projectId')),
    eq(projectMembers.userId, sql.placeholder('userId')),
  );
  return database.select({ role: projectMembers.role }).from(projectMembers).where(where).prepare();
});

export function findMemberRole(
  database: Database,
  projectId: string,
  userId: string,
): ProjectRole | undefined {
  return roleOf(database).get({ projectId, userId })?.role;
}

export function saveMember(database: Database, member: typeof projectMembers.$inferInsert): void {
  upsert(database, projectMembers, member);
}

export function deleteMember(database: Database, projectId: string, userId: string): void {
  database
    .delete(projectMembers)
    .where(and(eq(projectMembers.projectId, projectId), eq(projectMembers.userId, userId)))
    .run();
}

export function listMembers(database: Database, projectId: string): Member[] {
  return database
    .select({ ...userColumns, role: projectMembers.role, disabled: users.disabled })
    .from(projectMembers)
    .innerJoin(users, eq(users.id, projectMembers.userId))
    .where(eq(projectMembers.projectId, projectId))
    .orderBy(byName)
    .all();
}

/** The enabled users who are not in the project. */
export function listNonMembers(database: Database, projectId: string): User[] {
  return database
    .select(userColumns)
    .from(users)
    .leftJoin(
      projectMembers,
      and(eq(projectMembers.userId, users.id), eq(projectMembers.projectId, projectId)),
    )
    .where(and(isNull(projectMembers.userId), eq(users.disabled, false)))
    .orderBy(byName)
    .all();
}

/** A subquery. */
export function projectIdsOf(userId: string): SQL {
  return sql`(select ${projectMembers.projectId} from ${projectMembers} where ${projectMembers.userId} = ${userId})`;
}
