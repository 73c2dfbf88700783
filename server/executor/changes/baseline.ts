import { existsSync } from 'node:fs';
import type { Baseline } from '@/lib/executor/changes';
import { type Authorship, EMPTY_TREE, type Position } from '@/lib/executor/checkpoints';
import { OperationFailure, SCRATCH } from '@/lib/executor/operation';
import { arrivalsBetween } from '@/server/executor/checkpoints/arrivals';
import { type Carrying, carry } from '@/server/executor/checkpoints/carry';
import { BORROWING, DOT_GIT, REPOSITORY, raw, STORE } from '@/server/executor/checkpoints/git';
import { readPosition } from '@/server/executor/checkpoints/position';
import { leftOutOf, readSnapshot } from '@/server/executor/checkpoints/snapshot';
import { initRepository, inTurn, requireCheckpoint } from '@/server/executor/checkpoints/store';
import { type Git, gitWith } from './git';

export interface OpenBaseline {
  /** Has the repository that holds the baseline. */
  git: Git;
  /** The folders of objects that this borrows from. */
  borrowed: string[];
  tree: string;
  /** A checkpoint leaves some files out. Such a file was there, and must not be taken for a new one. */
  leftOut: (path: string) => boolean;
}

/** Holds the baselines that other people's work was merged into. */
const MERGED = `${SCRATCH}/berth-baselines`;
const IN_MERGED = {
  ...BORROWING,
  GIT_DIR: MERGED,
  GIT_ALTERNATE_OBJECT_DIRECTORIES: `${DOT_GIT}/objects:${STORE}/objects`,
};
/** So a revert keeps their side of a conflict. */
const THEIRS: Carrying['favour'] = { base: 'theirs', branch: 'theirs', withdrawn: 'ours' };

/** The view asks again at every tool call. */
const mergedTrees = new Map<string, string>();

export async function openBaseline(baseline: Baseline, signal: AbortSignal): Promise<OpenBaseline> {
  const open = (GIT_DIR: string, tree: string, settings: string[] = []): OpenBaseline => {
    const borrowed = [`${DOT_GIT}/objects`, `${MERGED}/objects`].filter((folder) => existsSync(folder));
    const git = gitWith({ GIT_DIR, GIT_ALTERNATE_OBJECT_DIRECTORIES: borrowed.join(':') }, settings, signal);
    return { git, borrowed, tree, leftOut: () => false };
  };
  const ofCommit = async (commit: string | null): Promise<OpenBaseline> => {
    const opened = open(DOT_GIT, EMPTY_TREE);
    return { ...opened, tree: await treeOf(opened.git, commit) };
  };
  if ('commit' in baseline) return ofCommit(baseline.commit);

  const now = await readPosition(baseline.start);
  if ('checkpointId' in baseline) {
    const snapshot = await readSnapshot(await requireCheckpoint(baseline.checkpointId));
    const { commit, position } = snapshot;
    const leftOut = leftOutOf(snapshot);
    const tree =
      position && now
        ? await withOthers(commit, position, now, baseline, { favour: THEIRS, leftOut })
        : commit;
    const settings = ['core.bare=false', `core.excludesFile=${DOT_GIT}/info/exclude`];
    return { ...open(STORE, tree, settings), leftOut: (path) => leftOut(raw(path)) };
  }

  if (baseline.since === 'uncommitted') {
    const committed = now?.merging.length ? await readPosition(baseline.start, { merging: [] }) : undefined;
    if (!now || !committed?.head) return ofCommit('HEAD');
    return ofCommit(await withOthers(committed.head, committed, now, baseline, { favour: THEIRS }));
  }
  if (!now) return ofCommit(baseline.start);
  // Where they changed the session's own lines on its branch, their version would hide those lines.
  const favour = { ...THEIRS, branch: 'ours' as const };
  const atBase = { head: now.base, merging: [], base: now.base };
  return ofCommit(await withOthers(now.base ?? EMPTY_TREE, atBase, now, baseline, { favour }));
}

async function withOthers(
  tree: string,
  earlier: Position,
  now: Position,
  authorship: Authorship,
  carrying: Omit<Carrying, 'env'>,
): Promise<string> {
  const { steps } = await arrivalsBetween(earlier, now, authorship, REPOSITORY);
  if (steps.length === 0) return tree;
  return inTurn(async () => {
    if (!existsSync(`${MERGED}/info/attributes`)) {
      mergedTrees.clear();
      await initRepository(MERGED);
    }
    const key = JSON.stringify([tree, steps, carrying.favour]);
    const merged =
      mergedTrees.get(key) ??
      (await carry(tree, { steps, merges: [] }, { ...carrying, env: IN_MERGED })).tree;
    mergedTrees.set(key, merged);
    return merged;
  });
}

/** A branch without commits has the empty tree. */
async function treeOf(git: Git, commit: string | null): Promise<string> {
  const lookUp = ['rev-parse', '--verify', '--quiet', `${commit}^{tree}`];
  const found = commit === null ? '' : String(await git(lookUp, { allow: 1 })).trim();
  if (found) return found;
  if (commit !== null && commit !== 'HEAD') {
    throw new OperationFailure('not_found', `The commit to compare with, ${commit.slice(0, 10)}, is gone.`);
  }
  return String(await git(['hash-object', '-t', 'tree', '/dev/null'])).trim();
}
