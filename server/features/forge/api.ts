// Requests to a forge's API. Each passes the address guard.
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { FORGES } from '@/lib/protocol/forge';
import { readUpTo, reasonOf } from '@/server/platform/fetch-over';
import { packageVersion } from '@/server/platform/package-files';
import { Refusal } from '@/server/platform/refusal';
import type { Outbound } from '@/server/sandbox/network/outbound';
import { followRequest } from '@/server/sandbox/network/request';
import { failureOf, ForgeError, notUnderstood, quotaIn } from './errors';
import type { CheckLog, ForgeLogin, Quota } from './types';

const PER_PAGE = 100;
const MAX_PAGES = 100;
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;
const MAX_COMPLAINT_BYTES = 64 * 1024;
const REQUEST_MS = 120_000;
const KEPT_ANSWERS = 500;
const KEPT_ANSWER_BYTES = 48 * 1024;

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface Asking {
  query?: Record<string, string | number | boolean | undefined>;
  body?: object;
  /** What a 404 says is missing, such as "issue 7". */
  subject?: string;
}

interface Answer {
  status: number;
  headers: Headers;
  body: AsyncIterable<Uint8Array> | null;
}

/** By token and address. GitHub does not count a request that it answers with 304, which keeps polling within its limit. */
const kept = new Map<string, { etag: string; json: unknown }>();

const quotas = new Map<string, Quota>();
const accountOf = ({ apiUrl, token }: ForgeLogin): string => `${apiUrl} ${token}`;

/** As the forge last told it, until it starts anew. Gitea has none. */
export function quotaOf(login: ForgeLogin): Quota | undefined {
  const quota = quotas.get(accountOf(login));
  return quota && quota.resetAt > Date.now() ? quota : undefined;
}

export class Api {
  constructor(
    private readonly outbound: Outbound,
    private readonly login: ForgeLogin & { repository?: string },
  ) {}

  get origin(): string {
    return new URL(this.login.apiUrl).origin;
  }

  get<Value>(schema: z.ZodType<Value>, path: string, asking?: Asking): Promise<Value> {
    return this.ask(schema, 'GET', path, asking);
  }

  /** For a request whose answer says nothing new. */
  async send(method: Method, path: string, body?: object): Promise<void> {
    await this.ask(z.unknown(), method, path, { body });
  }

  async ask<Value>(
    schema: z.ZodType<Value>,
    method: Method,
    path: string,
    asking: Asking = {},
  ): Promise<Value> {
    return this.#understood(schema, (await this.#json(method, path, asking)).json);
  }

