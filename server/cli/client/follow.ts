import { text } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { z } from 'zod';
import { CLOSE_NO_ACCESS, CLOSE_SIGNED_OUT, HEARTBEAT_MS } from '@/lib/protocol/frames';
import { EXIT, Failure } from '@/server/cli/exit';
import { jsonIn, Outage, patiently, refusalOf, type Server, unreachable } from './requests';

const SILENCE_MS = 3 * HEARTBEAT_MS;
const stored = z.object({ seq: z.number() });

/** Hands `take` each stored event once and in order, across lost connections, until it gives a result. */
export function follow<Result>(
  server: Server,
  sessionId: string,
  take: (event: unknown) => Result | undefined,
): Promise<Result> {
  let after = 0;

  function listen(reached: () => void): Promise<Result> {
    const address = `${server.url.replace(/^http/, 'ws')}/api/v1/sessions/${sessionId}/stream?after=${after}`;
    const socket = new WebSocket(address, { headers: { authorization: `Bearer ${server.token}` } });
    const silence = setTimeout(() => socket.terminate(), SILENCE_MS);
    return new Promise<Result>((resolve, reject) => {
      socket.once('message', reached);
      socket.on('message', (data: Buffer) => {
        silence.refresh();
        const frame = jsonIn(data.toString());
        const seq = stored.safeParse(frame).data?.seq;
        if (seq === undefined || seq <= after) return;
        after = seq;
        const result = take(frame);
        if (result === undefined) return;
        socket.removeAllListeners('message');
        resolve(result);
      });
      socket.on('unexpected-response', (_request, response) => {
        text(response).then(
          (body) => reject(refusalOf(server, response.statusCode ?? 0, jsonIn(body))),
          (error: unknown) => reject(unreachable(server, error)),
        );
      });
      socket.on('error', (error) => reject(unreachable(server, error)));
      socket.on('close', (code, reason) => {
        const message = reason.toString() || 'The connection was lost.';
        const isFinal = code === CLOSE_NO_ACCESS || code === CLOSE_SIGNED_OUT;
        reject(isFinal ? new Failure(EXIT.server, message) : new Outage(message));
      });
    }).finally(() => {
      clearTimeout(silence);
      socket.terminate();
    });
  }

  return patiently(server, listen);
}
