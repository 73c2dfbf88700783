import type { ReactNode } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { ConfirmDialog } from '@/components/ui/dialog';
import type { Author } from '@/lib/protocol/accounts';
import type { SessionSummary } from '@/lib/protocol/sessions';

type Props = { session: SessionSummary; to: Author; onDone: () => Promise<unknown>; onClose: () => void };

export function HandoverDialog({ session, to, onDone, onClose }: Props): ReactNode {
  const self = useUser().id === to.id;
  const [when, whose] = self
    ? ['From now on', 'your']
    : ['They are asked in their inbox. Once they accept,', 'their'];
  return (
    <ConfirmDialog
      title={self ? 'Take this session over?' : `Hand this session over to ${to.name}?`}
      description={`${when} it commits in ${whose} name, follows ${whose} instructions and counts against ${whose} spending cap. ${session.owner.name} stays on as a driver, and can no longer share or delete it.`}
      action={self ? 'Take over' : 'Hand over'}
      onConfirm={() =>
        api.put('/sessions/{id}/owner', { id: session.id, body: { userId: to.id } }).then(onDone)
      }
      onClose={onClose}
    />
  );
}
