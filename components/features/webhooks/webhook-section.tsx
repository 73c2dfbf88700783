import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { CircleCheck, CircleDashed, Clock, type LucideIcon, RefreshCw, Webhook } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, queries } from '@/components/platform/queries';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { CopyBlock } from '@/components/ui/copy-button';
import { Confirm, ShownOnceDialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { countOf, formatMoment } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import { toastError } from '@/components/ui/toast';
import { type ForgeKind, FORGES } from '@/lib/protocol/forge';
import type { Project } from '@/lib/protocol/projects';
import type { WebhookState } from '@/lib/protocol/webhook';

/** In each forge's own words. */
const BY_HAND: Record<ForgeKind, string> = {
  github: 'Enter this secret and URL, and choose “Send me everything”.',
  gitlab:
    'Enter this URL and secret token, and tick the events for pushes, comments, issues, merge requests and pipelines.',
  gitea: 'Choose the type Gitea, enter this secret and URL, and choose “All Events”.',
};

export function WebhookSection({ project }: { project: Project }): ReactNode {
  const query = useQuery(apiQuery('/projects/{id}/webhook', { id: project.id }));
  return (
    <Section title="Webhook" description="How Berth hears of issues, pull requests, reviews and checks.">
      <Loaded query={query} what="settings">
        {({ forge, ...state }) =>
          forge ? (
            <Connection project={project} forge={forge} state={state} />
          ) : (
            <EmptyState icon={Webhook} title="No host is chosen">
              A webhook needs a project on GitHub, GitLab or Gitea. Choose the host under Settings.
            </EmptyState>
          )
        }
      </Loaded>
    </Section>
  );
}

type Props = { project: Project; forge: NonNullable<WebhookState['forge']>; state: WebhookState };

function Connection({ project: { id, role }, forge: { kind, repository }, state }: Props): ReactNode {
  const { url, setUp, heardAt, refusedAt, listeners, polling } = state;
  const { name } = FORGES[kind];
  const maintains = role === 'maintainer';
  const [secret, setSecret] = useState<string>();
  const refresh = (): Promise<void> => queries.invalidateQueries(apiQuery('/projects/{id}/webhook', { id }));
  const register = useMutation({
    mutationFn: () => api.post('/projects/{id}/webhook/registration', { id }),
    onSettled: refresh,
  });
  const poll = useMutation({
    mutationFn: () => api.post('/projects/{id}/webhook/polls', { id }),
    onSettled: refresh,
  });
  async function makeSecret(): Promise<void> {
    setSecret((await api.post('/projects/{id}/webhook/secret', { id })).secret);
    register.reset();
    await refresh();
  }
  const byHand = useMutation({ mutationFn: makeSecret });
  const isAdded = setUp === 'registered' || heardAt !== undefined;

  return (
    <div className="divide-y">
      <div className="flex flex-col gap-3 p-4">
        {heardAt ? (
          <Fact icon={CircleCheck} color="text-success" title={`${name} reaches Berth`}>
            The last delivery from {repository} came <TimeAgo at={heardAt} />.
          </Fact>
        ) : isAdded ? (
          <Fact icon={Clock} title={`Added on ${name}, but nothing from ${repository} arrives`}>
            {name} must be able to reach {new URL(url).origin}. Until it does, Berth polls.
          </Fact>
        ) : (
          <Fact icon={CircleDashed} title="No delivery has arrived">
            With a webhook in {repository}, news arrives at once. Without one, Berth polls.
          </Fact>
        )}
        {refusedAt && (
          <Banner tone="warning">
            A delivery was refused <TimeAgo at={refusedAt} /> for its signature. If it came from {name}, the
            secret there is wrong.
          </Banner>
        )}
        <ErrorBanner error={register.error ?? byHand.error} />
        {maintains && (
          <div className="flex flex-wrap gap-2">
            <Button
              variant={isAdded ? 'secondary' : 'primary'}
              busy={register.isPending}
              onClick={() => register.mutate()}
            >
              {isAdded ? `Update on ${name}` : 'Add the webhook'}
            </Button>
            {isAdded ? (
              <Confirm
                title="Replace the secret?"
                description={`Deliveries are refused until ${name} has the new one. Berth polls meanwhile.`}
                action="Replace"
                onConfirm={makeSecret}
              >
                <Button>Replace the secret</Button>
              </Confirm>
            ) : (
              <Button busy={byHand.isPending} onClick={() => byHand.mutate()}>
                Add it by hand
              </Button>
            )}
            {isAdded && (
              <Remove id={id} name={name} isRegistered={setUp === 'registered'} refresh={refresh} />
            )}
          </div>
        )}
      </div>
      <div className="flex flex-col gap-3 p-4">
        <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
          {polling ? (
            <Fact
              icon={RefreshCw}
              title={`Polling every ${periodOf(polling.everySeconds)}${polling.isBackup ? ', in case a delivery is lost' : ''}`}
            >
              For {new Intl.ListFormat('en').format(listeners)}.{' '}
              {polling.lastAt && (
                <>
                  The last poll was <TimeAgo at={polling.lastAt} />.{' '}
                </>
              )}
              {polling.pausedUntil && `Paused for the rate limit until ${formatMoment(polling.pausedUntil)}.`}
            </Fact>
          ) : (
            <Fact icon={RefreshCw} title="Not polling">
              Reviews and triggers are off, and no session has an open {FORGES[kind].request}.
            </Fact>
          )}
          {polling && maintains && (
            <Button size="sm" busy={poll.isPending} onClick={() => poll.mutate()}>
              Poll now
            </Button>
          )}
        </div>
        {polling?.error && <Banner tone="warning">{polling.error}</Banner>}
        <ErrorBanner error={poll.error} />
      </div>
      {secret && (
        <ShownOnceDialog
          title={`Add the webhook on ${name}`}
          description={`In the settings of ${repository}, open Webhooks. ${BY_HAND[kind]} The secret is not shown again.`}
          name="secret"
          secret={secret}
          onClose={() => setSecret(undefined)}
        >
          <CopyBlock name="URL" text={url} />
        </ShownOnceDialog>
      )}
    </div>
  );
}

type RemoveProps = { id: string; name: string; isRegistered: boolean; refresh: () => Promise<void> };

function Remove({ id, name, isRegistered, refresh }: RemoveProps): ReactNode {
  // The button and its dialog go with the webhook, also when the forge would not delete it.
  const remove = (): Promise<unknown> =>
    api.delete('/projects/{id}/webhook', { id }).catch(toastError).then(refresh);
  return (
    <Confirm
      title="Remove the webhook?"
      description={`Berth forgets its secret, and polls instead. ${isRegistered ? `It is deleted on ${name} too.` : `Delete it on ${name} yourself.`}`}
      action="Remove"
      onConfirm={remove}
    >
      <Button>Remove</Button>
    </Confirm>
  );
}

function periodOf(seconds: number): string {
  const [count, unit] = seconds % 60 === 0 ? [seconds / 60, 'minute'] : [seconds, 'second'];
  return count === 1 ? unit : countOf(count, unit);
}

type FactProps = { icon: LucideIcon; color?: string; title: string; children: ReactNode };

function Fact({ icon: Icon, color = 'text-muted', title, children }: FactProps): ReactNode {
  return (
    <div className="flex min-w-0 grow gap-2.5">
      <Icon aria-hidden size={15} className={clsx('mt-0.5 shrink-0', color)} />
      <div className="min-w-0">
        <p className="font-medium">{title}</p>
        <p className="text-xs text-muted wrap-anywhere">{children}</p>
      </div>
    </div>
  );
}
