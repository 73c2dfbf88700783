// What an endpoint is, given its stored row and the environment. Nothing here writes.
import { messageOf } from '@/lib/protocol/errors';
import {
  BUILT_IN_ENDPOINT,
  type EndpointChanges,
  type ModelApi,
  type ModelEndpoint,
  type ModelSize,
} from '@/lib/protocol/models';
import type { ModelEndpointRow } from '@/server/db/model-endpoints';
import { Refusal } from '@/server/platform/refusal';
import { token } from '@/server/platform/setting-formats';
import type { Settings } from '@/server/platform/settings';
import type { Vault } from '@/server/platform/vault';
import { claudeIn } from './catalogue';
import { serviceAccountIn } from './cloud-keys';
import { type Endpoint, endpointAt, isCloud, lacksKey, toBaseUrl } from './endpoint';
import { type EndpointModel, endpointModel } from './endpoint-model';
import { ADD_KEY } from './faults';
import { ModelError } from './model';
import { HOME_OF, type Preset, PRESETS, presetAt, presetNamed } from './presets';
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

type Place = Pick<Endpoint, 'api' | 'baseUrl' | 'region' | 'project'>;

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

function addressAt(preset: Preset, region?: string): string | undefined {
  return region && preset.addressIn ? preset.addressIn(region) : preset.baseUrl;
}

function environmentPlace({ settings: { model } }: Surroundings): Place {
  const { api, project } = model;
  const region = model.region ?? HOME_OF[api].region;
  return {
    api,
    baseUrl: toBaseUrl(model.baseUrl ?? addressAt(HOME_OF[api], region) ?? '', api),
    region,
    project,
  };
}

function placeOf({ api, baseUrl, region, project }: ModelEndpointRow, surroundings: Surroundings): Place {
  if (baseUrl === null) return environmentPlace(surroundings);
  return { api: api ?? 'anthropic', baseUrl, region: region ?? undefined, project: project ?? undefined };
}

