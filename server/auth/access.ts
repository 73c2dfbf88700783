// The one access check, for routes and sockets alike. What a user may not see is 404;
// what they may see but not do is 403, with the reason.
import { and, eq, inArray, or, type SQL } from 'drizzle-orm';
import type { User } from '@/lib/protocol/accounts';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { SessionRights } from '@/lib/protocol/members';
import type { ProjectRole } from '@/lib/protocol/projects';
import { type ApiTokenRow, findApiToken } from '@/server/db/api-tokens';
import { type ApprovalRow, findApproval } from '@/server/db/approvals';
import type { Database } from '@/server/db/database';
import { lastSeqOfTypes } from '@/server/db/events';
import { findMemberRole, projectIdsOf } from '@/server/db/project-members';
import { findProject, listProjects, type ProjectRow } from '@/server/db/projects';
import { sessions } from '@/server/db/schema/sessions';
import { isDriver, sessionIdsDrivenBy } from '@/server/db/session-drivers';
import { shownPorts } from '@/server/db/session-ports';
import { findSession, type SessionRow } from '@/server/db/sessions';
import { findUser, isDisabled } from '@/server/db/users';
import { notFound, Refusal } from '@/server/platform/refusal';

/** `work` starts sessions; `manage` changes members and deletes the project. */
export type ProjectAction = 'view' | 'work' | 'manage';
/**
 * `review` reads and judges the plan; `drive` sends messages, stops turns and writes files; `manage` renames, opens and
 * deletes the session.
 */
export type SessionAction = 'review' | 'view' | 'drive' | 'manage';

export type ProjectWithRole = ProjectRow & { role: ProjectRole };

const ROLES_THAT_MAY: Record<ProjectAction, ProjectRole[]> = {
  view: ['maintainer', 'developer', 'reviewer'],
  work: ['maintainer', 'developer'],
  manage: ['maintainer'],
};

const forbidden = (reason: string): Refusal => new Refusal(403, 'forbidden', reason);
const isAdmin = (user: User): boolean => user.role === 'admin';

