// Looks for what must not leave in a push: secrets in any of its commits, and conflict markers in the last.
import { createHash } from 'node:crypto';
import type { PushFinding } from '@/lib/protocol/publishing';
import { gitLines } from '@/server/projects/git';
import { readLargeFile } from '@/server/projects/lfs/large-files';
import { pointerOf } from '@/server/projects/lfs/pointers';
import { mirrorObjects } from '@/server/projects/mirror-objects';
import { MEGABYTE } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import type { Finding, Scanner } from '@/server/secrets/scanner';
import type { FileVersion } from './commit-files';
import { MARKER } from './conflicts';

export interface Leaving {
  commits: string[];
  /** The files of each of them. */
  versions: FileVersion[];
  /** The files that the last of them has changed against the base. */
  last: FileVersion[];
  /** The objects that the remote lacks. */
  objects: Set<string>;
}

export interface Means {
  scanner: Scanner;
  /** It has the content of the files that are in Git LFS. */
  workspace: Executor;
}

type Place = Pick<PushFinding, 'commit' | 'path'>;

const MAX_SCANNED_BYTES = 20 * MEGABYTE;
/** Large files are many, and few of them are text. */
const MAX_SCANNED_LFS_BYTES = 5 * MEGABYTE;
const MAX_LINES = 10;
const MARKED = new RegExp(MARKER);
const KEY_DATA = /^\s*[A-Za-z\d+/]{20,}={0,2}\s*$/;
const MAX_KEY_LINES = 100;

/** Without its NULs, a key in UTF-16 reads like any other. */
const textOf = (bytes: Buffer | undefined): string => String(bytes ?? '').replaceAll('\0', '');

/** Gives each object's text, a few at a time, and nothing for one that is too large. */
async function* textsOf<Item>(
  folder: string,
  items: Item[],
  idOf: (item: Item) => string | undefined,
): AsyncGenerator<[Item, string | undefined]> {
  if (items.length === 0) return;
  const input = items.map((item) => `${idOf(item)}\n`).join('');
  const sizes = await gitLines(['cat-file', '--batch-check=%(objectsize)'], { folder, input });
  const batches: { items: Item[]; bytes: number }[] = [];
  for (const [at, item] of items.entries()) {
    const bytes = Number(sizes[at]);
    const batch = batches.at(-1);
    if (bytes > MAX_SCANNED_BYTES) yield [item, undefined];
    else if (!batch || batch.bytes + bytes > MAX_SCANNED_BYTES) batches.push({ items: [item], bytes });
    else {
      batch.items.push(item);
      batch.bytes += bytes;
    }
  }
  for (const batch of batches) {
    const contents = await mirrorObjects(folder).read(batch.items.map((item) => idOf(item) ?? ''));
    for (const [at, item] of batch.items.entries()) yield [item, textOf(contents[at])];
  }
}

/** A line, with the rest of its block if it is a key's: all keys of one type begin alike. */
function passageAt(lines: string[], at: number): string {
  let end = at + 1;
  while (end < at + MAX_KEY_LINES && KEY_DATA.test(lines[end] ?? '')) end++;
  return lines
    .slice(at, end)
    .map((line) => line.trim())
    .join('\n');
}

function findingOf(place: Place, kind: string, lines: number[], content: string[]): PushFinding {
  const id = createHash('sha256')
    .update(JSON.stringify([place.path, kind, content]))
    .digest('hex')
    .slice(0, 20);
  return { id, kind, commit: place.commit, path: place.path, lines: lines.slice(0, MAX_LINES) };
}

/** One for each kind. */
function findingsAt(place: Place, found: Finding[], lines: string[]): PushFinding[] {
  return [...new Set(found.map(({ kind }) => kind))].map((kind) => {
    const numbers = [...new Set(found.filter((one) => one.kind === kind).map(({ line }) => line))];
    return findingOf(
      place,
      kind,
      numbers,
      numbers.map((line) => passageAt(lines, line - 1)),
    );
  });
}

/** Leaves out what an earlier version had, as often as it had it. */
async function addedBy(
  folder: string,
  version: FileVersion,
  text: string,
  found: Finding[],
): Promise<PushFinding[]> {
  if (found.length === 0) return [];
  const lines = text.split('\n');
  const firstLines = new Set(found.map(({ line }) => lines[line - 1]?.trim()));
  const old = new Set<number>();
  for await (const [, earlier = ''] of textsOf(folder, version.before, (id) => id)) {
    const had = new Map<string, number>();
    for (const passage of earlier
      .split('\n')
      .flatMap((line, at, all) => (firstLines.has(line.trim()) ? passageAt(all, at) : [])))
      had.set(passage, (had.get(passage) ?? 0) + 1);
    for (const line of new Set(found.map((one) => one.line))) {
      const passage = passageAt(lines, line - 1);
      const count = had.get(passage) ?? 0;
      if (count > 0) old.add(line);
      had.set(passage, count - 1);
    }
  }
  return findingsAt(
    version,
    found.filter(({ line }) => !old.has(line)),
    lines,
  );
}

function markersIn(text: string): Finding[] {
  if (!/^[<>]{7}/m.test(text)) return [];
  return text
    .split('\n')
    .flatMap((line, at) => (MARKED.test(line) ? { line: at + 1, kind: 'conflict marker' } : []));
}

export async function findingsIn(
  folder: string,
  leaving: Leaving,
  { scanner, workspace }: Means,
): Promise<PushFinding[]> {
  const findings: PushFinding[] = [];
  const isNew = ({ blob }: FileVersion): boolean => blob !== undefined && leaving.objects.has(blob);
  for await (const [version, text = ''] of textsOf(folder, leaving.last.filter(isNew), ({ blob }) => blob))
    findings.push(...(await addedBy(folder, version, text, markersIn(text))));

  for await (const [version, text] of textsOf(folder, leaving.versions.filter(isNew), ({ blob }) => blob)) {
    if (text === undefined) {
      findings.push(findingOf(version, 'too large to scan', [], [version.blob ?? '']));
      continue;
    }
    const pointer = pointerOf(text);
    const large =
      pointer && pointer.size <= MAX_SCANNED_LFS_BYTES ? await readLargeFile(workspace, pointer) : undefined;
    const content = large ? textOf(large) : text;
    findings.push(...(await addedBy(folder, version, content, await scanner.find(content, version.path))));
  }

  for await (const [commit, text] of textsOf(folder, leaving.commits, (id) => id)) {
    const message = text?.slice(text.indexOf('\n\n') + 2);
    if (message === undefined) findings.push(findingOf({ commit }, 'too large to scan', [], [commit]));
    else findings.push(...findingsAt({ commit }, await scanner.find(message), message.split('\n')));
  }
  return [...new Map(findings.map((finding) => [finding.id, finding])).values()];
}
