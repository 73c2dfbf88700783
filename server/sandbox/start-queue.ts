import pLimit, { type LimitFunction } from 'p-limit';

/** A start that takes longer is waiting for something other than the processor. */
const LONGEST_TURN_MS = 5000;

/**
 * Lets sandboxes start a few at a time. Each start keeps more than one core busy, so a crowd of them would starve
 * the sessions at work, and one another until they timed out.
 */
export class StartQueue {
  readonly #limit: LimitFunction;

  constructor(atOnce: number) {
    this.#limit = pLimit(atOnce);
  }

  run<Result>(start: () => Promise<Result>, onWait: () => void): Promise<Result> {
    const limit = this.#limit;
    if (limit.activeCount + limit.pendingCount >= limit.concurrency) onWait();
    return new Promise((resolve) => {
      void limit(async () => {
        const starting = Promise.resolve().then(start);
        resolve(starting);
        await new Promise((over) => {
          const timer = setTimeout(over, LONGEST_TURN_MS).unref();
          void Promise.allSettled([starting])
            .then(over)
            .then(() => clearTimeout(timer));
        });
      });
    });
  }
}
