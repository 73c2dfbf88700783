import type { Effect } from '@/lib/executor/operation';
import { orAbort } from '@/server/platform/abort';
import { Refusal } from '@/server/platform/refusal';

/** The one gatekeeper of a session's files. While somebody holds it, nothing else from the server changes them. */
export class WorkspaceLock {
  readonly #writes = new Set<Promise<unknown>>();
  readonly #finishing = new Set<Promise<unknown>>();
  /** Ends when the last in line has let go. */
  #line?: Promise<unknown>;
  #repair?: () => Promise<void>;
  #doing?: string;

  get busy(): boolean {
    return this.#held || this.#doing !== undefined || this.#writes.size > 0 || this.finishing;
  }

  /** Whether any work that was handed to `finish` is under way. */
  get finishing(): boolean {
    return this.#finishing.size > 0;
  }

  /**
   * For an agent's work that Stop does not cut short, such as a task's merge. It holds up no write, and its own
   * steps wait for the lock. So whoever needs the agents at rest waits for it first, or refuses.
   */
  finish<Result>(work: Promise<Result>): Promise<Result> {
    this.#finishing.add(work);
    return work.finally(() => this.#finishing.delete(work));
  }

  async finished(): Promise<void> {
    while (this.finishing) await Promise.allSettled(this.#finishing);
  }

  /**
   * Lets one of people's larger actions, such as a push or a rewind, run at a time, and refuses a second.
   * It holds up no write by itself. `doing` completes "The session is ...".
   */
  async claim<Result>(doing: string, work: () => Promise<Result>): Promise<Result> {
    if (this.#doing)
      throw new Refusal(409, 'busy', `The session is ${this.#doing}. Try again when that is done.`);
    this.#doing = doing;
    try {
      return await work();
    } finally {
      this.#doing = undefined;
    }
  }

  /** Waits for earlier holders and for the writes under way, but not for programs that already run. */
  alone<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = Promise.allSettled([this.#line, ...this.#writes]).then(async () => {
      await this.#repair?.();
      this.#repair = undefined;
      return work();
    });
    const line = Promise.allSettled([result]).then(() => {
      if (this.#line === line) this.#line = undefined;
    });
    this.#line = line;
    return result;
  }

  /** Nobody gets past until `repair` has succeeded. Whoever wants to tries it again, and gets its error. */
  owe(repair: () => Promise<void>): void {
    this.#repair = repair;
  }

  async admit<Result>(effect: Effect, call: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    if (effect === 'none') return call();
    // Nothing may come between the last look and the call.
    while (this.#held) await this.settled(signal);
    if (effect === 'runs') return call();
    const write = call();
    this.#writes.add(write);
    return write.finally(() => this.#writes.delete(write));
  }

  async settled(signal?: AbortSignal): Promise<void> {
    while (this.#held) await orAbort(this.#line ?? this.alone(() => Promise.resolve()), signal);
  }

  get #held(): boolean {
    return this.#line !== undefined || this.#repair !== undefined;
  }
}
