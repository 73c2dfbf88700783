// The files that a push changes as the session's own work: not those that the base brought, or that the branch has already.
import type { PushedFile } from '@/lib/protocol/publishing';
import { filesBetween, filesOfCommits, type FileVersion, forkPoint, walk } from './commit-files';

interface Push {
  commit: string;
  bases: string[];
  /** The branch's tip on the remote. */
  pushedCommit: string | null;
  /** The files that `commit` has changed against its base. */
  last: FileVersion[];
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

const editsByPath = (versions: FileVersion[]): Map<string, string> =>
  new Map([...editsOf(versions)].map(({ path, from, to }) => [path, `${from} ${to}`]));

/** The paths where the branch stands otherwise against its base than it did at `tip`. A merge cannot hide one. */
async function changedSince(
  folder: string,
  tip: string,
  { commit, bases, last }: Push,
): Promise<Set<string>> {
  const had = editsByPath(await filesBetween(folder, await forkPoint(folder, tip, bases), tip));
  const has = editsByPath(last);
  const differing = editsByPath(await filesBetween(folder, tip, commit));
  return new Set([
    ...[...has.keys()].filter((path) => has.get(path) !== had.get(path)),
    // The base may have got the branch's version meanwhile.
    ...[...had.keys()].filter((path) => !has.has(path) && differing.has(path)),
  ]);
}

async function lastingPaths(folder: string, push: Push): Promise<Set<string>> {
  const { commit, pushedCommit, last } = push;
  if (!pushedCommit) return new Set(editsByPath(last).keys());
  const changed = await changedSince(folder, pushedCommit, push);
  const parted = await forkPoint(folder, commit, [pushedCommit]);
  if (parted === pushedCommit) return changed;
  // What others have pushed, and the workspace has yet to take, is no change of the session's.
  const sinceParting = await changedSince(folder, parted, push);
  return new Set([...changed].filter((path) => sinceParting.has(path)));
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
