import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { CircleAlert, CircleCheck, CircleMinus, Clock, LoaderCircle, Webhook } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { Link } from '@/components/platform/link';
import { apiQuery } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import { toastError } from '@/components/ui/toast';
import type { Delivery } from '@/lib/protocol/review';

const LINK = 'text-accent hover:underline';
const LOOKS = {
  received: { label: 'Received', icon: Clock, color: 'text-muted' },
  queued: { label: 'Queued', icon: Clock, color: 'text-muted' },
  reviewing: { label: 'Reviewing', icon: LoaderCircle, color: 'text-accent' },
  posting: { label: 'Posting', icon: LoaderCircle, color: 'text-accent' },
  posted: { label: 'Posted', icon: CircleCheck, color: 'text-success' },
  skipped: { label: 'No review', icon: CircleMinus, color: 'text-muted' },
  replaced: { label: 'Replaced', icon: CircleMinus, color: 'text-muted' },
  failed: { label: 'Failed', icon: CircleAlert, color: 'text-danger' },
};

export function Deliveries({ id, maintains }: { id: string; maintains: boolean }): ReactNode {
  const query = useQuery(apiQuery('/projects/{id}/review/deliveries', { id }));
  const ask = useMutation({
    mutationFn: (number: number) => api.post('/projects/{id}/review/deliveries', { id, body: { number } }),
    onSuccess: () => query.refetch(),
    onError: toastError,
  });

  function actionFor(delivery: Delivery, all: Delivery[]): ReactNode {
    const { number, status, event } = delivery;
    const isLatest = all.find((other) => other.number === number) === delivery;
    const isWorthIt = (status === 'failed' || status === 'skipped') && event !== 'closed';
    if (!maintains || number === null || !isLatest || !isWorthIt) return null;
    return (
      <Button size="sm" disabled={ask.isPending} onClick={() => ask.mutate(number)}>
        {status === 'failed' ? 'Try again' : 'Review now'}
      </Button>
    );
  }

  return (
    <Section title="Recent deliveries">
      <Loaded query={query} what="deliveries">
        {({ deliveries }) =>
          deliveries.length === 0 ? (
            <EmptyState icon={Webhook} title="Nothing has arrived yet">
              GitHub sends a ping when the webhook is added. It must be able to reach this server.
            </EmptyState>
          ) : (
            <ul className="divide-y">
              {deliveries.map((delivery) => (
                <Row key={delivery.id} delivery={delivery} action={actionFor(delivery, deliveries)} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

function Row({ delivery, action }: { delivery: Delivery; action: ReactNode }): ReactNode {
  const { number, title, event, at, status, detail, sessionId, reviewUrl } = delivery;
  const { label, icon: Icon, color } = LOOKS[status];
  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-1 px-4 py-2.5">
      <div className="min-w-0 flex-1 basis-64">
        <p className="truncate font-medium">{number === null ? event : `#${number} ${title ?? ''}`}</p>
        <p className="text-xs text-muted wrap-anywhere">
          {number !== null && `${event === 'synchronize' ? 'pushed' : event.replaceAll('_', ' ')} `}
          <TimeAgo at={at} />
          {detail && ` · ${detail}`}
        </p>
      </div>
      <div className="flex items-center gap-3 text-xs">
        {action}
        {sessionId && (
          <Link href={`/sessions/${sessionId}`} className={LINK}>
            Transcript
          </Link>
        )}
        {reviewUrl && (
          <a href={reviewUrl} target="_blank" rel="noopener noreferrer" className={LINK}>
            On GitHub
          </a>
        )}
        <span className={clsx('flex w-20 items-center gap-1.5 max-sm:order-first', color)}>
          <Icon aria-hidden size={13} className={clsx(Icon === LoaderCircle && 'animate-spin')} />
          {label}
        </span>
      </div>
    </li>
  );
}
