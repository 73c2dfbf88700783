import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeBytes, encodeFrame, FrameDecoder, MAX_FRAME_BYTES } from './frames';

test('frames come out as they went in, wherever the stream is cut', () => {
  const frame = fc.record({
    kind: fc.constantFrom('call', 'bytes', 'end', 'progress', 'result', 'failure'),
    payload: fc.uint8Array({ maxLength: 40 }),
  });
  const property = fc.property(fc.array(frame), fc.integer({ min: 1, max: 60 }), (frames, size) => {
    const stream = Buffer.concat(frames.map(({ kind, payload }) => encodeFrame(kind, payload)));
    const decoder = new FrameDecoder();
    const decoded = [];
    for (let at = 0; at < stream.length; at += size)
      decoded.push(...decoder.push(stream.subarray(at, at + size)));
    expect(decoded).toEqual(frames);
  });
  fc.assert(property, { seed: 1 });
});

test('bytes above the frame limit are split into frames that the decoder takes', () => {
  const bytes = Buffer.alloc(MAX_FRAME_BYTES + 1, 'abc');
  const decoder = new FrameDecoder();
  const parts = [...encodeBytes(bytes)].flatMap((frame) =>
    [...decoder.push(frame)].map(({ payload }) => payload),
  );
  expect(Buffer.concat(parts).equals(bytes)).toBe(true);
});

test('an oversized frame is refused from its header alone', () => {
  expect(() => [...new FrameDecoder().push(Uint8Array.of(1, 255, 255, 255, 255))]).toThrow('above the limit');
});
