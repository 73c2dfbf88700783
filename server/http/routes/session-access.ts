import { authorOf, type User } from '@/lib/protocol/accounts';
import { type SessionAccess, sessionAccess, sessionOpening } from '@/lib/protocol/members';
import { requireSession, rightsIn } from '@/server/auth/access';
import { inviteDriver, offeredTo, removeDriver, setOpenToProject } from '@/server/auth/session-people';
import type { Database } from '@/server/db/database';
import { listDrivers } from '@/server/db/session-drivers';
import { defineRoute, type Route } from '@/server/http/route';

export function sessionAccessRoutes({
  database,
  roleChanged,
}: {
  database: Database;
  roleChanged: () => Promise<void>;
}): Route[] {
  function accessTo(id: string, user: User): SessionAccess {
    const session = requireSession(database, user, id, 'view');
    const rights = rightsIn(database, user, session);
    const heir = offeredTo(database, session);
    const drivers = listDrivers(database, id);
    return { openToProject: session.openToProject, drivers, offeredTo: heir && authorOf(heir), rights };
  }

  async function changed(id: string, user: User): Promise<SessionAccess> {
    await roleChanged();
    return accessTo(id, user);
  }

  return [
    defineRoute('get', '/sessions/{id}/access', {
      summary: 'Say who can see and drive a session, and what you may do in it',
      access: 'session:view',
      response: sessionAccess,
      handle: ({ session, user }) => accessTo(session.id, user),
    }),
    defineRoute('patch', '/sessions/{id}/access', {
      summary: 'Open a session to its project, or close it again',
      access: 'session:manage',
      body: sessionOpening,
      response: sessionAccess,
      handle({ session, user, body }) {
        setOpenToProject(database, session.id, body.openToProject, user);
        return changed(session.id, user);
      },
    }),
    defineRoute('put', '/sessions/{id}/drivers/{userId}', {
      summary: 'Invite a developer of the project to see and drive a session',
      access: 'session:manage',
      response: sessionAccess,
      handle({ session, user, params }) {
        inviteDriver(database, session, params.userId, user);
        return changed(session.id, user);
      },
    }),
    defineRoute('delete', '/sessions/{id}/drivers/{userId}', {
      summary: 'Withdraw an invitation to drive',
      access: 'session:manage',
      response: sessionAccess,
      handle({ session, user, params }) {
        removeDriver(database, session, params.userId, user);
        return changed(session.id, user);
      },
    }),
  ];
}
