import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';

const BODILESS = [204, 205, 304];
const JSON_BODY = Symbol('JSON body');

interface Init extends RequestInit {
  [JSON_BODY]?: object;
}

export type Mending = (body: AsyncIterable<Buffer>) => AsyncIterable<Uint8Array>;

interface Overrides {
  /** In place of the SDK's. */
  headers?: Record<string, string>;
  /** For an SDK that keeps no time limit itself. */
  stallMs?: number;
  /** For what an SDK cannot read as it comes. */
  mend?: Mending;
}

/**
 * The SDK's options for posting this. As its `body`, a whole history would stay in memory twice more, as text and
 * as bytes, until the reply had ended.
 */
export function withJson(value: object): { fetchOptions: Pick<Init, typeof JSON_BODY | 'redirect'> } {
  return { fetchOptions: { [JSON_BODY]: value } };
}

/** Forgets the bytes once they are sent. */
function streamOf({ [JSON_BODY]: json, body }: Init): Readable {
  const text = json ? JSON.stringify(json) : body;
  if (typeof text !== 'string') throw new Error('Only JSON can be posted.');
  const stream = new Readable({ read() {} });
  stream.push(text);
  stream.push(null);
  return stream;
}

/**
 * As much of `fetch` as the SDKs need to post JSON, at a fraction of its cost for each request. It follows no
 * redirect, which would take the key elsewhere. Its errors are worded as `fetch`'s, by which the SDKs tell them.
 */
export function fetchOver(dispatcher: Dispatcher, { headers, stallMs, mend }: Overrides = {}): typeof fetch {
  return async (url, init: Init = {}) => {
    const { signal } = init;
    if (typeof url !== 'string') throw new Error('The address must be text.');
    const body = streamOf(init);
    const failing =
      (message: string) =>
      (cause: unknown): never => {
        signal?.throwIfAborted();
        throw new TypeError(message, { cause });
      };
    const { origin, pathname, search } = new URL(url);
    const answer = await dispatcher
      .request({
        origin,
        path: pathname + search,
        method: 'POST',
        headers: {
          ...(headers ?? Object.fromEntries(new Headers(init.headers))),
          'content-length': String(body.readableLength),
        },
        headersTimeout: stallMs,
        bodyTimeout: stallMs,
        body,
        signal,
      })
      .catch(failing('fetch failed'));

    const chunks: AsyncIterator<Uint8Array> = (mend?.(answer.body) ?? answer.body)[Symbol.asyncIterator]();
    const content = new ReadableStream<Uint8Array>({
      async pull(stream) {
        const next = await chunks.next().catch(failing('terminated'));
        if (next.done) stream.close();
        else stream.enqueue(next.value);
      },
      cancel: () => void answer.body.destroy(),
    });
    return new Response(BODILESS.includes(answer.statusCode) ? null : content, {
      status: answer.statusCode,
      headers: Object.entries(answer.headers).map(([name, value]): [string, string] => [name, String(value)]),
    });
  };
}
