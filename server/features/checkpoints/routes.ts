import { authorOf } from '@/lib/protocol/accounts';
import {
  checkpointList,
  forkRequest,
  rewindOutcome,
  rewindPreview,
  rewindRequest,
} from '@/lib/protocol/checkpoints';
import { sessionState } from '@/lib/protocol/sessions';
import { requireProject } from '@/server/auth/access';
import { defineRoute, type Route } from '@/server/http/route';
import { Refusal } from '@/server/platform/refusal';
import { readCheckpoints } from './checkpoint-log';
import { fork, type ForkServices } from './fork';
import { previewRewind, rewind, type RewindServices } from './rewind';

function requireOneAgent({ team }: { team: boolean }): void {
  if (!team) return;
  const message =
    'In a team session only the files can be rewound: a checkpoint holds neither the board, the teammates nor their worktrees.';
  throw new Refusal(409, 'team_session', message);
}

export function checkpointRoutes(services: RewindServices & ForkServices): Route[] {
  const { database, sessions } = services;
  return [
    defineRoute('get', '/sessions/{id}/checkpoints', {
      summary:
        'List the checkpoints, oldest first: one from just before each message of a person, and apart from them one from the end of each turn',
      access: 'session:view',
      response: checkpointList,
      handle({ session }) {
        const { checkpoints, turnEnds } = readCheckpoints(database, session.id);
        return { checkpoints, turnEnds };
      },
    }),
    defineRoute('get', '/sessions/{id}/checkpoints/{checkpointId}', {
      summary: 'Preview a rewind: what has changed since a checkpoint, and what it does not cover',
      access: 'session:view',
      response: rewindPreview,
      handle: ({ params, request }) =>
        previewRewind(services, sessions.get(params.id), params.checkpointId, request.signal),
    }),
    defineRoute('post', '/sessions/{id}/rewind', {
      summary: 'Stop the agent and its jobs, and rewind the files, the conversation or both',
      description:
        '409 `busy` while the session is being updated, pushed, archived or rewound. If the files cannot ' +
        'be restored, nothing changes. The log gets one `session.rewound` event, and the events between ' +
        'its `to` and its `seq` are no longer part of the conversation. A rewind of files answers 409 ' +
        '`setup_running` while the set-up command runs.',
      access: 'session:drive',
      body: rewindRequest,
      response: rewindOutcome,
      handle({ session, user, body }) {
        if (body.scope !== 'files') requireOneAgent(session);
        return rewind(services, sessions.get(session.id), body, authorOf(user));
      },
    }),
    defineRoute('post', '/sessions/{id}/forks', {
      summary: "Start a session of your own from a checkpoint's conversation and files; takes a developer",
      description:
        "The answer comes once the fork has its files. A team's session and a review's cannot be forked.",
      access: 'session:view',
      needsRoom: true,
      body: forkRequest,
      response: sessionState,
      status: 201,
      async handle({ session, user, body }) {
        requireProject(database, user, session.projectId, 'work');
        requireOneAgent(session);
        return (await fork(services, sessions.get(session.id), body.checkpointId, user)).state();
      },
    }),
  ];
}
