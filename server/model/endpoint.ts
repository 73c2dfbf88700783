import type { ModelApi } from '@/lib/protocol/models';
import { packageVersion } from '@/server/platform/package-files';
import { HOME_OF, type Preset, presetAt } from './presets';

export interface Endpoint {
  api: ModelApi;
  baseUrl: string;
  /** Local endpoints need none, and the clouds can do with the server's own credentials. */
  apiKey?: string;
  preset?: Preset;
  region?: string;
  project?: string;
  workspaceId?: string;
}

/** What people paste behind the base URL, and the client adds itself. */
const ADDED_PATH: Record<ModelApi, RegExp> = {
  anthropic: /(\/v1(\/messages)?)?\/*$/,
  'openai-chat': /(\/chat\/completions|\/responses|\/models)?\/*$/,
  'openai-responses': /(\/chat\/completions|\/responses|\/models)?\/*$/,
  gemini: /(\/models(\/.*)?)?\/*$/,
  bedrock: /(\/model\/.*)?\/*$/,
  vertex: /(\/projects\/.*)?\/*$/,
};

export function toBaseUrl(address: string, api: ModelApi): string {
  const { origin, pathname } = new URL(address);
  return origin + pathname.replace(ADDED_PATH[api], '');
}

export function endpointAt(baseUrl: string, apiKey?: string, more: Partial<Endpoint> = {}): Endpoint {
  return { ...more, api: more.api ?? 'anthropic', baseUrl, apiKey, preset: more.preset ?? presetAt(baseUrl) };
}

/** One server can speak several APIs under one base URL, and what one of them signs means nothing to another. */
export function addressOf({ api, baseUrl }: Pick<Endpoint, 'api' | 'baseUrl'>): string {
  return api === 'anthropic' ? baseUrl : `${baseUrl} (${api})`;
}

export function isCloud(api: ModelApi): boolean {
  return HOME_OF[api].asks.includes('region');
}

/** A cloud's key signs requests and stays here. Under any other API it would itself be sent. */
export function sharesKey(given: Pick<Endpoint, 'api' | 'baseUrl'>, other: typeof given): boolean {
  const sameUse = given.api === other.api || !(isCloud(given.api) || isCloud(other.api));
  return given.baseUrl === other.baseUrl && sameUse;
}

/** The server's own cloud credentials go to that cloud alone, so any other address needs a key. */
export function lacksKey({ api, baseUrl, apiKey }: Endpoint): boolean {
  if (apiKey !== undefined) return false;
  const owner = presetAt(baseUrl);
  return isCloud(api) ? owner !== HOME_OF[api] || !baseUrl.startsWith('https:') : owner?.key === 'required';
}

export const COMMON_HEADERS = {
  'content-type': 'application/json',
  'user-agent': `berth/${packageVersion()}`,
};

/** For all but the clouds, whose packages sign their requests. */
export function headersFor({ api, apiKey, preset, workspaceId }: Endpoint): Record<string, string> {
  const bearer = apiKey && { authorization: `Bearer ${apiKey}` };
  const own = apiKey && preset?.keyHeader && { [preset.keyHeader]: apiKey };
  if (api === 'gemini') return { ...COMMON_HEADERS, ...(apiKey && { 'x-goog-api-key': apiKey }) };
  if (api !== 'anthropic') return { ...COMMON_HEADERS, ...bearer, ...own };
  return {
    ...COMMON_HEADERS,
    ...bearer,
    ...(apiKey && !preset?.apiVersion && { 'x-api-key': apiKey }),
    ...(workspaceId && { 'anthropic-workspace-id': workspaceId }),
    'anthropic-version': preset?.apiVersion ?? '2023-06-01',
  };
}
