import { useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { CircleCheck, CircleDashed, CircleMinus, CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import { apiQuery } from '@/components/platform/queries';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Spinner } from '@/components/ui/spinner';
import type { CommandResult } from '@/lib/protocol/proofs';

export const PROOF_VIEW = { id: 'proof', place: 'side' } as const;

const MARKS = {
  passed: [CircleCheck, 'text-success'],
  failed: [CircleX, 'text-danger'],
  waiting: [CircleDashed, 'text-muted'],
  skipped: [CircleMinus, 'text-muted'],
} as const;

export function StatusMark({ status }: Pick<CommandResult, 'status'>): ReactNode {
  if (status === 'running') return <Spinner className="text-accent" />;
  const [Icon, colour] = MARKS[status];
  return <Icon aria-hidden size={14} className={clsx('shrink-0', colour)} />;
}

/** The latest proof, in the status bar. */
export function ProofStatus(): ReactNode {
  const { sessionId: id, layout } = useWorkspace();
  const [proof] = useQuery(apiQuery('/sessions/{id}/proofs', { id, query: { last: 1 } })).data?.proofs ?? [];
  if (!proof) return null;
  return (
    <button
      type="button"
      className="flex h-full shrink-0 items-center gap-1.5 px-2 -outline-offset-2 hover:bg-hover"
      onClick={() => layout.show(PROOF_VIEW)}
    >
      <StatusMark status={proof.status} />
      <span className="max-md:sr-only">Proof {proof.status}</span>
    </button>
  );
}
