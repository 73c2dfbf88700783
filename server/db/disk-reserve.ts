import { randomBytes } from 'node:crypto';
import { statfsSync, statSync, truncateSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Listeners } from '@/server/platform/listeners';
import { logger } from '@/server/platform/logger';

const MAX_BYTES = 32 * 2 ** 20;
const MAX_SHARE_OF_DISK = 0.1;
const PIECES = 8;
const LOOK_EVERY_MS = 1000;

/**
 * Space that is set aside in the data folder. On a full disk it lets Berth store what was under way, start, and
 * delete a session, since even deleting writes to the database.
 */
export class DiskReserve {
  readonly #file: string;
  readonly #bytes: number;
  readonly #pieceBytes: number;
  readonly #timer = setInterval(() => this.#tend(), LOOK_EVERY_MS).unref();
  readonly #listeners = new Listeners();
  #full = false;
  #filling?: Promise<void>;

  constructor(private readonly dataDir: string) {
    const { blocks, bsize } = statfsSync(dataDir);
    this.#file = join(dataDir, 'reserve');
    this.#pieceBytes = Math.floor(Math.min(MAX_BYTES, blocks * bsize * MAX_SHARE_OF_DISK) / PIECES);
    this.#bytes = this.#pieceBytes * PIECES;
    this.makeRoom();
    this.#tend();
  }

  /** Whether new work has to wait or be refused. */
  isFull(): boolean {
    const room = this.#free() + this.#held();
    // It takes more room to start again than to go on, so that work does not start and stop at every write.
    const full = room < this.#bytes * (this.#full ? 3 : 2);
    if (full === this.#full) return full;
    this.#full = full;
    if (full) logger.error({ folder: this.dataDir }, 'The disk is full. Agents wait until there is room');
    else {
      logger.info({ folder: this.dataDir }, 'The disk has room again');
      // The caller may be in the middle of a write.
      setImmediate(() => this.#listeners.announce());
    }
    return full;
  }

  /** Call it just before a write. It gives up one piece at a time, because what filled the disk may take that too. */
  makeRoom(): void {
    if (this.#free() >= this.#pieceBytes / 2 || !this.isFull()) return;
    try {
      const held = this.#held();
      if (held > 0) truncateSync(this.#file, Math.max(0, held - this.#pieceBytes));
    } catch (error) {
      logger.warn({ err: error }, 'The reserve of disk space could not be used');
    }
  }

  /** Returns the function that unsubscribes. */
  onRoom(listener: () => void): () => void {
    return this.#listeners.subscribe(listener);
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#filling;
  }

  #tend(): void {
    if (this.isFull() || this.#filling || this.#held() >= this.#bytes) return;
    this.#filling = this.#fill()
      .catch((error: unknown) => logger.debug({ err: error }, 'No disk space could be set aside'))
      .finally(() => (this.#filling = undefined));
  }

  async #fill(): Promise<void> {
    // Zeros would take no space on a file system that compresses.
    const noise = randomBytes(Math.min(this.#pieceBytes, 2 ** 20));
    while (!this.#full && this.#held() < this.#bytes) await appendFile(this.#file, noise);
  }

  #free(): number {
    try {
      const { bavail, bsize } = statfsSync(this.dataDir);
      return bavail * bsize;
    } catch {
      // Whatever ails the folder, the next write will name it.
      return Infinity;
    }
  }

  #held(): number {
    try {
      return statSync(this.#file).size;
    } catch {
      return 0;
    }
  }
}
