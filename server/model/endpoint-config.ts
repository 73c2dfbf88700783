// What an endpoint is, given its stored row and the environment. Nothing here writes.
import { messageOf } from '@/lib/protocol/errors';
import { BUILT_IN_ENDPOINT, type ModelApi, type ModelEndpoint, type ModelSize } from '@/lib/protocol/models';
import type { ModelEndpointRow } from '@/server/db/model-endpoints';
import type { Settings } from '@/server/platform/settings';
import type { Vault } from '@/server/platform/vault';
import { claudeIn } from './catalogue';
import { type Endpoint, endpointAt, isCloud, lacksKey, sharesKey, toBaseUrl } from './endpoint';
import { type EndpointModel, endpointModel } from './endpoint-model';
import { ADD_KEY } from './faults';
import { ModelError } from './model';
import { HOME_OF, type Preset, presetAt, presetNamed } from './presets';
import type { ProfileStore } from './profile';

export interface Surroundings {
  vault: Vault;
  settings: Pick<Settings, 'model' | 'network'>;
  profiles: ProfileStore;
}

export interface ConfiguredEndpoint {
  row: ModelEndpointRow;
  endpoint: Endpoint;
  facts: Omit<ModelEndpoint, 'isDefault' | 'stored' | 'profiles' | 'unpriced'>;
  /** Without a key that the endpoint needs, they are `unusable`. */
  models: Record<ModelSize, EndpointModel>;
}

export type Place = Pick<Endpoint, 'api' | 'baseUrl' | 'region' | 'project'>;

export function blankRow(id: string): ModelEndpointRow {
  const place = { provider: null, api: null, baseUrl: null, region: null, project: null };
  return {
    id,
    name: null,
    ...place,
    sealedKey: null,
    model: null,
    smallModel: null,
    contextTokens: null,
    prices: [],
  };
}

export function addressAt(preset: Preset, region?: string): string | undefined {
  return region && preset.addressIn ? preset.addressIn(region) : preset.baseUrl;
}

export function environmentPlace({ settings: { model } }: Surroundings): Place {
  const { api, project } = model;
  const region = model.region ?? HOME_OF[api].region;
  return {
    api,
    baseUrl: toBaseUrl(model.baseUrl ?? addressAt(HOME_OF[api], region) ?? '', api),
    region,
    project,
  };
}

export function placeOf(
  { api, baseUrl, region, project }: ModelEndpointRow,
  surroundings: Surroundings,
): Place {
  if (baseUrl === null) return environmentPlace(surroundings);
  return { api: api ?? 'anthropic', baseUrl, region: region ?? undefined, project: project ?? undefined };
}

/** A hosted provider's own address says more than a preset that was chosen for another. */
function presetFor(baseUrl: string, api: ModelApi, chosen: string | null): Preset | undefined {
  if (isCloud(api)) return HOME_OF[api];
  const owner = presetAt(baseUrl);
  return owner?.key === 'required' ? owner : (presetNamed(chosen) ?? owner);
}

/** The provider's models. Its small one goes only with a main model that is of the same provider. */
function usualModels(
  api: ModelApi,
  preset: Preset | undefined,
  named?: string,
): { model: string; smallModel?: string } {
  const home = HOME_OF[api];
  const usual = preset?.model && preset.id !== home.id ? preset : home;
  const model = named ?? usual.model ?? '';
  const belongs = claudeIn(model) ? usual.servesClaude : preset?.id === usual.id || model === usual.model;
  return { model, smallModel: belongs ? usual.smallModel : undefined };
}

export function configure(row: ModelEndpointRow, surroundings: Surroundings): ConfiguredEndpoint {
  const { vault, settings, profiles } = surroundings;
  const { baseUrl, ...place } = placeOf(row, surroundings);
  const builtIn = row.id === BUILT_IN_ENDPOINT;
  // The environment's key and small model were given for its own base URL.
  const inherited =
    builtIn && sharesKey(environmentPlace(surroundings), { ...place, baseUrl }) ? settings.model : undefined;
  const preset = presetFor(baseUrl, place.api, row.provider);
  const name = row.name ?? presetAt(baseUrl)?.name ?? new URL(baseUrl).host;
  const usual = usualModels(
    place.api,
    preset,
    row.model ?? (place.api === settings.model.api ? settings.model.model : undefined),
  );
  const { model } = usual;
  const smallModel = row.smallModel ?? (inherited && (inherited.smallModel ?? usual.smallModel)) ?? model;
  const contextTokens = row.contextTokens ?? (builtIn ? settings.model.contextTokens : undefined);

  let endpoint = endpointAt(baseUrl, undefined, { ...place, preset, workspaceId: inherited?.workspaceId });
  let problem: string | undefined;
  try {
    endpoint = { ...endpoint, apiKey: row.sealedKey ? vault.open(row.sealedKey) : inherited?.apiKey };
    if (lacksKey(endpoint)) problem = `Berth has no API key for the model. ${ADD_KEY}`;
    if (HOME_OF[place.api].asks.includes('project') && !place.project)
      problem = 'Vertex AI needs a project. Set ANTHROPIC_VERTEX_PROJECT_ID.';
  } catch (error) {
    problem = `The model's API key is unusable. ${messageOf(error)}`;
  }

  function modelNamed(modelName: string): EndpointModel {
    const about = { endpoint, endpointId: row.id, name: modelName, contextTokens, prices: row.prices };
    const made = endpointModel({ ...about, profiles, network: settings.network });
    if (problem === undefined) return made;
    const unusable = new ModelError('no_model_key', problem);
    const refuse = (): Promise<never> => Promise.reject(unusable);
    const locked: EndpointModel = {
      ...made,
      unusable,
      prepare: undefined,
      survey: refuse,
      reply: refuse,
      unmeasured: () => locked,
    };
    return locked;
  }
  const main = modelNamed(model);

  return {
    row,
    endpoint,
    models: { main, small: smallModel === model ? main : modelNamed(smallModel) },
    facts: {
      id: row.id,
      name,
      provider: preset?.id,
      baseUrl,
      ...place,
      model,
      smallModel,
      ready: problem === undefined,
      key: row.sealedKey ? 'stored' : inherited?.apiKey ? 'environment' : 'none',
      contextTokens: row.contextTokens,
      prices: row.prices,
    },
  };
}
