import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { z } from 'zod';
import { errorBody, messageOf } from '@/lib/protocol/errors';
import { CLOSE_NO_ACCESS, CLOSE_SIGNED_OUT, HEARTBEAT_MS } from '@/lib/protocol/frames';
import { EXIT, Failure } from '@/server/cli/exit';
import { tell } from '@/server/cli/terminal';

const ANSWER_LIMIT_MS = 60_000;
const MAX_PAUSE_MS = 2000;

export interface Server {
  /** Without a trailing slash. */
  url: string;
  token: string;
  patienceMs: number;
}

type Misuse = (fault: string) => Failure;

export function serverIn(env: NodeJS.ProcessEnv, reconnect: string, misuse: Misuse): Server {
  if (!/^\d{1,6}$/.test(reconnect)) throw misuse('--reconnect must be a whole number of seconds.');
  return { url: urlIn(env, misuse), token: tokenIn(env, misuse), patienceMs: Number(reconnect) * 1000 };
}

function urlIn({ BERTH_URL = '' }: NodeJS.ProcessEnv, misuse: Misuse): string {
  const url = URL.parse(BERTH_URL);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw misuse("BERTH_URL must be the server's address, such as https://berth.example.com.");
  }
  return url.origin + url.pathname.replace(/(\/api\/v1)?\/*$/, '');
}

function tokenIn({ BERTH_TOKEN = '' }: NodeJS.ProcessEnv, misuse: Misuse): string {
  const token = BERTH_TOKEN.trim();
  if (!/^[ -~]+$/.test(token)) throw misuse('BERTH_TOKEN must be an API token. Create one under Settings.');
  return token;
}

/** A fault that may pass, as when the server restarts. */
export class Outage extends Failure {
  constructor(message: string) {
    super(EXIT.server, message);
  }
}

/** The server is Berth, and has no such thing that this token may see. */
export class Unknown extends Failure {}

export function unreachable({ url }: Server, error: unknown): Outage {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  // With several addresses to try, Node reports an error for each and no message.
  const first: unknown = cause instanceof AggregateError ? cause.errors[0] : cause;
  const said = messageOf(first).trim();
  const why = said.includes('wrong version number') ? 'it does not speak HTTPS' : said;
  return new Outage(`${url} cannot be reached (${why}).`);
}

export function refusalOf({ url }: Server, status: number, body: unknown): Failure {
  const said = errorBody.safeParse(body).data?.error.message;
  const message = said ?? `${url} answered ${status}, and not as Berth does. Check BERTH_URL.`;
  if (status === 429 || status >= 500) return new Outage(message);
  if (said && status === 404) return new Unknown(EXIT.server, said);
  return new Failure(EXIT.server, said && status === 401 ? `BERTH_TOKEN was refused: ${said}` : message);
}

interface Asking {
  /** Bytes are sent as they are, and anything else as JSON. */
  body?: object;
  /** In place of the usual limit on time. */
  signal?: AbortSignal;
}

export async function request<Answer>(
  server: Server,
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE',
  path: string,
  schema: z.ZodType<Answer>,
  { body, signal = AbortSignal.timeout(ANSWER_LIMIT_MS) }: Asking = {},
): Promise<Answer> {
  const lost = (error: unknown): never => {
    throw unreachable(server, error);
  };
  const isBytes = body instanceof Uint8Array;
  const type = isBytes ? 'application/octet-stream' : 'application/json';
  const response = await fetch(`${server.url}/api/v1${path}`, {
    method,
    headers: { authorization: `Bearer ${server.token}`, 'content-type': type },
    ...(body && { body: isBytes ? new Uint8Array(body) : JSON.stringify(body) }),
    // The token goes to the address that the person gave, and nowhere else.
    redirect: 'manual',
    signal,
  }).catch(lost);
  const location = response.headers.get('location');
  if (location && !response.ok) {
    throw new Failure(EXIT.server, `${server.url} redirects to ${location}. Check BERTH_URL.`);
  }
  const content = jsonIn(await response.text().catch(lost));
  const answer = schema.safeParse(content);
  if (response.ok && answer.success) return answer.data;
  throw refusalOf(server, response.status, content);
}

export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Repeats `attempt` through outages. It calls `reached` when the server is back, which renews the patience. */
export async function patiently<Value>(
  { patienceMs }: Server,
  attempt: (reached: () => void) => Promise<Value>,
): Promise<Value> {
  let lostAt: number | undefined;
  const reached = (): void => {
    if (lostAt !== undefined) tell('Connected again.');
    lostAt = undefined;
  };
  for (;;) {
    try {
      return await attempt(reached);
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      const waited = Date.now() - (lostAt ?? Date.now());
      if (waited >= patienceMs) throw error;
      if (lostAt === undefined) tell(`${error.message} Trying again for ${patienceMs / 1000} seconds.`);
      lostAt ??= Date.now();
      await delay(Math.min(100 + waited / 2, MAX_PAUSE_MS));
    }
  }
}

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
