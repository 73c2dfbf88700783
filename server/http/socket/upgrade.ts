import { type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import type { SessionRights } from '@/lib/protocol/members';
import { requireSession, rightsIn } from '@/server/auth/access';
import type { Auth } from '@/server/auth/auth';
import type { Caller } from '@/server/auth/callers';
import type { Database } from '@/server/db/database';
import type { Terminals } from '@/server/extensions/terminals/terminals';
import type { ApprovalInbox } from '@/server/http/approval-inbox';
import { errorReply } from '@/server/http/errors';
import { requireOwnOrigin } from '@/server/http/origin';
import type { Previews } from '@/server/http/previews/previews';
import { requestLimit } from '@/server/http/request-limit';
import { API_PREFIX } from '@/server/http/route';
import { notFound, Refusal } from '@/server/platform/refusal';
import type { Sessions } from '@/server/session/sessions';
import { streamInbox } from './inbox-stream';
import { SessionStream } from './session-stream';
import { streamTerminal } from './terminal-stream';

const STREAM_PATH = new RegExp(`^${API_PREFIX}/sessions/([^/]+)/stream$`);
const TERMINAL_PATH = new RegExp(`^${API_PREFIX}/sessions/([^/]+)/terminals/([^/]+)/live$`);
const INBOX_PATH = new RegExp(`^${API_PREFIX}/approvals/live$`);
const MAX_FRAME_BYTES = 1024 * 1024;

interface Dependencies {
  auth: Auth;
  database: Database;
  sessions: Sessions;
  inbox: ApprovalInbox;
  terminals: Terminals;
  previews: Previews;
  publicUrl: string;
}

/** Serves Berth's sockets, behind the same checks as the routes, and those of previewed apps. */
export function serveSockets(server: Server, dependencies: Dependencies): void {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES, clientTracking: false });
  const countRequest = requestLimit();
  server.on('upgrade', (request, connection, head) => {
    connection.on('error', () => connection.destroy());
    const serving =
      dependencies.previews.upgrade(request, connection, head) ??
      admit(request, dependencies, countRequest).then((serve) =>
        sockets.handleUpgrade(request, connection, head, serve),
      );
    serving.catch((error: unknown) => refuse(connection, error));
  });
}

/** Refuses the caller, or gives what serves their socket. `ids` are the parameters of the path. */
type Admission = (dependencies: Dependencies, caller: Caller, ids: string[], url: URL) => Serve;
type Serve = (socket: WebSocket, request: IncomingMessage) => void;

const ADMISSIONS: [RegExp, Admission][] = [
  [STREAM_PATH, admitViewer],
  [TERMINAL_PATH, admitTypist],
  [INBOX_PATH, admitToInbox],
];

async function admit(
  request: IncomingMessage,
  dependencies: Dependencies,
  countRequest: (userId: string) => Promise<void>,
): Promise<Serve> {
  const { auth, publicUrl } = dependencies;
  const headers = new Headers();
  for (const [name, value] of Object.entries(request.headers)) headers.set(name, String(value));
  const url = URL.parse(request.url ?? '', publicUrl);
  for (const [path, admission] of ADMISSIONS) {
    const ids = url?.pathname.match(path)?.slice(1);
    if (!url || !ids) continue;
    requireOwnOrigin(publicUrl, headers);
    const caller = await auth.callerOf(headers);
    await countRequest(caller.user().id);
    return admission(dependencies, caller, ids, url);
  }
  throw notFound('socket');
}

function admitToInbox({ inbox }: Dependencies, caller: Caller): Serve {
  return (socket) => streamInbox(socket, inbox, caller);
}

function admitTypist(
  { auth, database, terminals }: Dependencies,
  caller: Caller,
  [sessionId = '', id]: string[],
): Serve {
  const checkAccess = (): unknown => requireSession(database, caller.user(), sessionId, 'drive');
  checkAccess();
  const terminal = terminals.find(sessionId, caller.user().id, id);
  return (socket) => streamTerminal(socket, terminal, { checkAccess, accessChanges: auth.changes });
}

function admitViewer(
  { auth, database, sessions }: Dependencies,
  caller: Caller,
  [sessionId = '']: string[],
  url: URL,
): Serve {
  const rights = (): SessionRights => {
    const user = caller.user();
    return rightsIn(database, user, requireSession(database, user, sessionId, 'view'));
  };
  rights();

  const after = url.searchParams.get('after') ?? '0';
  if (!/^\d{1,15}$/.test(after)) throw new Refusal(400, 'invalid_request', '`after` must be a whole number.');
  const viewer = {
    session: sessions.get(sessionId),
    person: caller.user(),
    after: Number(after),
    rights,
    accessChanges: auth.changes,
  };
  return (socket, request) => new SessionStream(socket, request.socket, database, viewer).start();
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
