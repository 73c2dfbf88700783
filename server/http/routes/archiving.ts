import { sessionState } from '@/lib/protocol/sessions';
import {
  type ArchivingServices,
  archiveSession,
  restoreSession,
} from '@/server/extensions/publishing/archiving';
import type { Exclusive } from '@/server/extensions/publishing/exclusive';
import { defineRoute, type Route } from '@/server/http/route';

/** `exclusive` is publishing's, so that no session is archived in the middle of a push. */
export function archivingRoutes(services: ArchivingServices, exclusive: Exclusive): Route[] {
  const { sessions } = services;
  return [
    defineRoute({
      method: 'post',
      path: '/sessions/{id}/archive',
      summary: "Save a session's work on the server, and free its sandbox and volume",
      access: 'session:manage',
      response: sessionState,
      async handle({ session, user }) {
        await exclusive.run(session.id, 'being archived', () => archiveSession(services, session, user));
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
        await exclusive.run(session.id, 'being restored', () => restoreSession(services, session, user));
        return sessions.get(session.id).state();
      },
    }),
  ];
}
