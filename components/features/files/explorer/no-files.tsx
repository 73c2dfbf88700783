import { FolderOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSession } from '@/components/platform/session/session';
import { EmptyState, ErrorState } from '@/components/ui/empty-state';
import { Loading } from '@/components/ui/spinner';

export function NoFiles({
  empty,
  error,
  onRetry,
}: {
  empty: boolean;
  error?: Error | null;
  onRetry: () => unknown;
}): ReactNode {
  const starting = useSession((view) => view.state?.sandbox.phase === 'starting');
  if (error) return <ErrorState title="The files could not be listed" error={error} onRetry={onRetry} />;
  if (!empty) return <Loading label={starting ? 'Starting the sandbox…' : 'Loading files…'} />;
  return (
    <EmptyState icon={FolderOpen} title="No files yet">
      Create one, drop some here, or ask the agent to.
    </EmptyState>
  );
}
