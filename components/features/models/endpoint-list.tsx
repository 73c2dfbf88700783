import { useMutation, useQuery } from '@tanstack/react-query';
import { Ellipsis, Plus, Star, Trash2, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { endpointsQuery, providersQuery, refreshModels } from '@/components/platform/models';
import { Button, IconButton } from '@/components/ui/button';
import { ConfirmDialog, Opens } from '@/components/ui/dialog';
import { Loaded } from '@/components/ui/loaded';
import { Menu, type MenuItem } from '@/components/ui/menu';
import { Section } from '@/components/ui/section';
import { toastError } from '@/components/ui/toast';
import { BUILT_IN_ENDPOINT, type ModelEndpoint } from '@/lib/protocol/models';
import { EndpointDialog } from './endpoint-dialog';
import { modelsIn } from './endpoint-draft';
import { EndpointTitle } from './project-models';
import { TrialButton, TrialOutcome, useTrial } from './trial';
import { API_NAMES, summarise } from './wording';

const KEYS = { stored: 'stored key', environment: 'key from the environment', none: 'no key' };

export function EndpointList(): ReactNode {
  const query = useQuery(endpointsQuery);
  const add = (
    <Opens dialog={(close) => <EndpointDialog title="Add a model endpoint" onClose={close} />}>
      <Button icon={Plus}>Add endpoint</Button>
    </Opens>
  );
  return (
    <Section
      title="Model endpoints"
      description="Sessions choose among those that their project allows. Prices are per million tokens."
      action={add}
    >
      <Loaded query={query} what="endpoints">
        {(endpoints) => (
          <ul className="divide-y">
            {endpoints.map((endpoint) => (
              <EndpointRow key={endpoint.id} endpoint={endpoint} />
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

function EndpointRow({ endpoint }: { endpoint: ModelEndpoint }): ReactNode {
  const { id, name, isDefault, ready } = endpoint;
  const models = modelsIn(endpoint);
  const preset = useQuery(providersQuery).data?.find((each) => each.id === endpoint.provider);
  const kind = [preset?.name, preset?.api !== endpoint.api && API_NAMES[endpoint.api]].filter(Boolean);
  const trial = useTrial();
  const [dialog, setDialog] = useState<'edit' | 'remove'>();
  const open = (which: 'edit' | 'remove'): void => {
    trial.reset();
    setDialog(which);
  };
  const makeDefault = useMutation({
    mutationFn: () => api.post('/model-endpoints/{id}/make-default', { id }).then(refreshModels),
    onError: toastError,
  });
  const builtIn = id === BUILT_IN_ENDPOINT;
  const removal = builtIn
    ? {
        label: 'Reset',
        icon: Undo2,
        outcome:
          'It goes back to the provider, key and models of the server’s environment, also for the sessions that use it.',
      }
    : {
        label: 'Delete',
        icon: Trash2,
        outcome:
          'Its key is deleted. Sessions that use it stop until somebody chooses another model for them.',
      };
  const items: MenuItem[] = [];
  if (!isDefault && ready) items.push({ label: 'Make default', icon: Star, onSelect: makeDefault.mutate });
  if (builtIn ? endpoint.stored : !isDefault)
    items.push({ ...removal, danger: true, onSelect: () => open('remove') });

  return (
    <li aria-label={name} className="flex flex-col gap-2 px-3 py-2.5">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-2">
        <div className="min-w-0 flex-1 basis-64">
          <EndpointTitle endpoint={endpoint} isDefault={isDefault}>
            {[...kind, endpoint.baseUrl, KEYS[endpoint.key]].join(' · ')}
          </EndpointTitle>
          {endpoint.profiles.map((report) => (
            <p key={report.model} className="mt-0.5 text-xs wrap-anywhere">
              {report.model} <span className="text-muted">· {summarise(report)}</span>
            </p>
          ))}
        </div>
        <div className="flex gap-1.5">
          <TrialButton size="sm" disabled={!ready} trial={trial} settings={{ id }} models={models} />
          <Button size="sm" onClick={() => open('edit')}>
            Edit
          </Button>
          <Menu items={items}>
            <IconButton size="sm" label={`More for ${name}`} icon={Ellipsis} disabled={items.length === 0} />
          </Menu>
        </div>
      </div>
      <TrialOutcome trial={trial} models={models} />
      {dialog === 'edit' && (
        <EndpointDialog title={`Edit ${name}`} endpoint={endpoint} onClose={() => setDialog(undefined)} />
      )}
      {dialog === 'remove' && (
        <ConfirmDialog
          title={`${removal.label} ${name}?`}
          description={removal.outcome}
          action={`${removal.label} endpoint`}
          onConfirm={() => api.delete('/model-endpoints/{id}', { id }).then(refreshModels)}
          onClose={() => setDialog(undefined)}
        />
      )}
    </li>
  );
}
