// What an admin's changes make of an endpoint, or why they are refused. Nothing here writes.
import { BUILT_IN_ENDPOINT, type EndpointChanges, type ModelApi } from '@/lib/protocol/models';
import type { ModelEndpointRow } from '@/server/db/model-endpoints';
import { Refusal } from '@/server/platform/refusal';
import { token } from '@/server/platform/setting-formats';
import { serviceAccountIn } from './cloud-keys';
import { sharesKey, toBaseUrl } from './endpoint';
import {
  addressAt,
  type ConfiguredEndpoint,
  configure,
  environmentPlace,
  type Place,
  placeOf,
  type Surroundings,
} from './endpoint-config';
import { HOME_OF, type Preset, PRESETS, presetAt, presetNamed } from './presets';

/** What is left out stays, but a key never moves to another base URL. */
export function withChanges(
  row: ModelEndpointRow,
  given: EndpointChanges,
  surroundings: Surroundings,
): ConfiguredEndpoint {
  const { apiKey, api, baseUrl, region, project, profiles: _, ...changes } = given;
  const builtIn = row.id === BUILT_IN_ENDPOINT;
  const before = builtIn || row.baseUrl !== null ? placeOf(row, surroundings) : undefined;
  const current = row.provider ?? (before && presetAt(before.baseUrl)?.id);
  const chosen = changes.provider === current ? undefined : chosenPreset(changes.provider);
  const place = placeAfter(before, { api, baseUrl, region, project }, chosen);
  refuseUnusable({ apiKey, prices: changes.prices }, place.api);

  const keptKey = before && sharesKey(before, place) ? row.sealedKey : null;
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
  const { asks, region: usualRegion } = HOME_OF[api];
  const region = asks.includes('region')
    ? (given.region ?? regionIn(given.baseUrl) ?? (before?.api === api ? before.region : usualRegion))
    : undefined;
  if (region !== undefined && !/^[a-z]+(-[a-z]+\d*)*(-\d)?$/.test(region))
    throw new Refusal(400, 'invalid_region', `"${region}" is no region. Give one such as ${usualRegion}.`);
  const project = asks.includes('project') ? (given.project ?? before?.project ?? '') : undefined;
  if (project === '') throw new Refusal(400, 'project_needed', "Enter the Google Cloud project's id.");

  const address =
    given.baseUrl ?? ((before ?? chosen ?? given.api) && impliedAddress({ api, region }, before, chosen));
  if (address === undefined) {
    const example = chosen?.example ? `, such as ${chosen.example}` : '';
    throw new Refusal(400, 'invalid_base_url', `Enter the base URL${example}.`);
  }
  const { username, password, search } = new URL(address);
  if (username || password || search)
    throw new Refusal(400, 'invalid_base_url', 'A base URL cannot hold a user name, a password or a query.');
  return { api, baseUrl: toBaseUrl(address, api), region, project };
}

/** Undefined in doubt, since a key would go there. */
function impliedAddress(
  { api, region }: Pick<Place, 'api' | 'region'>,
  before: Place | undefined,
  chosen: Preset | undefined,
): string | undefined {
  const speaks = (other: ModelApi): boolean => HOME_OF[other].id === HOME_OF[api].id;
  if (chosen) return speaks(chosen.api) ? addressAt(chosen, region) : undefined;
  const usual = addressAt(HOME_OF[api], region);
  // An address that only spelt the API's home or the region follows them.
  if (!before || before.baseUrl === addressAt(HOME_OF[before.api], before.region)) return usual;
  return speaks(before.api) ? before.baseUrl : undefined;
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
