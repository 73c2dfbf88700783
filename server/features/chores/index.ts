import { draft, newDraft } from '@/lib/protocol/chores';
import type { Core, Feature } from '@/server/feature';
import { defineRoute } from '@/server/http/route';
import { chores } from './chores';
import { writeDraft } from './drafts';

/** What the small model writes: titles, status lines and drafts. */
export function choresFeature(services: Core): Feature {
  const routes = [
    defineRoute('post', '/sessions/{id}/drafts', {
      summary: "Have the small model write a recap or a commit message, at the session's expense",
      description:
        '`conversation-recap` reads the chat, `history-recap` the last 60 commits, and `commit-message` ' +
        'the uncommitted diff, or only its file names if a rule denies reading any file.',
      access: 'session:drive',
      body: newDraft,
      response: draft,
      handle: async ({ params, body, request }) => ({
        text: await writeDraft(services, services.sessions.get(params.id), body.kind, request.signal),
      }),
    }),
  ];
  return { extensions: [chores(services.models)], routes };
}
