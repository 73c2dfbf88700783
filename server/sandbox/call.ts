import { once } from 'node:events';
import type { ClientHttp2Stream } from 'node:http2';
import type { Readable } from 'node:stream';
import { z } from 'zod';
import {
  encodeBytes,
  encodeFrame,
  failurePayload,
  type Frame,
  FrameDecoder,
  MAX_FRAME_BYTES,
} from '@/lib/executor/frames';
import { type Operation, OperationFailure } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import { exceededLimit } from '@/server/platform/json-shape';
import { type CallStreams, Unanswered } from './call-streams';
import { type CallOptions, SandboxError } from './sandbox';

const utf8 = new TextDecoder();
const END = encodeFrame('end');
/** A reply above this size could hold enough values, or faults, to use up the server's memory. */
const LARGE_REPLY_BYTES = 64 * 1024;
const REPLY_LIMITS = { depth: 256, values: 500_000 };
const FRAMES_A_SECOND = 5000;
const PROGRESS_BYTES_A_SECOND = 8 * 2 ** 20;
const BURST_MS = 1000;

type Reply<Output, Progress> =
  | { kind: 'bytes'; bytes: Uint8Array }
  | { kind: 'progress'; update: Progress }
  | { kind: 'result'; output: Output }
  | { kind: 'failure'; failure: OperationFailure };

/** Makes one call, alone on its stream. The agent can tamper with the executor, so no reply is trusted. */
export function sendCall<Input, Output, Progress>(
  streams: CallStreams,
  operation: Operation<Input, Output, Progress>,
  input: Input,
  { signal, body, onBytes, onProgress, pipeTo }: CallOptions<Progress>,
): Promise<Output> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = callFrame(operation.name, input);
    const stream = streams.take({ onData, onEnd: () => fail(new Unanswered()) });
    const decoder = new FrameDecoder();
    const pace = new Pace(stream);
    const upload = body && new AbortController();
    let sentAll = !body;
    let settled = false;

    function settle(): void {
      settled = true;
      signal?.removeEventListener('abort', onAbort);
      pipeTo?.off('drain', resume);
      upload?.abort();
    }

    function fail(error: unknown): void {
      if (settled) return;
      settle();
      streams.cancel(stream);
      reject(error);
    }

    function onAbort(): void {
      fail(signal?.reason);
    }

    function resume(): void {
      stream.resume();
    }

    function receive(reply: Reply<Output, Progress>): void {
      if (reply.kind === 'bytes') {
        onBytes?.(reply.bytes);
        if (pipeTo && !pipeTo.write(reply.bytes)) stream.pause();
        return;
      }
      if (reply.kind === 'progress') return onProgress?.(reply.update);
      settle();
      if (reply.kind === 'result') resolve(reply.output);
      else reject(reply.failure);
    }

    function onData(chunk: Buffer): void {
      try {
        for (const reply of readReplies(pace.count(decoder.push(chunk)), operation)) {
          if (settled) return streams.cancel(stream);
          receive(reply);
        }
      } catch (error) {
        fail(error);
        return streams.cancel(stream);
      }
      if (!settled) return;
      if (sentAll && decoder.isBetweenFrames) streams.giveBack(stream);
      else streams.cancel(stream);
    }

    signal?.addEventListener('abort', onAbort);
    pipeTo?.on('drain', resume);
    if (!body || !upload) return void stream.write(Buffer.concat([request, END]));
    stream.write(request);
    sendBody(stream, body, upload.signal).then(() => (sentAll = true), fail);
  });
}

function callFrame(name: string, input: unknown): Uint8Array {
  const payload = Buffer.from(JSON.stringify({ name, input: input ?? null }));
  if (payload.length > MAX_FRAME_BYTES) {
    throw new OperationFailure('too_large', `The input is too large to send (${payload.length} bytes).`);
  }
  return encodeFrame('call', payload);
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
  if (!signal.aborted && stream.writable) stream.write(END);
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

/**
 * Stops reading a call's stream for a while when it sends faster than any honest call. Every frame takes the
 * server's one thread from other sessions; flow control makes the executor wait instead.
 */
class Pace {
  #dueAt = 0;

  constructor(private readonly stream: Readable) {}

  *count(frames: Iterable<Frame>): Generator<Frame> {
    this.#dueAt = Math.max(this.#dueAt, performance.now() - BURST_MS);
    for (const frame of frames) {
      const bytes = frame.kind === 'progress' ? frame.payload.length : 0;
      this.#dueAt += 1000 * (1 / FRAMES_A_SECOND + bytes / PROGRESS_BYTES_A_SECOND);
      yield frame;
    }
    const aheadMs = this.#dueAt - performance.now();
    if (aheadMs <= 0) return;
    this.stream.pause();
    setTimeout(() => this.stream.resume(), aheadMs).unref();
  }
}
