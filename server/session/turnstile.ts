import { setImmediate as nextRound } from 'node:timers/promises';
import pLimit from 'p-limit';

/**
 * Lets one caller through in each round of the event loop, in the order of their coming.
 *
 * A step takes several rounds. If all replies that are ready went on at once, their steps would advance side by side,
 * all end late, and meet again at their next replies. In single file they end, and come back, apart.
 */
export function turnstile(): () => Promise<void> {
  const inTurn = pLimit(1);
  return () => new Promise((pass) => void inTurn(() => nextRound(pass())));
}
