import { once } from 'node:events';
import { createServer, type ServerHttp2Stream } from 'node:http2';
import { type Duplex, Readable } from 'node:stream';
import {
  callPayload,
  encodeBytes,
  encodeFrame,
  type Frame,
  FrameDecoder,
  MAX_FRAME_BYTES,
  SESSION_OPTIONS,
  SESSION_WINDOW_BYTES,
} from '@/lib/executor/frames';
import { OperationFailure } from '@/lib/executor/operation';
import { TUNNEL_PATH } from '@/lib/executor/tunnels';
import { toFailure } from './failures';
import type { Call, Handler } from './handler';
import { serveTunnel } from './tunnels';

const utf8 = new TextDecoder();

/** Returns the function that serves one connection from a server. */
export function createExecutor(handlers: Handler[]): (connection: Duplex) => void {
  const byName = new Map(handlers.map(({ name, run }) => [name, run]));
  const run: Run = async (name, input, call) => {
    const handler = byName.get(name);
    if (!handler) throw new OperationFailure('invalid', `The executor does not serve ${name}.`);
    return handler(input, call);
  };
  const server = createServer(SESSION_OPTIONS);
  server.on('session', (session) => session.setLocalWindowSize(SESSION_WINDOW_BYTES));
  server.on('stream', (stream, { ':path': path = '' }) => {
    if (path.startsWith(TUNNEL_PATH)) void serveTunnel(stream, path.slice(TUNNEL_PATH.length));
    else serveCalls(stream, run);
  });
  return (connection) => server.emit('connection', connection);
}

type Run = (name: string, input: unknown, call: Call) => Promise<unknown>;

interface Served {
  receive(frame: Frame): void;
  cancel(): void;
}

/** Runs the calls that arrive on a stream, one after another. */
function serveCalls(stream: ServerHttp2Stream, run: Run): void {
  const decoder = new FrameDecoder();
  let latest: Served | undefined;

  // `close` follows every error.
  stream.on('error', () => {});
  stream.on('close', () => latest?.cancel());
  stream.on('end', () => stream.end());
  stream.on('data', (chunk: Buffer) => {
    try {
      for (const frame of decoder.push(chunk)) {
        if (frame.kind !== 'call') {
          latest?.receive(frame);
          continue;
        }
        const { name, input } = callPayload.parse(JSON.parse(utf8.decode(frame.payload)));
        latest = serveCall(stream, (call) => run(name, input, call));
      }
    } catch {
      stream.destroy();
    }
  });
}

/** The frames that follow become the handler's body, and its outcome goes back. */
function serveCall(stream: ServerHttp2Stream, run: (call: Call) => Promise<unknown>): Served {
  const cancellation = new AbortController();
  let body: Readable | undefined;
  let bodyEnded = false;
  let answered = false;
  const isOpen = () => !answered && stream.writable && !stream.closed;

  // The headers leave with the first frame, since each write costs a trip through the engine.
  const begun = (): ServerHttp2Stream => {
    if (!stream.headersSent) stream.respond();
    return stream;
  };

  const call: Call = {
    // Both are costly to make, and the quickest operations use neither.
    get signal() {
      return cancellation.signal;
    },
    get body() {
      return openBody();
    },
    progress(update) {
      if (isOpen()) begun().write(jsonFrame('progress', update));
    },
    async send(bytes) {
      for (const frame of encodeBytes(bytes)) {
        if (!isOpen()) throw new Error('The call is over.');
        if (!begun().write(frame)) await once(stream, 'drain', { signal: call.signal });
      }
    },
  };

  async function answer(): Promise<void> {
    const last = await run(call)
      .then((output) => jsonFrame('result', output))
      .catch((error: unknown) => {
        const { code, message } = toFailure(error);
        return encodeFrame('failure', Buffer.from(JSON.stringify({ code, message })));
      });
    if (isOpen()) begun().write(last);
    answered = true;
    // Part of the body may be unread, and would hold up what follows it.
    stream.resume();
  }

  function openBody(): Readable {
    if (body) return body;
    // A handler that reads the body gets its error from the read.
    body = new Readable({ read: () => answered || stream.resume() }).on('error', () => {});
    if (bodyEnded) body.push(null);
    return body;
  }

  void answer();
  return {
    receive({ kind, payload }) {
      if (answered) return;
      if (kind === 'end') {
        bodyEnded = true;
        body?.push(null);
      } else if (!openBody().push(payload)) stream.pause();
    },
    cancel() {
      // Work that outlives a finished call, such as a job started with `&`, must not see an abort.
      if (answered) return;
      cancellation.abort(new Error('The call was cancelled.'));
      openBody().destroy(call.signal.reason);
    },
  };
}

function jsonFrame(kind: 'progress' | 'result', value: unknown): Uint8Array {
  const payload = Buffer.from(JSON.stringify(value ?? null));
  if (payload.length > MAX_FRAME_BYTES) {
    throw new OperationFailure('too_large', `The ${kind} is too large to send (${payload.length} bytes).`);
  }
  return encodeFrame(kind, payload);
}
