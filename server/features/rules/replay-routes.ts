import { replayRequest, replayResult } from '@/lib/protocol/replay';
import { defineRoute, type Route } from '@/server/http/route';
import type { Replays } from './replay/replays';

export function replayRoutes({ replays }: { replays: Replays }): Route[] {
  const shapes = { body: replayRequest, response: replayResult };
  return [
    defineRoute({
      method: 'post',
      path: '/organisation/rules/replay',
      summary: 'Which past calls these organisation rules would decide differently; saves nothing',
      description:
        "Each call is judged by today's rules and by these, in the mode that it ran in. One replay runs " +
        'at a time and eight may wait; the next gets 429.',
      access: 'admin',
      ...shapes,
      handle: ({ user, body, request }) => replays.run({ user, rules: body.rules }, request.signal),
    }),
    defineRoute({
      method: 'post',
      path: '/projects/{id}/rules/replay',
      summary: "Which of the project's past calls these rules would decide differently; saves nothing",
      description:
        'Calls in sessions that you may not see are only counted. One replay runs at a time and eight may ' +
        'wait; the next gets 429.',
      access: 'project:manage',
      ...shapes,
      handle: ({ user, project, body, request }) =>
        replays.run({ user, projectId: project.id, rules: body.rules }, request.signal),
    }),
  ];
}
