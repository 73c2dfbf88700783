// Berth's own git commands that write to a workspace. Each holds the lock, and has an intent that says how to repair it.
import { REMOVE_LOCKS } from '@/lib/executor/git-locks';
import type { ProjectMirror } from '@/server/projects/upstream';
import { ScriptKilled } from '@/server/projects/workspace-script';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';
import type { Intent, Intents } from '@/server/session/intents';
import type { BranchStatus } from './branch-status';

/** What the holder of a workspace's lock works with. */
export interface Held {
  sessionId: string;
  holder: Executor;
  intents: Intents;
  mirror: ProjectMirror;
  /** Read with the lock held. */
  branchStatus: BranchStatus;
  /** The session's variables, for the repository's git hooks. The scripts' own begin with `BERTH_`, which none can. */
  variables: Record<string, string>;
}

/** A git that was killed is repaired as if its sandbox had been. */
export function carryOut<Details, Result>(
  { intents, sessionId }: Held,
  intent: Intent<Details>,
  details: Details,
  work: () => Promise<Result>,
): Promise<Result> {
  return intents.carryOut(intent, sessionId, details, () =>
    work().catch((error: unknown) => {
      throw error instanceof ScriptKilled ? new SandboxError(`Git was ended. ${error.message}`) : error;
    }),
  );
}

/**
 * How every repair begins. In a container that outlived its server, the interrupted git may still be ending.
 * One that had made its commit may not have closed the merge.
 */
export const AFTER_A_KILL = `
for _ in {1..50}; do grep -q -s -x git /proc/[0-9]*/comm || break; sleep 0.1; done
${REMOVE_LOCKS}
if git merge-base --is-ancestor MERGE_HEAD HEAD 2>/dev/null; then git merge --quit; fi
`;
