import { sessionState } from '@/lib/protocol/sessions';
import {
  type ArchivingServices,
  archiveSession,
  restoreSession,
} from '@/server/extensions/publishing/archiving';
import { defineRoute, type Route } from '@/server/http/route';

export function archivingRoutes(services: ArchivingServices): Route[] {
  const { sessions } = services;
  return [
    defineRoute({
      method: 'post',
      path: '/sessions/{id}/archive',
      summary: "Save a session's work on the server, and free its sandbox and volume",
      access: 'session:manage',
      response: sessionState,
      async handle({ session, user }) {
        await archiveSession(services, session, user);
        return sessions.get(session.id).state();
      },
    }),
    defineRoute({
      method: 'post',
      path: '/sessions/{id}/restore',
      summary: 'Give an archived session its workspace again, without waiting for it',
      access: 'session:manage',
      response: sessionState,
      async handle({ session, user }) {
        await restoreSession(services, session, user);
        return sessions.get(session.id).state();
      },
    }),
  ];
}
