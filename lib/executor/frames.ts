import { z } from 'zod';
import { failureCode } from './operation';

/**
 * An HTTP/2 stream to `CALL_PATH` carries calls, one after another. Resetting it cancels the call under way.
 * Tunnels have paths of their own.
 *
 *     request:  call  bytes*  end
 *     reply:    (progress | bytes)*  (result | failure)
 *
 * Both directions close with a frame of their own, because a stream also ends when its peer dies.
 * A frame is one byte for its kind, four for its length, and its payload: raw for `bytes`, otherwise JSON.
 */
export const CALL_PATH = '/calls';

const KINDS = ['call', 'bytes', 'end', 'progress', 'result', 'failure'] as const;
export type FrameKind = (typeof KINDS)[number];

export interface Frame {
  kind: FrameKind;
  payload: Uint8Array;
}

const HEADER_BYTES = 5;
export const MAX_FRAME_BYTES = 16 * 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;

/** For both ends of the HTTP/2 session. Its defaults suit web pages, and would throttle large files. */
export const SESSION_OPTIONS = {
  maxSessionMemory: 256,
  settings: { enablePush: false, initialWindowSize: 1024 * 1024, maxFrameSize: CHUNK_BYTES },
};
export const SESSION_WINDOW_BYTES = 16 * 1024 * 1024;

export const callPayload = z.object({ name: z.string(), input: z.unknown() });
export const failurePayload = z.object({ code: failureCode, message: z.string() });

export function encodeFrame(kind: FrameKind, payload: Uint8Array = new Uint8Array()): Uint8Array {
  const frame = new Uint8Array(HEADER_BYTES + payload.length);
  frame[0] = KINDS.indexOf(kind);
  new DataView(frame.buffer).setUint32(1, payload.length);
  frame.set(payload, HEADER_BYTES);
  return frame;
}

export function* encodeBytes(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    yield encodeFrame('bytes', bytes.subarray(at, at + CHUNK_BYTES));
  }
}

/** Cuts a stream into frames, and throws on one of unknown kind or above the size limit. */
export class FrameDecoder {
  private readonly header = new Uint8Array(HEADER_BYTES);
  private frame?: Frame;
  private filled = 0;

  get isBetweenFrames(): boolean {
    return !this.frame && this.filled === 0;
  }

  *push(chunk: Uint8Array): Generator<Frame> {
    let at = 0;
    for (;;) {
      const target = this.frame?.payload ?? this.header;
      const part = chunk.subarray(at, at + target.length - this.filled);
      target.set(part, this.filled);
      at += part.length;
      this.filled += part.length;
      if (this.filled < target.length) return;

      const complete = this.frame;
      this.frame = complete ? undefined : this.announcedFrame();
      this.filled = 0;
      if (complete) yield complete;
    }
  }

  private announcedFrame(): Frame {
    const view = new DataView(this.header.buffer);
    const kind = KINDS[view.getUint8(0)];
    const length = view.getUint32(1);
    if (!kind) throw new Error('a frame of unknown kind');
    if (length > MAX_FRAME_BYTES)
      throw new Error(`a frame of ${length} bytes, above the limit of ${MAX_FRAME_BYTES}`);
    return { kind, payload: new Uint8Array(length) };
  }
}
