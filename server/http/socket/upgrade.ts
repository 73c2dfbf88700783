import { type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { TrieRouter } from 'hono/router/trie-router';
import { WebSocketServer } from 'ws';
import type { Auth } from '@/server/auth/auth';
import type { Database } from '@/server/db/database';
import { errorReply } from '@/server/http/errors';
import { guards } from '@/server/http/guards';
import { requireOwnOrigin } from '@/server/http/origin';
import { requestLimit } from '@/server/http/request-limit';
import { patternOf, type Route, type ServeSocket } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';

const MAX_FRAME_BYTES = 1024 * 1024;

/** Answers for hosts other than Berth's own, ahead of the routes and their checks. */
export interface OtherHosts {
  /** Gives false, and does nothing, for a host that is not its own. */
  serve(request: IncomingMessage, response: ServerResponse): boolean;
  /** Gives nothing for a host that is not its own. */
  upgrade(request: IncomingMessage, connection: Duplex, head: Buffer): Promise<void> | undefined;
}

interface Dependencies {
  auth: Auth;
  database: Database;
  routes: Route[];
  hosts: OtherHosts[];
  publicUrl: string;
}

/** Serves the routes that are sockets, behind the same checks as the others. */
export function serveSockets(
  server: Server,
  { auth, database, routes, hosts, publicUrl }: Dependencies,
): void {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES, clientTracking: false });
  const countRequest = requestLimit();
  const router = new TrieRouter<Route>();
  for (const route of routes) if (route.accept) router.add('GET', patternOf(route), route);

  async function admit(request: IncomingMessage): Promise<ServeSocket> {
    const url = URL.parse(request.url ?? '', publicUrl);
    const [route, found = {}] = (url && router.match('GET', url.pathname)[0][0]) ?? [];
    if (!url || !route?.accept || route.access === 'public') throw notFound('socket');
    const params = Object.fromEntries(Object.entries(found).map(([name, value]) => [name, String(value)]));
    const headers = new Headers();
    for (const [name, value] of Object.entries(request.headers)) headers.set(name, String(value));
    requireOwnOrigin(publicUrl, headers);
    const caller = await auth.callerOf(headers);
    await countRequest(caller.user().id);
    const guard = guards[route.access];
    const checkAccess = (): void => void guard(database, caller.user(), params.id ?? '');
    checkAccess();
    return route.accept({ caller, params, url, checkAccess });
  }

  server.on('upgrade', (request, connection, head) => {
    connection.on('error', () => connection.destroy());
    let serving: Promise<void> | undefined;
    for (const host of hosts) serving ??= host.upgrade(request, connection, head);
    serving ??= admit(request).then((serve) => sockets.handleUpgrade(request, connection, head, serve));
    serving.catch((error: unknown) => refuse(connection, error));
  });
}

function refuse(connection: Duplex, error: unknown): void {
  const { status, body } = errorReply(error);
  const json = JSON.stringify(body);
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    'Connection: close',
    'Content-Type: application/json',
    `Content-Length: ${Buffer.byteLength(json)}`,
  ];
  connection.end(`${head.join('\r\n')}\r\n\r\n${json}`, () => connection.destroy());
}
