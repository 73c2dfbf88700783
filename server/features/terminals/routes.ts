import { terminal, terminalFrame, terminalInput, terminalList, terminalSize } from '@/lib/protocol/terminals';
import type { Core } from '@/server/feature';
import { defineRoute, defineSocket, type Route } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';
import { streamTerminal } from './terminal-stream';
import type { Terminals } from './terminals';

export function terminalRoutes({
  auth,
  sessions,
  terminals,
}: Pick<Core, 'auth' | 'sessions'> & { terminals: Terminals }): Route[] {
  return [
    defineRoute({
      method: 'get',
      path: '/sessions/{id}/terminals',
      summary: 'List your terminals in a session, oldest first',
      access: 'session:drive',
      response: terminalList,
      handle: ({ session, user }) => ({
        terminals: terminals.of(session.id, user.id).map(({ state }) => state),
      }),
    }),
    defineRoute({
      method: 'post',
      path: '/sessions/{id}/terminals',
      summary: "Start a shell in the session's sandbox",
      access: 'session:drive',
      body: terminalSize,
      response: terminal,
      status: 201,
      handle: async ({ session, user, body, request }) =>
        (await terminals.open(sessions.get(session.id), user.id, body, request.signal)).state,
    }),
    defineRoute({
      method: 'delete',
      path: '/sessions/{id}/terminals/{terminalId}',
      summary: 'End one of your terminals, with all that it started',
      access: 'session:drive',
      async handle({ session, user, params }) {
        const found = terminals.find(session.id, user.id, params.terminalId);
        if (!found) throw notFound('terminal');
        await found.close();
      },
    }),
    defineSocket({
      path: '/sessions/{id}/terminals/{terminalId}/live',
      summary: 'A WebSocket of one of your terminals: its screen, then its output, and your keys',
      description:
        'The client reports how much it has `drawn`. While it is 256 K characters behind, the program ' +
        'waits for up to 2 seconds and then goes on without it; it gets a new `screen` when it has caught ' +
        'up.',
      access: 'session:drive',
      frames: { server: terminalFrame, client: terminalInput },
      accept({ caller, params, checkAccess }) {
        const open = terminals.find(params.id, caller.user().id, params.terminalId);
        return (socket) => streamTerminal(socket, open, { checkAccess, accessChanges: auth.changes });
      },
    }),
  ];
}
