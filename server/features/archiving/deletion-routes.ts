import { ignoredPaths } from '@/lib/protocol/sessions';
import type { TranscriptSearch } from '@/server/features/search';
import { defineRoute, type Route } from '@/server/http/route';
import type { Sessions } from '@/server/session/sessions';
import { findIgnored } from './losses';

export function deletionRoutes({
  sessions,
  search,
}: {
  sessions: Sessions;
  search: TranscriptSearch;
}): Route[] {
  return [
    defineRoute({
      method: 'get',
      path: '/sessions/{id}/ignored',
      summary: 'List what git ignores in the workspace, which deleting or archiving may lose',
      access: 'session:view',
      response: ignoredPaths,
      handle: ({ session }) => findIgnored(sessions.get(session.id).workspace),
    }),
    defineRoute({
      method: 'delete',
      path: '/sessions/{id}',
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
