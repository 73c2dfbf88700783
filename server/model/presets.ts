// What Berth knows of each provider before it has asked. All else reads these facts, and never a provider's name.
import type { ModelApi, ModelProfile, ProviderPreset } from '@/lib/protocol/models';

export const ANTHROPIC_URL = 'https://api.anthropic.com';

export interface Preset extends ProviderPreset {
  /** Tells its addresses by their host and port. Only they get the server's own cloud credentials. */
  hosts?: RegExp;
  addressIn?(region: string): string;
  /** Its id in the catalogue of windows and prices. */
  catalogue?: string;
  /** A Claude model's name there means Claude. */
  servesClaude?: true;
  /** Where it speaks the Messages API of this date, and takes the key only as a bearer token. */
  apiVersion?: string;
  /** A header for the key, beside its API's own. */
  keyHeader?: string;
  profile?: Partial<ModelProfile>;
  /** For a server that people run themselves, whose window is theirs to set. */
  raiseWindow?: string;
}

const hosted = { key: 'required', asks: [] } satisfies Partial<Preset>;
const selfHosted = { api: 'openai-chat', key: 'optional', asks: [] } satisfies Partial<Preset>;
const OPENAI_PROFILE = { outputField: 'max_completion_tokens', maxOutputTokens: 32_768 } as const;

const anthropic: Preset = {
  ...hosted,
  id: 'anthropic',
  name: 'Anthropic',
  api: 'anthropic',
  baseUrl: ANTHROPIC_URL,
  hosts: /^api\.anthropic\.com$/,
  catalogue: 'anthropic',
  servesClaude: true,
  apiVersion: '2026-10-21',
  model: 'claude-sonnet-5-6',
  smallModel: 'claude-haiku-5-5',
};

const openai: Preset = {
  ...hosted,
  id: 'openai',
  name: 'OpenAI',
  api: 'openai-responses',
  baseUrl: 'https://api.openai.com/v1',
  hosts: /(^|\.)api\.openai\.com$/,
  catalogue: 'openai',
  profile: OPENAI_PROFILE,
  model: 'gpt-5.5',
  smallModel: 'gpt-5.4-mini',
};

const gemini: Preset = {
  ...hosted,
  id: 'gemini',
  name: 'Google Gemini',
  api: 'gemini',
  baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
  hosts: /^generativelanguage\.googleapis\.com$/,
  catalogue: 'google',
  profile: { maxOutputTokens: 65_536, thinkingBack: 'required' },
  model: 'gemini-3.8-flash',
  smallModel: 'gemini-3.5-flash-lite',
};

const bedrock: Preset = {
  id: 'bedrock',
  name: 'Amazon Bedrock',
  api: 'bedrock',
  key: 'optional',
  keyHint:
    'A Bedrock API key, or ACCESS_KEY_ID:SECRET_ACCESS_KEY. Without one, the server’s own AWS credentials.',
  asks: ['region'],
  region: 'us-east-1',
  addressIn: (region) => `https://bedrock-runtime.${region}.amazonaws.com`,
  hosts: /(^|\.)bedrock-runtime(-fips)?\.[a-z]{2}(-[a-z]+)+-\d\.(vpce\.)?amazonaws\.com$/,
  catalogue: 'aws',
  servesClaude: true,
  model: 'global.anthropic.claude-sonnet-5-5',
  smallModel: 'global.anthropic.claude-haiku-5-5',
};

const vertex: Preset = {
  id: 'vertex',
  name: 'Google Vertex AI',
  api: 'vertex',
  key: 'optional',
  keyHint:
    'A service account’s JSON key, or an access token. Without one, the server’s own Google credentials.',
  asks: ['region', 'project'],
  region: 'global',
  addressIn(region) {
    if (region === 'global') return 'https://aiplatform.googleapis.com/v1';
    return region.includes('-')
      ? `https://${region}-aiplatform.googleapis.com/v1`
      : `https://aiplatform.${region}.rep.googleapis.com/v1`;
  },
  hosts: /^([a-z\d-]+-)?aiplatform\.([a-z]+\.rep\.)?googleapis\.com$/,
  catalogue: 'google',
  servesClaude: true,
  model: 'claude-sonnet-5-5',
  smallModel: 'claude-haiku-5-5',
};

