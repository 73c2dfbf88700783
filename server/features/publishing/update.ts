// Merges the base branch, or what others pushed to the session's, into the workspace, and ends such a merge.
import { z } from 'zod';
import { UPDATED_BASE_REF } from '@/lib/executor/checkpoints';
import { commitId, type Decision, newDecision, type NewUpdate } from '@/lib/protocol/publishing';
import { Refusal } from '@/server/platform/refusal';
import { SET_ORIGIN_HEAD, tryLargeFiles } from '@/server/projects/check-out';
import { countBeyond, knownCommits, pinMerged } from '@/server/projects/mirror-contents';
import { sendCommits } from '@/server/projects/send-commits';
import { bringSubmodules } from '@/server/projects/submodules/check-out';
import type { ProjectMirror } from '@/server/projects/upstream';
import { readScript, runScript, SNAPSHOT } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import type { Intent } from '@/server/session/intents';
import { rebaseSubject, requireSettled } from './branch-status';
import { EMPTY_TREE, forkPoint } from './commit-files';
import { AFTER_A_KILL, carryOut, type Held } from './git-steps';

const KEPT_REF = 'refs/berth/abandoned';
const FAILED = 'git failed in the workspace.';

// Conflicts are no failure: the merge stays open. Sessions of an empty project share no first commit.
// After a rebase, the head counts for this one merge as a child of what it replaced, so only what is new comes in.
const MERGE = `
git update-ref "refs/remotes/origin/$BERTH_NAME" "$BERTH_COMMIT"
if [ "$BERTH_FROM" = base ]; then git update-ref ${UPDATED_BASE_REF} "$BERTH_COMMIT"; fi
(DEFAULT=$BERTH_DEFAULT; ${SET_ORIGIN_HEAD})
if [ -n "$BERTH_REPLACED" ]; then
  export GIT_REPLACE_REF_BASE=refs/berth/replaced/
  git replace --force --graft HEAD $(git rev-parse HEAD^@) "$BERTH_REPLACED"
  trap "git replace --delete $(git rev-parse HEAD) >/dev/null" EXIT
fi
git merge --quiet --ff --no-edit --no-overwrite-ignore --allow-unrelated-histories \\
  -m "$BERTH_SUBJECT" "refs/remotes/origin/$BERTH_NAME" ||
  { status=$?; [ $status = 1 ] && [ -n "$(git ls-files --unmerged)" ] || exit $status; }
`;

const KEEP_FILES = `${SNAPSHOT}
tree=$(snapshot)
head=$(git rev-parse --quiet --verify HEAD || true)
kept=$(git commit-tree \${head:+-p $head} -m 'The files of an abandoned merge' "$tree")
git update-ref --create-reflog ${KEPT_REF} "$kept"
`;

// Nothing was uncommitted when the merge began. It may have written files that the index does not know yet.
const UNDO_OR_FINISH = `${AFTER_A_KILL}
if [ -z "$MERGING" ]; then exit; fi
if [ "$(git rev-parse --quiet --verify HEAD || true)" != "$HEAD_BEFORE" ]; then
  if git merge-base --is-ancestor "$COMMIT" HEAD; then echo finished; fi
  exit
fi
${KEEP_FILES}
git reset --quiet --hard --recurse-submodules 2>/dev/null || git reset --quiet --hard
git diff-tree -r -z --name-only --diff-filter=A "\${head:-$(git hash-object -t tree /dev/null)}" "$COMMIT" |
  xargs -0 -r git --literal-pathspecs clean --quiet --force --
echo reset
`;

// Git keeps edits to files that the merge left alone, but gives up if one that it changed has been edited too.
const ABANDON = `
git submodule --quiet foreach --recursive 'git stash --quiet' || true
git diff-index --cached -z --name-only HEAD -- | git update-index -z --add --remove --stdin || true
git reset --quiet --merge --recurse-submodules 2>/dev/null || git reset --quiet --hard --recurse-submodules
`;

// The index comes last, so that a repeat still finds both sides. It prints the commit that is being merged.
const DECIDE = `
export GIT_LITERAL_PATHSPECS=1
sides=$(git ls-files --unmerged -- "$FILE" | cut -f1)
side=$(sed -n "s/ \\(.*\\) $STAGE\\$/,\\1/p" <<<"$sides")
if [ -n "$side" ]; then
  git checkout-index --force --stage="$STAGE" -- "$FILE"
  git update-index --add --cacheinfo "$side,$FILE"
elif [ -n "$sides" ]; then
  git rm --quiet -- "$FILE" >&2
fi
git rev-parse --quiet --verify MERGE_HEAD || true
`;

const update = z.object({
  name: z.string(),
  commit: commitId,
  /** Absent while no file has been touched. */
  merging: z.object({ head: commitId.nullable() }).optional(),
});

export type MirrorOf = (sessionId: string) => ProjectMirror;

export const updateIntent = (mirrorOf: MirrorOf): Intent<z.infer<typeof update>> => ({
  kind: 'update',
  details: update,
  async repair(sessionId, { name, commit, merging }, holder) {
    const env = { COMMIT: commit, MERGING: merging ? 'yes' : '', HEAD_BEFORE: merging?.head ?? '' };
    const outcome = (await readScript(holder, { text: UNDO_OR_FINISH, env, failure: FAILED })).trim();
    const what = `An interrupted update from ${name}`;
    if (outcome === 'finished')
      return [`${what} was finished.`, ...(await bringSubmodules(holder, mirrorOf(sessionId), commit))].join(
        '\n',
      );
    return `${what} was undone.${outcome === 'reset' ? ` The files as it left them are in ${KEPT_REF}.` : ''}`;
  },
});

