import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { Link, navigate } from '@/components/platform/link';
import { titleOf } from '@/components/platform/session/session-status';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import type { HandoverAnswer, HandoverOffer } from '@/lib/protocol/members';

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
