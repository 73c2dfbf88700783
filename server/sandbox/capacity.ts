/** A sandbox that has been idle, or has waited for a person, this long gives its place to one that waits. */
const GRACE_MS = 5000;
const REVIEW_MS = 1000;

export interface Tenant {
  /** Nothing while it is held. */
  readonly idleSince?: number;
  /** Nothing unless it is idle, or all who hold it wait for a person. */
  readonly unusedSince?: number;
  /** Stops it, after which it leaves. */
  evict(): void;
}

interface Waiter {
  enter(): void;
  giveUp(): void;
  onWait(ahead: number): void;
}

/** How many sandboxes run at once. Further ones start in the order of their coming. */
export class Capacity {
  readonly #running = new Set<Tenant>();
  readonly #waiting = new Map<Tenant, Waiter>();
  #timer?: NodeJS.Timeout;

  constructor(private readonly max: number) {}

  get free(): number {
    return this.max - this.#running.size;
  }

  /** Says whether it got a place; it did not if it left while it waited. */
  admit(tenant: Tenant, onWait: Waiter['onWait']): Promise<boolean> {
    if (this.#running.has(tenant)) return Promise.resolve(true);
    return new Promise((resolve) => {
      this.#waiting.set(tenant, { enter: () => resolve(true), giveUp: () => resolve(false), onWait });
      this.#review();
    });
  }

  /** For one that is running already. */
  count(tenant: Tenant): void {
    this.#running.add(tenant);
  }

  cancel(tenant: Tenant): void {
    this.#waiting.get(tenant)?.giveUp();
    this.#waiting.delete(tenant);
  }

  leave(tenant: Tenant): void {
    this.cancel(tenant);
    if (this.#running.delete(tenant)) this.#review();
  }

  #review(): void {
    clearTimeout(this.#timer);
    for (const [tenant, waiter] of this.#waiting) {
      if (this.free <= 0) break;
      this.#waiting.delete(tenant);
      this.#running.add(tenant);
      waiter.enter();
    }
    if (this.#waiting.size === 0) return;
    this.#timer = setTimeout(() => this.#review(), REVIEW_MS).unref();
    for (const [ahead, waiter] of [...this.#waiting.values()].entries()) waiter.onWait(ahead);
    const since = ({ unusedSince = Infinity }: Tenant): number => unusedSince;
    const unused = [...this.#running].filter((tenant) => since(tenant) <= Date.now() - GRACE_MS);
    unused.sort((a, b) => since(a) - since(b));
    // One that waits is in the middle of a turn, and has more to lose.
    (unused.find(({ idleSince }) => idleSince !== undefined) ?? unused[0])?.evict();
  }
}
