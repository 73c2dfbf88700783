import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { ApiError } from '@/components/platform/api';
import { Outbox } from './session-outbox';

beforeEach(() => {
  vi.useFakeTimers().stubGlobal('window', new EventTarget());
  return () => void vi.useRealTimers().unstubAllGlobals();
});

/** Berth answers a text that is in `errors` with that error. */
function setUp(errors: Record<string, ApiError>, stored = new Map()) {
  const taken: string[] = [];
  const postMessage = async ({ text }) => {
    if (errors[text]) throw errors[text];
    taken.push(text);
  };
  const outbox = new Outbox(
    { postMessage },
    {
      readDraft: () => '',
      saveDraft() {},
      readImages: () => [],
      saveImages() {},
      readUnsent: () => [...stored.values()],
      saveUnsent: (message) => stored.set(message.id, message),
      forgetUnsent: (id) => stored.delete(id),
    },
  );
  const running = new AbortController();
  onTestFinished(() => running.abort());
  outbox.start(running.signal);
  return { outbox, taken, stored, first: () => outbox.store.getState().messages[0] };
}

test('a message that Berth fails at lets the next one pass, and waits for the person, also after a reload', async () => {
  const { outbox, taken, stored } = setUp({ bad: new ApiError(500, 'internal', 'It failed.') });
  outbox.send('bad');
  outbox.send('good');
  await vi.advanceTimersByTimeAsync(5000);
  expect(taken).toEqual(['good']);

  const later = setUp({}, stored);
  await vi.advanceTimersByTimeAsync(5000);
  expect([later.taken, later.first().failure]).toEqual([[], 'It failed.']);
  later.outbox.retry(later.first().id);
  await vi.advanceTimersByTimeAsync(0);
  expect([later.taken, stored.size]).toEqual([['bad'], 0]);
});

test.each([
  new ApiError(0, 'unreachable', 'Away'),
  new ApiError(502, 'unexpected_answer', 'A proxy'),
  new ApiError(503, 'stopping', 'Stopping'),
])('while Berth is away ($code), messages keep their order until one is taken back', async (error) => {
  const { outbox, taken, first } = setUp({ stuck: error });
  outbox.send('stuck');
  outbox.send('next');
  await vi.advanceTimersByTimeAsync(60_000);
  expect([taken, first().failure]).toEqual([[], undefined]);

  outbox.takeBack(first());
  await vi.advanceTimersByTimeAsync(0);
  expect(taken).toEqual(['next']);
  expect(outbox.store.getState()).toMatchObject({ draft: 'stuck', delay: undefined });
});
