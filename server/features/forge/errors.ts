// The one scheme for what goes wrong at a forge.
import { z } from 'zod';
import { FORGES } from '@/lib/protocol/forge';
import { headOf } from '@/lib/text/cut';
import { Refusal } from '@/server/platform/refusal';
import type { ForgeLogin, Quota } from './types';

/** GitHub asks for at least this after a secondary limit that names no time. */
const USUAL_WAIT_MS = 60_000;

export type ForgeFault =
  /** It is wrong, revoked or expired. */
  | 'bad-token'
  | 'forbidden'
  | 'not-found'
  /** The forge understood the request, and will not take its content. */
  | 'unprocessable'
  | 'rate-limit'
  /** It is down or out of reach. A write may have been stored all the same. */
  | 'unavailable'
  /** The address is no such API. */
  | 'not-understood';

export class ForgeError extends Refusal {
  constructor(
    readonly fault: ForgeFault,
    message: string,
    /** How long the forge asked to be left alone. Always set for a rate limit. */
    readonly waitMs?: number,
    { status, code }: Pick<Refusal, 'status' | 'code'> = {
      status: fault === 'unavailable' || fault === 'not-understood' ? 502 : 409,
      code: 'forge_refused',
    },
  ) {
    super(status, code, message);
  }

  /** Whether the same request may succeed later. */
  get temporary(): boolean {
    return this.fault === 'rate-limit' || this.fault === 'unavailable';
  }
}

export const hasFault = (error: unknown, fault: ForgeFault): error is ForgeError =>
  error instanceof ForgeError && error.fault === fault;

/** For `catch`, where a thing that is not there is an answer. */
export function unlessMissing(error: unknown): undefined {
  if (hasFault(error, 'not-found')) return undefined;
  throw error;
}

const complaint = z.object({
  message: z.union([z.string(), z.array(z.string()), z.record(z.string(), z.array(z.string()))]).optional(),
  error: z.string().optional(),
  error_description: z.string().optional(),
  errors: z
    .array(
      z.union([
        // As GitHub gives them for a review.
        z.string().transform((message) => ({ message, field: undefined, code: undefined })),
        z.object({ message: z.string(), field: z.string(), code: z.string() }).partial(),
      ]),
    )
    .nullish(),
});

function reasonsIn(body: unknown): string[] {
  const { message = [], error, error_description, errors } = complaint.safeParse(body).data ?? {};
  const said =
    typeof message === 'string' || Array.isArray(message)
      ? message
      : Object.entries(message).map(([field, faults]) => `${field} ${faults.join(', ')}`);
  const details = (errors ?? []).map((one) => one.message ?? `${one.field} is ${one.code}`);
  return [said, error_description ?? error ?? [], details].flat();
}

/** How far the forge's clock is behind ours. `Date` has only whole seconds, so small gaps are none. */
function lagOf(headers: Headers): number {
  const lag = Date.now() - Date.parse(headers.get('date') ?? '');
  return Math.abs(lag) > 5000 ? lag : 0;
}

/** GitHub's headers start with `X-`, and GitLab's do not. */
export function quotaIn(headers: Headers): Quota | undefined {
  const [remaining = NaN, limit = NaN, reset = NaN] = ['remaining', 'limit', 'reset'].map((name) =>
    Number(headers.get(`x-ratelimit-${name}`) ?? headers.get(`ratelimit-${name}`) ?? NaN),
  );
  if (Number.isNaN(remaining + reset)) return undefined;
  return { remaining, limit: limit || remaining, resetAt: reset * 1000 + lagOf(headers) };
}

/** `Retry-After` has seconds or a date. */
function waitAskedFor(headers: Headers): number | undefined {
  const after = headers.get('retry-after') ?? '';
  if (/^\d+(\.\d+)?$/.test(after)) return Number(after) * 1000;
  const quota = quotaIn(headers);
  const until = Date.parse(after) + lagOf(headers) || (quota?.remaining === 0 && quota.resetAt);
  return until ? Math.max(until - Date.now(), 0) : undefined;
}

function faultOf(status: number, reasons: string, headers: Headers): ForgeFault {
  const isLimit = /rate limit/i.test(reasons) || waitAskedFor(headers) !== undefined;
  if (status === 429 || (status === 403 && isLimit)) return 'rate-limit';
  if (status === 401) return 'bad-token';
  if (status === 403) return 'forbidden';
  if (status === 404 || status === 410) return 'not-found';
  if (status >= 500 || status === 408) return 'unavailable';
  return status >= 400 ? 'unprocessable' : 'not-understood';
}

function waitAdvice(waitMs: number): string {
  const minutes = Math.ceil(waitMs / 60_000);
  return `Its rate limit is used up. Try again in ${minutes > 1 ? `${minutes} minutes` : 'a minute'}.`;
}

type Asker = ForgeLogin & { repository?: string };

function adviceFor(fault: ForgeFault, { login, repository }: Asker, subject = repository): string {
  const who = login ? `account ${login}` : 'token';
  if (fault === 'bad-token') {
    if (login) return `The token of the account ${login} is wrong or has expired. Link the account again.`;
    return `The token is wrong or has expired.${repository ? " A maintainer can change it in the project's settings." : ''}`;
  }
  if (fault === 'forbidden') return `The ${who} may not do this${repository ? ` in ${repository}` : ''}.`;
  if (fault === 'not-understood' || (fault === 'not-found' && !subject))
    return 'The API address may be wrong.';
  if (fault !== 'not-found') return '';
  return `It has no ${subject} that the ${who} may see${subject === repository ? ', or the API address is wrong' : ''}.`;
}

/** `subject` is what was asked for, such as "issue 7 in team/app". */
export function failureOf(
  asker: Asker,
  { status, headers }: { status: number; headers: Headers },
  body: unknown,
  subject?: string,
): ForgeError {
  const said = reasonsIn(body).join('; ');
  const reasons = headOf(asker.token ? said.replaceAll(asker.token, '[token]') : said, 500);
  const fault = faultOf(status, reasons, headers);
  const opening = `${FORGES[asker.kind].name} answered ${status}${reasons ? `: ${reasons}` : '.'}`;
  if (fault === 'rate-limit') {
    const waitMs = waitAskedFor(headers) ?? USUAL_WAIT_MS;
    return new ForgeError(fault, `${opening}\n${waitAdvice(waitMs)}`, waitMs);
  }
  const waitMs = fault === 'unavailable' ? waitAskedFor(headers) : undefined;
  return new ForgeError(fault, `${opening}\n${adviceFor(fault, asker, subject)}`.trim(), waitMs);
}

export function notUnderstood({ kind, apiUrl }: ForgeLogin): ForgeError {
  return new ForgeError('not-understood', `${apiUrl} did not answer as ${FORGES[kind].name}'s API does.`);
}
