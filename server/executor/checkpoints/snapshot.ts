// Brings the store's index up to date with the workspace. A snapshot's message says all that its tree does not.
import { access, constants, lstat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { EMPTY_TREE, headsOf, type Manifest, manifest, type StoreTerms } from '@/lib/executor/checkpoints';
import { OperationFailure } from '@/lib/executor/operation';
import {
  MAX_CHECKPOINT_FILE_BYTES,
  MAX_IGNORED_FILE_BYTES,
  type UncoveredPath,
} from '@/lib/protocol/checkpoints';
import { BORROWING, entriesOf, foldersAbove, git, listOf, onDisk, shown } from './git';
import { positionAt, readPosition, saveMerge } from './position';
import { commitIndex, commitTree, STAGING } from './store';
import { existingFiles } from './swap';
import { addFiles, amended, byPath, changesBetween, GITLINK, newTree, notInIndex, setEntries } from './trees';

export interface Snapshot extends Manifest {
  commit: string;
}

const STATUS = 'status --porcelain -z --no-renames --untracked-files=all --ignored=matching'.split(' ');
const MB = 1024 * 1024;
/** A build can leave any number of them, and they are hashed for each checkpoint. */
const MAX_IGNORED_FILES = 1000;
const MAX_IGNORED_BYTES = 8 * MB;

export async function snapshot({ start, maxBytes }: StoreTerms): Promise<Snapshot> {
  const uncovered: UncoveredPath[] = [];
  const gone: string[] = [];
  const changed: string[] = [];
  let bytes = 0;
  const [first, position] = await Promise.all([git(STATUS), readPosition(start)]);
  const status = position && (await followCommitted(first, headsOf(position))) ? await git(STATUS) : first;
  for (const entry of entriesOf(status)) {
    const [state, path] = [entry[1], entry.slice(3)];
    if (state === ' ' || path.startsWith(`${STAGING}/`)) continue;
    if (state === '!') uncovered.push({ path, reason: 'ignored' });
    else if (path.endsWith('/')) uncovered.push({ path, reason: 'repository' });
    else {
      const found = state === 'D' ? undefined : await inspect(path);
      if (typeof found === 'number') {
        changed.push(path);
        bytes += found;
        continue;
      }
      gone.push(path);
      if (found) uncovered.push({ path, reason: found });
    }
  }
  if (bytes > maxBytes) {
    throw new OperationFailure(
      'no_space',
      `The new and changed files take ${Math.ceil(bytes / MB)} MB, and checkpoints are limited to ${maxBytes / MB} MB. Delete some, or list them in .gitignore.`,
    );
  }
  await forget(gone);
  await addFiles(changed);
  const extra = await commitFiles(await smallIgnored(uncovered));
  const facts = { uncovered, position, extra, ...(position?.merging.length ? await saveMerge() : {}) };
  return { ...facts, commit: await commitIndex(facts) };
}

/**
 * A commit can have a file that git would ignore, such as `.env.example`. Left out, it would come back as a deletion.
 * Says whether the index lacked any.
 */
async function followCommitted(status: string, heads: string[]): Promise<boolean> {
  const uncovered = entriesOf(status)
    .filter((entry) => entry.startsWith('!'))
    .map((entry): UncoveredPath => ({ path: entry.slice(3), reason: 'ignored' }));
  if (uncovered.length === 0) return false;
  const isIgnored = leftOutOf({ uncovered });
  // A damaged repository must not keep the files from being saved.
  const lacking = await Promise.all(heads.map((head) => notInIndex(head, BORROWING).catch(() => [])));
  const files = byPath(lacking.flat().filter(({ path, mode }) => mode !== GITLINK && isIgnored(path)));
  const present = await existingFiles([...files.keys()]);
  await setEntries(present.flatMap((path) => files.get(path) ?? []));
  return present.length > 0;
}

/** Those nearest the root are looked at, and of those the smallest are taken. */
async function smallIgnored(uncovered: UncoveredPath[]): Promise<string[]> {
  const nearest = uncovered
    .filter(({ path, reason }) => reason === 'ignored' && !path.endsWith('/'))
    .map(({ path }) => ({ path, depth: path.split('/').length }))
    .sort((a, b) => a.depth - b.depth)
    .slice(0, MAX_IGNORED_FILES);
  const sizes = await Promise.all(nearest.map(({ path }) => inspect(path)));
  let bytes = 0;
  return nearest
    .flatMap(({ path }, at) => (typeof sizes[at] === 'number' ? [{ path, size: sizes[at] }] : []))
    .sort((a, b) => a.size - b.size)
    .filter(({ size }) => size <= MAX_IGNORED_FILE_BYTES && (bytes += size) <= MAX_IGNORED_BYTES)
    .map(({ path }) => path);
}

/** Saves files apart from the index, which would go on following them. */
export async function commitFiles(paths: string[]): Promise<string | undefined> {
  return paths.length > 0 ? commitTree(await newTree({}, (env) => addFiles(paths, env))) : undefined;
}

export async function forget(paths: string[]): Promise<void> {
  if (paths.length > 0)
    await git(['update-index', '--force-remove', '-z', '--stdin'], { input: listOf(paths) });
}

async function messageOf(commit: string): Promise<unknown> {
  const text = shown(await git(['cat-file', 'commit', commit]));
  return JSON.parse(text.slice(text.indexOf('\n\n')));
}

export async function readSnapshot(commit: string): Promise<Snapshot> {
  return { ...manifest.parse(await messageOf(commit)), commit };
}

/** In 0.1.0 the message was only the list of what is left out. */
export async function upgraded(commit: string, { start }: StoreTerms, at?: string): Promise<Snapshot> {
  const message = await messageOf(commit);
  if (!Array.isArray(message)) return { ...manifest.parse(message), commit };
  const facts = manifest.parse({ uncovered: message, position: at && (await positionAt(start, at)) });
  return { ...facts, commit: await commitTree(`${commit}^{tree}`, facts) };
}

/** The later snapshot, with some paths as the earlier one has them. If the repository has moved, the earlier one. */
export async function withEarlier(
  { commit, ...later }: Snapshot,
  earlier: Snapshot,
  paths: string[],
): Promise<Snapshot> {
  // Those paths lack what has been merged since, and a rewind would take that for the session's own undoing.
  if (!isDeepStrictEqual(later.position, earlier.position)) return earlier;
  const names = new Set(paths);
  const isNamed = (path: string): boolean =>
    names.has(path) || foldersAbove(path).some((above) => names.has(`${above}/`));
  const mixed = async (now = EMPTY_TREE, then = EMPTY_TREE): Promise<string> => {
    const back = (await changesBetween(now, then)).filter(({ path }) => isNamed(path));
    return amended(
      `${now}^{tree}`,
      back.map(({ after }) => after),
    );
  };
  const extra = (later.extra ?? earlier.extra) && (await commitTree(await mixed(later.extra, earlier.extra)));
  const facts = { ...later, extra };
  return { ...facts, commit: await commitTree(await mixed(commit, earlier.commit), facts) };
}

/** Tells the paths that may have been there, although the snapshot's tree lacks them. */
export function leftOutOf({ uncovered }: Manifest): (path: string) => boolean {
  const names = new Set(uncovered.map(({ path }) => path.replace(/\/$/, '')));
  return (path) => [path, ...foldersAbove(path)].some((name) => names.has(name));
}

/** A file's size, or why it is left out, or nothing if there is no file. */
async function inspect(path: string): Promise<number | UncoveredPath['reason'] | undefined> {
  const stats = await lstat(onDisk(path)).catch(() => undefined);
  if (stats?.isSymbolicLink()) return stats.size;
  if (stats?.isDirectory()) return 'repository';
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_CHECKPOINT_FILE_BYTES) return 'large';
  return access(onDisk(path), constants.R_OK).then(
    () => stats.size,
    () => 'unreadable',
  );
}
