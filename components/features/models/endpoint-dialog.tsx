import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import {
  endpointsQuery,
  localServersQuery,
  providersQuery,
  refreshModels,
} from '@/components/platform/models';
import { Dialog } from '@/components/ui/dialog';
import { SelectField, TextField } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { Loaded } from '@/components/ui/loaded';
import {
  type LocalServer,
  MODEL_APIS,
  type ModelApi,
  type ModelEndpoint,
  type ProviderPreset,
} from '@/lib/protocol/models';
import { EndpointDetails } from './endpoint-details';
import {
  changesIn,
  connectionIn,
  draftAt,
  draftOf,
  type EndpointDraft,
  hostIn,
  isSamePlace,
  modelsIn,
  OTHER,
  type TextFieldName,
  withEdit,
} from './endpoint-draft';
import { ModelFields } from './offered-models';
import { TrialButton, TrialOutcome, useTrial } from './trial';
import { API_NAMES } from './wording';

type Props = {
  /** Without one, it adds one. */
  endpoint?: ModelEndpoint;
  /** It opens at this server's models. */
  server?: LocalServer;
  onClose: () => void;
};

const pair = 'grid gap-3 sm:grid-cols-2';

export function EndpointDialog({ title, ...props }: Props & { title: string }): ReactNode {
  const query = useQuery(providersQuery);
  return (
    <Dialog
      wide
      title={title}
      description="Choose a provider and a model, then test it."
      onClose={props.onClose}
    >
      <Loaded query={query} what="providers">
        {(presets) => <EndpointForm presets={presets} {...props} />}
      </Loaded>
    </Dialog>
  );
}

