import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { FetchLike, Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { Response as Answer } from 'undici';
import type { McpLaunch } from '@/lib/protocol/mcp';
import { type Destination, destinationOf } from '@/server/sandbox/network/destination';
import type { Outbound } from '@/server/sandbox/network/outbound';
import { fetchOutside } from '@/server/sandbox/network/request';
import { markMessage, unmarkNumbers } from './exact-numbers';
import { MAX_MESSAGE_BYTES } from './sandbox-transport';

const EVENT_END = /(\r?\n\r?\n|\r\r)/;
const DATA_LINE = /(?<=^|[\r\n])data:([^\r\n]*)/g;

export interface Way {
  outbound: Outbound;
  /** Throws if the session may not reach it. */
  admit(destination: Destination): Promise<void>;
}

/** The SDK follows redirects itself, within the server's origin, so every hop passes the guard. */
export function remoteTransport(
  { type, url }: Exclude<McpLaunch, { type: 'stdio' }>,
  headers: Record<string, string>,
  way: Way,
  onBroken: (cause: string) => void,
): Transport {
  const fetch: FetchLike = async (address, init = {}) => {
    const listens = (init.method ?? 'GET') === 'GET' && !new Headers(init.headers).has('last-event-id');
    // Streamable HTTP's standing stream is optional, and would hold a connection for every idle session.
    if (listens && type === 'http') return new Response(null, { status: 405 });
    const answer = await send(new URL(address), init, way);
    // The SDK would leave the calls that a broken stream was to answer waiting for their timeout.
    return responseOf(answer, (cause) => {
      if (cause ?? (listens && answer.status === 200)) onBroken(cause ?? 'It closed the connection.');
    });
  };
  const options = { fetch, requestInit: { headers } };
  return type === 'http'
    ? new StreamableHTTPClientTransport(new URL(url), options)
    : new SSEClientTransport(new URL(url), options);
}

async function send(url: URL, init: RequestInit, way: Way): Promise<Answer> {
  const destination = destinationOf(url);
  if (!destination) throw new Error(`${url.origin} is not an HTTP address.`);
  await way.admit(destination);
  return fetchOutside(way.outbound, url, {
    method: init.method,
    headers: init.headers,
    body: typeof init.body === 'string' ? unmarkNumbers(init.body) : undefined,
    signal: init.signal ?? new AbortController().signal,
  });
}

/** `onEnd` gets a cause if the body broke off. It is not called if the reader cancels. */
function responseOf({ status, headers, body }: Answer, onEnd: (cause?: string) => void): Response {
  const init = { status, headers: [...headers] };
  if (!body) return new Response(null, init);
  const { readable, writable } = markingNumbers(
    /text\/event-stream/i.test(headers.get('content-type') ?? ''),
  );
  const piping = body.pipeThrough(new TextDecoderStream()).pipeTo(writable, { preventAbort: true });
  void piping.then(
    () => onEnd(),
    (error: unknown) => {
      if (!(error instanceof Error)) return;
      const cause = error instanceof RangeError ? error.message : 'The connection broke.';
      onEnd(cause);
      writable.abort(new Error(cause)).catch(() => {});
    },
  );
  return new Response(readable.pipeThrough(new TextEncoderStream()), init);
}

/** The SDK parses messages itself, so each is held back until it is whole and its long numbers can be marked. */
function markingNumbers(isEventStream: boolean): TransformStream<string, string> {
  let pending = '';
  let tail = '';
  let bytes = 0;
  return new TransformStream({
    transform(chunk, controller) {
      const endsEvent = isEventStream && EVENT_END.test(tail + chunk);
      tail = (tail + chunk).slice(-3);
      bytes = endsEvent ? 0 : bytes + Buffer.byteLength(chunk);
      if (bytes > MAX_MESSAGE_BYTES) throw new RangeError('It sent a message of over 32 MB.');
      pending += chunk;
      if (!endsEvent) return;
      const parts = pending.split(EVENT_END);
      pending = parts.pop() ?? '';
      controller.enqueue(parts.map(markEvent).join(''));
    },
    flush: (controller) => controller.enqueue(isEventStream ? pending : markMessage(pending)),
  });
}

/** A message may take several `data` lines, and marking keeps them. */
function markEvent(event: string): string {
  const data = Array.from(event.matchAll(DATA_LINE), ([, line]) => line).join('\n');
  const lines = markMessage(data).split('\n').values();
  return event.replace(DATA_LINE, () => `data:${lines.next().value}`);
}
