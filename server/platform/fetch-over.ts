import type { Readable } from 'node:stream';
import { type Dispatcher, fetch, type Response } from 'undici';
import { messageOf } from '@/lib/protocol/errors';

export interface Sending extends Pick<RequestInit, 'method' | 'headers' | 'signal'> {
  body?: string | Readable;
}

/** One `fetch` on these connections. It follows no redirect, and asks for no compression unless `headers` do. */
export function fetchOver(
  dispatcher: Dispatcher,
  url: URL,
  { method = 'GET', headers, body, signal }: Sending,
  dispatching?: Partial<Dispatcher.DispatchOptions>,
): Promise<Response> {
  // `fetch` is not told the port, since it refuses some, such as 10080, as a browser does. Nor does it get the body,
  // which it would copy twice and keep for a redirect.
  const address = Object.assign(new URL(url), { port: '' });
  const own = { origin: url.origin, method, body, ...dispatching };
  return fetch(address, {
    headers: { 'accept-encoding': 'identity', ...Object.fromEntries(new Headers(headers)) },
    signal,
    redirect: 'manual',
    dispatcher: dispatcher.compose(
      (dispatch) => (request, handler) => dispatch(Object.assign(request, own), handler),
    ),
  });
}

/** `fetch` words every failure alike, and keeps the reason in the error's cause. It gives none only for a 407. */
export function reasonOf(error: unknown): string {
  return messageOf((error instanceof Error && error.cause) || error) || 'a proxy asks for a login';
}

/** Stops reading, and so ends the stream, once there is more than `maxBytes`. */
export async function readUpTo(
  stream: AsyncIterable<Uint8Array> | null,
  maxBytes: number,
): Promise<{ bytes: Buffer<ArrayBuffer>; cut: boolean }> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of stream ?? []) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(length, maxBytes)), cut: length > maxBytes };
}
