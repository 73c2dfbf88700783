import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { GitPullRequest } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { CopyBlock } from '@/components/ui/copy-button';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { ShownOnceDialog } from '@/components/ui/shown-once-dialog';
import { TimeAgo } from '@/components/ui/time-ago';
import type { Project } from '@/lib/protocol/projects';
import type { ReviewOptions, ReviewSettings } from '@/lib/protocol/review';
import { Deliveries } from './deliveries';

type Change = Partial<ReviewOptions> & { newSecret?: boolean };

export function ReviewsTab({ project }: { project: Project }): ReactNode {
  const maintains = project.role === 'maintainer';
  const query = useQuery(apiQuery('/projects/{id}/review', { id: project.id }));
  return (
    <>
      <Section
        title="Pull-request review"
        description="An agent reviews each push to a pull request on GitHub."
      >
        <Loaded query={query} what="settings">
          {(settings) => <Setup id={project.id} settings={settings} maintains={maintains} />}
        </Loaded>
      </Section>
      {query.data?.active && <Deliveries id={project.id} maintains={maintains} />}
    </>
  );
}

type SetupProps = { id: string; settings: ReviewSettings; maintains: boolean };

function Setup({ id, settings, maintains }: SetupProps): ReactNode {
  const { active, missing, webhookUrl, repository, refusedAt } = settings;
  const queries = useQueryClient();
  const [secret, setSecret] = useState<string>();
  // Set in the click itself, so that a box does not spring back until the server has answered.
  const [wanted, setWanted] = useState<Change>();
  const save = useMutation({
    async mutationFn(change: Change | 'off') {
      if (change === 'off') return api.delete('/projects/{id}/review', { id });
      const options = { drafts: active?.drafts, outsiders: active?.outsiders, ...change };
      setSecret((await api.put('/projects/{id}/review', { id, body: options })).secret);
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
          `Reviews of ${repository} are posted with the project’s GitHub token, and count towards the spending of the maintainer who turns them on.`}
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
      {refusedAt && (
        <Banner tone="warning">
          A delivery was refused <TimeAgo at={refusedAt} /> for its signature. Check the webhook’s secret on
          GitHub.
        </Banner>
      )}
      <div className="flex flex-col gap-1">
        <p className="font-medium">Webhook URL</p>
        <CopyBlock name="webhook URL" text={webhookUrl} />
        <p className="text-xs text-muted">
          Add it in the settings of {repository}, with the secret and the event “Pull requests”. Reviews are
          posted with the token under Settings, and count towards the spending of {active.owner.name}.
        </p>
      </div>
      <Checkbox label="Review drafts" {...option('drafts')} />
      <Checkbox
        label="Review outsiders’ pull requests"
        hint="In a public repository, anybody could then spend the budget. Set a cap first."
        {...option('outsiders')}
      />
      <ErrorBanner error={save.error} />
      {maintains && (
        <div className="flex gap-2">
          <Button onClick={() => save.mutate({ newSecret: true })}>Replace the secret</Button>
          <Button onClick={() => save.mutate('off')}>Turn off</Button>
        </div>
      )}
      {secret && (
        <ShownOnceDialog
          title="Add the webhook on GitHub"
          description="Give it this secret and URL, and choose the event “Pull requests”. The secret is not shown again."
          name="secret"
          secret={secret}
          onClose={() => setSecret(undefined)}
        >
          <CopyBlock name="URL" text={webhookUrl} />
        </ShownOnceDialog>
      )}
    </div>
  );
}
