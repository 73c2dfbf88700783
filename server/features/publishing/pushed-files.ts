// The files that a push changes as the session's own work: not those that the base brought, or that the branch has already.
// And whether it keeps the commits that it replaces.
import type { PushedFile } from '@/lib/protocol/publishing';
import {
  EMPTY_TREE,
  filesBetween,
  filesOfCommits,
  type FileVersion,
  forkPoint,
  forkPoints,
  walk,
} from './commit-files';

interface Push {
  commit: string;
  bases: string[];
  /** The branch's tip on the remote. */
  pushedCommit: string | null;
  /** The push replaces that tip. Otherwise it can succeed only once it has it. */
  overwrites?: boolean;
}

const GONE = 'gone';

/** A rename is a removal and an addition. */
function* editsOf(versions: FileVersion[]): Generator<{ path: string; from: string; to: string }> {
  for (const { path, oldPath, entries } of versions) {
    const [from = GONE, to = GONE] = [entries[0], entries.at(-1)];
    if (oldPath !== undefined) yield { path: oldPath, from, to: GONE };
    yield { path, from: oldPath === undefined ? from : GONE, to };
  }
}

function editsByPath(versions: FileVersion[]): Map<string, string> {
  const edits = new Map<string, string>();
  for (const { path, from, to } of editsOf(versions))
    edits.set(path, `${edits.get(path) ?? ''} ${from} ${to}`);
  return edits;
}

/** Against each fork point, since a merge into the base goes by them all. */
async function editsAgainstBase(folder: string, tip: string, bases: string[]): Promise<Map<string, string>> {
  const points = await forkPoints(folder, tip, bases);
  return editsByPath((await Promise.all(points.map((point) => filesBetween(folder, point, tip)))).flat());
}

/** The paths where the branch stands otherwise against its base than it did at `tip`. A merge cannot hide one. */
async function changedSince(
  folder: string,
  tip: string,
  { commit, bases }: Push,
  has: Map<string, string>,
): Promise<Set<string>> {
  const had = await editsAgainstBase(folder, tip, bases);
  const differing = editsByPath(await filesBetween(folder, tip, commit));
  return new Set([
    ...[...has.keys()].filter((path) => has.get(path) !== had.get(path)),
    // The base may have got the branch's version meanwhile.
    ...[...had.keys()].filter((path) => !has.has(path) && differing.has(path)),
  ]);
}

async function lastingPaths(folder: string, push: Push): Promise<Set<string>> {
  const { commit, bases, pushedCommit } = push;
  const has = await editsAgainstBase(folder, commit, bases);
  if (!pushedCommit) return new Set(has.keys());
  const changed = await changedSince(folder, pushedCommit, push, has);
  const parted = await forkPoint(folder, commit, [pushedCommit]);
  if (parted === pushedCommit) return changed;
  // What others have pushed, and the workspace has yet to take, is no change of the session's.
  const sinceParting = parted === EMPTY_TREE ? has : await changedSince(folder, parted, push, has);
  return new Set([...changed].filter((path) => sinceParting.has(path) || (push.overwrites && has.has(path))));
}

/** `folder` has the commit and the mirror's objects. */
export async function pushedFiles(folder: string, push: Push): Promise<PushedFile[]> {
  const { commit, bases, pushedCommit } = push;
  if (commit === pushedCommit) return [];
  const pushed = pushedCommit ? [pushedCommit] : [];
  const versionsOf = async (tips: string[], others: string[]): Promise<FileVersion[]> =>
    tips.length > 0 ? filesOfCommits(folder, await walk(folder, tips, others)) : [];
  const [lasting, versions, replaced] = await Promise.all([
    lastingPaths(folder, push),
    versionsOf([commit], [...bases, ...pushed]),
    versionsOf(pushed, [...bases, commit]),
  ]);
  // A rebase makes new commits of the versions that the branch has.
  const known = new Set([...editsOf(replaced)].map(({ path, to }) => `${to} ${path}`));
  const passing = [...editsOf(versions)].filter(({ path, to }) => !known.has(`${to} ${path}`));
  return [...new Set([...lasting, ...passing.map(({ path }) => path)])]
    .sort()
    .map((path) => ({ path, inHistoryOnly: !lasting.has(path) }));
}

/**
 * How many commits of the remote's branch a push after a rebase would lose. The rebase ran in the sandbox, so its word
 * is not taken. A commit needs no copy if its files are still as the branch has them, or the base has changed them.
 */
export async function countUncopied(folder: string, { commit, bases, pushedCommit }: Push): Promise<number> {
  if (!pushedCommit) return 0;
  const marked = async (tip: string, others: string[]): Promise<string[]> =>
    (await walk(folder, [tip], others, '--no-merges', '--format=%H %ae %at %s')).filter(
      (line) => !line.startsWith('commit '),
    );
  const copies = new Set((await marked(commit, [pushedCommit])).map((line) => line.slice(41)));
  const missing = (await marked(pushedCommit, [commit])).filter((line) => !copies.has(line.slice(41)));
  if (missing.length === 0) return 0;
  const [before, now] = await Promise.all([
    forkPoint(folder, pushedCommit, bases),
    forkPoint(folder, commit, bases),
  ]);
  const fromBase = editsByPath(await filesBetween(folder, before, now));
  const differing = editsByPath(await filesBetween(folder, pushedCommit, commit));
  const versions = await filesOfCommits(
    folder,
    missing.map((line) => line.slice(0, 40)),
  );
  return new Set(
    versions.filter(({ path }) => differing.has(path) && !fromBase.has(path)).map((file) => file.commit),
  ).size;
}
