import { sessionState } from '@/lib/protocol/sessions';
import { defineRoute, type Route } from '@/server/http/route';
import { archiveSession, type ArchivingServices, restoreSession } from './archiving';

export function archivingRoutes(services: ArchivingServices): Route[] {
  const { sessions } = services;
  return [
    defineRoute({
      method: 'post',
      path: '/sessions/{id}/archive',
      summary: "Save a session's work on the server, and free its sandbox and volume",
      description:
        'Ignored folders and the home folder are not saved. If the save fails, or is over 2 GB ' +
        'compressed, nothing is removed.',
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
      needsRoom: true,
      response: sessionState,
      async handle({ session, user }) {
        await restoreSession(services, session, user);
        return sessions.get(session.id).state();
      },
    }),
  ];
}
