// The API's client. `npm run types` writes the routes' types from the server's OpenAPI document.
import type { paths } from '@/.cache/api-types';
import { errorBody } from '@/lib/protocol/errors';

const API_ROOT = '/api/v1';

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
export function withQuery(path: string, query: object): string {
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

type Method = 'get' | 'post' | 'put' | 'patch' | 'delete';

/** A path under `/api/v1` that takes this method, as in `/sessions/{id}`. */
export type Route<M extends Method = Method> = M extends Method
  ? { [Path in keyof paths]: paths[Path][M] extends object ? Path : never }[keyof paths]
  : never;

type Operation<M extends Method, R extends keyof paths> = NonNullable<paths[R][M]>;
type ParamsIn<R> = R extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsIn<Rest> : never;
type JsonIn<Part, Otherwise> = Part extends { content: { 'application/json': infer Json } }
  ? Json
  : Otherwise;
type Success<Responses> = Responses extends object
  ? Responses[keyof Responses & (200 | 201 | 202 | 204)]
  : never;

export type Body<M extends Method, R extends keyof paths> = JsonIn<
  NonNullable<Operation<M, R>['requestBody']>,
  Blob
>;
export type Answer<M extends Method, R extends keyof paths> = JsonIn<
  Success<Operation<M, R>['responses']>,
  void
>;

/** The path's parameters by name, and its query. */
export type Address<M extends Method, R extends keyof paths> = Record<ParamsIn<R>, string | number> &
  Pick<Operation<M, R>['parameters'], 'query'>;

type Init = Pick<RequestInit, 'signal' | 'cache'> & { headers?: Record<string, string> };
type Options<M extends Method, R extends keyof paths> = Address<M, R> &
  Init &
  ([Body<M, R>] extends [never] ? { body?: never } : { body: Body<M, R> });

/** An argument that may be left out when it needs nothing. */
export type Argument<Value> = object extends Value ? [value?: Value] : [value: Value];

type AnyOptions = Init & { query?: object; body?: unknown; [param: string]: unknown };

function fill(route: string, { query, ...params }: AnyOptions): string {
  const path = route.replaceAll(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(String(params[name])));
  return query ? withQuery(path, query) : path;
}

/** For what the browser loads by itself: a link, an image or a socket. */
export function apiUrl<R extends Route<'get'>>(route: R, address: Address<'get', R>): string;
export function apiUrl(route: string, address: AnyOptions): string {
  return API_ROOT + fill(route, address);
}

async function send(method: Method, route: string, options: AnyOptions = {}): Promise<Response> {
  const { body, headers, signal, cache = 'no-store' } = options;
  const content =
    body === undefined || body instanceof Blob
      ? { headers, body }
      : { headers: { ...headers, 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const init = { method: method.toUpperCase(), cache, signal, ...content };
  const response = await fetch(API_ROOT + fill(route, options), init).catch(() => {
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

/** Unchecked. `api` and `apiQuery` put the route's types on it. */
export async function exchange(method: Method, route: string, options?: AnyOptions): Promise<unknown> {
  const response = await send(method, route, options);
  try {
    const text = await response.text();
    return text === '' && method !== 'get' ? undefined : JSON.parse(text);
  } catch {
    const advice = 'The server gave an answer that this page cannot read. Reload the page.';
    throw new ApiError(response.status, 'unexpected_answer', advice);
  }
}

type Call<M extends Method> = <R extends Route<M>>(
  route: R,
  ...options: Argument<Options<M, NoInfer<R>>>
) => Promise<Answer<M, R>>;

function call<M extends Method>(method: M): Call<M>;
function call(method: Method): unknown {
  return (route: string, options?: AnyOptions) => exchange(method, route, options);
}

function bytes<R extends Route<'get'>>(route: R, options: Options<'get', R>): Promise<Response>;
function bytes(route: string, options: AnyOptions): Promise<Response> {
  return send('get', route, options);
}

/**
 * Every failure is an `ApiError` whose message can be shown as it is.
 *
 *     api.patch('/sessions/{id}', { id, body: { title } })
 */
export const api = {
  get: call('get'),
  post: call('post'),
  put: call('put'),
  patch: call('patch'),
  delete: call('delete'),
  /** A GET whose answer is not JSON. */
  bytes,
};
