import { z } from 'zod';
import { commitId } from '@/lib/protocol/publishing';
import { Refusal } from '@/server/platform/refusal';
import { readScript, runScript } from '@/server/projects/workspace-script';
import type { Intent } from '@/server/session/intents';
import { requireSettled } from './branch-status';
import { requireDecided } from './conflicts';
import { AFTER_A_KILL, carryOut, type Held } from './git-steps';

const SCRIPT = `
git add --all
if [ -z "$BERTH_MESSAGE" ]; then git commit --quiet --cleanup=strip --no-edit; exit; fi
git commit --quiet --cleanup=whitespace --file=- <<<"$BERTH_MESSAGE"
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

/** Commits every change as the session's owner. The repository's git hooks run, in the sandbox. */
export async function commitAll(held: Held, message: string): Promise<void> {
  const { holder, branchStatus, variables } = held;
  requireSettled(branchStatus, 'merge');
  requireDecided(branchStatus.conflicts);
  if (branchStatus.uncommitted === 0 && !branchStatus.operation) {
    throw new Refusal(409, 'nothing_to_commit', 'There are no changes to commit.');
  }
  if (!message && !branchStatus.operation)
    throw new Refusal(400, 'invalid_request', 'A commit needs a message.');
  const env = { ...variables, BERTH_MESSAGE: message };
  await carryOut(held, COMMIT, { head: branchStatus.head }, () =>
    runScript(holder, { text: SCRIPT, env, failure: 'Nothing was committed.' }),
  );
}
