import { useMutation, type UseMutationResult, useQueryClient } from '@tanstack/react-query';
import { ArchiveRestore } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { routeKey } from '@/components/platform/queries';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { titleOf } from '@/components/platform/session/session-status';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { toastError } from '@/components/ui/toast';
import type { SessionSummary } from '@/lib/protocol/sessions';
import { notArchived, useIgnoredPaths } from './ignored-paths';

export function useArchiving(
  sessionId: string,
  action: 'archive' | 'restore',
): UseMutationResult<unknown, Error, void> {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: () => api.post(`/sessions/{id}/${action}`, { id: sessionId }),
    onSettled: () => queries.invalidateQueries({ queryKey: routeKey('/sessions') }),
    onError: action === 'restore' ? (error) => toastError(error) : undefined,
  });
}

export function ArchiveDialog({
  session,
  onClose,
}: {
  session: SessionSummary;
  onClose: () => void;
}): ReactNode {
  const archive = useArchiving(session.id, 'archive');
  const ignored = useIgnoredPaths(session.id);
  return (
    <Dialog
      title="Archive this session?"
      description={`The work in “${titleOf(session)}” is saved on the server, committed or not, and its sandbox is freed. The conversation and its shares stay, and you can restore it.`}
      onClose={onClose}
    >
      <Form onSubmit={() => archive.mutate(undefined, { onSuccess: onClose })}>
        <Banner>Running programs end, and any services lose their data. {notArchived(ignored)}</Banner>
        <FormActions action="Archive session" submission={archive} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}

export function ArchivedBanner({ sessionId }: { sessionId: string }): ReactNode {
  const restore = useArchiving(sessionId, 'restore');
  const button = useSessionRights()?.manage && (
    <Button size="sm" icon={ArchiveRestore} busy={restore.isPending} onClick={() => restore.mutate()}>
      Restore session
    </Button>
  );
  return (
    <Banner actions={button} className="mx-auto my-3 w-[calc(100%-2rem)] max-w-184">
      This session is archived. Its files come back when it is restored.
    </Banner>
  );
}
