import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { AtSign, CircleAlert, CircleCheck, CircleMinus, Clock, Tag } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { Link } from '@/components/platform/link';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { TextField } from '@/components/ui/field';
import { SettingsForm, useFields } from '@/components/ui/form';
import { Loaded, LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import { toastError } from '@/components/ui/toast';
import type { Project } from '@/lib/protocol/projects';
import type { TriggerDelivery, TriggerOptions } from '@/lib/protocol/triggers';

const ROUTE = '/projects/{id}/triggers';
const USUAL = { label: 'berth', mention: '@berth' };

export function ProjectTriggers({ project: { id, role } }: { project: Project }): ReactNode {
  const maintains = role === 'maintainer';
  const query = useQuery(apiQuery(ROUTE, { id }));
  const isOn = query.data?.active !== undefined;
  const save = (body: TriggerOptions): Promise<unknown> =>
    api.put(ROUTE, { id, body }).then(() => refresh(ROUTE));
  const turnOff = useMutation({
    mutationFn: () => api.delete(ROUTE, { id }).then(() => refresh(ROUTE)),
    onError: toastError,
  });
  const off = (
    <Button busy={turnOff.isPending} onClick={() => turnOff.mutate()}>
      Turn off
    </Button>
  );
  return (
    <>
      <Section
        title="Labels and mentions"
        description="They start a session for a developer who has linked their account on the forge."
        action={maintains && isOn && off}
      >
        <Loaded query={query} what="settings">
          {({ active }) =>
            active ? (
              <Options options={active} maintains={maintains} onSave={save} />
            ) : (
              <Off maintains={maintains} onTurnOn={() => save(USUAL)} />
            )
          }
        </Loaded>
      </Section>
      {isOn && <Deliveries id={id} />}
    </>
  );
}

function Off({ maintains, onTurnOn }: { maintains: boolean; onTurnOn: () => Promise<unknown> }): ReactNode {
  const turnOn = useMutation({ mutationFn: onTurnOn, onError: toastError });
  const button = (
    <Button variant="primary" busy={turnOn.isPending} onClick={() => turnOn.mutate()}>
      Turn on triggers
    </Button>
  );
  return (
    <EmptyState icon={Tag} title="Triggers are off" action={maintains && button}>
      Label an issue “{USUAL.label}” or mention {USUAL.mention}, and an agent plans the work and opens a draft
      pull request. Earlier labels and mentions start nothing.
      {!maintains && ' A maintainer can turn this on.'}
    </EmptyState>
  );
}

type OptionsProps = {
  options: TriggerOptions;
  maintains: boolean;
  onSave: (options: TriggerOptions) => Promise<unknown>;
};

function Options({ options, maintains, onSave }: OptionsProps): ReactNode {
  const fields = useFields(options);
  return (
    <SettingsForm fields={fields} readOnly={!maintains} onSave={onSave}>
      <div className="grid gap-3 sm:grid-cols-2">
        <TextField
          label="Label"
          hint="On an issue. Leave it empty for none."
          disabled={!maintains}
          {...fields.bind('label')}
        />
        <TextField
          label="Mention"
          hint="In an issue or a pull request. The forge notifies an account of that name."
          disabled={!maintains}
          {...fields.bind('mention')}
        />
      </div>
    </SettingsForm>
  );
}

const LOOKS = {
  received: { label: 'Received', icon: Clock, color: 'text-muted' },
  started: { label: 'Started', icon: CircleCheck, color: 'text-success' },
  steered: { label: 'Passed on', icon: CircleCheck, color: 'text-success' },
  refused: { label: 'Not started', icon: CircleMinus, color: 'text-muted' },
  failed: { label: 'Failed', icon: CircleAlert, color: 'text-danger' },
};

function Deliveries({ id }: { id: string }): ReactNode {
  const query = useQuery(apiQuery('/projects/{id}/triggers/deliveries', { id }));
  const empty = (
    <EmptyState icon={AtSign} title="Nobody has asked yet">
      Each label and mention shows here, with what became of it.
    </EmptyState>
  );
  return (
    <Section title="Recent labels and mentions">
      <LoadedList query={query} what="labels and mentions" empty={empty}>
        {({ deliveries }) => deliveries.map((delivery) => <Row key={delivery.id} delivery={delivery} />)}
      </LoadedList>
    </Section>
  );
}

function Row({ delivery }: { delivery: TriggerDelivery }): ReactNode {
  const { at, cause, number, title, url, login, status, detail, sessionId } = delivery;
  const { label, icon: Icon, color } = LOOKS[status];
  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-1 px-4 py-2.5">
      <div className="min-w-0 flex-1 basis-64">
        <p className="truncate font-medium">
          <a href={url} target="_blank" rel="noopener noreferrer" className="hover:underline">
            #{number} {title}
          </a>
        </p>
        <p className="text-xs text-muted wrap-anywhere">
          {cause === 'label' ? 'Labelled' : 'Mentioned'} by {login} <TimeAgo at={at} />
          {detail && ` · ${detail}`}
        </p>
      </div>
      <div className="flex items-center gap-3 text-xs">
        {sessionId && (
          <Link href={`/sessions/${sessionId}`} className="text-accent hover:underline">
            Session
          </Link>
        )}
        <span className={clsx('flex w-22 items-center gap-1.5 max-sm:order-first', color)}>
          <Icon aria-hidden size={13} />
          {label}
        </span>
      </div>
    </li>
  );
}