/** Whether a check lets the user through. */
export function passes(check: () => unknown): boolean {
  try {
    check();
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

export function roleIn(database: Database, user: User, projectId: string): ProjectRole | undefined {
  return isAdmin(user) ? 'maintainer' : findMemberRole(database, projectId, user.id);
}

export function roleMay(role: ProjectRole | undefined, action: ProjectAction): boolean {
  return role !== undefined && ROLES_THAT_MAY[action].includes(role);
}

function requireRole(role: ProjectRole, action: ProjectAction): void {
  if (!roleMay(role, action)) {
    throw forbidden(
      `This takes a ${ROLES_THAT_MAY[action].join(' or ')} of the project, and you are a ${role}.`,
    );
  }
}

export function requireAdmin(user: User): void {
  if (!isAdmin(user)) throw forbidden('Only an admin can do this.');
}

/** Gives the account, to its own user or to an admin. */
export function requireAccount(database: Database, user: User, accountId: string): User {
  const account = isAdmin(user) || user.id === accountId ? findUser(database, accountId) : undefined;
  if (!account) throw notFound('user');
  return account;
}

export function requireApiToken(database: Database, user: User, tokenId: string): ApiTokenRow {
  const token = findApiToken(database, tokenId);
  if (!token || !(isAdmin(user) || token.userId === user.id)) throw notFound('token');
  return token;
}

export function requireProject(
  database: Database,
  user: User,
  projectId: string,
  action: ProjectAction,
): ProjectWithRole {
  const project = findProject(database, projectId);
  const role = roleIn(database, user, projectId);
  if (!project || !role) throw notFound('project');
  requireRole(role, action);
  return { ...project, role };
}

/** What the user may do in a session that they can see. Routes enforce it, and browsers are sent it. */
export function rightsIn(database: Database, user: User, session: SessionRow): SessionRights {
  const rights = findRights(database, user, session);
  if (!rights) throw notFound('session');
  return rights;
}

/** Gives nothing if the user cannot see the session. */
export function findRights(database: Database, user: User, session: SessionRow): SessionRights | undefined {
  const role = roleIn(database, user, session.projectId);
  const manage = session.ownerId === user.id || isAdmin(user);
  const takesPart = manage || isDriver(database, session.id, user.id);
  if (!role || !(takesPart || session.openToProject)) return undefined;
  const maintain = roleMay(role, 'manage');
  return { drive: maintain || (takesPart && roleMay(role, 'work')), maintain, manage };
}

/**
 * The one check of authority: why no work may start in the session now, if none may. It is paid for and signed by
 * the owner, and done for a person, and both must be able to drive the session at this moment.
 */
export function obstacleToWork(
  database: Database,
  session: SessionRow,
  personId?: string,
): string | undefined {
  const ofOwner = lossOfRights(database, session, session.ownerId);
  if (ofOwner)
    return `${ofOwner}, so nothing runs in their session. An admin can undo that, or take the session over under People.`;
  if (personId === undefined || personId === session.ownerId) return undefined;
  const ofPerson = lossOfRights(database, session, personId);
  return ofPerson && `${ofPerson}, so the work that they asked for has stopped. Send a message to carry on.`;
}

/** Why the user cannot drive the session, as the start of a sentence. */
export function lossOfRights(database: Database, session: SessionRow, userId: string): string | undefined {
  const user = findUser(database, userId);
  if (!user || isDisabled(database, userId)) return `${user?.name ?? 'A user'}'s account is disabled`;
  if (findRights(database, user, session)?.drive) return undefined;
  return roleIn(database, user, session.projectId)
    ? `${user.name} may no longer drive this session`
    : `${user.name} is no longer in the project`;
}

export function requireSession(
  database: Database,
  user: User,
  sessionId: string,
  action: SessionAction,
): SessionRow {
  const session = findSession(database, sessionId);
  if (!session) throw notFound('session');
  // A plan is for the whole project, also where its session is private.
  if (action === 'review' && roleIn(database, user, session.projectId) && hasPlan(database, sessionId))
    return session;
  const { drive, manage } = rightsIn(database, user, session);
  if (action === 'drive' && !drive) {
    requireProject(database, user, session.projectId, 'work');
    throw forbidden("Only the session's owner, a developer whom they invited, or a maintainer can do this.");
  }
  if (action === 'manage' && !manage) throw forbidden("Only the session's owner or an admin can do this.");
  return session;
}

/** A port can be a debugger or an admin page, which gives whoever reaches it the run of the sandbox. */
export function requirePort(database: Database, user: User, sessionId: string, port: number): void {
  const session = requireSession(database, user, sessionId, 'view');
  if (rightsIn(database, user, session).drive || shownPorts(database, sessionId).includes(port)) return;
  throw forbidden(`Port ${port} is not shown to viewers. Someone who drives the session can show it.`);
}

function hasPlan(database: Database, sessionId: string): boolean {
  const ever = Number.MAX_SAFE_INTEGER;
  return lastSeqOfTypes(database, sessionId, MAIN_AGENT, ['plan.proposed'], ever) !== undefined;
}

export function visibleProjects(database: Database, user: User): ProjectWithRole[] {
  return listProjects(database).flatMap((project) => {
    const role = roleIn(database, user, project.id);
    return role ? [{ ...project, role }] : [];
  });
}

/** A condition on `sessions` that agrees with `requireSession`; none for an admin. */
export function sessionsVisibleTo(user: User): SQL | undefined {
  if (isAdmin(user)) return undefined;
  return and(
    inArray(sessions.projectId, projectIdsOf(user.id)),
    or(
      eq(sessions.ownerId, user.id),
      eq(sessions.openToProject, true),
      inArray(sessions.id, sessionIdsDrivenBy(user.id)),
    ),
  );
}

export function requireApproval(
  database: Database,
  user: User,
  approvalId: string,
): { approval: ApprovalRow; session: SessionRow } {
  const approval = findApproval(database, approvalId);
  // What only a maintainer may answer reaches them from a private session too, which stays closed to them.
  const asker = approval?.maintainerOnly ? findSession(database, approval.sessionId) : undefined;
  if (approval && asker && roleMay(roleIn(database, user, asker.projectId), 'manage'))
    return { approval, session: asker };
  // Both cases give the same answer, so that it does not show whether the approval exists.
  if (!approval || !maySee(database, user, approval.sessionId)) throw notFound('approval');
  const session = requireSession(database, user, approval.sessionId, 'drive');
  if (approval.maintainerOnly) requireProject(database, user, session.projectId, 'manage');
  return { approval, session };
}

function maySee(database: Database, user: User, sessionId: string): boolean {
  const where = and(eq(sessions.id, sessionId), sessionsVisibleTo(user));
  return database.select({ id: sessions.id }).from(sessions).where(where).get() !== undefined;
}
