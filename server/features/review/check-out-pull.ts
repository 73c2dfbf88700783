// Puts a pull request in its session's workspace, but for the files that steer the reviewer.
import { readHookSettings } from '@/server/features/hooks';
import { SETTINGS_FILES } from '@/server/permissions/repository-layer';
import { sendCommits } from '@/server/projects/send-commits';
import { runScript } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import type { FileSource } from '@/server/session/agent-files/file-source';
import type { ChangedFile } from './changes';
import type { PullCommits } from './pull-commits';

/** What hooks and skills read from the workspace, and so must not be the pull request's. */
export async function trustedPaths(defaultBranch: FileSource, changed: ChangedFile[]): Promise<string[]> {
  const { hooks } = readHookSettings((await defaultBranch.read(SETTINGS_FILES)).files);
  const words = hooks.flatMap(
    ({ command, args = [] }) => [command, ...args].join(' ').match(/[^\s"'`;&|<>()=]+/g) ?? [],
  );
  const paths = changed.flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : [path]));
  const named = paths.filter((path) => words.some((word) => `/${word}`.endsWith(`/${path}`)));
  return ['.claude', ...named];
}

const SCRIPT = `
set -f
export GIT_LFS_SKIP_SMUDGE=1 GIT_LITERAL_PATHSPECS=1
git reset --quiet --hard "$HEAD_COMMIT" --
for path in $TRUSTED; do
  git rm --quiet -rf --ignore-unmatch -- "$path"
  if git rev-parse --quiet --verify "$RULES_COMMIT:$path" >/dev/null; then git checkout --quiet "$RULES_COMMIT" -- "$path"; fi
done`;

/**
 * Moves a workspace from the base to the pull request. Since the session began at the base, the server has
 * followed only the base's submodules and large-file settings.
 */
export async function checkOutPull(
  workspace: Executor,
  folder: string,
  { baseCommit, rulesCommit, headCommit }: PullCommits,
  trusted: string[],
): Promise<void> {
  for (const commit of [rulesCommit, headCommit])
    await sendCommits(workspace, { folder, commit, has: [baseCommit] });
  await runScript(workspace, {
    text: SCRIPT,
    env: { HEAD_COMMIT: headCommit, RULES_COMMIT: rulesCommit, TRUSTED: trusted.join(' ') },
    failure: 'The pull request could not be checked out.',
  });
}
