import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { WorkspaceLock } from './workspace-lock';

/** Work that notes its start, and ends when it is told to. */
function held(name, order) {
  let end;
  const ended = new Promise((resolve) => (end = resolve));
  return { end, work: () => (order.push(name), ended) };
}

test('writes and programs wait for the holder, and reads do not', async () => {
  const [lock, order] = [new WorkspaceLock(), []];
  const rewind = held('rewind', order);
  const holding = lock.alone(rewind.work);
  await tick();
  const calls = ['writes', 'runs', 'none'].map((effect) =>
    lock.admit(effect, async () => order.push(effect)),
  );
  await tick();
  expect(order).toEqual(['rewind', 'none']);
  rewind.end();
  await Promise.all([holding, ...calls]);
  expect(order).toEqual(['rewind', 'none', 'writes', 'runs']);
});

test('the holder waits for a write under way, and not for a program', async () => {
  const [lock, order] = [new WorkspaceLock(), []];
  const save = held('save', order);
  void lock.admit('writes', save.work);
  void lock.admit('runs', held('job', order).work);
  const holding = lock.alone(async () => order.push('rewind'));
  await tick();
  expect(order).toEqual(['save', 'job']);
  save.end();
  await holding;
  expect(order).toEqual(['save', 'job', 'rewind']);
});

test('a write that is given up while it waits is never made', async () => {
  const [lock, order, stop] = [new WorkspaceLock(), [], new AbortController()];
  const rewind = held('rewind', order);
  void lock.alone(rewind.work);
  const write = lock.admit('writes', async () => order.push('save'), stop.signal);
  stop.abort(new Error('Stopped'));
  await expect(write).rejects.toThrow('Stopped');
  rewind.end();
  await lock.settled();
  expect(order).toEqual(['rewind']);
});

test('a second action is refused, naming the first', async () => {
  const lock = new WorkspaceLock();
  const push = held('push', []);
  const pushing = lock.claim('pushing', push.work);
  await expect(lock.claim('being rewound', async () => {})).rejects.toThrow('The session is pushing.');
  push.end();
  await pushing;
  expect(await lock.claim('being rewound', async () => 'done')).toBe('done');
});

test('nothing is written until a repair has succeeded', async () => {
  const [lock, order] = [new WorkspaceLock(), []];
  let tries = 0;
  lock.owe(async () => {
    if (++tries === 1) throw new Error('No sandbox');
    order.push('repair');
  });
  const save = () => lock.admit('writes', async () => order.push('save'));
  await expect(save()).rejects.toThrow('No sandbox');
  await save();
  await save();
  expect(order).toEqual(['repair', 'save', 'save']);
  expect(lock.busy).toBe(false);
});
