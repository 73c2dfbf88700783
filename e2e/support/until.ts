import { setTimeout as delay } from 'node:timers/promises';

/** Asks until there is an answer other than `undefined` or `false`. The limit only keeps a failure from hanging. */
export async function until<Value>(
  what: string,
  ask: () => Value | undefined | false | Promise<Value | undefined | false>,
  limitMs = 50_000,
): Promise<Value> {
  const start = Date.now();
  for (;;) {
    const answer = await ask();
    if (answer !== undefined && answer !== false) return answer;
    const waitedMs = Date.now() - start;
    if (waitedMs > limitMs) throw new Error(`Gave up waiting for ${what} after ${limitMs / 1000} s.`);
    // Asking takes CPU from what is waited for, so a long wait asks less often.
    await delay(Math.min(15 + waitedMs / 10, 150));
  }
}
