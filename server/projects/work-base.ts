import { runCommand } from '@/lib/executor/commands';
import { commitId } from '@/lib/protocol/publishing';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { newId } from '@/server/platform/ids';
import type { Executor } from '@/server/sandbox/sandbox';

/** In a workspace: the tip of the base branch at the last update from it. */
export const UPDATED_BASE_REF = 'refs/berth/base';

const TIMEOUT_MS = 60_000;
// A merge that is still open counts, since the files hold its changes. One that was abandoned does not.
const SCRIPT = `
git rev-parse --quiet --verify ${UPDATED_BASE_REF} >/dev/null || exit 0
merged=$(git merge-base ${UPDATED_BASE_REF} HEAD $(git rev-parse --quiet --verify MERGE_HEAD)) || exit 0
[ -n "$START" ] && git merge-base --is-ancestor "$merged" "$START" || echo "$merged"`;

/**
 * The commit from which a session's own work differs. That is `start` until the base branch is merged in,
 * whose changes are other people's.
 */
export async function workBase(sandbox: Executor, start: string | null): Promise<string | null> {
  const { output } = await sandbox.call(
    runCommand,
    { id: newId(), command: SCRIPT, cwd: WORKSPACE, env: { START: start ?? '' } },
    { signal: AbortSignal.timeout(TIMEOUT_MS) },
  );
  return commitId.safeParse(output.trim()).data ?? start;
}
