import { ignoredPaths, sessionState } from '@/lib/protocol/sessions';
import type { TranscriptSearch } from '@/server/features/search';
import { defineRoute, type Route } from '@/server/http/route';
import { archiveSession, type ArchivingServices, restoreSession } from './archiving';
import { findIgnored } from './losses';

export function archivingRoutes(services: ArchivingServices & { search: TranscriptSearch }): Route[] {
  const { sessions, search } = services;
  return [
    defineRoute('post', '/sessions/{id}/archive', {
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
    defineRoute('post', '/sessions/{id}/restore', {
      summary: 'Give an archived session its workspace again, without waiting for it',
      access: 'session:manage',
      needsRoom: true,
      response: sessionState,
      async handle({ session, user }) {
        await restoreSession(services, session, user);
        return sessions.get(session.id).state();
      },
    }),
    defineRoute('get', '/sessions/{id}/ignored', {
      summary: 'List what git ignores in the workspace, which deleting or archiving may lose',
      access: 'session:view',
      response: ignoredPaths,
      handle: ({ session }) => findIgnored(sessions.get(session.id).workspace),
    }),
    defineRoute('delete', '/sessions/{id}', {
      summary: 'Delete a session with its sandbox and files',
      description: 'It does not ask about unpublished work, and cannot be undone.',
      access: 'session:manage',
      async handle({ session, user }) {
        await sessions.remove(session.id, { action: 'session.deleted', person: user });
        await search.forgetDeleted();
      },
    }),
  ];
}
