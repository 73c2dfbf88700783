// The built-in endpoint, from the variables that each provider's own client reads.
import { MODEL_APIS, type ModelApi } from '@/lib/protocol/models';
import * as formats from './setting-formats';

export interface ModelSettings {
  api: ModelApi;
  apiKey?: string;
  baseUrl?: string;
  region?: string;
  project?: string;
  workspaceId?: string;
  model?: string;
  smallModel?: string;
  contextTokens?: number;
  /** Where a local server is looked for, on the loopback. */
  localPorts: number[];
}

const OPENAI = { key: ['OPENAI_API_KEY'], url: ['OPENAI_BASE_URL'] };
const VARIABLES: Record<ModelApi, { key: string[]; url: string[]; region?: string[] }> = {
  anthropic: { key: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'], url: ['ANTHROPIC_BASE_URL'] },
  'openai-chat': OPENAI,
  'openai-responses': OPENAI,
  gemini: { key: ['GEMINI_API_KEY'], url: ['GOOGLE_GEMINI_BASE_URL'] },
  bedrock: {
    key: ['AWS_BEARER_TOKEN_BEDROCK'],
    url: ['ANTHROPIC_BEDROCK_BASE_URL'],
    region: ['AWS_REGION', 'AWS_DEFAULT_REGION'],
  },
  vertex: { key: [], url: ['ANTHROPIC_VERTEX_BASE_URL'], region: ['CLOUD_ML_REGION'] },
};

export function modelSettingsFrom(read: formats.Read): ModelSettings {
  const api = read('BERTH_MODEL_API', formats.oneOf(...MODEL_APIS)) ?? impliedApi(read);
  const { key, url, region = [] } = VARIABLES[api];
  const address = read(url, formats.url);
  return {
    api,
    apiKey: read(key, formats.token),
    // Google's own client adds the version.
    baseUrl: api === 'gemini' ? address?.replace(/(?<!\/v\d\w*\/*)\/*$/, '/v1beta') : address,
    region: read(region, formats.regionName),
    project:
      api === 'vertex'
        ? read(['ANTHROPIC_VERTEX_PROJECT_ID', 'GOOGLE_CLOUD_PROJECT'], formats.cloudName)
        : undefined,
    workspaceId: api === 'anthropic' ? read('ANTHROPIC_WORKSPACE_ID', formats.token) : undefined,
    model: read('BERTH_MODEL', formats.modelName),
    smallModel: read('BERTH_SMALL_MODEL', formats.modelName),
    contextTokens: read('BERTH_CONTEXT_TOKENS', formats.wholeNumber(1000, 10_000_000)),
    localPorts: read('BERTH_LOCAL_MODEL_PORTS', formats.ports) ?? [11_434, 8080],
  };
}

/** The API of the one provider that has a key or, as a local server needs none, an address. */
function impliedApi(read: formats.Read): ModelApi {
  const isSet = (names: string[]): boolean => read(names, formats.anyText) !== undefined;
  // OpenAI's reasoning models take tools only through Responses, which most other servers lack.
  const atOpenAi = /^$|\bapi\.openai\.com\b/.test(read(OPENAI.url, formats.anyText) ?? '');
  const candidates: ModelApi[] = [
    'anthropic',
    atOpenAi ? 'openai-responses' : 'openai-chat',
    'gemini',
    'bedrock',
  ];
  const keyed = candidates.filter((api) => isSet(VARIABLES[api].key));
  const addressed = candidates.filter((api) => isSet(VARIABLES[api].url));
  if (addressed.includes('anthropic')) return 'anthropic';
  const [only, ...others] = keyed.length > 0 ? keyed : addressed;
  return only && others.length === 0 ? only : 'anthropic';
}
