import { useMutation, useQuery } from '@tanstack/react-query';
import { Eye, EyeOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { IconButton } from '@/components/ui/button';
import { toastError } from '@/components/ui/toast';
import { portsQuery } from './preview-place';

/** For a driver: whether those who can only view the session may open this port. */
export function ShownToggle({ port }: { port: number }): ReactNode {
  const { sessionId } = useWorkspace();
  const drives = useSessionRights()?.drive;
  const { data, refetch } = useQuery(portsQuery(sessionId));
  const change = useMutation({
    mutationFn: (shown: boolean) =>
      api.patch('/sessions/{id}/ports', { id: sessionId, body: { port, shown } }),
    onSuccess: () => refetch(),
    onError: toastError,
  });
  if (!drives || !data) return null;
  const shown = data.shown.includes(port);
  return (
    <IconButton
      size="sm"
      label={shown ? 'Hide this port from viewers' : 'Show this port to viewers'}
      icon={shown ? Eye : EyeOff}
      disabled={change.isPending}
      onClick={() => change.mutate(!shown)}
    />
  );
}