function EndpointForm({
  endpoint,
  server,
  presets,
  onClose,
}: Props & { presets: ProviderPreset[] }): ReactNode {
  const others = useQuery(endpointsQuery).data?.filter(({ id }) => id !== endpoint?.id) ?? [];
  const found = useQuery(localServersQuery).data ?? [];
  const stored = endpoint && draftOf(endpoint);
  const presetOf = (provider?: string): ProviderPreset => presets.find(({ id }) => id === provider) ?? OTHER;
  const localOf = (provider: string): LocalServer | undefined =>
    [server, ...found].find((each) => each?.provider === provider);
  const startAt = (preset: ProviderPreset): EndpointDraft => {
    const fresh = draftAt(
      preset,
      others.map(({ name }) => name),
    );
    const { baseUrl = fresh.baseUrl, models: [only, more] = [] } = localOf(preset.id) ?? {};
    return { ...fresh, baseUrl, model: only && !more ? only : fresh.model };
  };

  const [draft, setDraft] = useState(() =>
    server ? startAt(presetOf(server.provider)) : (stored ?? startAt(presets[0] ?? OTHER)),
  );
  const trial = useTrial((result) =>
    setDraft((now) => ({ ...now, measured: new Map(now.measured).set(result.model, result) })),
  );
  const changes = changesIn(draft, endpoint);
  const save = useMutation({
    mutationFn: async () => {
      if (endpoint) await api.patch('/model-endpoints/{id}', { id: endpoint.id, body: changes });
      else await api.post('/model-endpoints', { body: { name: draft.name, model: draft.model, ...changes } });
      await refreshModels();
    },
    onSuccess: onClose,
  });

  const preset = presetOf(draft.provider);
  const cloudOf = (format: ModelApi): ProviderPreset | undefined =>
    presets.find((each) => each.api === format && each.asks.length > 0);
  const cloud = cloudOf(draft.api);
  const asks = cloud?.asks ?? [];
  const unmoved = stored && isSamePlace(draft, stored) ? endpoint : undefined;
  const hasKey = draft.apiKey.trim() !== '' || (unmoved !== undefined && unmoved.key !== 'none');
  const suggested = startAt(preset);
  const atPreset = draft.baseUrl === suggested.baseUrl;
  // A gateway in front of a provider may hold the key itself.
  const lacksKey = preset.key === 'required' && atPreset && !hasKey;
  const lacking =
    (!cloud && !hostIn(draft) && 'base URL') ||
    asks.find((field) => !draft[field].trim()) ||
    (lacksKey && 'API key');

  const edit = (change: Partial<EndpointDraft>): void => {
    const next = withEdit(draft, change);
    if (!isSamePlace(draft, next) || next.apiKey !== draft.apiKey) trial.reset();
    if (save.isError) save.reset();
    setDraft(next);
  };
  const bind = (field: TextFieldName): { value: string; onValue: (text: string) => void } => ({
    value: draft[field],
    onValue: (text) => edit({ [field]: text }),
  });
  const chooseProvider = (provider: string): void => {
    const next = provider === stored?.provider ? stored : startAt(presetOf(provider));
    const unnamed = ['', suggested.name, hostIn(draft)].includes(draft.name);
    edit({ ...next, name: unnamed ? next.name : draft.name });
  };
  const chooseApi = (format: ModelApi): void => {
    // Without an address of its own, the endpoint would take the key from one cloud to another.
    const leaves = cloud && (!draft.baseUrl || draft.baseUrl === stored?.baseUrl);
    edit({
      api: format,
      region: cloudOf(format)?.region ?? '',
      project: '',
      ...(leaves && { baseUrl: '', apiKey: '' }),
    });
  };
  const apis = MODEL_APIS.filter(
    (each) => preset === OTHER || [preset.api, draft.api].includes(each) || !cloudOf(each),
  ).map((value) => ({ value, label: API_NAMES[value] }));
  const providers = [...presets, OTHER].map(({ id, name }) => ({
    value: id,
    label: localOf(id) ? `${name} (running)` : name,
  }));

  return (
    <Form focusFirst={!server} onSubmit={save.mutate}>
      <div className={pair}>
        <SelectField label="Provider" options={providers} value={draft.provider} onValue={chooseProvider} />
        <TextField
          label="Name"
          required={!hostIn(draft)}
          maxLength={60}
          placeholder={hostIn(draft)}
          {...bind('name')}
        />
      </div>
      <div className={pair}>
        <TextField
          label="Base URL"
          hint={cloud && draft.baseUrl === stored?.baseUrl && 'A region’s own address follows the region.'}
          type="url"
          pattern="https?://.+"
          title="An address that starts with http:// or https://"
          required={!cloud}
          placeholder={cloud ? 'By default the region’s' : (preset.example ?? preset.baseUrl)}
          {...bind('baseUrl')}
        />
        <SelectField
          label="API"
          hint={preset === OTHER && 'Most servers speak Chat Completions.'}
          options={apis}
          value={draft.api}
          onValue={chooseApi}
        />
      </div>
      {cloud && (
        <div className={pair}>
          <TextField label="Region" required placeholder={cloud.region} {...bind('region')} />
          {asks.includes('project') && <TextField label="Project ID" required {...bind('project')} />}
        </div>
      )}
      <TextField
        label="API key"
        hint={keyHint(cloud ?? preset, endpoint, unmoved !== undefined)}
        type="password"
        autoComplete="new-password"
        required={lacksKey}
        placeholder={hasKey ? 'Unchanged' : preset.key === 'optional' ? 'Optional' : undefined}
        {...bind('apiKey')}
      />
      <ModelFields
        connection={{ ...connectionIn(draft, endpoint), id: endpoint?.id }}
        lacking={lacking || undefined}
        knownAddress={atPreset || unmoved !== undefined}
        takesFocus={server !== undefined}
        main={bind('model')}
        small={bind('smallModel')}
      />
      <EndpointDetails draft={draft} stored={unmoved?.profiles ?? []} onEdit={edit} />
      <TrialOutcome trial={trial} models={modelsIn(draft)} />
      <FormActions action="Save" submission={save} onCancel={onClose}>
        <TrialButton
          className="mr-auto"
          trial={trial}
          settings={{ ...changes, profiles: undefined, id: endpoint?.id }}
          models={modelsIn(draft)}
        />
      </FormActions>
    </Form>
  );
}

function keyHint(preset: ProviderPreset, endpoint: ModelEndpoint | undefined, unmoved: boolean): string {
  const kinds = preset.keyHint ? `${preset.keyHint} ` : '';
  if (!endpoint || endpoint.key === 'none') return `${kinds}Stored encrypted, and never shown again.`;
  if (!unmoved) return `${kinds}A key never follows a new address, so enter it again.`;
  return `Leave it empty to keep the ${endpoint.key === 'stored' ? 'stored' : 'environment’s'} key.`;
}
