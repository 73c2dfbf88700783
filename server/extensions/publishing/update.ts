// Merges the base branch, or what others pushed to the session's, into the workspace.
import type { UpdateSource } from '@/lib/protocol/publishing';
import { Refusal } from '@/server/platform/refusal';
import { tryLargeFiles } from '@/server/projects/check-out';
import { sendCommits } from '@/server/projects/send-commits';
import { bringSubmodules } from '@/server/projects/submodules/check-out';
import type { ProjectMirror } from '@/server/projects/upstream';
import { UPDATED_BASE_REF } from '@/server/projects/work-base';
import { runScript, SNAPSHOT } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import { requireSettled } from './commit';
import type { Standing } from './standing';

// Conflicts are no failure: the merge stays open. Sessions of an empty project share no first commit.
const MERGE = `
git update-ref "refs/remotes/origin/$NAME" "$COMMIT"
if [ "$FROM" = base ]; then git update-ref ${UPDATED_BASE_REF} "$COMMIT"; fi
git merge --quiet --ff --no-edit --no-overwrite-ignore --allow-unrelated-histories \\
  -m "Merge origin/$NAME" "refs/remotes/origin/$NAME" ||
  [ -n "$(git ls-files --unmerged)" ]
`;

const ABANDON = `${SNAPSHOT}
kept=$(git commit-tree -p HEAD -m 'The files of an abandoned merge' "$(snapshot)")
git update-ref --create-reflog refs/berth/abandoned "$kept"
git submodule --quiet foreach --recursive 'git stash --quiet' || true
git reset --quiet --merge --recurse-submodules 2>/dev/null || git reset --quiet --hard --recurse-submodules
`;

/** Gives a line for each submodule, or for the large files, that could not be had. */
export async function mergeFrom(
  workspace: Executor,
  mirror: ProjectMirror,
  standing: Standing,
  from: UpdateSource,
): Promise<string[]> {
  const { base, baseCommit, branch, pushedCommit, behindBase, behindBranch, shared, uncommitted } = standing;
  const [name, commit, behind] =
    from === 'base' ? [base, baseCommit, behindBase] : [branch, pushedCommit, behindBranch];
  requireSettled(standing);
  if (!commit) throw new Refusal(409, 'no_branch', `The repository has no branch ${name} to update from.`);
  // Otherwise abandoning the merge could not tell them from its own changes.
  if (behind > 0 && uncommitted > 0) {
    throw new Refusal(409, 'uncommitted', 'Commit your changes first, so that the merge cannot touch them.');
  }
  // With nothing to merge, this still tries again for the parts that could not be had before.
  await sendCommits(workspace, { folder: mirror.folder, commit, has: shared });
  const problems = await tryLargeFiles(workspace, mirror, commit);
  await runScript(workspace, {
    text: MERGE,
    env: { FROM: from, NAME: name, COMMIT: commit },
    failure: `${name} could not be merged.`,
  });
  return [...problems, ...(await bringSubmodules(workspace, mirror, commit))];
}

/** Goes back to before the merge. The files as they were stay in `refs/berth/abandoned`. */
export async function abandonMerge(workspace: Executor, { operation }: Standing): Promise<void> {
  if (operation !== 'merge') throw new Refusal(409, 'no_merge', 'No merge is under way.');
  await runScript(workspace, { text: ABANDON, failure: 'The merge could not be abandoned.' });
}
