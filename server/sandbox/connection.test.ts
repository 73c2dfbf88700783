import { once } from 'node:events';
import { createServer as createHttp2Server } from 'node:http2';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { cases } from '@/e2e/chaos/plan';
import { until } from '@/e2e/support/until';
import { encodeFrame, MAX_FRAME_BYTES } from '@/lib/executor/frames';
import { OperationFailure, operation } from '@/lib/executor/operation';
import { handle } from '@/server/executor/handler';
import { createExecutor } from '@/server/executor/serve';
import { Connection } from './connection';
import { SandboxError } from './sandbox';

const echo = operation({
  name: 'echo',
  effect: 'none',
  input: z.string(),
  output: z.string(),
  progress: z.number(),
});
const json = (kind, value) => encodeFrame(kind, Buffer.from(JSON.stringify(value)));
const aborted = (signal) => (signal.aborted ? Promise.resolve() : once(signal, 'abort'));

async function connectTo(serve) {
  const server = createServer(serve).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stream = connect(server.address().port, '127.0.0.1');
  onTestFinished(() => {
    stream.destroy();
    server.close();
  });
  await once(stream, 'connect');
  return Connection.open({ stream, postMortem: async (suspected) => suspected ?? 'It exited.' });
}

const serving = (run) => connectTo(createExecutor([handle(echo, run)]));

describe('with the real executor', () => {
  test('progress and bytes arrive in order, ahead of the result', async () => {
    const connection = await serving(async (input, call) => {
      call.progress(1);
      await call.send(Buffer.from('two'));
      call.progress(3);
      return input;
    });
    const seen = [];
    const options = {
      onProgress: (n) => seen.push(n),
      onBytes: (bytes) => seen.push(Buffer.from(bytes).toString()),
    };
    seen.push(await connection.call(echo, 'fünf 🙂', options));
    expect(seen).toEqual([1, 'two', 3, 'fünf 🙂']);
  });

  test('thousands of calls, many of them cancelled, share one connection', async () => {
    const connection = await serving((input) => input);
    for (let round = 0; round < 15; round++) {
      const inputs = Array.from({ length: 200 }, (_, n) => `${round}.${n}`);
      const cancel = new AbortController();
      const cancelled = connection.call(echo, '', { signal: cancel.signal }).catch((reason) => reason);
      cancel.abort('stop');
      expect(await Promise.all(inputs.map((input) => connection.call(echo, input)))).toEqual(inputs);
      expect(await cancelled).toBe('stop');
    }
  });

  test('bad input, an unknown operation and oversized frames fail only their own call', async () => {
    const connection = await serving((input) => (input === 'big' ? 'x'.repeat(MAX_FRAME_BYTES) : input));
    await expect(connection.call(echo, 5)).rejects.toMatchObject({ code: 'invalid' });
    await expect(connection.call({ ...echo, name: 'other' }, '')).rejects.toThrow('does not serve other');
    await expect(connection.call(echo, 'big')).rejects.toMatchObject({ code: 'too_large' });
    await expect(connection.call(echo, 'x'.repeat(MAX_FRAME_BYTES))).rejects.toMatchObject({
      code: 'too_large',
    });
    expect(await connection.call(echo, 'fine')).toBe('fine');
  });

  test('a failure arrives while an endless body is still being sent, and the body is let go', async () => {
    const connection = await serving(() => Promise.reject(new OperationFailure('stale', 'It changed.')));
    let released = false;
    async function* endless() {
      try {
        for (;;) yield Buffer.alloc(100_000);
      } finally {
        released = true;
      }
    }
    await expect(connection.call(echo, '', { body: endless() })).rejects.toMatchObject({ code: 'stale' });
    await until('the body to be released', () => released);
  });

  test('a body that breaks off never looks complete to its handler', async () => {
    let outcome;
    const connection = await serving(async (_input, call) => {
      try {
        for await (const _ of call.body) outcome = 'reading';
        outcome = 'complete';
      } catch {
        outcome = 'broken';
      }
      return '';
    });
    async function* body() {
      yield Buffer.from('half');
      await until('the first part to arrive', () => outcome === 'reading');
      throw new Error('The upload broke.');
    }
    await expect(connection.call(echo, '', { body: body() })).rejects.toThrow('The upload broke.');
    expect(await until('the handler', () => outcome !== 'reading' && outcome)).toBe('broken');
  });

  test('throwing from onBytes ends the call on both sides', async () => {
    let signal;
    const connection = await serving(async (_input, call) => {
      signal = call.signal;
      for (;;) await call.send(Buffer.alloc(100_000));
    });
    const enough = new Error('Enough.');
    const onBytes = () => {
      throw enough;
    };
    await expect(connection.call(echo, '', { onBytes })).rejects.toBe(enough);
    await aborted(signal);
  });

  test('calls one after another share a stream, and nothing of one reaches the next', async () => {
    const calls = [];
    const connection = await serving(async (input, call) => {
      calls.at(-1)?.progress(7);
      calls.push(call);
      if (input === 'waiting') await aborted(call.signal);
      return input === 'upload' ? text(call.body) : input;
    });
    const request = vi.spyOn(connection.session, 'request');
    const onProgress = vi.fn();
    expect(await connection.call(echo, 'ignored', { body: Buffer.from('unread') })).toBe('ignored');
    request.mockClear();
    for (const input of ['one', 'two'])
      expect(await connection.call(echo, input, { onProgress })).toBe(input);
    expect(await connection.call(echo, 'upload', { body: Buffer.from('three') })).toBe('three');
    expect(request).not.toHaveBeenCalled();

    const cancel = new AbortController();
    const waiting = connection.call(echo, 'waiting', { signal: cancel.signal, onProgress });
    await until('the call to arrive', () => calls.length === 5);
    cancel.abort('stop');
    await expect(waiting).rejects.toBe('stop');
    await aborted(calls[4].signal);
    expect(calls.map(({ signal }) => signal.aborted)).toEqual([false, false, false, false, true]);
    expect(onProgress).not.toHaveBeenCalled();
    expect(await connection.call(echo, 'after')).toBe('after');
  });

  test('a lost server aborts the calls under way, and not those that finished', async () => {
    const signals = {};
    const connection = await serving(async (input, call) => {
      signals[input] = call.signal;
      if (input === 'waiting') await aborted(call.signal);
      return '';
    });
    const waiting = connection.call(echo, 'waiting');
    await connection.call(echo, 'finished');
    connection.close('Gone.');
    await expect(waiting).rejects.toThrow('The sandbox was lost during the call. Gone.');
    await aborted(signals.waiting);
    expect(signals.finished.aborted).toBe(false);
  });
});

