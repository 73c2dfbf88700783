// ripgrep reads UTF-8, and UTF-16 with a BOM. Other text that Read can show is searched in a decoded copy.
import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextRound } from 'node:timers/promises';
import { SCRATCH } from '@/lib/executor/operation';
import { chunksOf, loadFile } from '@/server/executor/files/load';
import { BOM, detectEncoding, isPdf } from '@/server/platform/encoding';
import { inSearchOrder, ripgrep } from './ripgrep';

/** The copies are held in memory. */
const MAX_BYTES = 32 * 1024 * 1024;
const MAX_FILES = 2000;
const SNIFF_BYTES = 8192;

const BINARY = String.raw`\x00|%PDF-`;
/** A byte that cannot stand where it does in UTF-8. */
const NOT_UTF8 = String.raw`[\xC0\xC1\xF5-\xFF]|[\xC2-\xF4]([^\x80-\xBF]|$)|[\xE0-\xF4][\x80-\xBF]([^\x80-\xBF]|$)|(^|[\x00-\x7F])[\x80-\xBF]`;
/** Without any of these, a pattern matches ASCII alone, which the older encodings spell as UTF-8 does. */
const BEYOND_ASCII = /\P{ASCII}|(?<!\\)(\\\\)*\.|\[\^|\\[wWSDpPxuU]/u;

/** The files in which ripgrep may miss the pattern. `scope` is the arguments that choose among them. */
export async function doubtfulFiles(
  pattern: string,
  scope: string[],
  signal: AbortSignal,
): Promise<string[]> {
  const paths: string[] = [];
  const signs = BEYOND_ASCII.test(pattern) ? `${BINARY}|${NOT_UTF8}` : BINARY;
  const args = ['--files-with-matches', '--text', '--no-unicode', '--regexp', signs, ...scope];
  await ripgrep({ args, separator: '\0', signal, onRecord: (record) => paths.push(record.toString()) > 0 });
  return paths.sort(inSearchOrder);
}

export class DecodedCopies {
  /** The path of each copy's original. */
  readonly originals = new Map<string, string>();
  /** PDFs, and text for which there was no room. */
  readonly leftOut: string[] = [];
  folder?: string;
  #bytes = 0;

  async add(paths: string[], signal: AbortSignal): Promise<void> {
    for (const [index, path] of paths.entries()) {
      if (index % 50 === 49) await nextRound(undefined, { signal });
      try {
        if (!this.#copy(path)) this.leftOut.push(path);
      } catch {
        // A file may have gone since it was listed, and /tmp may be full.
        this.leftOut.push(path);
      }
    }
  }

  remove(): void {
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
  }

  /** Whether the file has a copy now, or is binary and needs none. */
  #copy(path: string): boolean {
    const [start = Buffer.alloc(0)] = chunksOf(path, SNIFF_BYTES);
    if (isPdf(start)) return false;
    if (start.includes(0) && !detectEncoding(start)) return true;
    const { size } = statSync(path);
    if (this.originals.size >= MAX_FILES || this.#bytes + size > MAX_BYTES) return false;

    const bytes = loadFile(path, MAX_BYTES);
    const text = detectEncoding(bytes)?.decode(bytes);
    if (text === undefined) return true;
    this.folder ??= mkdtempSync(`${SCRATCH}/berth-search-`);
    // The copies sort as their originals do.
    const copy = join(this.folder, String(this.originals.size).padStart(6, '0'));
    writeFileSync(copy, text.startsWith(BOM) ? text.slice(1) : text);
    this.originals.set(copy, path);
    this.#bytes += size;
    return true;
  }
}
