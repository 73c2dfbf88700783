// Gitea does not say whether a draft conflicts with its base, so Berth tries the merge in its mirror.
import type { SessionPullRequest } from '@/lib/protocol/pull-requests';
import type { ForgeClient } from '@/server/features/forge';
import { GitError, gitLines } from '@/server/projects/git';
import { knownCommits } from '@/server/projects/mirror-contents';
import type { Projects } from '@/server/projects/projects';

/** Nothing if that cannot be told, as with a git before 2.38 or a history that is too shallow. */
export async function tryMerge(
  projects: Projects,
  projectId: string,
  client: ForgeClient,
  { base, headCommit }: SessionPullRequest,
): Promise<boolean | undefined> {
  const baseCommit = await client.branchTip(base);
  if (!baseCommit) return undefined;
  const { folder } = projects.mirrorOf(projectId);
  const commits = [baseCommit, headCommit];
  const hasBoth = async (): Promise<boolean> =>
    (await knownCommits(folder, commits)).length === commits.length;
  if (!(await hasBoth())) {
    await projects.refresh(projectId);
    if (!(await hasBoth())) return undefined;
  }
  try {
    await gitLines(['merge-tree', '--write-tree', '--name-only', '--no-messages', ...commits], { folder });
    return false;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return error.exitCode === 1 || undefined;
  }
}