export const OLLAMA: Preset = {
  ...selfHosted,
  id: 'ollama',
  name: 'Ollama',
  baseUrl: 'http://localhost:11434/v1',
  hosts: /:11434$/,
  profile: { truncates: true, parallel: false },
  raiseWindow: 'Start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more.',
};

export const LLAMA_CPP: Preset = {
  ...selfHosted,
  id: 'llama.cpp',
  name: 'llama.cpp',
  baseUrl: 'http://localhost:8080/v1',
  profile: { schemas: 'plain', afterResults: 'apart', parallel: false },
  raiseWindow: 'Start llama-server with -c 32768 or more.',
};

export const VLLM: Preset = {
  ...selfHosted,
  id: 'vllm',
  name: 'vLLM',
  baseUrl: 'http://localhost:8000/v1',
  raiseWindow: 'Start vLLM with --max-model-len 32768 or more.',
};

export const PRESETS: Preset[] = [
  anthropic,
  openai,
  gemini,
  bedrock,
  vertex,
  {
    ...hosted,
    id: 'azure',
    name: 'Azure OpenAI',
    api: 'openai-responses',
    example: 'https://RESOURCE.openai.azure.com/openai/v1',
    hosts: /\.(openai|cognitiveservices|services\.ai)\.azure\.com$/,
    catalogue: 'azure',
    servesClaude: true,
    keyHeader: 'api-key',
    profile: OPENAI_PROFILE,
  },
  {
    ...hosted,
    id: 'openrouter',
    name: 'OpenRouter',
    api: 'openai-chat',
    baseUrl: 'https://openrouter.ai/api/v1',
    hosts: /^openrouter\.ai$/,
    catalogue: 'openrouter',
    servesClaude: true,
  },
  {
    ...hosted,
    id: 'deepseek',
    name: 'DeepSeek',
    api: 'openai-chat',
    baseUrl: 'https://api.deepseek.com',
    hosts: /^api\.deepseek\.com$/,
    catalogue: 'deepseek',
    profile: { thinkingBack: 'required', maxOutputTokens: 32_768 },
    model: 'deepseek-v4-pro',
    smallModel: 'deepseek-flash',
  },
  {
    ...hosted,
    id: 'groq',
    name: 'Groq',
    api: 'openai-chat',
    baseUrl: 'https://api.groq.com/openai/v1',
    hosts: /^api\.groq\.com$/,
    catalogue: 'groq',
  },
  {
    ...hosted,
    id: 'mistral',
    name: 'Mistral',
    api: 'openai-chat',
    baseUrl: 'https://api.mistral.ai/v1',
    hosts: /^(api|codestral)\.mistral\.ai$/,
    catalogue: 'mistral',
    profile: { callIds: 'short', afterResults: 'bridged', streamUsage: false },
  },
  {
    ...hosted,
    id: 'glm',
    name: 'Z.ai GLM',
    api: 'anthropic',
    baseUrl: 'https://api.z.ai/api/anthropic',
    hosts: /^api\.z\.ai$/,
    catalogue: 'zai',
  },
  {
    ...hosted,
    id: 'kimi',
    name: 'Moonshot Kimi',
    api: 'anthropic',
    baseUrl: 'https://api.moonshot.ai/anthropic',
    hosts: /^api\.moonshot\.(ai|cn)$/,
    catalogue: 'moonshotai',
    profile: { thinkingBack: 'required' },
  },
  OLLAMA,
  LLAMA_CPP,
  VLLM,
];

/** Whose address and models an API has where none are named. */
export const HOME_OF: Record<ModelApi, Preset> = {
  anthropic,
  // Later models take tools only through Responses.
  'openai-chat': { ...openai, model: 'gpt-5.2', smallModel: 'gpt-5-mini' },
  'openai-responses': openai,
  gemini,
  bedrock,
  vertex,
};

export function presetNamed(id: string | null | undefined): Preset | undefined {
  return PRESETS.find((preset) => preset.id === id);
}

export function presetAt(baseUrl: string): Preset | undefined {
  const { host } = new URL(baseUrl);
  return PRESETS.find(({ hosts }) => hosts?.test(host));
}
