import { setImmediate as nextRound } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { turnstile } from './agent-runner';

test('a crowd goes through in order, and work under way advances between any two', async () => {
  const pass = turnstile();
  const seen = [];
  await Promise.all(
    ['a', 'b', 'c'].map(async (name) => {
      await pass();
      seen.push(`${name} begins`);
      await nextRound();
      seen.push(`${name} ends`);
    }),
  );
  expect(seen).toEqual(['a begins', 'b begins', 'a ends', 'c begins', 'b ends', 'c ends']);
});

test('one that comes alone does not wait for a round', async () => {
  const pass = turnstile();
  for (let visit = 0; visit < 2; visit++) {
    const round = nextRound('round');
    expect(await Promise.race([round, pass().then(() => 'passed')])).toBe('passed');
    await round;
    await nextRound();
  }
});
