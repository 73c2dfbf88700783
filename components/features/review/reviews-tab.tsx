import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { CircleAlert, CircleCheck, CircleMinus, Clock, GitPullRequest, LoaderCircle } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { WebhookSection } from '@/components/features/webhooks';
import { api } from '@/components/platform/api';
import { Link } from '@/components/platform/link';
import { apiQuery, queries } from '@/components/platform/queries';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded, LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import { toastError } from '@/components/ui/toast';
import type { Project } from '@/lib/protocol/projects';
import type { Delivery, ReviewOptions, ReviewSettings } from '@/lib/protocol/review';

type Change = Partial<ReviewOptions>;

export function ReviewsTab({ project }: { project: Project }): ReactNode {
  const maintains = project.role === 'maintainer';
  const query = useQuery(apiQuery('/projects/{id}/review', { id: project.id }));
  return (
    <>
      <Section title="Pull-request review" description="An agent reviews each push to a pull request.">
        <Loaded query={query} what="settings">
          {(settings) => <Setup id={project.id} settings={settings} maintains={maintains} />}
        </Loaded>
      </Section>
      {query.data?.active && <WebhookSection project={project} />}
      {query.data?.active && <Deliveries id={project.id} maintains={maintains} />}
    </>
  );
}

type SetupProps = { id: string; settings: ReviewSettings; maintains: boolean };

function Setup({ id, settings, maintains }: SetupProps): ReactNode {
  const { active, missing, repository } = settings;
  // Set in the click itself, so that a box does not spring back until the server has answered.
  const [wanted, setWanted] = useState<Change>();
  const save = useMutation({
    async mutationFn(change: Change | 'off') {
      if (change === 'off') return api.delete('/projects/{id}/review', { id });
      const options = { drafts: active?.drafts, outsiders: active?.outsiders, ...change };
      await api.put('/projects/{id}/review', { id, body: options });
    },
    async onSettled() {
      await queries.invalidateQueries(apiQuery('/projects/{id}/review', { id }));
      setWanted(undefined);
    },
  });

  if (!active) {
    const turnOn = (
      <Button variant="primary" busy={save.isPending} onClick={() => save.mutate({})}>
        Turn on reviews
      </Button>
    );
    return (
      <EmptyState icon={GitPullRequest} title="Reviews are off" action={maintains && !missing && turnOn}>
        {missing ??
          save.error?.message ??
          `Reviews of ${repository} are posted with the project’s token, and count towards the spending of the maintainer who turns them on.`}
      </EmptyState>
    );
  }

  const option = (name: keyof ReviewOptions): Omit<Parameters<typeof Checkbox>[0], 'label'> => ({
    checked: wanted?.[name] ?? active[name],
    disabled: !maintains,
    onValue(checked) {
      const change = { ...wanted, [name]: checked };
      setWanted(change);
      save.mutate(change);
    },
  });
  return (
    <div className="flex flex-col gap-4 p-4">
      {missing && (
        <Banner
          tone="warning"
          actions={
            maintains && (
              <Button size="sm" onClick={() => save.mutate({})}>
                Take over
              </Button>
            )
          }
        >
          {missing}
        </Banner>
      )}
      <p className="text-muted">
        Reviews of {repository} are posted with the token under Settings, and count towards the spending of{' '}
        {active.owner.name}.
      </p>
      <Checkbox label="Review drafts" {...option('drafts')} />
      <Checkbox
        label="Review outsiders’ pull requests"
        hint="In a public repository, anybody could then spend the budget. Set a cap first."
        {...option('outsiders')}
      />
      <ErrorBanner error={save.error} />
      {maintains && (
        <div className="flex gap-2">
          <Button onClick={() => save.mutate('off')}>Turn off</Button>
        </div>
      )}
    </div>
  );
}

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

function Deliveries({ id, maintains }: { id: string; maintains: boolean }): ReactNode {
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
    <Section title="Recent reviews">
      <LoadedList
        query={query}
        what="reviews"
        empty={
          <EmptyState icon={GitPullRequest} title="No reviews yet">
            The next pull request, or the next push to one, shows here.
          </EmptyState>
        }
      >
        {({ deliveries }) =>
          deliveries.map((delivery) => (
            <Row key={delivery.id} delivery={delivery} action={actionFor(delivery, deliveries)} />
          ))
        }
      </LoadedList>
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
            The review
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
