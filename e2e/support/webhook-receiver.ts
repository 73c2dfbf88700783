import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Notification } from '@/lib/protocol/notifications';
import { listen } from './listen';

export interface Receiver {
  port: number;
  received: { path: string; headers: IncomingHttpHeaders; raw: string; message: Notification }[];
  /** Each answers one request. Without any, the answer is Slack's `ok`. */
  answers: ((response: ServerResponse) => void)[];
  close(): void;
}

/** Listens on loopback for Berth's outgoing webhooks. */
export async function startReceiver(): Promise<Receiver> {
  const received: Receiver['received'] = [];
  const answers: Receiver['answers'] = [];
  const receive = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const raw = await text(request);
    received.push({ path: request.url ?? '', headers: request.headers, raw, message: JSON.parse(raw) });
    const answer = answers.shift() ?? (() => response.end('ok'));
    answer(response);
  };
  const server = createServer((request, response) => void receive(request, response));
  return { port: await listen(server), received, answers, close: () => server.close().closeAllConnections() };
}
