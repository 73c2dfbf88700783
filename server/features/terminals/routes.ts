import { PassThrough } from 'node:stream';
import type { RawData, WebSocket } from 'ws';
import {
  terminal,
  type TerminalFrame,
  terminalFrame,
  type TerminalInput,
  terminalInput,
  terminalList,
  terminalSize,
} from '@/lib/protocol/terminals';
import type { AccessChanges } from '@/server/auth/access-changes';
import type { Core } from '@/server/feature';
import { defineRoute, defineSocket, type Route } from '@/server/http/route';
import { closingFor, keepBeating, textOfFrame } from '@/server/http/socket/connection';
import { notFound } from '@/server/platform/refusal';
import type { OpenTerminal } from './open-terminal';
import type { Terminals } from './terminals';

export function terminalRoutes({
  auth,
  sessions,
  terminals,
}: Pick<Core, 'auth' | 'sessions'> & { terminals: Terminals }): Route[] {
  return [
    defineRoute('get', '/sessions/{id}/terminals', {
      summary: 'List your terminals in a session, oldest first',
      access: 'session:drive',
      response: terminalList,
      handle: ({ session, user }) => ({
        terminals: terminals.of(session.id, user.id).map(({ state }) => state),
      }),
    }),
    defineRoute('post', '/sessions/{id}/terminals', {
      summary: "Start a shell in the session's sandbox",
      access: 'session:drive',
      body: terminalSize,
      response: terminal,
      status: 201,
      handle: async ({ session, user, body, request }) =>
        (await terminals.open(sessions.get(session.id), user.id, body, request.signal)).state,
    }),
    defineRoute('delete', '/sessions/{id}/terminals/{terminalId}', {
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

/** An honest executor and client stay far below this. */
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;
const CLOSE_INVALID = 1007;

interface Typist {
  /** Refuses once they may no longer drive the session. */
  checkAccess: () => void;
  accessChanges: AccessChanges;
}

/** Joins one client to a terminal. Closing the socket leaves the shell running. */
function streamTerminal(socket: WebSocket, terminal: OpenTerminal | undefined, typist: Typist): void {
  const over = new AbortController();
  const input = new PassThrough().on('drain', () => socket.resume());

  const send = (frame: TerminalFrame): void => {
    if (socket.bufferedAmount > MAX_BACKLOG_BYTES) socket.terminate();
    else if (!over.signal.aborted) socket.send(JSON.stringify(frame));
  };
  const close = (code: number, reason?: string): void => {
    over.abort();
    socket.resume();
    socket.close(code, reason);
  };
  const end = (cause?: string): void => {
    send({ type: 'ended', cause });
    close(1000);
  };
  const checkAccess = (): void => {
    try {
      typist.checkAccess();
    } catch (error) {
      close(...closingFor(error));
    }
  };

  keepBeating(socket, () => {
    send({ type: 'heartbeat' });
    checkAccess();
  });
  const unsubscribe = typist.accessChanges.subscribe(checkAccess);
  over.signal.addEventListener('abort', () => {
    unsubscribe();
    input.end();
  });
  socket.on('error', () => over.abort());
  socket.on('close', () => over.abort());
  socket.on('message', (data) => {
    // A client can go on sending after it has been told to close.
    if (over.signal.aborted) return;
    const frame = parseInput(data);
    if (!frame) close(CLOSE_INVALID, 'A frame must be JSON of the type keys, resize or drawn.');
    else if (!input.write(`${JSON.stringify(frame)}\n`)) socket.pause();
  });

  checkAccess();
  if (!terminal) return end('This terminal has ended.');
  void terminal.ended.then(end);
  terminal.attach(input, send, over.signal).catch(() => {
    // If the terminal is over too, its cause is told first.
    setImmediate(() => close(1012, 'The sandbox cannot be reached.'));
  });
}

function parseInput(data: RawData): TerminalInput | undefined {
  try {
    return terminalInput.parse(JSON.parse(textOfFrame(data)));
  } catch {
    return undefined;
  }
}