describe('with an executor that sends nonsense', () => {
  const replying = (reply) => {
    const server = createHttp2Server().on('stream', (stream) => {
      stream.on('error', () => {}).respond();
      reply(stream.resume());
    });
    return connectTo((socket) => server.emit('connection', socket));
  };

  test.each([
    ['a result of the wrong shape', json('result', 5), 'a malformed result'],
    ['a result that is not JSON', encodeFrame('result', Buffer.from('{')), 'a malformed result'],
    ['progress of the wrong shape', json('progress', 'x'), 'a malformed progress'],
    ['a made-up failure code', json('failure', { code: 'x', message: '' }), 'a malformed failure'],
    ['a request frame', json('call', ''), 'an unexpected call frame'],
    ['plain text', Buffer.from('hello there'), 'a frame of unknown kind'],
    ['a 4 GiB frame', Uint8Array.of(4, 255, 255, 255, 255), 'above the limit'],
    ['half a result', json('result', 'fine').subarray(0, 8), 'without an answer'],
    ['nothing', Buffer.alloc(0), 'without an answer'],
  ])('%s fails the call', async (_name, bytes, message) => {
    const connection = await replying((stream) => stream.end(bytes));
    const error = await connection.call(echo, '').catch((reason) => reason);
    expect(error).toBeInstanceOf(SandboxError);
    expect(error.message).toContain(message);
  });

  test('any mix of frames and noise gives a result of the right shape, or fails only its call', async () => {
    const kind = fc.constantFrom('call', 'bytes', 'end', 'progress', 'result', 'failure');
    const value = fc.oneof(
      fc.jsonValue(),
      fc.string(),
      fc.nat(),
      fc.constant({ code: 'denied', message: 'No.' }),
    );
    const frame = fc.tuple(kind, value).map((parts) => json(...parts));
    let reply;
    const connection = await replying((stream) => stream.end(reply));
    const property = fc.asyncProperty(
      fc.array(fc.oneof(frame, frame, fc.uint8Array())),
      fc.nat(3),
      async (pieces, cut) => {
        reply = Buffer.concat(pieces).subarray(0, -cut || undefined);
        const updates = [];
        const outcome = await connection
          .call(echo, '', { onProgress: (update) => updates.push(update) })
          .catch((error) => error);
        expect(
          typeof outcome === 'string' ||
            outcome instanceof SandboxError ||
            outcome instanceof OperationFailure,
        ).toBe(true);
        expect(updates.filter((update) => typeof update !== 'number')).toEqual([]);
        expect(connection.isOpen).toBe(true);
      },
    );
    await fc.assert(property, cases(40));
  });

  test('a list of millions of faults is refused without describing each', async () => {
    const seen = vi.fn(() => false);
    const list = operation({
      name: 'list',
      effect: 'none',
      input: z.null(),
      output: z.array(z.custom(seen)),
    });
    for (const count of [100_000, 5_000_000]) {
      const connection = await replying((stream) => stream.end(json('result', Array(count).fill(0))));
      await expect(connection.call(list, null)).rejects.toThrow('a malformed result');
    }
    expect(seen.mock.calls.length).toBeLessThan(10);
  });

  test('endless progress is held back, and the call can still be cancelled', async () => {
    const flood = Buffer.concat(Array(10_000).fill(json('progress', 1)));
    const connection = await replying((stream) => stream.on('drain', () => stream.write(flood)).write(flood));
    let updates = 0;
    const calling = connection.call(echo, '', {
      signal: AbortSignal.timeout(500),
      onProgress: () => updates++,
    });
    await expect(calling).rejects.toThrow('timeout');
    expect(updates).toBeLessThan(60_000);
  });

  test('whatever follows a result is ignored', async () => {
    const frames = [json('result', 'first'), json('progress', 1), json('result', 'second')];
    const connection = await replying((stream) => stream.end(Buffer.concat(frames)));
    const onProgress = vi.fn();
    expect(await connection.call(echo, '', { onProgress })).toBe('first');
    expect(onProgress).not.toHaveBeenCalled();
  });

  test.each([
    ['a second result', json('result', 'stale')],
    ['half a frame', json('result', 'stale').subarray(0, 3)],
  ])('%s, with a result or after it, is not taken for the next answer', async (_name, extra) => {
    for (const late of [false, true]) {
      const streams = [];
      const connection = await replying((stream) => {
        const result = json('result', `stream ${streams.push(stream)}`);
        stream.write(late ? result : Buffer.concat([result, extra]));
      });
      expect(await connection.call(echo, '')).toBe('stream 1');
      if (late) streams[0].write(extra);
      await until('the stream to be given up', () => streams[0].closed);
      expect(await connection.call(echo, '')).toBe('stream 2');
    }
  });

  test('one that does not speak HTTP/2 is refused', async () => {
    const opening = connectTo((socket) => socket.on('error', () => {}).write('Welcome!\n'.repeat(10)));
    await expect(opening).rejects.toThrow('broke the protocol');
  });

  test('one that falls silent is given up', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => vi.useRealTimers());
    const emptySettings = Uint8Array.of(0, 0, 0, 4, 0, 0, 0, 0, 0);
    const connection = await connectTo((socket) => socket.on('error', () => {}).write(emptySettings));
    const call = connection.call(echo, '');
    vi.advanceTimersByTime(90_000);
    await expect(call).rejects.toThrow('stopped answering');
  });
});
