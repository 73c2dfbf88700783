// What all of Berth's sockets do alike.
import type { RawData, WebSocket } from 'ws';
import { CLOSE_NO_ACCESS, CLOSE_SIGNED_OUT, HEARTBEAT_MS } from '@/lib/protocol/frames';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';

/** Calls `beat` now and then while the socket is open, and drops a client that no longer answers pings. */
export function keepBeating(socket: WebSocket, beat: () => void): void {
  let answeredPing = true;
  const timer = setInterval(() => {
    if (!answeredPing) return socket.terminate();
    answeredPing = false;
    socket.ping();
    beat();
  }, HEARTBEAT_MS);
  socket.on('pong', () => (answeredPing = true));
  socket.on('close', () => clearInterval(timer));
}

export function textOfFrame(data: RawData): string {
  return new TextDecoder().decode(Array.isArray(data) ? Buffer.concat(data) : data);
}

/** How to close a socket that cannot go on. An error that is no refusal of access is logged. */
export function closingFor(error: unknown): [code: number, reason: string] {
  if (!(error instanceof Refusal)) {
    logger.error({ err: error }, 'A socket failed');
    return [1011, 'The server could not go on with this stream.'];
  }
  return error.status === 401
    ? [CLOSE_SIGNED_OUT, 'You are no longer signed in.']
    : [CLOSE_NO_ACCESS, 'You no longer have access to this session.'];
}