export function configure(row: ModelEndpointRow, surroundings: Surroundings): ConfiguredEndpoint {
  const { vault, settings, profiles } = surroundings;
  const { baseUrl, ...place } = placeOf(row, surroundings);
  const builtIn = row.id === BUILT_IN_ENDPOINT;
  // The environment's key and small model were given for its own base URL.
  const inherited =
    builtIn && baseUrl === environmentPlace(surroundings).baseUrl ? settings.model : undefined;
  const preset = presetNamed(row.provider) ?? (isCloud(place.api) ? HOME_OF[place.api] : presetAt(baseUrl));
  const usual = preset?.model ? preset : HOME_OF[place.api];
  const name = row.name ?? presetAt(baseUrl)?.name ?? new URL(baseUrl).host;
  const model =
    row.model ?? (place.api === settings.model.api ? settings.model.model : undefined) ?? usual.model ?? '';
  // Another provider's small model is not there to be had.
  const isUsual =
    (usual === preset && (!claudeIn(model) || preset.servesClaude)) ||
    model === usual.model ||
    (place.api === 'anthropic' && claudeIn(model));
  const smallModel =
    row.smallModel ??
    (inherited && (inherited.smallModel ?? (isUsual ? usual.smallModel : undefined))) ??
    model;
  const contextTokens = row.contextTokens ?? (builtIn ? settings.model.contextTokens : undefined);

  let endpoint = endpointAt(baseUrl, undefined, { ...place, preset, workspaceId: inherited?.workspaceId });
  let problem: string | undefined;
  try {
    endpoint = { ...endpoint, apiKey: row.sealedKey ? vault.open(row.sealedKey) : inherited?.apiKey };
    if (lacksKey(endpoint)) problem = `Berth has no API key for the model. ${ADD_KEY}`;
    if (usual.asks.includes('project') && !place.project)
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
    return { ...made, unusable, prepare: undefined, survey: refuse, reply: refuse };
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

/** What is left out stays, but a key never moves to another base URL. */
export function withChanges(
  row: ModelEndpointRow,
  given: EndpointChanges,
  surroundings: Surroundings,
): ConfiguredEndpoint {
  const { apiKey, api, baseUrl, region, project, profiles: _, ...changes } = given;
  const builtIn = row.id === BUILT_IN_ENDPOINT;
  const before = builtIn || row.baseUrl !== null ? placeOf(row, surroundings) : undefined;
  const chosen = changes.provider === row.provider ? undefined : chosenPreset(changes.provider);
  const place = placeAfter(before, { api, baseUrl, region, project }, chosen);
  refuseUnusable({ apiKey, prices: changes.prices }, place.api);

  const keptKey = place.baseUrl === before?.baseUrl ? row.sealedKey : null;
  const sealedKey = apiKey === undefined ? keptKey : surroundings.vault.seal(apiKey);
  const home: Record<string, unknown> = environmentPlace(surroundings);
  const follows =
    builtIn && sealedKey === null && Object.entries(place).every(([field, value]) => home[field] === value);
  const stored = follows
    ? { api: null, baseUrl: null, region: null, project: null }
    : { ...place, region: place.region ?? null, project: place.project ?? null };
  const changed = configure({ ...row, ...changes, ...stored, sealedKey }, surroundings);
  if (!changed.facts.ready) throw new Refusal(400, 'key_needed', `Enter the API key for ${place.baseUrl}.`);
  return changed;
}

function chosenPreset(id: string | null | undefined): Preset | undefined {
  const preset = presetNamed(id);
  if (preset || !id) return preset;
  const ids = PRESETS.map((each) => each.id).join(', ');
  throw new Refusal(400, 'unknown_provider', `There is no provider "${id}". The providers are: ${ids}.`);
}

function placeAfter(before: Place | undefined, given: Partial<Place>, chosen: Preset | undefined): Place {
  const api = given.api ?? chosen?.api ?? before?.api ?? 'anthropic';
  const home = chosen ?? HOME_OF[api];
  const kept = chosen && chosen !== presetAt(before?.baseUrl ?? 'none:') ? undefined : before;
  const cloud = isCloud(api);
  const region = cloud ? (given.region ?? regionIn(given.baseUrl) ?? kept?.region ?? home.region) : undefined;
  // An address that only spelt the region follows it.
  const wasOwn = kept && (!isCloud(kept.api) || kept.baseUrl !== addressAt(HOME_OF[kept.api], kept.region));
  const address =
    given.baseUrl ?? (wasOwn && isCloud(kept.api) === cloud ? kept.baseUrl : addressAt(home, region));
  if (address === undefined || (!before && !chosen && !given.api && !given.baseUrl))
    throw new Refusal(
      400,
      'invalid_base_url',
      `Enter the base URL${home.example ? `, such as ${home.example}` : ''}.`,
    );
  if (!URL.canParse(address)) throw new Refusal(400, 'invalid_region', `"${region}" is no region.`);
  const { username, password, search } = new URL(address);
  if (username || password || search) {
    throw new Refusal(400, 'invalid_base_url', 'A base URL cannot hold a user name, a password or a query.');
  }
  if (region !== undefined && !/^[a-z]+(-[a-z]+\d*)*(-\d)?$/.test(region)) {
    throw new Refusal(
      400,
      'invalid_region',
      `"${region}" is no region. Give one such as ${HOME_OF[api].region}.`,
    );
  }
  const project = HOME_OF[api].asks.includes('project')
    ? (given.project ?? before?.project ?? '')
    : undefined;
  if (project === '') throw new Refusal(400, 'project_needed', "Enter the Google Cloud project's id.");
  return { api, baseUrl: toBaseUrl(address, api), region, project };
}

function regionIn(baseUrl = ''): string | undefined {
  return /\.([a-z]{2}(?:-[a-z]+)+-\d)\.|\/\/([a-z]+-[a-z]+\d+)-aiplatform\./
    .exec(baseUrl)
    ?.slice(1)
    .find(Boolean);
}

function refuseUnusable({ apiKey, prices = [] }: EndpointChanges, api: ModelApi): void {
  if (api === 'vertex' && apiKey?.startsWith('{')) {
    if (!serviceAccountIn(apiKey))
      throw new Refusal(
        400,
        'invalid_key',
        "A service account's key must have `client_email` and `private_key`.",
      );
  } else if (apiKey !== undefined && token.parse(apiKey) === undefined) {
    throw new Refusal(400, 'invalid_key', `An API key must be ${token.expected}.`);
  }
  const twice = prices.find(({ model }, place) => prices.findIndex((other) => other.model === model) < place);
  if (twice) throw new Refusal(400, 'invalid_price', `The model "${twice.model}" has two prices.`);
}