  /** Every page, or as many as have `enough` items. It counts the pages itself: a `Link` could take the token elsewhere. */
  async list<Item>(
    schema: z.ZodType<Item[]>,
    path: string,
    { enough = Infinity, ...asking }: Asking & { enough?: number } = {},
  ): Promise<Item[]> {
    const isGitea = this.login.kind === 'gitea';
    const all: Item[] = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const query = { ...asking.query, page, [isGitea ? 'limit' : 'per_page']: PER_PAGE };
      const { json, headers } = await this.#json('GET', path, { ...asking, query });
      const items = this.#understood(schema, json);
      all.push(...items);
      // Gitea shortens pages to its own limit, and gives some lists a count and no link.
      const isShort = isGitea && items.length > 0 && all.length < Number(headers.get('x-total-count'));
      if (all.length >= enough || !(namesNextPage(headers) || isShort)) return all.slice(0, enough);
    }
    const message = `${FORGES[this.login.kind].name} has more than ${all.length} of these, which is too many to read.`;
    throw new ForgeError('unprocessable', message);
  }

  /** The start of a text that may be of any size. */
  head(path: string, maxBytes: number): Promise<{ text: string; cut: boolean }> {
    return this.#request('GET', this.#urlOf(path), {}, async ({ body }) => {
      const { bytes, cut } = await readUpTo(body, maxBytes);
      return { text: bytes.toString(), cut };
    });
  }

  /** The end of a log that may be of any size. */
  tail(path: string, maxBytes: number): Promise<CheckLog> {
    return this.#request('GET', this.#urlOf(path), {}, ({ body }) => endOfLog(body ?? [], maxBytes));
  }

  async #json(method: Method, path: string, asking: Asking): Promise<{ json: unknown; headers: Headers }> {
    const url = this.#urlOf(path, asking.query);
    const key = `${this.login.token} ${method} ${url.href}`;
    const known = kept.get(key);
    return this.#request(method, url, { ...asking, etag: known?.etag }, async ({ status, headers, body }) => {
      if (known && status === 304) return { json: known.json, headers: new Headers() };
      const { bytes, cut } = await readUpTo(body, MAX_ANSWER_BYTES);
      if (cut) throw new ForgeError('unprocessable', `The answer of ${url.host} is over 32 MB.`);
      const json = parseJson(bytes);
      if (json === undefined && bytes.length > 0) throw notUnderstood(this.login);
      const etag = method === 'GET' && headers.get('etag');
      // A full page stays the same when another begins after it.
      const isLast = !namesNextPage(headers) && !(Array.isArray(json) && json.length >= PER_PAGE);
      kept.delete(key);
      if (etag && isLast && bytes.length <= KEPT_ANSWER_BYTES) kept.set(key, { etag, json });
      const [oldest] = kept.keys();
      if (oldest && kept.size > KEPT_ANSWERS) kept.delete(oldest);
      return { json, headers };
    });
  }

  /** The token stays with the API's origin, also when a log's address leads to a storage host. */
  async #request<Value>(
    method: Method,
    url: URL,
    { body, subject, etag }: Asking & { etag?: string },
    read: (answer: Answer) => Promise<Value>,
  ): Promise<Value> {
    const { kind, token, repository } = this.login;
    const headers = {
      'user-agent': `berth/${packageVersion()}`,
      accept: kind === 'github' ? 'application/vnd.github+json' : 'application/json, */*',
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { 'content-type': 'application/json' }),
      ...(etag && { 'if-none-match': etag }),
    };
    try {
      const signal = AbortSignal.timeout(REQUEST_MS);
      const got = await followRequest(this.outbound, url, {
        method,
        headers,
        body: body && JSON.stringify(body),
        signal,
      });
      const answer = { status: got.status, headers: new Headers([...got.headers]), body: got.body };
      const quota = quotaIn(answer.headers);
      // GitHub counts GraphQL apart.
      if (quota && !url.pathname.endsWith('/graphql')) quotas.set(accountOf(this.login), quota);
      if (got.ok || (etag && got.status === 304)) return await read(answer);
      const complaint = parseJson((await readUpTo(got.body, MAX_COMPLAINT_BYTES)).bytes);
      throw failureOf(this.login, answer, complaint, subject && `${subject} in ${repository}`);
    } catch (error) {
      if (error instanceof ForgeError) throw error;
      if (!(error instanceof Refusal)) {
        const message = `The answer of ${url.host} broke off (${reasonOf(error)}).`;
        throw new ForgeError('unavailable', message, undefined, { status: 502, code: 'unreachable' });
      }
      // What the guard refuses stays refused until an admin lists the host.
      const mayPass = error.status >= 500 || error.code === 'unknown_host';
      throw new ForgeError(mayPass ? 'unavailable' : 'forbidden', error.message, undefined, error);
    }
  }

  #urlOf(path: string, query: Asking['query'] = {}): URL {
    const url = new URL(this.login.apiUrl + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    return url;
  }

  #understood<Value>(schema: z.ZodType<Value>, json: unknown): Value {
    const parsed = schema.safeParse(json);
    if (parsed.success) return parsed.data;
    throw notUnderstood(this.login);
  }
}

const namesNextPage = (headers: Headers): boolean =>
  Boolean(headers.get('link')?.includes('rel="next"') || headers.get('x-next-page'));

export function parseJson(text: Buffer | string): unknown {
  try {
    return JSON.parse(text.toString());
  } catch {
    return undefined;
  }
}

/** Holds no more of the log than it gives back. */
export async function endOfLog(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  maxBytes: number,
): Promise<CheckLog> {
  let end = Buffer.alloc(0);
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    end = Buffer.concat([end, chunk.subarray(-maxBytes)]).subarray(-maxBytes);
  }
  const cut = length > maxBytes;
  const lines = stripVTControlCharacters(end.toString()).split(/\r*\n/);
  // Half a line may hold half a secret, which no scanner would know.
  const whole = cut && lines.slice(1).some(Boolean) ? lines.slice(1) : lines;
  // A terminal shows only what follows a line's last carriage return.
  const shown = whole.map((line) => line.split('\r').findLast(Boolean) ?? '');
  return { text: shown.join('\n').replaceAll(/[^\P{Cc}\n\t]|\uFEFF/gu, ''), cut };
}
