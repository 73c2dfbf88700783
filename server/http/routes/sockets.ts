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
    description:
      'First come the stored events, the reply and output in progress, `session.state` and `caught-up`, ' +
      'and then everything live, with a `heartbeat` every 15 seconds. A client that falls 16 MB behind ' +
      'is dropped. Close codes: 4401 when the sign-in or token ends, 4404 when access to the session ' +
      'does, 1009 for a frame over 1 MB, and 1012 when the server stops.',
    access: 'session:view',
    query: z.object({ after: z.string().optional() }),
    frames: { server: z.union([sessionEvent, transientFrame]), client: clientFrame },
    handle: refusePlainRequest,
  }),
  defineRoute({
    method: 'get',
    path: '/sessions/{id}/terminals/{terminalId}/live',
    summary: 'A WebSocket of one of your terminals: its screen, then its output, and your keys',
    description:
      'The client reports how much it has `drawn`. While it is 256 K characters behind, the program ' +
      'waits for up to 2 seconds and then goes on without it; it gets a new `screen` when it has caught ' +
      'up.',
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
