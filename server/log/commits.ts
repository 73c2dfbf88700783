import type { Database } from '@/server/db/database';
import { prepared } from '@/server/db/prepared';

/** What one log has to write. Making it changes nothing. */
export interface Write {
  /** Runs in a transaction. */
  store(): void;
  /** Runs once that is on disk. */
  publish(): void;
}

interface Waiting {
  log: object;
  make: () => Write;
  resolve: () => void;
  reject: (error: unknown) => void;
}

/** The commits of all logs in a database. The server's one thread waits for the disk at each, so a crowd shares one. */
class Commits {
  /** Drizzle's own would build its machinery anew for each commit. */
  readonly #transaction: (writes: Write[]) => void;
  readonly #waiting: Waiting[] = [];
  #committedThisRound = false;

  constructor(database: Database) {
    this.#transaction = database.$client.transaction((writes: Write[]) => {
      for (const write of writes) write.store();
    });
  }

  now(write: Write): void {
    this.#transaction([write]);
    write.publish();
  }

  /** At once if it is the first in this round of the event loop, and otherwise with the others at the round's end. */
  soon(log: object, make: () => Write): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ log, make, resolve, reject });
      if (!this.#committedThisRound) this.#round();
    });
  }

  #round(): void {
    this.#committedThisRound = this.#waiting.length > 0;
    if (!this.#committedThisRound) return;
    setImmediate(() => this.#round());
    // A log's next write follows from its last, so it has one in a group.
    const group = new Map<object, Waiting>();
    for (const waiting of this.#waiting.splice(0)) {
      if (group.has(waiting.log)) this.#waiting.push(waiting);
      else group.set(waiting.log, waiting);
    }
    this.#commit([...group.values()]);
  }

  #commit(group: Waiting[]): void {
    let made: (Waiting & { write: Write })[];
    try {
      made = group.map((waiting) => ({ ...waiting, write: waiting.make() }));
      this.#transaction(made.map(({ write }) => write));
    } catch (error) {
      // Only the one at fault should fail.
      if (group.length > 1) for (const waiting of group) this.#commit([waiting]);
      else group[0]?.reject(error);
      return;
    }
    for (const { write, resolve, reject } of made) {
      try {
        write.publish();
        resolve();
      } catch (error) {
        reject(error);
      }
    }
  }
}

export const commitsOf = prepared((database) => new Commits(database));
