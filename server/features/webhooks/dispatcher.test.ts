import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { openDatabase } from '@/server/db/database';
import { insertProject } from '@/server/db/projects';
import { ForgeError } from '@/server/features/forge';
import { Dispatcher } from './dispatcher';
import { Poller, restAfter } from './poller';
import { outcomesOf, storeDelivery } from './queries';

const MINUTE = 60_000;
let database;

beforeEach(() => {
  vi.useFakeTimers();
  database = openDatabase();
  const fields = { name: 'app', addedAs: 'admin', defaultBranch: 'main', createdAt: '' };
  insertProject(database, { id: 'p', ...fields });
});
afterEach(() => vi.useRealTimers());

function dispatcherWith(hearers, wants = () => true) {
  const dispatcher = new Dispatcher(database, () => {});
  for (const [name, hear] of Object.entries(hearers))
    dispatcher.subscribe({ name, topics: ['pull'], wants, hear });
  return dispatcher;
}

const store = (digest, pull, listeners = ['A']) =>
  storeDelivery(database, { projectId: 'p', digest, event: 'pull', hint: { topic: 'pull', pull } }, listeners)
    .id;
const statuses = (id) => outcomesOf(database, id).map(({ status }) => status);

function startPoller(dispatcher, { isServed = () => false, quotaOf = () => undefined } = {}) {
  const poller = new Poller({ database, dispatcher, everySeconds: 60, isServed, quotaOf, changed() {} });
  poller.start();
  return poller;
}

test('after a kill, only the subscriber that had not finished hears a delivery again', async () => {
  const id = store('one', 1, ['A', 'B']);
  void dispatcherWith({ A: () => new Promise(() => {}), B: async () => 'Quick.' }).deliver('p');
  await vi.advanceTimersByTimeAsync(0);
  expect(statuses(id)).toEqual(['waiting', 'done']);

  const [A, B] = [vi.fn(async () => 'At last.'), vi.fn()];
  dispatcherWith({ A, B }).resume();
  await vi.advanceTimersByTimeAsync(0);
  expect(A.mock.calls).toMatchObject([[{ projectId: 'p', topic: 'pull', pull: 1, digest: 'one' }, {}]]);
  expect(B).not.toHaveBeenCalled();
  expect(outcomesOf(database, id).map(({ detail }) => detail)).toEqual(['At last.', 'Quick.']);
});

test('waiting deliveries that say the same are heard once, and one that comes meanwhile is heard after', async () => {
  const ids = [store('a', 1), store('b', 2), store('c', 1)];
  const heard = [];
  await dispatcherWith({
    async A({ pull }) {
      if (heard.push(pull) === 1) ids.push(store('d', 1));
    },
  }).deliver('p');
  expect(heard).toEqual([1, 2, 1]);
  expect(ids.flatMap(statuses)).toEqual(['done', 'done', 'done', 'done']);
});

test('a repeated delivery goes only to the subscriber that failed at it', async () => {
  const A = vi.fn().mockRejectedValueOnce(new ForgeError('unavailable', 'It is down.'));
  const B = vi.fn();
  const dispatcher = dispatcherWith({ A, B });
  const id = store('one', 1, ['A', 'B']);
  await dispatcher.deliver('p');
  expect(outcomesOf(database, id)[0]).toMatchObject({ status: 'failed', detail: 'It is down.' });
  expect(store('one', 1, ['A', 'B'])).toBe(id);
  await dispatcher.deliver('p');
  expect([A.mock.calls.length, B.mock.calls.length, ...statuses(id)]).toEqual([2, 1, 'done', 'done']);
});

test('polls come at boot, each round without a webhook, seldom with one, and never while nobody needs them', async () => {
  const state = { wanted: true, served: false };
  const A = vi.fn();
  startPoller(
    dispatcherWith({ A }, () => state.wanted),
    { isServed: () => state.served },
  );
  const pollsIn = async (minutes, change) => {
    Object.assign(state, change);
    A.mockClear();
    await vi.advanceTimersByTimeAsync(minutes * MINUTE);
    return A.mock.calls.length;
  };
  expect(await pollsIn(0)).toBe(1);
  expect(await pollsIn(30)).toBe(30);
  expect(await pollsIn(30, { served: true })).toBe(2);
  expect(await pollsIn(30, { wanted: false })).toBe(0);
});

test('nothing asks the forge during a rate limit, and then a poll makes up for the delivery that failed', async () => {
  const A = vi.fn();
  const dispatcher = dispatcherWith({ A });
  const poller = startPoller(dispatcher, { isServed: () => true });
  await vi.advanceTimersByTimeAsync(0);
  A.mockClear().mockRejectedValueOnce(new ForgeError('rate-limit', 'Slow down.', 5.5 * MINUTE));
  const ids = [store('a', 1), store('b', 2)];
  await dispatcher.deliver('p');
  await poller.poll('p');
  await vi.advanceTimersByTimeAsync(5 * MINUTE);
  expect(ids.flatMap(statuses)).toEqual(['failed', 'waiting']);
  expect(poller.stateOf('p')).toMatchObject({ error: 'Slow down.', pausedUntil: expect.any(String) });

  await vi.advanceTimersByTimeAsync(5 * MINUTE);
  expect(A.mock.calls.map(([{ pull, topic }]) => pull ?? topic)).toEqual([1, 2, 'anything']);
  expect(poller.stateOf('p')).toMatchObject({ error: undefined, pausedUntil: undefined, everySeconds: 900 });
});

test("costly polls spread over the hour, and leave about a quarter of the token's quota", async () => {
  const quota = { remaining: 5000, limit: 5000, resetAt: Date.now() + 60 * MINUTE };
  const A = vi.fn(async () => void (quota.remaining -= 300));
  startPoller(dispatcherWith({ A }), { quotaOf: () => ({ ...quota }) });
  await vi.advanceTimersByTimeAsync(30 * MINUTE);
  expect(A.mock.calls.length).toBeLessThanOrEqual(7);
  await vi.advanceTimersByTimeAsync(29 * MINUTE);
  expect(A.mock.calls.length).toBeGreaterThanOrEqual(10);
  expect(quota.remaining).toBeGreaterThanOrEqual(1250);
  expect(restAfter(undefined, { ...quota, remaining: 1000 }, Date.now())).toBe(MINUTE);
});
