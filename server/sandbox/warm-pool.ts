import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import { runCommand } from '@/lib/executor/commands';
import { findPaths, removePath, writeFile } from '@/lib/executor/files';
import { pathKinds } from '@/lib/executor/paths';
import { findFiles, searchText } from '@/lib/executor/search';
import { editText, readLines } from '@/lib/executor/text';
import { openPort } from '@/lib/executor/tunnels';
import { newId } from '@/server/platform/ids';
import { logger } from '@/server/platform/logger';
import type { Capacity } from './capacity';
import { PROXY_PORT } from './network/proxy-environment';
import type { Executor, Sandbox } from './sandbox';

/** The session that took one has its checkout to do, and should not share the machine with a start. */
const REFILL_DELAY_MS = 2000;
const FOLDER = '/tmp/berth-rehearsal';
const FILE = `${FOLDER}/notes.txt`;
const HIDDEN = { patterns: [] };

interface Dependencies {
  size: number;
  dataDir: string;
  capacity: Capacity;
  /** The ids that sessions have. */
  known(): Set<string>;
  get(id: string): Sandbox;
  remove(id: string): Promise<void>;
}

/**
 * Empty sandboxes that are started ahead, for new sessions to take. Their ids are kept in a file, so that the next
 * server removes those that a crash left. It is not the database, since a restored backup would list ids that
 * sessions have taken since.
 */
export class WarmPool {
  /** Each with the function that lets it go idle. */
  readonly #warm = new Map<string, () => void>();
  readonly #file: string;
  #leftOver: string[];
  readonly #inTurn = pLimit(1);
  #timer?: NodeJS.Timeout;
  #closed = false;

  constructor(private readonly dependencies: Dependencies) {
    this.#file = join(dependencies.dataDir, 'warm-sandboxes.json');
    this.#leftOver = this.#read();
  }

  /** The id of a sandbox that is running or starting, if there is one. */
  take(): string | undefined {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.fill(), REFILL_DELAY_MS).unref();
    const [id, release] = [...this.#warm][0] ?? [];
    if (id === undefined) return undefined;
    this.#warm.delete(id);
    this.#write();
    release?.();
    return id;
  }

  fill(): void {
    this.#inTurn(() => this.#fill()).catch((error: unknown) => {
      if (!this.#closed) logger.warn({ err: error }, 'Could not start a sandbox ahead');
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#inTurn(() => {});
    this.#leftOver.push(...this.#warm.keys());
    this.#warm.clear();
    await this.#removeLeftOver().catch((error: unknown) =>
      logger.warn({ err: error }, 'The sandboxes that were started ahead stay until the next start'),
    );
  }

  async #fill(): Promise<void> {
    const { size, capacity } = this.dependencies;
    await this.#removeLeftOver();
    // Never the last place, which a session that wakes may need.
    while (!this.#closed && this.#warm.size < size && capacity.free > 1) {
      const id = newId();
      const sandbox = this.dependencies.get(id);
      this.#warm.set(id, sandbox.hold());
      this.#write();
      await rehearse(sandbox);
    }
  }

  async #removeLeftOver(): Promise<void> {
    if (this.#leftOver.length === 0) return;
    const known = this.dependencies.known();
    await Promise.all(
      this.#leftOver.filter((id) => !known.has(id)).map((id) => this.dependencies.remove(id)),
    );
    this.#leftOver = [];
    this.#write();
  }

  #read(): string[] {
    try {
      return z.array(z.string()).parse(JSON.parse(readFileSync(this.#file, 'utf8')));
    } catch {
      return [];
    }
  }

  #write(): void {
    writeFileSync(`${this.#file}.new`, JSON.stringify([...this.#leftOver, ...this.#warm.keys()]));
    renameSync(`${this.#file}.new`, this.#file);
  }
}

/** Makes an agent's commonest calls on a scratch file, since each takes several times as long on its first use. */
async function rehearse(sandbox: Executor): Promise<void> {
  const path = FILE;
  const { hash } = await sandbox.call(writeFile, { path }, { body: Buffer.from('one\ntwo\nthree\n') });
  await sandbox.call(findPaths, { paths: [path] });
  await sandbox.call(pathKinds, { paths: [path] });
  await sandbox.call(readLines, { path, firstLine: 1, maxLines: 10, maxLineChars: 80, maxChars: 800 });
  const edits = [{ oldText: 'two', newText: 'half', all: false }];
  await sandbox.call(editText, { path, expectedHash: hash, edits });
  await sandbox.call(findFiles, { folder: FOLDER, pattern: '**/*.txt', limit: 10, hidden: HIDDEN });
  await sandbox.call(searchText, {
    path: FOLDER,
    pattern: 'half',
    mode: 'content',
    globs: [],
    globBase: FOLDER,
    ignoreCase: false,
    multiline: false,
    onlyMatching: false,
    before: 0,
    after: 0,
    hidden: HIDDEN,
    offset: 0,
    limit: 10,
  });
  await sandbox.call(openPort, { port: PROXY_PORT });
  await sandbox.call(runCommand, { id: 'rehearsal', command: 'git --version', cwd: FOLDER });
  await sandbox.call(removePath, { path: FOLDER });
}
