// Publishes the sockets among the routes. An upgrade never gets here.
import { z } from 'zod';
import { inboxFrame } from '@/lib/protocol/approvals';
import { sessionEvent } from '@/lib/protocol/events';
import { clientFrame, transientFrame } from '@/lib/protocol/frames';
import { terminalFrame, terminalInput } from '@/lib/protocol/terminals';
import { defineRoute, type Route } from '@/server/http/route';
import { Refusal } from '@/server/platform/refusal';

function refusePlainRequest(): never {
  const message = 'This is a WebSocket. A proxy in front of Berth must pass the Upgrade header on.';
  throw new Refusal(400, 'not_a_socket', message);
}

export const socketRoutes: Route[] = [
  defineRoute({
    method: 'get',
    path: '/sessions/{id}/stream',
    summary: "A WebSocket of the session's events after `after`, and of what is in progress",
    access: 'session:view',
    query: z.object({ after: z.string().optional() }),
    frames: { server: z.union([sessionEvent, transientFrame]), client: clientFrame },
    handle: refusePlainRequest,
  }),
  defineRoute({
    method: 'get',
    path: '/sessions/{id}/terminals/{terminalId}/live',
    summary: 'A WebSocket of one of your terminals: its screen, then its output, and your keys',
    access: 'session:drive',
    frames: { server: terminalFrame, client: terminalInput },
    handle: refusePlainRequest,
  }),
  defineRoute({
    method: 'get',
    path: '/approvals/live',
    summary: 'A WebSocket of your inbox, which is sent at the start and whenever it changes',
    access: 'user',
    frames: { server: inboxFrame },
    handle: refusePlainRequest,
  }),
];
