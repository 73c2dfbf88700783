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

  /** `leave` takes it out of the queue, with the signal's reason. It does not end a start that has begun. */
  run<Result>(start: () => Promise<Result>, onWait: () => void, leave: AbortSignal): Promise<Result> {
    const limit = this.#limit;
    const waits = limit.activeCount + limit.pendingCount >= limit.concurrency;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(leave.reason);
      if (waits) {
        leave.throwIfAborted();
        leave.addEventListener('abort', giveUp);
        onWait();
      }
      void limit(async () => {
        leave.removeEventListener('abort', giveUp);
        if (waits && leave.aborted) return;
        const starting = Promise.resolve().then(start);
        resolve(starting);
        await endOfTurn(starting);
      });
    });
  }
}

async function endOfTurn(starting: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, LONGEST_TURN_MS).unref()));
  await Promise.race([starting.catch(() => {}), late]);
  clearTimeout(timer);
}
