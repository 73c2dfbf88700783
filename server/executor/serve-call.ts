import { once } from 'node:events';
import type { ServerHttp2Stream } from 'node:http2';
import { Readable } from 'node:stream';
import { encodeBytes, encodeFrame, type Frame, FrameDecoder, MAX_FRAME_BYTES } from '@/lib/executor/frames';
import { OperationFailure } from '@/lib/executor/operation';
import { toFailure } from './failures';
import type { Call, Handler } from './handler';

const utf8 = new TextDecoder();

/** Runs one call: frames from the stream become the handler's input and body, and its outcome goes back. */
export function serveCall(stream: ServerHttp2Stream, run: Handler['run']): void {
  const cancellation = new AbortController();
  let body: Readable | undefined;
  let bodyEnded = false;
  const decoder = new FrameDecoder();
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

  async function answer(input: unknown): Promise<void> {
    const last = await run(input, call)
      .then((output) => jsonFrame('result', output))
      .catch((error: unknown) => {
        const { code, message } = toFailure(error);
        return encodeFrame('failure', Buffer.from(JSON.stringify({ code, message })));
      });
    if (isOpen()) begun().end(last);
    answered = true;
    // The stream cannot close while part of the body is unread.
    stream.resume();
  }

  function receive({ kind, payload }: Frame): void {
    if (kind === 'input') void answer(JSON.parse(utf8.decode(payload)));
    else if (kind === 'end') {
      bodyEnded = true;
      body?.push(null);
    } else if (!openBody().push(payload)) stream.pause();
  }

  function openBody(): Readable {
    if (body) return body;
    // A handler that reads the body gets its error from the read.
    body = new Readable({ read: () => stream.resume() }).on('error', () => {});
    if (bodyEnded) body.push(null);
    return body;
  }

  // `close` follows every error.
  stream.on('error', () => {});
  stream.on('close', () => {
    // Work that outlives a finished call, such as a job started with `&`, must not see an abort.
    if (answered) return;
    cancellation.abort(new Error('The call was cancelled.'));
    openBody().destroy(call.signal.reason);
  });
  stream.on('data', (chunk: Buffer) => {
    try {
      if (!answered) for (const frame of decoder.push(chunk)) receive(frame);
    } catch {
      stream.destroy();
    }
  });
}

function jsonFrame(kind: 'progress' | 'result', value: unknown): Uint8Array {
  const payload = Buffer.from(JSON.stringify(value ?? null));
  if (payload.length > MAX_FRAME_BYTES) {
    throw new OperationFailure('too_large', `The ${kind} is too large to send (${payload.length} bytes).`);
  }
  return encodeFrame(kind, payload);
}
