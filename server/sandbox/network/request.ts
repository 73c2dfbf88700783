// The server's own HTTP requests, each over a connection that has passed the address guard.
import type { Readable } from 'node:stream';
import { buildConnector, Client, type Response as Answer } from 'undici';
import { fetchOver, readUpTo, reasonOf, type Sending } from '@/server/platform/fetch-over';
import { Refusal } from '@/server/platform/refusal';
import { destinationOf } from './destination';
import { CONNECT_MS, type Link, type Outbound, type Traffic } from './outbound';

const MAX_REDIRECTS = 5;
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;
const SILENCE_MS = 60_000;

export interface Outgoing extends Omit<Sending, 'body'> {
  /** A stream comes from a function, so that a redirect can open it again. */
  body?: string | (() => Readable);
  /** How long the host may be silent. */
  silenceMs?: number;
  /** As PEM, when there are more than the public ones. */
  authorities?: string;
  signal: AbortSignal;
}

export const trafficOf = (url: URL): Traffic => (url.protocol === 'https:' ? 'stream' : 'http');

/** Follows no redirect, and makes no connection of its own. The link is closed when the answer ends. */
export async function fetchOverLink(
  { socket, proxyHeaders }: Link,
  url: URL,
  { silenceMs = 0, authorities: ca, ...sending }: Outgoing,
): Promise<Answer> {
  let isUsed = false;
  const client = new Client(url.origin, {
    pipelining: 0,
    headersTimeout: silenceMs,
    bodyTimeout: silenceMs,
    connect(options, done) {
      if (isUsed || socket.destroyed) return done(new Error('it gave no usable answer'), null);
      isUsed = true;
      if (url.protocol === 'http:') return done(null, socket);
      buildConnector({ ca, timeout: CONNECT_MS })({ ...options, httpSocket: socket }, done);
    },
  });
  try {
    const headers = { ...Object.fromEntries(new Headers(sending.headers)), ...proxyHeaders };
    const body = typeof sending.body === 'function' ? sending.body() : sending.body;
    const path = `${proxyHeaders ? url.origin : ''}${url.pathname}${url.search}`;
    return await fetchOver(client, url, { ...sending, headers, body }, { path });
  } catch (error) {
    socket.destroy();
    throw new Error(reasonOf(error));
  }
}

/** Takes the request through the guard first. */
export async function fetchOutside(outbound: Outbound, url: URL, outgoing: Outgoing): Promise<Answer> {
  const destination = destinationOf(url);
  if (!destination) throw new Error('it is not an HTTP address');
  const authorities = await outbound.authorities();
  const link = await outbound.connect(destination, trafficOf(url), outgoing.signal);
  return fetchOverLink(link, url, { ...outgoing, authorities });
}

/** Every hop passes the guard, and `Authorization` stays with the first origin. Rejects with a `Refusal`. */
export async function followRequest(outbound: Outbound, start: URL, outgoing: Outgoing): Promise<Answer> {
  const headers = new Headers(outgoing.headers);
  const redirects = outgoing.body === undefined ? [301, 302, 303, 307, 308] : [307, 308];
  let url = start;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const { host } = url;
    const answer = await fetchOutside(outbound, url, { ...outgoing, headers, silenceMs: SILENCE_MS }).catch(
      (error: unknown) => {
        if (error instanceof Refusal) throw error;
        throw new Refusal(502, 'unreachable', `${host} could not be reached (${reasonOf(error)}).`);
      },
    );
    const location = answer.headers.get('location');
    const next = location && redirects.includes(answer.status) && URL.parse(location, url.href);
    if (!next) return answer;
    await discard(answer);
    if (next.origin !== start.origin) headers.delete('authorization');
    url = next;
  }
  throw new Refusal(502, 'unreachable', `${start.host} redirects more than ${MAX_REDIRECTS} times.`);
}

/** Closes the link of an answer whose body is not wanted, and may have broken off. */
export async function discard({ body }: Answer): Promise<void> {
  await body?.cancel().catch(() => {});
}

/** For an API. The answer is read whole here, so that one which breaks off is not taken for an empty one. */
export function guardedFetch(
  outbound: Outbound,
): (url: string, init?: Partial<Outgoing>) => Promise<Response> {
  return async (address, init = {}) => {
    const url = new URL(address);
    const signal = init.signal ?? AbortSignal.timeout(SILENCE_MS);
    const { status, headers, body } = await followRequest(outbound, url, { ...init, signal });
    try {
      const { bytes, cut } = await readUpTo(body, MAX_ANSWER_BYTES);
      if (cut) throw new Error('over 32 MB');
      return new Response(body && bytes, { status, headers: [...headers] });
    } catch (error) {
      throw new Refusal(502, 'unreachable', `The answer of ${url.host} broke off (${reasonOf(error)}).`);
    }
  };
}
