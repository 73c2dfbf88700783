import { z } from 'zod';
import { activeSandboxList } from '@/lib/protocol/active-sandboxes';
import { scope } from '@/lib/protocol/sandbox';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { sessionsOfSandboxes } from '@/server/db/sandboxes';
import { findSession } from '@/server/db/sessions';
import { defineRoute, type Route } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';
import type { Sandboxes } from '@/server/sandbox/sandboxes';

export function sandboxRoutes({
  database,
  sandboxes,
}: {
  database: Database;
  sandboxes: Sandboxes;
}): Route[] {
  return [
    defineRoute('get', '/sandboxes', {
      summary: 'List the sandboxes that are starting or running, oldest first',
      access: 'admin',
      response: activeSandboxList,
      handle() {
        const active = sandboxes.active().toSorted((one, other) => one.since.localeCompare(other.since));
        const sessions = sessionsOfSandboxes(
          database,
          active.map(({ id }) => id),
        );
        return {
          sandboxes: active.flatMap(({ id, scope, state, since }) => {
            const found = sessions.get(id);
            return found ? [{ ...found, scope, state, since }] : [];
          }),
        };
      },
    }),
    defineRoute('post', '/sessions/{id}/sandbox/stop', {
      summary:
        "End every process in one of a session's sandboxes. Its files stay, and its next use starts it again",
      access: 'admin',
      query: z.object({ scope: scope.default('writable') }),
      async handle({ user, params, query }) {
        const session = findSession(database, params.id);
        if (!session) throw notFound('session');
        recordAudit(database, {
          category: 'settings',
          action: 'sandbox.stopped',
          subject: session.branch,
          person: user,
          projectId: session.projectId,
          sessionId: session.id,
          details: query,
        });
        await sandboxes.get(session.sandboxId, query.scope).stop(`${user.name}, an admin, stopped it.`);
      },
    }),
  ];
}
