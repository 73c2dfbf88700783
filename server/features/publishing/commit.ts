import { z } from 'zod';
import { writeFile } from '@/lib/executor/files';
import { commitId, type NewCommit } from '@/lib/protocol/publishing';
import { Refusal } from '@/server/platform/refusal';
import { readScript, runScript, withTransitFile } from '@/server/projects/workspace-script';
import type { Intent } from '@/server/session/intents';
import { requireSettled } from './branch-status';
import { requireDecided } from './conflicts';
import { AFTER_A_KILL, carryOut, type Held } from './git-steps';

const SCRIPT = `
git add --all
if [ -z "$BERTH_MESSAGE" ]; then git commit --quiet --cleanup=strip --no-edit; exit; fi
git commit --quiet --cleanup=whitespace --file=- <<<"$BERTH_MESSAGE"
`;

// Whatever else is staged stays so. A file that is gone and staged is in HEAD alone, where `git add` does not look.
const SOME = `
export GIT_LITERAL_PATHSPECS=1
mapfile -d '' paths <"$BERTH_PATHS"
for path in "\${paths[@]}"; do
  [ -n "$(git -c core.fsmonitor=false status --porcelain --untracked-files=all -- "$path")" ] ||
    { echo "$path has no changes to commit."; exit 1; }
done
git ls-files -z --others --exclude-standard -- "\${paths[@]}" |
  xargs -0 -r git add --
# The hooks would inherit it.
unset GIT_LITERAL_PATHSPECS
git commit --quiet --cleanup=whitespace --file=- --only -- "\${paths[@]/#/:(literal)}" <<<"$BERTH_MESSAGE"
`;

export const COMMIT: Intent<{ head: string | null }> = {
  kind: 'commit',
  details: z.object({ head: commitId.nullable() }),
  async repair(_sessionId, { head }, holder) {
    const text = `${AFTER_A_KILL} git rev-parse --quiet --verify HEAD || true`;
    const now = await readScript(holder, { text, failure: 'git failed in the workspace.' });
    return now.trim() === (head ?? '')
      ? 'An interrupted commit was undone. The changes are still in the files.'
      : 'An interrupted commit was finished.';
  },
};

/** Commits every change, or those of `paths`, as the session's owner. The repository's git hooks run, in the sandbox. */
export async function commitChanges(held: Held, { message, paths }: NewCommit): Promise<void> {
  const { holder, branchStatus, variables } = held;
  requireSettled(branchStatus, 'merge');
  if (paths && branchStatus.operation)
    throw new Refusal(409, 'unfinished', 'A merge is committed whole. Finish it without naming files.');
  requireDecided(branchStatus.conflicts);
  if (branchStatus.uncommitted === 0 && !branchStatus.operation) {
    throw new Refusal(409, 'nothing_to_commit', 'There are no changes to commit.');
  }
  if (!message && !branchStatus.operation)
    throw new Refusal(400, 'invalid_request', 'A commit needs a message.');
  const env = { ...variables, BERTH_MESSAGE: message };
  const failure = 'Nothing was committed.';
  await carryOut(held, COMMIT, { head: branchStatus.head }, () => {
    if (!paths) return runScript(holder, { text: SCRIPT, env, failure });
    return withTransitFile(holder, async (path) => {
      await holder.call(writeFile, { path }, { body: Buffer.from(paths.map((one) => `${one}\0`).join('')) });
      await runScript(holder, { text: SOME, env: { ...env, BERTH_PATHS: path }, failure });
    });
  });
}
