import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { Slot } from '@/components/platform/feature';
import { useSession } from '@/components/platform/session/session';
import { StatusLabel } from '@/components/platform/session/session-status';
import { SandboxStatus } from './sandbox-status';

const connections = {
  connecting: { label: 'Connecting…', dot: 'bg-muted' },
  live: { label: 'Connected', dot: 'bg-success' },
  reconnecting: { label: 'Reconnecting…', dot: 'animate-pulse bg-warning' },
  gone: { label: 'Disconnected', dot: 'bg-danger' },
};

export function StatusBar(): ReactNode {
  const status = useSession((view) => view.state?.status);
  const connection = connections[useSession((view) => view.connection)];
  return (
    <footer className="flex h-6.5 shrink-0 items-center gap-2 border-t bg-panel pr-3 pl-1 text-xs text-muted md:gap-4">
      <SandboxStatus />
      <Slot name="statusBar" props={{}} />
      <span className="ml-auto shrink-0">
        {status && status !== 'idle' && <StatusLabel status={status} />}
      </span>
      <output aria-label="Connection" className="flex shrink-0 items-center gap-1.5">
        <span className={clsx('size-1.5 rounded-full', connection.dot)} />
        {connection.label}
      </output>
    </footer>
  );
}
