import type { User } from '@/lib/protocol/accounts';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { deleteDriver, insertDriver, isDriver } from '@/server/db/session-drivers';
import { findSession, type SessionRow, updateSession } from '@/server/db/sessions';
import { findUser, isDisabled } from '@/server/db/users';
import { notFound, Refusal } from '@/server/platform/refusal';
import { roleIn, roleMay } from './access';

function audit(
  database: Database,
  session: SessionRow,
  action: string,
  subject: string,
  person: User,
): void {
  recordAudit(database, {
    category: 'share',
    action,
    subject,
    person,
    projectId: session.projectId,
    sessionId: session.id,
  });
}

export function setOpenToProject(
  database: Database,
  sessionId: string,
  open: boolean,
  by: User,
): void {
  const session = findSession(database, sessionId);
  if (!session) throw notFound('session');
  if (session.openToProject === open) return;
  database.transaction(() => {
    updateSession(database, sessionId, { openToProject: open });
    audit(database, session, open ? 'session.opened' : 'session.closed', session.title ?? session.branch, by);
  });
}

function requireDeveloper(database: Database, session: SessionRow, userId: string): User {
  const user = findUser(database, userId);
  const role = user && roleIn(database, user, session.projectId);
  if (!user || !role) throw notFound('member');
  if (!roleMay(role, 'work')) {
    throw new Refusal(
      409,
      'not_a_developer',
      `${user.name} is a ${role}. Only developers and maintainers can drive.`,
    );
  }
  return user;
}

export function inviteDriver(database: Database, session: SessionRow, userId: string, person: User): void {
  const user = requireDeveloper(database, session, userId);
  if (userId === session.ownerId || isDriver(database, session.id, userId)) return;
  database.transaction(() => {
    insertDriver(database, session.id, userId);
    audit(database, session, 'driver.invited', user.email, person);
  });
}

export function requireNewOwner(database: Database, session: SessionRow, userId: string): User {
  const user = requireDeveloper(database, session, userId);
  if (isDisabled(database, userId))
    throw new Refusal(409, 'disabled', `${user.name}'s account is disabled, so they cannot own a session.`);
  return user;
}

/** The owner until now stays on as a driver, if they are still in the project. */
export function reseat(database: Database, session: SessionRow, from: User, to: User, person: User): void {
  database.transaction(() => {
    deleteDriver(database, session.id, to.id);
    if (roleIn(database, from, session.projectId) && !isDriver(database, session.id, from.id))
      insertDriver(database, session.id, from.id);
    audit(database, session, 'session.handed_over', `${from.email} to ${to.email}`, person);
  });
}

export function removeDriver(database: Database, session: SessionRow, userId: string, person: User): void {
  const user = findUser(database, userId);
  if (!user || !isDriver(database, session.id, userId)) throw notFound('driver');
  database.transaction(() => {
    deleteDriver(database, session.id, userId);
    audit(database, session, 'driver.removed', user.email, person);
  });
}
