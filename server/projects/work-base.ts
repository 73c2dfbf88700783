import { findPosition } from '@/lib/executor/checkpoints';
import type { Executor } from '@/server/sandbox/sandbox';

export { UPDATED_BASE_REF } from '@/lib/executor/checkpoints';

const TIMEOUT_MS = 60_000;

/**
 * The commit from which a session's own work differs. That is `start` until the base branch is merged in,
 * whose changes are other people's.
 */
export async function workBase(sandbox: Executor, start: string | null): Promise<string | null> {
  const { position } = await sandbox.call(
    findPosition,
    { start },
    { signal: AbortSignal.timeout(TIMEOUT_MS) },
  );
  return position?.base ?? start;
}
