import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { Link, navigate } from '@/components/platform/link';
import { refresh } from '@/components/platform/queries';
import { titleOf } from '@/components/platform/session/session-status';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { ConfirmDialog } from '@/components/ui/dialog';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import type { Author } from '@/lib/protocol/accounts';
import type { HandoverAnswer, HandoverOffer } from '@/lib/protocol/members';
import type { SessionSummary } from '@/lib/protocol/sessions';

type Props = { session: SessionSummary; to: Author; onClose: () => void };

export function HandoverDialog({ session, to, onClose }: Props): ReactNode {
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
        api
          .put('/sessions/{id}/owner', { id: session.id, body: { userId: to.id } })
          .then(() => refresh('/sessions/{id}/access'))
      }
      onClose={onClose}
    />
  );
}

export function HandoverOffers({ offers }: { offers: HandoverOffer[] }): ReactNode {
  if (offers.length === 0) return null;
  return (
    <Section
      title="Sessions offered to you"
      description="A session that you accept commits in your name, follows your instructions and counts against your spending cap."
    >
      <ul className="divide-y">
        {offers.map((offer) => (
          <Offer key={offer.session.id} offer={offer} />
        ))}
      </ul>
    </Section>
  );
}

function Offer({
  offer: { project, session, offeredBy, at, viewable },
}: {
  offer: HandoverOffer;
}): ReactNode {
  const page = `/sessions/${session.id}`;
  const answer = useMutation({
    mutationFn: (decision: HandoverAnswer['decision']) =>
      api.post('/handovers/{id}', { id: session.id, body: { decision } }),
    onSuccess(_nothing, decision) {
      if (decision === 'accept') navigate(page);
    },
  });
  return (
    <li className="flex flex-col gap-2 px-3 py-2.5">
      <div className="flex flex-wrap items-center justify-end gap-2">
        <div className="min-w-0 flex-1 basis-52 wrap-anywhere">
          <p className="font-medium">
            {viewable ? (
              <Link href={page} className="rounded hover:underline">
                {titleOf(session)}
              </Link>
            ) : (
              titleOf(session)
            )}
          </p>
          <p className="text-xs text-muted">
            {project.name} · from {offeredBy.name} · <TimeAgo at={at} />
          </p>
        </div>
        <Button disabled={answer.isPending} onClick={() => answer.mutate('decline')}>
          Decline
        </Button>
        <Button variant="primary" disabled={answer.isPending} onClick={() => answer.mutate('accept')}>
          Accept
        </Button>
      </div>
      <ErrorBanner error={answer.error} />
    </li>
  );
}
