import {
  BUILT_IN_ENDPOINT,
  type EndpointChanges,
  type ModelApi,
  type ModelEndpoint,
  type ModelPrice,
  type ModelProfile,
  type ProfileReport,
  type ProviderPreset,
} from '@/lib/protocol/models';

export const RATES = { input: 'Input', output: 'Output', cacheRead: 'Cache read', cacheWrite: 'Cache write' };
export type Rate = keyof typeof RATES;
export type TypedRates = Partial<Record<Rate, string>>;

/** Null resets the profile. */
export type ProfileEdits = Partial<ModelProfile> | null;

/** Stands for every provider that has no preset. */
export const OTHER: ProviderPreset = {
  id: '',
  name: 'Other',
  api: 'openai-chat',
  example: 'https://llm.example.com/v1',
  key: 'optional',
  asks: [],
};

/** An endpoint's form, as it is typed. Its maps go by the model's name, so that nothing passes to another model. */
export interface EndpointDraft {
  provider: string;
  name: string;
  api: ModelApi;
  baseUrl: string;
  region: string;
  project: string;
  apiKey: string;
  model: string;
  smallModel: string;
  contextTokens: string;
  rates: ReadonlyMap<string, TypedRates>;
  profiles: ReadonlyMap<string, ProfileEdits>;
  /** What tests in this form have found. */
  measured: ReadonlyMap<string, ProfileReport>;
}

export type TextFieldName = {
  [Field in keyof EndpointDraft]: string extends EndpointDraft[Field] ? Field : never;
}[keyof EndpointDraft];

const PLACE = ['provider', 'api', 'baseUrl', 'region', 'project'] as const;

const typed = (value: number | null | undefined): string => value?.toString() ?? '';
const numberIn = (text = ''): number | undefined => (text.trim() === '' ? undefined : Number(text));

/** It has no key: one that was typed for another provider must not reach this one. */
export function draftAt(preset: ProviderPreset, takenNames: string[]): EndpointDraft {
  const taken = new Set(takenNames.map((name) => name.toLowerCase()));
  let name = preset === OTHER ? '' : preset.name;
  for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${preset.name} ${count}`;
  return {
    provider: preset.id,
    name,
    api: preset.api,
    baseUrl: preset.baseUrl ?? '',
    region: preset.region ?? '',
    project: '',
    apiKey: '',
    model: preset.model ?? '',
    smallModel: preset.smallModel ?? '',
    contextTokens: '',
    rates: new Map(),
    profiles: new Map(),
    measured: new Map(),
  };
}

export function draftOf(endpoint: ModelEndpoint): EndpointDraft {
  const { provider = OTHER.id, name, api, baseUrl, region = '', project = '', model, smallModel } = endpoint;
  const rates = endpoint.prices.map(({ model: priced, ...price }): [string, TypedRates] => [
    priced,
    Object.fromEntries(Object.entries(price).map(([rate, value]) => [rate, typed(value)])),
  ]);
  return {
    ...draftAt(OTHER, []),
    provider,
    name,
    api,
    baseUrl,
    region,
    project,
    model,
    smallModel: smallModel === model ? '' : smallModel,
    contextTokens: typed(endpoint.contextTokens),
    rates: new Map(rates),
  };
}

export function isSamePlace(a: EndpointDraft, b: EndpointDraft): boolean {
  return PLACE.every((field) => a[field].trim() === b[field].trim());
}

/** A profile holds for one address, so it does not move with the endpoint. */
export function withEdit(draft: EndpointDraft, change: Partial<EndpointDraft>): EndpointDraft {
  const next = { ...draft, ...change };
  return isSamePlace(draft, next) ? next : { ...next, profiles: new Map(), measured: new Map() };
}

export function modelsIn({ model, smallModel }: Pick<EndpointDraft, 'model' | 'smallModel'>): string[] {
  return [...new Set([model.trim(), smallModel.trim()])].filter(Boolean);
}

export function hostIn({ baseUrl }: EndpointDraft): string | undefined {
  return /^\s*https?:\/\//i.test(baseUrl) && URL.canParse(baseUrl) ? new URL(baseUrl).host : undefined;
}

function priceIn({ rates }: EndpointDraft, model: string): ModelPrice[] {
  const { input, output, cacheRead, cacheWrite } = rates.get(model) ?? {};
  if (!input || !output) return [];
  const cache = { cacheRead: numberIn(cacheRead), cacheWrite: numberIn(cacheWrite) };
  return [{ model, input: Number(input), output: Number(output), ...cache }];
}

function profileIn({ profiles }: EndpointDraft, model: string): NonNullable<EndpointChanges['profiles']> {
  const profile = profiles.get(model);
  if (profile === undefined || (profile && Object.keys(profile).length === 0)) return [];
  // A field cannot be unset alone, and a model that answers as itself comes to the same.
  return [{ model, profile: profile?.answersAs?.trim() === '' ? { ...profile, answersAs: model } : profile }];
}

/** Where the endpoint is, and its key. */
export function connectionIn(draft: EndpointDraft, endpoint?: ModelEndpoint): EndpointChanges {
  const stored = endpoint && draftOf(endpoint);
  const before = stored?.provider === draft.provider ? stored : undefined;
  const edited = (field: 'baseUrl' | 'region' | 'project'): string | undefined =>
    (draft[field] !== before?.[field] && draft[field].trim()) || undefined;
  return {
    provider: before ? undefined : draft.provider || null,
    api: draft.api === before?.api ? undefined : draft.api,
    baseUrl: edited('baseUrl'),
    region: edited('region'),
    project: edited('project'),
    apiKey: draft.apiKey.trim() || undefined,
  };
}

/** Leaves out what was not edited, so that the built-in endpoint goes on following the environment. */
export function changesIn(draft: EndpointDraft, endpoint?: ModelEndpoint): EndpointChanges {
  const before = endpoint && draftOf(endpoint);
  const name = draft.name.trim() || hostIn(draft)?.slice(0, 60);
  const keepsModels =
    before &&
    isSamePlace(draft, before) &&
    draft.model === before.model &&
    draft.smallModel === before.smallModel;
  // An empty field means the main model, but to the built-in endpoint null would mean the environment's.
  const noSmallModel = endpoint?.id === BUILT_IN_ENDPOINT ? draft.model : null;
  return {
    ...connectionIn(draft, endpoint),
    ...(name !== before?.name && { name }),
    ...(!keepsModels && { model: draft.model, smallModel: draft.smallModel.trim() || noSmallModel }),
    contextTokens: numberIn(draft.contextTokens) ?? null,
    prices: modelsIn(draft).flatMap((model) => priceIn(draft, model)),
    profiles: modelsIn(draft).flatMap((model) => profileIn(draft, model)),
  };
}
