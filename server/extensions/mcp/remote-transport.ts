import type { IncomingMessage } from 'node:http';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { FetchLike, Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { McpLaunch } from '@/lib/protocol/mcp';
import type { Destination } from '@/server/sandbox/network/destination';
import { destinationOf, requestOver, trafficOf } from '@/server/sandbox/network/http-over';
import type { Outbound } from '@/server/sandbox/network/outbound';
import { markMessage, unmarkNumbers } from './exact-numbers';
import { MAX_MESSAGE_BYTES } from './sandbox-transport';

const WITHOUT_BODY = [204, 205, 304];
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
      if (cause ?? (listens && answer.statusCode === 200)) onBroken(cause ?? 'It closed the connection.');
    });
  };
  const options = { fetch, requestInit: { headers } };
  return type === 'http'
    ? new StreamableHTTPClientTransport(new URL(url), options)
    : new SSEClientTransport(new URL(url), options);
}

async function send(url: URL, init: RequestInit, way: Way): Promise<IncomingMessage> {
  const destination = destinationOf(url);
  if (!destination) throw new Error(`${url.origin} is not an HTTP address.`);
  await way.admit(destination);
  const signal = init.signal ?? new AbortController().signal;
  const authorities = await way.outbound.authorities();
  return requestOver(await way.outbound.connect(destination, trafficOf(url), signal), url, {
    method: init.method,
    headers: Object.fromEntries(new Headers(init.headers)),
    body: typeof init.body === 'string' ? unmarkNumbers(init.body) : undefined,
    authorities,
    signal,
  });
}

/** `onEnd` gets a cause if the body broke off. It is not called if the reader cancels. */
function responseOf(answer: IncomingMessage, onEnd: (cause?: string) => void): Response {
  const { statusCode: status = 502 } = answer;
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(answer.headersDistinct))
    for (const value of values) headers.append(name, value);
  if (WITHOUT_BODY.includes(status)) {
    answer.destroy();
    return new Response(null, { status, headers });
  }
  let cancelled = false;
  let eventBytes = 0;
  const isEventStream = /text\/event-stream/i.test(headers.get('content-type') ?? '');
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      let cause = 'The connection broke.';
      answer.on('data', (chunk: Buffer) => {
        const endsEvent = isEventStream && (chunk.includes('\n\n') || chunk.includes('\r\n\r\n'));
        eventBytes = endsEvent ? 0 : eventBytes + chunk.length;
        if (eventBytes > MAX_MESSAGE_BYTES) {
          cause = 'It sent a message of over 32 MB.';
          answer.destroy();
        } else if (!cancelled) controller.enqueue(chunk);
      });
      answer.on('error', () => answer.destroy());
      answer.on('close', () => {
        if (cancelled) return;
        onEnd(answer.readableEnded ? undefined : cause);
        if (answer.readableEnded) controller.close();
        else controller.error(new Error(cause));
      });
    },
    cancel() {
      cancelled = true;
      answer.destroy();
    },
  });
  const marked = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(markingNumbers(isEventStream))
    .pipeThrough(new TextEncoderStream());
  return new Response(marked, { status, headers });
}

/** The SDK parses messages itself, so each is held back until it is whole and its long numbers can be marked. */
function markingNumbers(isEventStream: boolean): TransformStream<string, string> {
  let pending = '';
  let tail = '';
  return new TransformStream({
    transform(chunk, controller) {
      const endsEvent = isEventStream && EVENT_END.test(tail + chunk);
      tail = (tail + chunk).slice(-3);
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
