import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { Plus, Trash2, Webhook } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { Checkbox, withTick } from '@/components/ui/checkbox';
import { Confirm, Opens, ShownOnceDialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { countOf } from '@/components/ui/format';
import { LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import {
  type NotificationTopic,
  notificationTopic,
  type OutgoingWebhook,
} from '@/lib/protocol/notifications';

const LIST = '/projects/{id}/outgoing-webhooks';
const ONE = '/projects/{id}/outgoing-webhooks/{webhookId}';
const changed = (): Promise<void> => refresh(LIST);

const TOPICS: Record<NotificationTopic, { label: string; hint: string }> = {
  approvals: { label: 'Approvals', hint: 'A call, a connection or a question waits for a person.' },
  plans: { label: 'Plans', hint: 'A plan waits for review, or was decided.' },
  finished: { label: 'Finished work', hint: 'An agent has finished, or ended with an error.' },
};

/** For maintainers. */
export function OutgoingWebhooks({ projectId: id }: { projectId: string }): ReactNode {
  const query = useQuery(apiQuery(LIST, { id }));
  const empty = (
    <EmptyState icon={Webhook} title="No webhooks">
      Add the URL of a Slack incoming webhook, or of a service of your own.
    </EmptyState>
  );
  return (
    <Section
      title="Outgoing webhooks"
      description="Tell a chat of approvals, plans and finished work. Of a private session, only its owner and a link are sent."
      action={
        <Opens dialog={(close) => <WebhookDialog id={id} onClose={close} />}>
          <Button icon={Plus}>Add webhook</Button>
        </Opens>
      }
    >
      <LoadedList query={query} what="webhooks" empty={empty}>
        {({ webhooks }) => webhooks.map((webhook) => <Row key={webhook.id} id={id} webhook={webhook} />)}
      </LoadedList>
    </Section>
  );
}

function Row({ id, webhook }: { id: string; webhook: OutgoingWebhook }): ReactNode {
  const { id: webhookId, name, host, topics, last, waiting } = webhook;
  const test = useMutation({ mutationFn: () => api.post(`${ONE}/test`, { id, webhookId }).then(changed) });
  const told = notificationTopic.options.filter((topic) => topics.includes(topic));
  return (
    <li aria-label={name} className="flex flex-col gap-2 px-3 py-2.5">
      <div className="flex flex-wrap items-center gap-2">
        <div className="min-w-0 flex-1 basis-56 wrap-anywhere">
          <p className="font-medium">{name}</p>
          <p className="text-xs text-muted">
            {[host, ...told.map((topic) => TOPICS[topic].label)].join(' · ')}
          </p>
          <output className="block text-xs text-muted">
            {last ? (
              <>
                <span className={clsx('font-medium', last.ok ? 'text-success' : 'text-danger')}>
                  {last.ok ? 'Delivered' : 'Failed'}
                </span>{' '}
                <TimeAgo at={last.at} /> · {last.message}
              </>
            ) : (
              'Nothing has been sent yet.'
            )}
            {waiting > 0 && ` ${countOf(waiting, 'message waits', 'messages wait')} for another try.`}
          </output>
        </div>
        <Button size="sm" busy={test.isPending} onClick={() => test.mutate()}>
          Test
        </Button>
        <Opens dialog={(close) => <WebhookDialog id={id} before={webhook} onClose={close} />}>
          <Button size="sm">Edit</Button>
        </Opens>
        <Confirm
          title={`Remove ${name}?`}
          description="It gets no more messages, and those that wait for it are dropped."
          action="Remove"
          onConfirm={() => api.delete(ONE, { id, webhookId }).then(changed)}
        >
          <IconButton size="sm" icon={Trash2} label={`Remove ${name}`} />
        </Confirm>
      </div>
      <ErrorBanner error={test.error} />
    </li>
  );
}

type DialogProps = { id: string; before?: OutgoingWebhook; onClose: () => void };

function WebhookDialog({ id, before, onClose }: DialogProps): ReactNode {
  const { values, bind } = useFields({
    name: before?.name ?? '',
    url: '',
    topics: before?.topics ?? notificationTopic.options,
  });
  const [secret, setSecret] = useState<string>();
  const save = async (): Promise<string | undefined> => {
    let made: string | undefined;
    if (before)
      await api.patch(ONE, { id, webhookId: before.id, body: { ...values, url: values.url || undefined } });
    else made = (await api.post(LIST, { id, body: values })).secret;
    await changed();
    return made;
  };

  if (secret) {
    return (
      <ShownOnceDialog
        title="Copy the signing secret"
        description="Your own service can check each message with it, as a Standard Webhook. Slack needs none. This is the only time that Berth shows it."
        name="secret"
        secret={secret}
        onClose={onClose}
      />
    );
  }
  return (
    <FormDialog
      title={before ? `Edit ${before.name}` : 'Add a webhook'}
      description="Berth posts a signed message there, in a form that Slack accepts."
      action={before ? 'Save' : 'Add webhook'}
      focusFirst
      onSubmit={save}
      onDone={(made) => (made ? setSecret(made) : onClose())}
      onClose={onClose}
    >
      <TextField label="Name" required maxLength={100} placeholder="#builds" {...bind('name')} />
      <TextField
        label="URL"
        hint={
          before
            ? `Leave it empty to keep the one at ${before.host}.`
            : 'It is stored encrypted and never shown again.'
        }
        type="url"
        required={!before}
        autoComplete="off"
        placeholder={before ? undefined : 'https://hooks.slack.com/services/…'}
        {...bind('url')}
      />
      {notificationTopic.options.map((topic) => (
        <Checkbox
          key={topic}
          {...TOPICS[topic]}
          checked={values.topics.includes(topic)}
          onValue={(on) => bind('topics').onValue(withTick(values.topics, topic, on))}
        />
      ))}
    </FormDialog>
  );
}
