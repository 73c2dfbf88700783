// Tells from a list of open pull requests what a webhook would have said.
import type { Database } from '@/server/db/database';
import type { Pull } from '@/server/features/forge';
import { findReviewSettings, saveSeen } from './queries';
import type { SeenPulls } from './tables';

/** The most that a forge lists. */
const LISTED = 100;

type Listed = Pick<Pull, 'number' | 'draft'> & { head: { commit: string } };

const stateOf = ({ head, draft }: Listed): string => `${head.commit}${draft ? ' draft' : ''}`;

export function seenIn(open: Listed[]): SeenPulls {
  return {
    states: Object.fromEntries(open.map((pull) => [pull.number, stateOf(pull)])),
    lowest: open.length < LISTED ? 0 : Math.min(...open.map(({ number }) => number)),
  };
}

/** In GitHub's word for it. Nothing if it calls for no review. */
export function changeOf({ states, lowest }: SeenPulls, pull: Listed): string | undefined {
  const before = states[pull.number];
  if (before === undefined) return pull.number < lowest ? undefined : 'opened';
  if (!before.startsWith(pull.head.commit)) return 'synchronize';
  return before === stateOf(pull) || pull.draft ? undefined : 'ready_for_review';
}

/** Keeps the next poll from telling of what a delivery has brought. */
export function noteSeen(database: Database, projectId: string, pull: Pull): void {
  const { seen } = findReviewSettings(database, projectId) ?? {};
  if (!seen) return;
  if (pull.state === 'open') seen.states[pull.number] = stateOf(pull);
  else delete seen.states[pull.number];
  saveSeen(database, projectId, seen);
}
