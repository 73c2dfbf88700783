import { clsx } from 'clsx';
import { CircleAlert, CircleDot, CirclePause, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SessionStatus, SessionSummary } from '@/lib/protocol/sessions';

const looks = {
  waiting: { label: 'Needs you', icon: CirclePause, color: 'text-warning' },
  running: { label: 'Working', icon: LoaderCircle, color: 'text-accent' },
  error: { label: 'Failed', icon: CircleAlert, color: 'text-danger' },
  idle: { label: 'Idle', icon: CircleDot, color: 'text-muted' },
};

export function titleOf(session: Pick<SessionSummary, 'title'>): string {
  return session.title ?? 'Untitled session';
}

export function StatusLabel({ status }: { status: SessionStatus }): ReactNode {
  const { label, icon: Icon, color } = looks[status];
  return (
    <span className={clsx('flex shrink-0 items-center gap-1.5 text-xs', color)}>
      <Icon aria-hidden size={13} className={clsx(status === 'running' && 'animate-spin')} />
      {label}
    </span>
  );
}

export function transcriptPath(sessionId: string, seq?: number): string {
  return `/sessions/${sessionId}${seq === undefined ? '' : `?seq=${seq}`}`;
}
