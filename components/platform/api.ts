import type { ZodType } from 'zod';
import { errorBody } from '@/lib/protocol/errors';

export const API_ROOT = '/api/v1';

export class ApiError extends Error {
  /** 0 when the server did not answer. */
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Adds the parameters that are set to a path, escaped. */
export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) search.set(name, String(value));
  }
  return `${path}?${search}`;
}

const PUBLIC_PAGES = ['/sign-in', '/setup'];
/** Requests are refused in crowds, and each would start the navigation anew. A person may also have chosen to stay. */
const LEAVE_AGAIN_MS = 5000;

let leftAt = -Infinity;

function leaveForSignIn(): void {
  if (PUBLIC_PAGES.includes(location.pathname) || Date.now() - leftAt < LEAVE_AGAIN_MS) return;
  leftAt = Date.now();
  const next = location.pathname + location.search;
  location.replace(next === '/' ? '/sign-in' : withQuery('/sign-in', { next }));
}

/** The API names fields as a script writes them. `baseUrl` becomes "Base URL", and `hosts.0` "Hosts 1". */
function withFieldsInWords(message: string): string {
  return message.replaceAll(/(?<=^|; )[a-z][\w.]*(?=: )/g, (field) =>
    field
      .split(/\.|(?<=[a-z])(?=[A-Z])/)
      .map((word) => (/^\d+$/.test(word) ? Number(word) + 1 : word.toLowerCase()))
      .join(' ')
      .replaceAll(/\b(url|id|api|usd)\b|^./g, (letters) => letters.toUpperCase()),
  );
}

async function failureOf(response: Response): Promise<ApiError> {
  const body = errorBody.safeParse(await response.json().catch(() => undefined));
  const { code, message } = body.data?.error ?? {
    code: 'unexpected_answer',
    message: `The server answered with status ${response.status}.`,
  };
  return new ApiError(
    response.status,
    code,
    code === 'invalid_request' ? withFieldsInWords(message) : message,
  );
}

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

function contentOf(body: unknown): RequestInit {
  if (body === undefined || body instanceof Blob) return { body };
  return { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
}

async function send(method: Method, path: string, body?: unknown, init?: RequestInit): Promise<Response> {
  const response = await fetch(API_ROOT + path, {
    method,
    cache: 'no-store',
    ...contentOf(body),
    ...init,
  }).catch(() => {
    throw new ApiError(
      0,
      'unreachable',
      'Berth cannot be reached. Check your connection and that it is running.',
    );
  });
  if (response.ok) return response;
  if (response.status === 401) leaveForSignIn();
  throw await failureOf(response);
}

async function exchange<Answer>(
  method: Method,
  path: string,
  body: unknown,
  answer: ZodType<Answer>,
  signal?: AbortSignal,
): Promise<Answer> {
  const response = await send(method, path, body, { signal });
  const parsed = answer.safeParse(await response.json().catch(() => undefined));
  if (parsed.success) return parsed.data;
  const advice = 'The server gave an answer that this page cannot read. Reload the page.';
  throw new ApiError(response.status, 'unexpected_answer', advice);
}

/** Paths are relative to `/api/v1`. Every failure is an `ApiError` whose message can be shown as it is. */
export const api = {
  get: <Answer>(path: string, answer: ZodType<Answer>, signal?: AbortSignal): Promise<Answer> =>
    exchange('GET', path, undefined, answer, signal),
  /** A change whose answer matters. */
  exchange,
  /** For bytes and headers. */
  raw: send,
  /** A change whose answer does not. */
  send: async (method: Method, path: string, body?: unknown): Promise<void> => {
    await send(method, path, body);
  },
};
