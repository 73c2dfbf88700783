import { lstatSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { matchPaths, pathKinds } from '@/lib/executor/paths';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { bestMatches } from '@/lib/text/best-matches';
import { spelledOnDisk } from '@/server/executor/files/real-path';
import { type Handler, handle } from '@/server/executor/handler';
import { ripgrep } from '@/server/executor/search/ripgrep';

/** Listing may take up one part in this many of the time for which a person keeps typing. */
const REST_FACTOR = 5;
const PATIENCE_MS = 100;
const KEPT_MS = 15 * 60_000;
const MAX_PATHS = 1_000_000;

/** A folder's files and folders, kept between keystrokes. A small folder is always current, a large one a moment late. */
class PathList {
  #known?: { paths: string[]; staleAt: number; slow: boolean };
  #listing?: Promise<string[]>;
  #forget?: NodeJS.Timeout;

  constructor(private readonly folder: string) {}

  async paths(): Promise<string[]> {
    const known = this.#known;
    if (known && performance.now() < known.staleAt) return known.paths;
    this.#listing ??= this.#list().finally(() => {
      this.#listing = undefined;
    });
    // There is no use in waiting for a listing that took too long the last time.
    return known
      ? Promise.race([this.#listing, sleep(known.slow ? 0 : PATIENCE_MS, known.paths)])
      : this.#listing;
  }

  async #list(): Promise<string[]> {
    const began = performance.now();
    const files: string[] = [];
    const folders = new Set<string>();
    const skipped = Buffer.byteLength(this.folder) + 1;
    const onRecord = (record: Buffer): boolean => {
      const path = record.toString('utf8', skipped);
      for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) {
        const folder = path.slice(0, end + 1);
        if (folders.has(folder)) break;
        folders.add(folder);
      }
      return files.push(path) < MAX_PATHS;
    };
    // The listing outlives the keystroke that started it, since the next one needs it too.
    const { signal } = new AbortController();
    await ripgrep({ args: ['--files', '--', this.folder], separator: '\0', signal, onRecord });

    const now = performance.now();
    const took = now - began;
    this.#known = {
      paths: [...folders, ...files],
      staleAt: now + took * REST_FACTOR,
      slow: took > PATIENCE_MS,
    };
    clearTimeout(this.#forget);
    this.#forget = setTimeout(() => (this.#known = undefined), KEPT_MS).unref();
    return this.#known.paths;
  }
}

const workspace = new PathList(WORKSPACE);

function kindOf(path: string): 'file' | 'folder' | 'broken link' | null {
  try {
    const { written } = spelledOnDisk(path);
    if (!lstatSync(written, { throwIfNoEntry: false })) return null;
    const target = statSync(written, { throwIfNoEntry: false });
    return target ? (target.isDirectory() ? 'folder' : 'file') : 'broken link';
  } catch {
    return null;
  }
}

export const pathHandlers: Handler[] = [
  handle(matchPaths, async ({ query, limit }) => ({
    paths: bestMatches(await workspace.paths(), query, limit),
  })),
  handle(pathKinds, ({ paths }) => ({ kinds: paths.map(kindOf) })),
];
