import { setTimeout as delay } from 'node:timers/promises';
import type { z } from 'zod';
import { errorBody, messageOf } from '@/lib/protocol/errors';
import { EXIT, Failure } from '@/server/cli/exit';
import { tell } from '@/server/cli/terminal';
import type { Server } from './task';

const ANSWER_LIMIT_MS = 60_000;
const MAX_PAUSE_MS = 2000;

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

export async function post<Answer>(
  server: Server,
  path: string,
  body: object,
  schema: z.ZodType<Answer>,
): Promise<Answer> {
  const lost = (error: unknown): never => {
    throw unreachable(server, error);
  };
  const response = await fetch(`${server.url}/api/v1${path}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
    // The token goes to the address that the person gave, and nowhere else.
    redirect: 'manual',
    signal: AbortSignal.timeout(ANSWER_LIMIT_MS),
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
