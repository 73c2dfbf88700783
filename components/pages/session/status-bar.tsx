import { clsx } from 'clsx';
import { Box, TriangleAlert } from 'lucide-react';
import { Popover } from 'radix-ui';
import type { ReactNode } from 'react';
import { backendLabel, SandboxLacks } from '@/components/features/sandboxes';
import { Slot } from '@/components/platform/feature';
import { useInstallation } from '@/components/platform/installation';
import { useSession } from '@/components/platform/session/session';
import { StatusLabel } from '@/components/platform/session/session-status';
import { countOf } from '@/components/ui/format';
import { Spinner } from '@/components/ui/spinner';
import { StatusPopover } from '@/components/ui/status-popover';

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

const phases = {
  stopped: { label: 'asleep', meaning: 'It starts again when it is needed. Its files are kept.' },
  starting: { label: 'starting', meaning: 'Files and commands wait until it is up.' },
  running: {
    label: 'running',
    meaning: "This session's files and commands live in it, apart from the server.",
  },
  failed: { label: 'failed', meaning: 'It could not start. The next message or file action tries again.' },
};

function SandboxStatus(): ReactNode {
  const backend = useInstallation()?.sandbox;
  const sandbox = useSession((view) => view.state?.sandbox);
  if (!backend || !sandbox) return null;
  const { label, meaning } = phases[sandbox.phase];
  const name = `${backendLabel(backend)} sandbox`;
  const lacking = backend.lacks.length > 0;

  return (
    <Popover.Root>
      <Popover.Trigger className="flex h-full min-w-0 items-center gap-1.5 px-2 -outline-offset-2 hover:bg-hover">
        {sandbox.phase === 'starting' ? <Spinner /> : <Box aria-hidden size={13} className="shrink-0" />}
        <span className={clsx('truncate', sandbox.phase === 'failed' && 'text-danger')}>
          {name} {label}
        </span>
        {lacking && (
          <span className="flex shrink-0 items-center gap-1 text-warning md:ml-2">
            <TriangleAlert aria-hidden size={13} className="shrink-0" />
            <span className="max-md:sr-only">{countOf(backend.lacks.length, 'limitation')}</span>
          </span>
        )}
      </Popover.Trigger>
      <StatusPopover label={name} className="flex w-96 flex-col gap-1 p-3">
        <p className="font-medium">
          {name} {label}
        </p>
        <p className="text-muted wrap-anywhere">{sandbox.detail ?? meaning}</p>
        {lacking && <p className="mt-2 font-medium">What it lacks</p>}
        <SandboxLacks backend={backend} />
      </StatusPopover>
    </Popover.Root>
  );
}
