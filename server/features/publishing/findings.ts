// Looks for what must not leave in a push: secrets in any of its commits, and conflict markers in the last.
import { hash } from 'node:crypto';
import { posix } from 'node:path';
import type { PushFinding } from '@/lib/protocol/publishing';
import { cutLine } from '@/lib/text/cut';
import { gitLines } from '@/server/projects/git';
import { readLargeFile } from '@/server/projects/lfs/large-files';
import { pointerOf } from '@/server/projects/lfs/pointers';
import { mirrorObjects } from '@/server/projects/mirror-objects';
import { MEGABYTE } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import { filesWithin } from '@/server/secrets/compressed';
import type { Finding, Scanner } from '@/server/secrets/scanner';
import type { FileVersion } from './commit-files';
import { MARKER } from './conflicts';

export interface OutgoingCommits {
  commits: string[];
  /** The files of each of them. */
  versions: FileVersion[];
  /** The files that the last of them has changed against the base. */
  last: FileVersion[];
  /** The objects that the remote lacks. */
  objects: Set<string>;
}

export interface Scanning {
  scanner: Scanner;
  /** It has the content of the files that are in Git LFS. */
  workspace: Executor;
}

type Place = Pick<PushFinding, 'commit' | 'path'>;

const MAX_SCANNED_BYTES = 20 * MEGABYTE;
const MAX_NAME_CHARS = 100;
const MAX_LINES = 10;
const MARKED = new RegExp(MARKER);
const KEY_DATA = /^\s*[A-Za-z\d+/]{20,}={0,2}\s*$/;
const MAX_KEY_LINES = 100;

/** Without its NULs, a key in UTF-16 reads like any other. */
const textOf = (bytes: Buffer | undefined): string => String(bytes ?? '').replaceAll('\0', '');

/** Gives each object's bytes, a few at a time, and nothing for one that is too large. */
async function* contentsOf<Item>(
  folder: string,
  items: Item[],
  idOf: (item: Item) => string | undefined,
): AsyncGenerator<[Item, Buffer | undefined]> {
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
    for (const [at, item] of batch.items.entries()) yield [item, contents[at]];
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
  const id = hash('sha256', JSON.stringify([place.path, kind, content])).slice(0, 20);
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
  for await (const [, earlier] of contentsOf(folder, version.before, (id) => id)) {
    const had = new Map<string, number>();
    for (const passage of textOf(earlier)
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

/** Gives nothing if the file, or what is packed in it, is too large. */
async function secretsIn(
  folder: string,
  version: FileVersion,
  blob: Buffer,
  { scanner, workspace }: Scanning,
): Promise<PushFinding[] | undefined> {
  const pointer = pointerOf(textOf(blob));
  if (pointer && pointer.size > MAX_SCANNED_BYTES) return undefined;
  const bytes = (pointer && (await readLargeFile(workspace, pointer))) ?? blob;
  const packed = await filesWithin({ name: posix.basename(version.path), bytes }, MAX_SCANNED_BYTES);
  if (!packed) return undefined;

  const text = textOf(bytes);
  const findings = await addedBy(folder, version, text, await scanner.find(text, version.path));
  for (const file of packed) {
    const content = textOf(file.bytes);
    const where = `, packed as ${cutLine(file.name, MAX_NAME_CHARS)}`;
    const found = (await scanner.find(content, file.name)).map(({ line, kind }) => ({
      line,
      kind: kind + where,
    }));
    if (found.length > 0) findings.push(...findingsAt(version, found, content.split('\n')));
  }
  return findings;
}

export async function findingsIn(
  folder: string,
  leaving: OutgoingCommits,
  means: Scanning,
): Promise<PushFinding[]> {
  const findings: PushFinding[] = [];
  const isNew = ({ blob }: FileVersion): boolean => blob !== undefined && leaving.objects.has(blob);
  for await (const [version, bytes] of contentsOf(folder, leaving.last.filter(isNew), ({ blob }) => blob)) {
    const text = textOf(bytes);
    findings.push(...(await addedBy(folder, version, text, markersIn(text))));
  }

  for await (const [version, bytes] of contentsOf(
    folder,
    leaving.versions.filter(isNew),
    ({ blob }) => blob,
  )) {
    const found = bytes && (await secretsIn(folder, version, bytes, means));
    findings.push(...(found ?? [findingOf(version, 'too large to scan', [], [version.blob ?? ''])]));
  }

  for await (const [commit, bytes] of contentsOf(folder, leaving.commits, (id) => id)) {
    const text = bytes && textOf(bytes);
    const message = text?.slice(text.indexOf('\n\n') + 2);
    if (message === undefined) findings.push(findingOf({ commit }, 'too large to scan', [], [commit]));
    else findings.push(...findingsAt({ commit }, await means.scanner.find(message), message.split('\n')));
  }
  return [...new Map(findings.map((finding) => [finding.id, finding])).values()];
}
