import type { ReactNode } from 'react';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { ApprovalCard } from './approval-card';
import { headingOf } from './wording';

/** The requests that the session waits on. */
export function PendingCards({ onAnswered }: { onAnswered: () => void }): ReactNode {
  const session = useSession((view) => view.state);
  const rights = useSessionRights();
  if (!session || !rights) return null;
  const latest = session.pending.at(-1);
  return (
    <>
      <span aria-live="polite" className="sr-only">
        {latest && `Waiting for an answer. ${headingOf(latest.request)}`}
      </span>
      {session.pending.map((approval) => (
        <div key={approval.id} className="pt-2">
          <ApprovalCard approval={approval} sessionId={session.id} rights={rights} onAnswered={onAnswered} />
        </div>
      ))}
    </>
  );
}
