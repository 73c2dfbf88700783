import { z } from 'zod';
import { eventPage, sessionEvent } from '@/lib/protocol/events';
import { clientFrame, transientFrame } from '@/lib/protocol/frames';
import type { SessionRights } from '@/lib/protocol/members';
import { newSession, sessionChanges, sessionList, sessionState } from '@/lib/protocol/sessions';
import { requireProject, requireSession, rightsIn, sessionsVisibleTo } from '@/server/auth/access';
import type { Auth } from '@/server/auth/auth';
import type { Database } from '@/server/db/database';
import { listSessions } from '@/server/db/sessions';
import { defineRoute, defineSocket, type Route } from '@/server/http/route';
import { SessionStream } from '@/server/http/socket/session-stream';
import { PAGE_EVENTS, pageAfter, pageBefore } from '@/server/log/pages';
import { Refusal } from '@/server/platform/refusal';
import type { Sessions } from '@/server/session/sessions';

const SESSIONS_PER_PAGE = 50;
const seq = z.coerce.number().int().min(0);

export function sessionRoutes({
  database,
  auth,
  sessions,
}: {
  database: Database;
  auth: Auth;
  sessions: Sessions;
}): Route[] {
  return [
    defineRoute('get', '/sessions', {
      summary: 'List the sessions that you may see, newest first',
      access: 'user',
      query: z.object({
        projectId: z.string().optional(),
        before: z.iso.datetime().optional().describe('The `updatedAt` of the last session that you have'),
        beforeId: z.string().default('').describe('Its `id`'),
      }),
      response: sessionList,
      handle({ user, query }) {
        const filter = {
          projectId: query.projectId,
          before: query.before ? { updatedAt: query.before, id: query.beforeId } : undefined,
          visible: sessionsVisibleTo(user),
        };
        const found = listSessions(database, filter, SESSIONS_PER_PAGE + 1);
        return { sessions: found.slice(0, SESSIONS_PER_PAGE), more: found.length > SESSIONS_PER_PAGE };
      },
    }),
    defineRoute('post', '/sessions', {
      summary: 'Start a session in a project where you are a developer or maintainer',
      description:
        '400 `default_branch` or `bad_branch` for a `branch` that it cannot have; 409 `from_fork` or ' +
        '`pull_closed` for a `pullRequest` that it cannot carry on. Several sessions may push to one branch.',
      access: 'user',
      needsRoom: true,
      body: newSession,
      response: sessionState,
      status: 201,
      async handle({ user, body }) {
        requireProject(database, user, body.projectId, 'work');
        return (await sessions.create(body, user)).state();
      },
    }),
    defineRoute('get', '/sessions/{id}', {
      summary: 'Where a session stands',
      description:
        '`status` is `waiting` while `pending` lists something for a person, `running` while an agent is ' +
        'in a turn or has a message to take, `error` if the last turn gave up, and otherwise `idle`. ' +
        'Background jobs may run while it is idle.',
      access: 'session:view',
      response: sessionState,
      handle: ({ session }) => sessions.get(session.id).state(),
    }),
    defineRoute('patch', '/sessions/{id}', {
      summary: 'Rename a session',
      access: 'session:manage',
      body: sessionChanges,
      response: sessionState,
      handle({ params, body }) {
        const session = sessions.get(params.id);
        if (body.title !== undefined) session.rename(body.title);
        return session.state();
      },
    }),
    defineRoute('post', '/sessions/{id}/interrupt', {
      summary: 'Stop the turn; the answer comes once it has ended',
      access: 'session:drive',
      response: sessionState,
      async handle({ params }) {
        const session = sessions.get(params.id);
        await session.stop();
        return session.state();
      },
    }),
    defineRoute('get', '/sessions/{id}/events', {
      summary: 'A page of the event log, oldest first',
      description:
        'A page has up to 500 events, after `after` or before `before`. One that is read backwards ' +
        'reaches back to the `Agent` call of any subagent in it, however many events that takes.',
      access: 'session:view',
      query: z.object({
        after: seq.optional(),
        before: seq.optional(),
        agentId: z.string().optional().describe("Only this agent's events"),
        limit: z.coerce.number().int().min(1).max(PAGE_EVENTS).optional(),
      }),
      response: eventPage,
      handle({ session, query: { after, before, limit, agentId } }) {
        if (before === undefined) return pageAfter(database, session.id, after ?? 0, limit, agentId);
        if (after !== undefined)
          throw new Refusal(400, 'invalid_request', 'Give either `after` or `before`, not both.');
        return pageBefore(database, session.id, before, limit, agentId);
      },
    }),
    defineSocket({
      path: '/sessions/{id}/stream',
      summary: "A WebSocket of the session's events after `after`, and of what is in progress",
      description:
        'First come the stored events, the reply and output in progress, `session.state` and `caught-up`, ' +
        'and then everything live, with a `heartbeat` every 15 seconds. A client that falls 16 MB behind ' +
        'is dropped. Close codes: 4401 when the sign-in or token ends, 4404 when access to the session ' +
        'does, 1009 for a frame over 1 MB, and 1012 when the server stops.',
      access: 'session:view',
      query: z.object({ after: z.string().optional() }),
      frames: { server: z.union([sessionEvent, transientFrame]), client: clientFrame },
      accept({ caller, params, url }) {
        const after = url.searchParams.get('after') ?? '0';
        if (!/^\d{1,15}$/.test(after))
          throw new Refusal(400, 'invalid_request', '`after` must be a whole number.');
        const viewer = {
          session: sessions.get(params.id),
          person: caller.user(),
          after: Number(after),
          rights(): SessionRights {
            const user = caller.user();
            return rightsIn(database, user, requireSession(database, user, params.id, 'view'));
          },
          accessChanges: auth.changes,
        };
        return (socket, request) => new SessionStream(socket, request.socket, database, viewer).start();
      },
    }),
  ];
}
