import { once } from 'node:events';
import { type ClientHttp2Session, type ClientHttp2Stream, constants } from 'node:http2';
import { z } from 'zod';
import {
  CALL_PATH,
  encodeBytes,
  encodeFrame,
  type Frame,
  FrameDecoder,
  failurePayload,
  MAX_FRAME_BYTES,
} from '@/lib/executor/frames';
import { type Operation, OperationFailure } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import { exceededLimit } from '@/server/platform/json-shape';
import { Pace } from './pace';
import { type CallOptions, SandboxError } from './sandbox';

/** The stream closed before the call had an outcome. */
export class Unanswered extends Error {}

type Reply<Output, Progress> =
  | { kind: 'bytes'; bytes: Uint8Array }
  | { kind: 'progress'; update: Progress }
  | { kind: 'result'; output: Output }
  | { kind: 'failure'; failure: OperationFailure };

const utf8 = new TextDecoder();
const END = encodeFrame('end');
/** A reply above this size could hold enough values, or faults, to use up the server's memory. */
const LARGE_REPLY_BYTES = 64 * 1024;
const REPLY_LIMITS = { depth: 256, values: 500_000 };

/** Makes one call on a stream of its own. The agent can tamper with the executor, so no reply is trusted. */
export function sendCall<Input, Output, Progress>(
  session: ClientHttp2Session,
  operation: Operation<Input, Output, Progress>,
  input: Input,
  { signal, body, onBytes, onProgress, pipeTo }: CallOptions<Progress>,
): Promise<Output> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = inputFrame(input);
    if (session.closed || session.destroyed) throw new Unanswered();
    const stream = session.request({ ':method': 'POST', ':path': CALL_PATH + operation.name });
    const decoder = new FrameDecoder();
    const pace = new Pace(stream);
    const upload = body && new AbortController();
    let settled = false;

    function settle(cancel: boolean): void {
      settled = true;
      signal?.removeEventListener('abort', onAbort);
      upload?.abort();
      // A paused stream never closes.
      if (pipeTo) stream.resume();
      // An answered call closes by itself. Resetting each one would trip HTTP/2's guard against reset floods.
      if (cancel || !stream.writableEnded) stream.close(constants.NGHTTP2_CANCEL);
    }

    function fail(error: unknown): void {
      if (settled) return;
      settle(true);
      reject(error);
    }

    function onAbort(): void {
      fail(signal?.reason);
    }

    function receive(reply: Reply<Output, Progress>): void {
      if (reply.kind === 'bytes') {
        onBytes?.(reply.bytes);
        if (pipeTo && !pipeTo.write(reply.bytes)) stream.pause();
        return;
      }
      if (reply.kind === 'progress') return onProgress?.(reply.update);
      settle(false);
      if (reply.kind === 'result') resolve(reply.output);
      else reject(reply.failure);
    }

    stream.on('data', (chunk: Buffer) => {
      if (settled) return stream.close(constants.NGHTTP2_CANCEL);
      try {
        for (const reply of readReplies(pace.count(decoder.push(chunk)), operation))
          if (!settled) receive(reply);
      } catch (error) {
        fail(error);
      }
    });
    // A stream also ends when the executor dies, so only a result frame is success.
    for (const event of ['end', 'error', 'close']) stream.on(event, () => settled || fail(new Unanswered()));
    signal?.addEventListener('abort', onAbort);
    pipeTo?.on('drain', () => stream.resume());

    if (body && upload) {
      stream.write(request);
      sendBody(stream, body, upload.signal).catch(fail);
    } else {
      stream.end(Buffer.concat([request, END]));
    }
  });
}

function inputFrame(input: unknown): Uint8Array {
  const payload = Buffer.from(JSON.stringify(input ?? null));
  if (payload.length > MAX_FRAME_BYTES) {
    throw new OperationFailure('too_large', `The input is too large to send (${payload.length} bytes).`);
  }
  return encodeFrame('input', payload);
}

async function sendBody(
  stream: ClientHttp2Stream,
  body: Uint8Array | AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): Promise<void> {
  for await (const bytes of body instanceof Uint8Array ? [body] : body) {
    for (const frame of encodeBytes(bytes)) {
      if (signal.aborted || !stream.writable) return;
      // If the stream fails meanwhile, its own listeners end the call.
      if (!stream.write(frame)) await once(stream, 'drain', { signal }).catch(() => {});
    }
  }
  if (!signal.aborted && stream.writable) stream.end(END);
}

function* readReplies<Output, Progress>(
  frames: Iterable<Frame>,
  operation: Operation<unknown, Output, Progress>,
): Generator<Reply<Output, Progress>> {
  try {
    for (const { kind, payload } of frames) {
      if (kind === 'bytes') yield { kind, bytes: payload };
      else if (kind === 'result') yield { kind, output: parse(operation.output, kind, payload) };
      else if (kind === 'progress' && operation.progress) {
        yield { kind, update: parse(operation.progress, kind, payload) };
      } else if (kind === 'failure') {
        const { code, message } = parse(failurePayload, kind, payload);
        yield { kind, failure: new OperationFailure(code, message) };
      } else throw new Error(`an unexpected ${kind} frame`);
    }
  } catch (error) {
    throw new SandboxError(`The sandbox answered ${operation.name} with ${messageOf(error)}.`);
  }
}

function parse<T>(schema: z.ZodType<T>, kind: string, payload: Uint8Array): T {
  try {
    const json = utf8.decode(payload);
    const large = payload.length > LARGE_REPLY_BYTES;
    if (large && exceededLimit(json, REPLY_LIMITS)) throw new RangeError();
    const value: unknown = JSON.parse(json);
    // This stops at the first fault, where `parse` would describe them all.
    if (large && !z.validate(schema, value)) throw new TypeError();
    return schema.parse(value);
  } catch {
    throw new Error(`a malformed ${kind}`);
  }
}
