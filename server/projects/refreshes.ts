import pLimit from 'p-limit';

/** The fetches of one mirror, which run one at a time. */
export class Refreshes {
  private readonly stopper = new AbortController();
  private readonly inTurn = pLimit(1);
  private next?: Promise<void>;

  constructor(private readonly fetch: (signal: AbortSignal) => Promise<void>) {}

  /** A fetch under way may have missed the caller's push, so callers share the one that follows it. */
  request(): Promise<void> {
    this.next ??= this.inTurn(() => {
      this.next = undefined;
      return this.fetch(this.stopper.signal);
    });
    return this.next;
  }

  async stop(): Promise<void> {
    this.stopper.abort();
    await this.inTurn(() => {});
  }
}