export const ABANDONING: Intent<object> = {
  kind: 'retreat from a merge',
  details: z.object({}),
  async repair(_sessionId, _details, holder) {
    const text = `${AFTER_A_KILL} git rev-parse --quiet --verify MERGE_HEAD >/dev/null || exit 0 ${ABANDON}`;
    await runScript(holder, { text, failure: FAILED });
    return `Abandoning the merge was interrupted, and has been finished. The files as they were are in ${KEPT_REF}.`;
  },
};

export const decisionIntent = (mirrorOf: MirrorOf): Intent<Decision> => ({
  kind: 'decision on a conflict',
  details: newDecision,
  async repair(sessionId, decision, holder) {
    await runScript(holder, { text: AFTER_A_KILL, failure: FAILED });
    const problems = await takeSide(holder, mirrorOf(sessionId), decision);
    return [`An interrupted decision on ${decision.path} was finished.`, ...problems].join('\n');
  },
});

/** The newest commit of the remote's branch that the workspace has only as a rebase's copy. */
export async function replacedOnBranch({
  mirror: { folder },
  branchStatus,
}: Held): Promise<string | undefined> {
  const { pushedCommit, rebased, shared } = branchStatus;
  const replaced = await knownCommits(
    folder,
    rebased.flatMap(({ replaces }) => replaces),
  );
  const newest = pushedCommit ? await forkPoint(folder, pushedCommit, replaced) : EMPTY_TREE;
  return newest !== EMPTY_TREE && (await countBeyond(folder, newest, shared)) > 0 ? newest : undefined;
}

/** Gives a line for each submodule, or for the large files, that could not be had. */
export async function mergeFrom(held: Held, { from, how }: NewUpdate, replaced?: string): Promise<string[]> {
  const { holder, mirror, branchStatus, variables } = held;
  const { base, baseCommit, branch, pushedCommit, behindBase, behindBranch, shared, uncommitted, head } =
    branchStatus;
  const [name, commit, behind] =
    from === 'base' ? [base, baseCommit, behindBase] : [branch, pushedCommit, behindBranch];
  requireSettled(branchStatus);
  if (!commit) throw new Refusal(409, 'no_branch', `The repository has no branch ${name} to update from.`);
  // Otherwise abandoning the merge could not tell them from its own changes.
  if (behind > 0 && uncommitted > 0) {
    throw new Refusal(409, 'uncommitted', 'Commit your changes first, so that the merge cannot touch them.');
  }
  if (from === 'base') await pinMerged(mirror.folder, name, commit);
  const intent = updateIntent(() => mirror);
  // With nothing to merge, this still tries again for the parts that could not be had before.
  const problems = await carryOut(held, intent, { name, commit }, async () => {
    await sendCommits(holder, { folder: mirror.folder, commit, has: shared });
    return tryLargeFiles(holder, mirror, commit);
  });
  const env = {
    ...variables,
    BERTH_FROM: from,
    BERTH_NAME: name,
    BERTH_SUBJECT: how === 'rebase' ? rebaseSubject(name) : `Merge origin/${name}`,
    BERTH_REPLACED: replaced ?? '',
    BERTH_COMMIT: commit,
    BERTH_DEFAULT: mirror.defaultBranch,
  };
  return carryOut(held, intent, { name, commit, merging: behind > 0 ? { head } : undefined }, async () => {
    await runScript(holder, { text: MERGE, env, failure: `${name} could not be merged.` });
    return [...problems, ...(await bringSubmodules(holder, mirror, commit))];
  });
}

/** Goes back to before the merge. The files as they were stay in `refs/berth/abandoned`. */
export async function abandonMerge(held: Held): Promise<void> {
  const { holder, branchStatus } = held;
  if (branchStatus.operation !== 'merge') throw new Refusal(409, 'no_merge', 'No merge is under way.');
  const failure = 'The merge could not be abandoned.';
  await runScript(holder, { text: KEEP_FILES, failure });
  await carryOut(held, ABANDONING, {}, () => runScript(holder, { text: ABANDON, failure }));
}

/** Only where nobody has touched the file, so that no edit is lost. Gives a line for each submodule that could not follow. */
export async function decideConflict(held: Held, decision: Decision): Promise<string[]> {
  const { holder, mirror, branchStatus } = held;
  requireSettled(branchStatus, 'merge');
  const kind = branchStatus.conflicts.find(({ path }) => path === decision.path)?.kind;
  if (!kind) throw new Refusal(409, 'no_conflict', `${decision.path} has no conflict to decide.`);
  if (kind === 'lines')
    throw new Refusal(409, 'conflicts', `${decision.path} has marked lines. Settle them in the file.`);
  return carryOut(
    held,
    decisionIntent(() => mirror),
    decision,
    () => takeSide(holder, mirror, decision),
  );
}

async function takeSide(
  holder: Executor,
  mirror: ProjectMirror,
  { path, keep }: Decision,
): Promise<string[]> {
  const env = { FILE: path, STAGE: keep === 'ours' ? '2' : '3' };
  const merged = await readScript(holder, { text: DECIDE, env, failure: `${path} could not be decided.` });
  const [commit] = await knownCommits(mirror.folder, [merged.trim()]);
  // If it is a submodule, it has yet to move to their commit.
  return commit && keep === 'theirs' ? bringSubmodules(holder, mirror, commit) : [];
}
