import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { StartQueue } from './start-queue';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function crowd(atOnce, count) {
  const queue = new StartQueue(atOnce);
  const [begun, waited] = [[], []];
  const leaving = Array.from({ length: count }, () => new AbortController());
  const outcomes = Array.from({ length: count }, (_, id) =>
    queue
      .run(
        () => new Promise((resolve, reject) => begun.push({ id, resolve, reject })),
        () => waited.push(id),
        leaving[id].signal,
      )
      .catch((error) => error.message),
  );
  const begunAfter = async (ms) => {
    await vi.advanceTimersByTimeAsync(ms);
    return begun.map(({ id }) => id);
  };
  return { begun, waited, leaving, outcomes, begunAfter };
}

test('starts take turns in order, also after a failure, and those that wait are told', async () => {
  const { begun, waited, outcomes, begunAfter } = crowd(2, 4);
  expect(await begunAfter(0)).toEqual([0, 1]);
  expect(waited).toEqual([2, 3]);
  begun[1].reject(new Error('No image.'));
  expect(await begunAfter(0)).toEqual([0, 1, 2]);
  begun[0].resolve('running');
  expect(await begunAfter(0)).toEqual([0, 1, 2, 3]);
  expect(await Promise.all(outcomes.slice(0, 2))).toEqual(['running', 'No image.']);
});

test('a start that hangs holds up the next for five seconds, and still gives its outcome', async () => {
  const { begun, outcomes, begunAfter } = crowd(1, 2);
  expect(await begunAfter(4999)).toEqual([0]);
  expect(await begunAfter(1)).toEqual([0, 1]);
  begun[0].resolve('late');
  expect(await outcomes[0]).toBe('late');
});

test('one that leaves the queue is told at once and never starts, but a start that has begun goes on', async () => {
  const { begun, leaving, outcomes, begunAfter } = crowd(1, 3);
  await begunAfter(0);
  for (const id of [0, 1]) leaving[id].abort(new Error('It left.'));
  expect(await outcomes[1]).toBe('It left.');
  begun[0].resolve('running');
  expect(await outcomes[0]).toBe('running');
  expect(await begunAfter(0)).toEqual([0, 2]);
});

test('without a limit, nothing waits', async () => {
  const { waited, begunAfter } = crowd(Infinity, 3);
  expect(await begunAfter(0)).toEqual([0, 1, 2]);
  expect(waited).toEqual([]);
});
