import { authorOf, type User } from '@/lib/protocol/accounts';
import type { HandoverOffer } from '@/lib/protocol/members';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { findProject } from '@/server/db/projects';
import {
  deleteDriver,
  deleteHandover,
  findHandover,
  handoversTo,
  insertDriver,
  insertHandover,
  isDriver,
} from '@/server/db/session-drivers';
import { findSession, type SessionRow, updateSession } from '@/server/db/sessions';
import { findUser, isDisabled } from '@/server/db/users';
import { notFound, Refusal } from '@/server/platform/refusal';
import { findRights, roleIn, roleMay } from './access';

function audit(database: Database, session: SessionRow, action: string, subject: string, person: User): void {
  recordAudit(database, {
    category: 'share',
    action,
    subject,
    person,
    projectId: session.projectId,
    sessionId: session.id,
  });
}

export function setOpenToProject(database: Database, sessionId: string, open: boolean, by: User): void {
  const session = findSession(database, sessionId);
  if (!session) throw notFound('session');
  if (session.openToProject === open) return;
  database.transaction(() => {
    updateSession(database, sessionId, { openToProject: open });
    audit(database, session, open ? 'session.opened' : 'session.closed', session.branch, by);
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

/** It takes the place of an earlier offer. Gives the user, unless they own the session or have been asked already. */
export function offerSession(
  database: Database,
  session: SessionRow,
  userId: string,
  person: User,
): User | undefined {
  const to = requireDeveloper(database, session, userId);
  if (isDisabled(database, userId))
    throw new Refusal(409, 'disabled', `${to.name}'s account is disabled, so they cannot own a session.`);
  const earlier = offeredTo(database, session);
  if (to.id === session.ownerId || to.id === earlier?.id) return undefined;
  database.transaction(() => {
    if (earlier) audit(database, session, 'handover.withdrawn', earlier.email, person);
    deleteHandover(database, session.id);
    const at = new Date().toISOString();
    insertHandover(database, { sessionId: session.id, toId: to.id, offeredById: person.id, at });
    audit(database, session, 'handover.offered', to.email, person);
  });
  return to;
}

/** Who has been asked to take the session over, and still could. */
export function offeredTo(database: Database, session: SessionRow): User | undefined {
  const toId = findHandover(database, session.id)?.toId;
  const to = toId === undefined || toId === session.ownerId ? undefined : findUser(database, toId);
  return to && roleMay(roleIn(database, to, session.projectId), 'work') ? to : undefined;
}

export function offersTo(database: Database, user: User): HandoverOffer[] {
  return handoversTo(database, user.id).flatMap(({ sessionId, offeredById, at }) => {
    const session = findSession(database, sessionId);
    if (!session || !offeredTo(database, session)) return [];
    const project = findProject(database, session.projectId);
    const [owner, by] = [session.ownerId, offeredById].map((id) => findUser(database, id));
    if (!project || !owner || !by) return [];
    return {
      project: { id: project.id, name: project.name },
      session: { id: sessionId, title: session.title, owner: authorOf(owner) },
      offeredBy: authorOf(by),
      at,
      viewable: findRights(database, user, session) !== undefined,
    };
  });
}

/** Nobody sees or can withdraw an offer to someone who cannot take it, so it must not come back with their role. */
export function endLapsedOffers(database: Database, to: User, person: User): void {
  for (const { sessionId } of handoversTo(database, to.id)) {
    const session = findSession(database, sessionId);
    if (!session || offeredTo(database, session)) continue;
    deleteHandover(database, sessionId);
    audit(database, session, 'handover.withdrawn', to.email, person);
  }
}

/** Gives the user who had been asked. */
export function endOffer(
  database: Database,
  session: SessionRow,
  how: 'declined' | 'withdrawn',
  person: User,
): User {
  const to = offeredTo(database, session);
  if (!to) throw notFound('handover');
  database.transaction(() => {
    deleteHandover(database, session.id);
    audit(database, session, `handover.${how}`, to.email, person);
  });
  return to;
}

/** The owner until now stays on as a driver, if they are still in the project. */
export function reseat(database: Database, session: SessionRow, from: User, to: User): void {
  database.transaction(() => {
    deleteHandover(database, session.id);
    deleteDriver(database, session.id, to.id);
    if (roleIn(database, from, session.projectId) && !isDriver(database, session.id, from.id))
      insertDriver(database, session.id, from.id);
    audit(database, session, 'session.handed_over', `${from.email} to ${to.email}`, to);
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
