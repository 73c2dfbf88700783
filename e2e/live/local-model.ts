// The model that `scripts/live` serves, behind a relay that notes how each request went.
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { z } from 'zod';
import { listen } from '@/e2e/support/listen';

const served = z.object({ url: z.string(), name: z.string(), window: z.number(), server: z.string() });
export type LocalModel = z.infer<typeof served>;

export function localModel(): LocalModel {
  const { BERTH_LIVE_SERVED } = process.env;
  if (!BERTH_LIVE_SERVED) throw new Error('No local model is served. Start this through its npm script.');
  return served.parse(JSON.parse(BERTH_LIVE_SERVED));
}

const ASKS = /^\/v1\/(messages|chat\/completions)(\?|$)/;
/** The rest of a model server's routes can download and delete models. */
const LOOKS = /^\/(v1\/messages\/count_tokens|v1\/models|props|api\/(show|ps|tags|version|generate))(\?|$)/;

export interface Exchange {
  body: string;
  /** Missing until the model answers. */
  status?: number;
  answer: string;
  /** The whole answer was delivered. */
  complete: boolean;
}

export interface Relay {
  url: string;
  /** The requests for a reply, oldest first. */
  exchanges: Exchange[];
  close(): void;
}

export interface RelayOptions {
  /** A Unix socket to listen at as well. */
  socket?: string;
  /** Replaces these fields in each request for a reply. */
  fields?: object;
  /** Asked with each request for a reply. One that it does not admit is left unanswered. */
  admits?: (body: string, earlier: Exchange[]) => boolean;
}

export async function startRelay(
  modelUrl: string,
  { socket, admits, fields }: RelayOptions = {},
): Promise<Relay> {
  const exchanges: Exchange[] = [];

  function pass(
    { method, url = '', headers }: IncomingMessage,
    body: string,
    outgoing: ServerResponse,
  ): void {
    if (!ASKS.test(url) && !LOOKS.test(url)) return void outgoing.writeHead(404).end();
    const exchange: Exchange = { body, answer: '', complete: false };
    if (ASKS.test(url)) {
      if (admits?.(body, exchanges) === false) return;
      exchanges.push(exchange);
    }
    const options = {
      method,
      agent: false,
      headers: { 'content-type': headers['content-type'] ?? 'text/plain' },
    };
    const onward = request(modelUrl + url, options, (answer) => {
      exchange.status = answer.statusCode;
      outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      answer.setEncoding('utf8').on('data', (text: string) => (exchange.answer += text));
      answer.on('end', () => (exchange.complete = true));
      answer.on('error', () => outgoing.destroy()).pipe(outgoing);
    });
    onward
      .on('error', () => outgoing.destroy())
      .end(fields && ASKS.test(url) ? JSON.stringify({ ...JSON.parse(body), ...fields }) : body);
    // The model stops working on a reply that nobody waits for.
    outgoing.on('close', () => onward.destroy());
  }

  function serve(incoming: IncomingMessage, outgoing: ServerResponse): void {
    let body = '';
    incoming.setEncoding('utf8').on('data', (text: string) => (body += text));
    incoming.on('end', () => pass(incoming, body, outgoing));
  }

  const [onPort, onSocket] = [createServer(serve), createServer(serve)];
  const url = `http://127.0.0.1:${await listen(onPort)}`;
  if (socket) await once(onSocket.listen({ path: socket, writableAll: true }), 'listening');
  return {
    url,
    exchanges,
    close() {
      for (const server of [onPort, onSocket]) server.close().closeAllConnections();
    },
  };
}

/** What the model's server said to each request that it refused. */
export function refusalsIn(exchanges: Exchange[]): string[] {
  return exchanges
    .filter(({ status = 200 }) => status >= 400)
    .map(({ status, answer }) => `${status} ${answer.trim()}`);
}
