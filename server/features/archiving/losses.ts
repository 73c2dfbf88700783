// What would go with a session's workspace.
import type { IgnoredPaths } from '@/lib/protocol/sessions';
import type { SessionRow } from '@/server/db/sessions';
import { branchStatusOf, walk } from '@/server/features/publishing';
import { knownCommits, listTips } from '@/server/projects/mirror-contents';
import type { Projects } from '@/server/projects/projects';
import { readScript } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';

const MAX_PATHS = 100;

// A team's worktrees lie in an ignored folder, and are saved and counted as work.
const IGNORED = `
trees=$(git worktree list --porcelain | sed -n 's|^worktree \\(.*\\)|\\1/|p')
git -c core.fsmonitor=false status --porcelain -z --no-renames --untracked-files=normal --ignored=matching |
  sed -z -n 's/^!! //p' |
  while IFS= read -r -d '' path; do
    [[ $path == */ && $'\\n'$trees == *$'\\n'"$PWD/$path"* ]] || printf '%s\\0' "$path"
  done
`;

export async function findIgnored(workspace: Executor): Promise<IgnoredPaths> {
  const output = await readScript(workspace, { text: IGNORED, failure: 'git could not read the workspace.' });
  const paths = output.split('\0').filter(Boolean);
  const listed = (some: string[]): IgnoredPaths['files'] => ({
    paths: some.slice(0, MAX_PATHS),
    total: some.length,
  });
  return {
    files: listed(paths.filter((path) => !path.endsWith('/'))),
    folders: listed(paths.filter((path) => path.endsWith('/'))),
  };
}

/** The commits that the remote must have for the workspace to hold nothing else. Null if it does, or git cannot tell. */
export async function publishedTips(
  projects: Projects,
  row: SessionRow,
  workspace: Executor,
): Promise<string[] | null> {
  const branchStatus = await branchStatusOf(workspace, projects.mirrorOf(row.projectId), row).catch(
    () => undefined,
  );
  if (!branchStatus) return null;
  const { uncommitted, inWorktrees, unpushed, setAside, shared, sharedAside } = branchStatus;
  if (uncommitted + inWorktrees + unpushed + setAside > 0) return null;
  return [...shared, ...sharedAside].filter((commit) => commit !== row.baseCommit);
}

/** Whether the remote's branches and tags lead to these commits now. Fails if that takes a fetch, and the fetch fails. */
export async function remoteHas(projects: Projects, row: SessionRow, tips: string[]): Promise<boolean> {
  if (tips.length === 0) return true;
  const { folder } = projects.mirrorOf(row.projectId);
  const mirrorHas = async (): Promise<boolean> => {
    if ((await knownCommits(folder, tips)).length < tips.length) return false;
    const { published } = await listTips(folder, row.ref);
    const start = await knownCommits(folder, row.baseCommit ? [row.baseCommit] : []);
    return (await walk(folder, tips, [...published, ...start], '--max-count=1')).length === 0;
  };
  // A session that stays is asked about every hour, and must not cost a fetch each time.
  if (!(await mirrorHas())) return false;
  await projects.fetch(row.projectId);
  return mirrorHas();
}
