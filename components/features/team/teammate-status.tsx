import { Power } from 'lucide-react';
import type { ReactNode } from 'react';
import { StatusLabel } from '@/components/platform/session/session-status';
import type { ShutdownCause, TeamState } from '@/lib/protocol/team';

const CAUSES: Record<Exclude<ShutdownCause, 'failed'>, string> = {
  agreed: 'Shut down',
  idle: 'Shut down when idle',
  stopped: 'Stopped',
};

export function TeammateStatus({ teammate }: { teammate: TeamState['teammates'][number] }): ReactNode {
  const { status, shutDown } = teammate;
  if (shutDown === 'failed') return <StatusLabel status="error" />;
  if (status !== 'shut_down') return <StatusLabel status={status === 'working' ? 'running' : status} />;
  return (
    <span className="flex shrink-0 items-center gap-1.5 text-xs text-muted">
      <Power aria-hidden size={13} />
      {CAUSES[shutDown ?? 'agreed']}
    </span>
  );
}
