// The HTTP proxy's protocol. Its client is whatever runs in a sandbox, so nothing that it sends is trusted.
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request as httpRequest,
  type ServerResponse,
  STATUS_CODES,
} from 'node:http';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { splice } from '@/lib/executor/tunnels';
import { messageOf } from '@/lib/protocol/errors';
import { Refusal } from '@/server/platform/refusal';
import { authorityOf, type Destination, parseAuthority } from './destination';
import type { Link, Traffic } from './outbound';

/** May wait for a person. `gone` aborts if the client gives up first. */
export type Dial = (destination: Destination, traffic: Traffic, gone: AbortSignal) => Promise<Link>;

const MAX_EARLY_BYTES = 64 * 1024;
const HOP_HEADERS = [
  'connection',
  'keep-alive',
  'proxy-connection',
  'proxy-authorization',
  'te',
  'upgrade',
  'expect',
];

/** Serves one client's connection. */
export function serveProxy(client: Duplex, dial: Dial): void {
  const server = createServer((request, response) => {
    forward(request, response, dial).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      const { status, text } = answerTo(error);
      // A connection belongs to one command, whose refusal a browser that kept it would carry into the next.
      response
        .writeHead(status, STATUS_CODES[status], {
          'content-type': 'text/plain; charset=utf-8',
          connection: 'close',
        })
        .end(text);
    });
  });
  server.on('connect', ({ url = '' }, _client, head) => {
    tunnel(url, client, head, dial).catch((error: unknown) => turnAway(client, error));
  });
  let asked = false;
  server.once('request', () => (asked = true));
  // Node would destroy the stream as it answers, and the answer could be lost.
  server.on('clientError', () => {
    if (asked) client.destroy();
    else if (client.writable)
      turnAway(client, new Refusal(400, 'invalid_request', 'This proxy could not read that as HTTP.'));
  });
  client.on('error', () => client.destroy());
  server.emit('connection', client);
}

function turnAway(client: Duplex, error: unknown): void {
  const { status, text } = answerTo(error);
  const length = `Content-Length: ${Buffer.byteLength(text)}`;
  client.resume().end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${length}\r\n\r\n${text}`);
}

function answerTo(error: unknown): { status: number; text: string } {
  // A look-up may fail for a moment, and package managers try again only after a 5xx.
  const isFinal = error instanceof Refusal && error.code !== 'unknown_host';
  return { status: isFinal ? error.status : 502, text: `Berth: ${messageOf(error)}\n` };
}

/** CONNECT stays unanswered while a person decides. Clients wait longer for that than for a handshake. */
async function tunnel(authority: string, client: Duplex, head: Buffer, dial: Dial): Promise<void> {
  const { host, port } = parseAuthority(authority) ?? {};
  if (!host || !port) throw new Refusal(400, 'invalid_host', 'CONNECT needs a host name and a port.');

  // Only a client that is being read is seen to leave.
  const gone = new AbortController();
  const leave = (): void => gone.abort();
  let early = head;
  const keep = (chunk: Buffer): void => {
    early = Buffer.concat([early, chunk]);
    if (early.length > MAX_EARLY_BYTES) client.pause();
  };
  client.on('data', keep).on('end', leave).on('close', leave).resume();
  const { socket } = await dial({ host, port }, 'stream', gone.signal).finally(() => {
    client.pause().off('data', keep).off('end', leave).off('close', leave);
  });

  client.write('HTTP/1.1 200 Connection established\r\n\r\n');
  socket.write(early);
  splice(client, socket);
}

async function forward(request: IncomingMessage, response: ServerResponse, dial: Dial): Promise<void> {
  const [, authority = '', rest = ''] = /^http:\/\/([^/?#]*)(.*)$/i.exec(request.url ?? '') ?? [];
  const { host, port = 80 } = parseAuthority(authority) ?? {};
  if (!host)
    throw new Refusal(400, 'invalid_host', 'This proxy takes a whole http:// URL, or CONNECT for HTTPS.');

  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const { socket, proxyHeaders } = await dial({ host, port }, 'http', gone.signal);
  try {
    // The host that was approved is the one that is named, whatever header the client sent.
    const origin = new URL(`http://${authorityOf({ host, port })}`);
    const path = rest.startsWith('/') ? rest : `/${rest}`;
    const outgoing = httpRequest({
      createConnection: () => socket,
      signal: gone.signal,
      method: request.method,
      path: proxyHeaders ? origin.origin + path : path,
      headers: { ...endToEnd(request.headers), ...proxyHeaders, host: origin.host },
    });
    request.pipe(outgoing);
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on('response', resolve).on('error', reject);
      outgoing.on('close', () => reject(new Error(`${host} closed the connection without an answer.`)));
    });
    const { 'transfer-encoding': _framing, ...headers } = endToEnd(answer.headers);
    response.writeHead(answer.statusCode ?? 502, headers).flushHeaders();
    await pipeline(answer, response);
  } finally {
    socket.destroy();
  }
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.includes(name)));
}
