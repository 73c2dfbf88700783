// What would go with a session's workspace.
import type { IgnoredPaths } from '@/lib/protocol/sessions';
import type { SessionRow } from '@/server/db/sessions';
import { standingOf } from '@/server/extensions/publishing/standing';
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

/** False also where git cannot tell. */
export async function isAllPublished(
  projects: Projects,
  row: SessionRow,
  workspace: Executor,
): Promise<boolean> {
  const standing = await standingOf(workspace, projects.mirrorOf(row.projectId), row).catch(() => undefined);
  if (!standing) return false;
  return standing.uncommitted + standing.inWorktrees + standing.unpushed + standing.setAside === 0;
}
