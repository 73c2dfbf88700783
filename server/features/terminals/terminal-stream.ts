import { PassThrough } from 'node:stream';
import type { RawData, WebSocket } from 'ws';
import { type TerminalFrame, type TerminalInput, terminalInput } from '@/lib/protocol/terminals';
import type { AccessChanges } from '@/server/auth/access-changes';
import { closingFor, keepBeating, textOfFrame } from '@/server/http/socket/connection';
import type { OpenTerminal } from './open-terminal';

/** An honest executor and client stay far below this. */
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;
const CLOSE_INVALID = 1007;

interface Typist {
  /** Refuses once they may no longer drive the session. */
  checkAccess: () => void;
  accessChanges: AccessChanges;
}

/** Joins one client to a terminal. Closing the socket leaves the shell running. */
export function streamTerminal(socket: WebSocket, terminal: OpenTerminal | undefined, typist: Typist): void {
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
