// Calls to outside APIs, over the address guard's connections.
import type { IncomingMessage } from 'node:http';
import { messageOf } from '@/lib/protocol/errors';
import { Refusal } from '@/server/platform/refusal';
import { destinationOf, requestOver, type Sending, trafficOf } from './http-over';
import type { Outbound } from './outbound';

export type Outgoing = Pick<Sending, 'method' | 'body' | 'signal'> & Pick<RequestInit, 'headers'>;

const MAX_REDIRECTS = 5;
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;
const SILENCE_MS = 60_000;

async function send(
  outbound: Outbound,
  url: URL,
  outgoing: Outgoing & { headers: Headers },
): Promise<IncomingMessage> {
  const destination = destinationOf(url);
  if (!destination) throw new Error('it is not an HTTP address');
  const authorities = await outbound.authorities();
  const link = await outbound.connect(destination, trafficOf(url), outgoing.signal);
  const headers = Object.fromEntries(outgoing.headers);
  return requestOver(link, url, { ...outgoing, headers, authorities, silenceMs: SILENCE_MS });
}

/** Every hop passes the guard, and `Authorization` stays with the first origin. Rejects with a `Refusal`. */
export async function followRequest(
  outbound: Outbound,
  start: URL,
  outgoing: Outgoing,
): Promise<IncomingMessage> {
  const headers = new Headers(outgoing.headers);
  const redirects = outgoing.body === undefined ? [301, 302, 303, 307, 308] : [307, 308];
  let url = start;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const { host } = url;
    const answer = await send(outbound, url, { ...outgoing, headers }).catch((error: unknown) => {
      if (error instanceof Refusal) throw error;
      throw new Refusal(502, 'unreachable', `${host} could not be reached (${messageOf(error)}).`);
    });
    const { location } = answer.headers;
    const next = location && redirects.includes(answer.statusCode ?? 0) && URL.parse(location, url.href);
    if (!next) return answer;
    answer.destroy();
    if (next.origin !== start.origin) headers.delete('authorization');
    url = next;
  }
  throw new Refusal(502, 'unreachable', `${start.host} redirects more than ${MAX_REDIRECTS} times.`);
}

function headersOf(answer: IncomingMessage): Headers {
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(answer.headersDistinct))
    for (const value of values) headers.append(name, value);
  return headers;
}

/** `fetch` for an API: bodies are text, and an answer is read whole. */
export function guardedFetch(outbound: Outbound): (url: string, init?: RequestInit) => Promise<Response> {
  return async (address, { method, headers, body, signal } = {}) => {
    const url = new URL(address);
    const answer = await followRequest(outbound, url, {
      method,
      headers,
      body: typeof body === 'string' ? body : undefined,
      signal: signal ?? AbortSignal.timeout(SILENCE_MS),
    });
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of answer) {
        size += Buffer.byteLength(chunk);
        if (size > MAX_ANSWER_BYTES) throw new Error('over 32 MB');
        chunks.push(chunk);
      }
    } catch (error) {
      throw new Refusal(502, 'unreachable', `The answer of ${url.host} broke off (${messageOf(error)}).`);
    }
    const content = size === 0 ? null : Buffer.concat(chunks);
    return new Response(content, { status: answer.statusCode, headers: headersOf(answer) });
  };
}
