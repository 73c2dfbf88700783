import { useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { CircleAlert, CircleCheck, CircleMinus, Clock, Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { apiQuery } from '@/components/platform/queries';
import { EmptyState } from '@/components/ui/empty-state';
import { countOf } from '@/components/ui/format';
import { LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import type { Project } from '@/lib/protocol/projects';
import type { WebhookDelivery } from '@/lib/protocol/webhook';
import { withHiddenRevealed } from '@/lib/text/hidden-characters';

/** A delivery looks as the first of these that any listener gave it. */
const LOOKS = [
  { status: 'failed', label: 'Failed', icon: CircleAlert, color: 'text-danger' },
  { status: 'waiting', label: 'Waiting', icon: Clock, color: 'text-muted' },
  { status: 'done', label: 'Handled', icon: CircleCheck, color: 'text-success' },
];
const UNUSED = { label: 'Noted', icon: CircleMinus, color: 'text-muted' };

/** For maintainers. */
export function WebhookDeliveries({ project: { id } }: { project: Project }): ReactNode {
  const query = useQuery(apiQuery('/projects/{id}/webhook/deliveries', { id }));
  return (
    <Section title="Recent deliveries">
      <LoadedList
        query={query}
        what="deliveries"
        empty={
          <EmptyState icon={Inbox} title="Nothing has arrived yet">
            Each delivery of the webhook shows here, with what became of it.
          </EmptyState>
        }
      >
        {({ deliveries }) => deliveries.map((delivery) => <Row key={delivery.id} delivery={delivery} />)}
      </LoadedList>
    </Section>
  );
}

function Row({
  delivery: { at, event, subject, note, repeats, outcomes },
}: {
  delivery: WebhookDelivery;
}): ReactNode {
  const look = LOOKS.find(({ status }) => outcomes.some((outcome) => outcome.status === status));
  const { label, icon: Icon, color } = look ?? UNUSED;
  const what = event.replaceAll(/[._]/g, ' ');
  const notes = [note, repeats > 0 && `Sent ${countOf(repeats, 'more time')}; nothing was done twice.`];
  return (
    <li className="flex items-start gap-4 px-4 py-2.5">
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{withHiddenRevealed(subject ?? what)}</p>
        <p className="text-xs text-muted wrap-anywhere">
          {subject && `${what} · `}
          <TimeAgo at={at} />
          {notes.map((text) => text && ` · ${text}`)}
        </p>
        {outcomes.map(
          ({ listener, detail }) =>
            detail && (
              <p key={listener} className="text-xs wrap-anywhere">
                <span className="text-muted">{listener}:</span> {detail}
              </p>
            ),
        )}
      </div>
      <span className={clsx('mt-0.5 flex w-20 shrink-0 items-center gap-1.5 text-xs', color)}>
        <Icon aria-hidden size={13} />
        {label}
      </span>
    </li>
  );
}
