import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { testSandboxes } from '@/e2e/support/sandboxes';
import { shell } from '@/e2e/support/shell';
import { Capacity } from './capacity';

let sandboxes;
beforeAll(async () => {
  sandboxes = await testSandboxes('bubblewrap', { max: 1 });
});
afterEach(() => vi.useRealTimers());
afterAll(() => sandboxes.close());

test('a sandbox gives way only while all who hold it wait for a person, and its read-only scope goes with it', async () => {
  const [first, looking] = [sandboxes.get('first'), sandboxes.get('first', 'read-only')];
  for (const scope of [first, looking]) {
    scope.hold(() => 0);
    await shell(scope, 'true');
  }
  expect(first.unusedSince).toBeGreaterThan(0);
  for (const other of [undefined, () => undefined]) {
    const release = first.hold(other);
    expect(first.unusedSince).toBeUndefined();
    release();
  }
  const call = shell(first, 'true');
  expect(first.unusedSince).toBeUndefined();
  await call;

  vi.setSystemTime(Date.now() + 60_000);
  expect(await shell(sandboxes.get('second'), 'echo ran')).toBe('ran');
  const gone = { phase: 'stopped', detail: expect.stringContaining('waiting for a person') };
  expect([first.state, looking.state]).toEqual([gone, gone]);
});

test('an idle sandbox goes before one that has waited for longer, and neither before its grace is over', async () => {
  const capacity = new Capacity(3);
  const evicted = [];
  const tenant = (name, times) => {
    const self = { ...times, evict: () => evicted.push(name) && queueMicrotask(() => capacity.leave(self)) };
    return self;
  };
  capacity.count(tenant('waiting', { unusedSince: 1 }));
  capacity.count(tenant('just now', { idleSince: Infinity, unusedSince: Date.now() + 60_000 }));
  capacity.count(tenant('idle', { idleSince: 2, unusedSince: 2 }));
  for (const name of ['a', 'b']) await capacity.admit(tenant(name, {}), () => {});
  const last = tenant('c', {});
  const queued = capacity.admit(last, () => {});
  capacity.cancel(last);
  expect([await queued, evicted]).toEqual([false, ['idle', 'waiting']]);
});
