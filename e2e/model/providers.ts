// What sets each provider apart: its address, its models, its words for each refusal, and where it tells its window.
import {
  DEEPSEEK_RULES,
  GROQ_RULES,
  MISTRAL_RULES,
  OLLAMA_RULES,
  OPENAI_RULES,
  OPENROUTER_RULES,
} from './invariants/chat';
import type { Refusal } from './invariants/invariant';
import type { RequestBody } from './request-body';
import { chatWire, nineCharacters } from './wire/chat';
import { geminiWire, googleError } from './wire/gemini';
import {
  bedrockWire,
  imitationWire,
  messagesError,
  messagesWire,
  thinkingGoesBack,
  vertexWire,
} from './wire/messages';
import { responsesWire } from './wire/responses';
import { data, schemasIn, type Wire } from './wire/wire';

export const CLOUD = { project: 'scripted-project', region: { bedrock: 'us-east-1', vertex: 'us-east5' } };

/** The model that a server serves. */
export interface Served {
  model: string;
  contextTokens: number;
  maxOutputTokens: number;
  takesImages: boolean;
  takesTools: boolean;
  /** Whether it has answered a request. */
  loaded: boolean;
}

/** With the model that was asked for, the tokens in the prompt, and the output that was asked for. */
export type Facts = Served & { prompt: number; output: number; region: string };

export type Cause =
  | 'key'
  | 'path'
  | 'model'
  | 'project'
  | 'region'
  | 'output'
  | 'overflow'
  | 'image'
  | 'tools'
  | 'schema'
  | 'credit'
  | 'rate';

/** A status of 200 is an error inside the stream. */
type Words = [status: number, message: string | ((facts: Facts) => string), code?: string];

export interface Provider {
  wire: Wire;
  /** Where its docs end the base URL. */
  base: string;
  model: string;
  contextTokens: number;
  maxOutputTokens: number;
  /** Default: a bearer token. */
  keyHeaders?: string[];
  needsNoKey?: boolean;
  takesImages?: false;
  /** Prompt and output must fit the window together. */
  reservesOutput?: boolean;
  /** The oldest messages go, in silence, until the prompt fits. */
  truncates?: boolean;
  /** Default: it reports the longest prefix that it has seen before. */
  cache?: 'marks' | 'none';
  /** Default: only `model`. */
  serves?: RegExp;
  /** A cause without words is not refused, or is refused by the wire format's own rules. */
  says: Partial<Record<Cause, Words>>;
  /** A string is sent as plain text. */
  errorBody(refusal: Refusal): object | string;
  /** What it tells of its model, by method and whole path. */
  tells?(served: Served): Record<string, object>;
}

const openAiError = ({ status, message, errorCode }: Refusal): object => ({
  error: {
    message,
    type: status >= 500 ? 'server_error' : 'invalid_request_error',
    param: null,
    code: errorCode ?? null,
  },
});
const numberedError = ({ status, message, errorCode }: Refusal): object => ({
  error: { code: status, message, type: errorCode },
});
const list = (id: string, more: object = {}): object => ({
  object: 'list',
  data: [{ id, object: 'model', ...more }],
});

const NO_ACCESS: Words = [
  404,
  ({ model }) => `The model \`${model}\` does not exist or you do not have access to it.`,
  'model_not_found',
];
const QUOTA = 'You exceeded your current quota, please check your plan and billing details.';

const anthropic: Provider = {
  wire: messagesWire('anthropic'),
  base: '',
  model: 'claude-sonnet-5-6',
  contextTokens: 1_000_000,
  maxOutputTokens: 128_000,
  keyHeaders: ['authorization', 'x-api-key'],
  cache: 'marks',
  says: {
    image: [400, 'This model does not support image input.'],
    tools: [400, 'This model does not support tool use.'],
  },
  errorBody: messagesError,
  tells: ({ model, contextTokens, maxOutputTokens }) => ({
    'GET /v1/models': {
      data: [
        {
          type: 'model',
          id: model,
          display_name: model,
          max_input_tokens: contextTokens,
          max_tokens: maxOutputTokens,
        },
      ],
      has_more: false,
    },
  }),
};

const openai: Provider = {
  wire: chatWire({ rules: OPENAI_RULES }),
  base: '/v1',
  model: 'gpt-5.2',
  serves: /^gpt-5(\.\d)?(-mini|-nano)?$/,
  contextTokens: 272_000,
  maxOutputTokens: 128_000,
  says: {
    key: [401, 'Incorrect API key provided.', 'invalid_api_key'],
    model: NO_ACCESS,
    output: [
      400,
      ({ output, maxOutputTokens }) =>
        `max_tokens is too large: ${output}. This model supports at most ${maxOutputTokens} completion tokens, whereas you provided ${output}.`,
    ],
    overflow: [
      400,
      ({ contextTokens, prompt }) =>
        `This model's maximum context length is ${contextTokens} tokens. However, your messages resulted in ${prompt} tokens. Please reduce the length of the messages.`,
      'context_length_exceeded',
    ],
    image: [400, 'Invalid content type. image_url is only supported by certain models.'],
    tools: [400, "Unsupported parameter: 'tools' is not supported with this model.", 'unsupported_parameter'],
    credit: [429, QUOTA, 'insufficient_quota'],
    rate: [
      429,
      ({ model }) => `Rate limit reached for ${model} on tokens per min (TPM). Please try again in 20ms.`,
      'rate_limit_exceeded',
    ],
  },
  errorBody: openAiError,
  tells: ({ model }) => ({ 'GET /v1/models': list(model) }),
};

const openaiResponses: Provider = {
  ...openai,
  wire: responsesWire,
  says: {
    ...openai.says,
    model: [400, ({ model }) => `The requested model '${model}' does not exist.`, 'model_not_found'],
    output: undefined,
    overflow: [
      200,
      'Your input exceeds the context window of this model. Please adjust your input and try again.',
      'context_length_exceeded',
    ],
    credit: [200, QUOTA, 'insufficient_quota'],
  },
};

const onAzure = (provider: Provider): Provider => ({
  ...provider,
  base: '/openai/v1',
  keyHeaders: ['authorization', 'api-key'],
  says: {
    ...provider.says,
    key: [401, 'Access denied due to invalid subscription key or wrong API endpoint.', '401'],
    path: [404, 'Resource not found', '404'],
    model: [404, 'The API deployment for this resource does not exist.', 'DeploymentNotFound'],
  },
  tells: ({ model }) => ({ 'GET /openai/v1/models': list(model) }),
});

const openrouter: Provider = {
  wire: chatWire({
    reasoning: 'reasoning_details',
    alwaysCounts: true,
    preamble: ': OPENROUTER PROCESSING\n\n',
    rules: OPENROUTER_RULES,
  }),
  base: '/api/v1',
  model: 'anthropic/claude-sonnet-4.5',
  contextTokens: 200_000,
  maxOutputTokens: 64_000,
  reservesOutput: true,
  says: {
    key: [401, 'User not found.'],
    model: [400, ({ model }) => `${model} is not a valid model ID`],
    overflow: [
      400,
      ({ contextTokens, prompt, output }) =>
        `This endpoint's maximum context length is ${contextTokens} tokens. However, you requested about ${prompt + output} tokens (${prompt} of text input, 0 of image input, ${output} in the output). Please reduce the length of either one.`,
    ],
    image: [404, 'No endpoints found that support image input'],
    tools: [404, 'No endpoints found that support tool use.'],
    credit: [402, 'Insufficient credits.'],
    rate: [429, 'Provider returned error'],
  },
  errorBody: numberedError,
  tells: ({ model, contextTokens, maxOutputTokens, takesImages, takesTools }) => ({
    'GET /api/v1/models': list(model, {
      context_length: contextTokens,
      top_provider: { context_length: contextTokens, max_completion_tokens: maxOutputTokens },
      architecture: { input_modalities: takesImages ? ['text', 'image'] : ['text'] },
      supported_parameters: ['max_tokens', 'reasoning', ...(takesTools ? ['tools'] : [])],
    }),
  }),
};

const vllm: Provider = {
  wire: chatWire({ reasoning: 'reasoning' }),
  base: '/v1',
  model: 'Qwen/Qwen3-8B',
  contextTokens: 131_072,
  maxOutputTokens: Infinity,
  reservesOutput: true,
  says: {
    key: [401, 'Unauthorized'],
    model: [404, ({ model }) => `The model \`${model}\` does not exist.`, 'NotFoundError'],
    overflow: [
      400,
      // It stops counting once the prompt is one token too long.
      ({ contextTokens: window, output }) =>
        output > window
          ? `max_tokens=${output} cannot be greater than max_model_len=max_total_tokens=${window}. Please request fewer output tokens.`
          : `This model's maximum context length is ${window} tokens. However, you requested ${output} output tokens and your prompt contains at least ${window - output + 1} input tokens, for a total of at least ${window + 1} tokens. Please reduce the length of the input prompt or the number of requested output tokens.`,
      'BadRequestError',
    ],
    image: [400, ({ model }) => `${model} is not a multimodal model`, 'BadRequestError'],
    tools: [
      400,
      '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
      'BadRequestError',
    ],
  },
  errorBody: (refusal) => (refusal.status === 401 ? { error: refusal.message } : numberedError(refusal)),
  tells: ({ model, contextTokens }) => ({
    'GET /v1/models': list(model, { owned_by: 'vllm', max_model_len: contextTokens }),
  }),
};

const ollama: Provider = {
  wire: chatWire({ reasoning: 'reasoning', wholeCalls: true, onlyMaxTokens: true, rules: OLLAMA_RULES }),
  base: '/v1',
  model: 'qwen3:8b',
  contextTokens: 4096,
  maxOutputTokens: Infinity,
  needsNoKey: true,
  truncates: true,
  cache: 'none',
  says: {
    key: [401, 'unauthorized'],
    path: [404, '404 page not found'],
    model: [404, ({ model }) => `model "${model}" not found, try pulling it first`],
    image: [500, 'this model is missing data required for image input'],
    tools: [400, ({ model }) => `registry.ollama.ai/library/${model} does not support tools`],
  },
  errorBody: (refusal) => (refusal.message.startsWith('404') ? refusal.message : openAiError(refusal)),
  tells: ({ model, contextTokens, takesImages, takesTools, loaded }) => ({
    'GET /v1/models': list(model, { owned_by: 'library' }),
    'GET /api/version': { version: '0.24.0' },
    'GET /api/tags': { models: [{ name: model, model }] },
    'GET /api/ps': { models: loaded ? [{ name: model, model, context_length: contextTokens }] : [] },
    'POST /api/generate': { model, response: '', done: true, done_reason: 'load' },
    'POST /api/show': {
      capabilities: [
        'completion',
        'thinking',
        ...(takesTools ? ['tools'] : []),
        ...(takesImages ? ['vision'] : []),
      ],
      parameters: 'temperature                    0.6\nstop                           "<|im_end|>"',
      // What it was trained for, which is not what it runs with.
      model_info: { 'general.architecture': 'qwen3', 'qwen3.context_length': 262_144 },
    },
  }),
};

const llamaCpp: Provider = {
  wire: chatWire({ reasoning: 'reasoning_content' }),
  base: '/v1',
  model: 'Qwen3-8B-Q4_K_M.gguf',
  contextTokens: 131_072,
  maxOutputTokens: Infinity,
  needsNoKey: true,
  says: {
    key: [401, 'Invalid API Key', 'authentication_error'],
    path: [404, 'File Not Found', 'not_found_error'],
    overflow: [
      400,
      ({ prompt, contextTokens }) =>
        `request (${prompt} tokens) exceeds the available context size (${contextTokens} tokens), try increasing it`,
      'exceed_context_size_error',
    ],
    image: [
      500,
      'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj',
      'server_error',
    ],
    tools: [500, 'tools param requires --jinja flag', 'server_error'],
  },
  errorBody: numberedError,
  tells: ({ model, contextTokens, takesImages, takesTools }) => ({
    'GET /v1/models': list(model, { owned_by: 'llamacpp', meta: { n_ctx_train: 262_144 } }),
    'GET /props': {
      default_generation_settings: { n_ctx: contextTokens },
      modalities: { vision: takesImages },
      chat_template_caps: { supports_tools: takesTools, supports_tool_calls: takesTools },
    },
  }),
};

const olderLlamaCpp: Provider = {
  ...llamaCpp,
  says: {
    ...llamaCpp.says,
    schema: [400, 'Failed to initialize samplers: failed to parse grammar', 'invalid_request_error'],
  },
};

/** Older llama.cpp makes a grammar of the tools, which holds no long repetition and no `\d`. */
export function breaksGrammar({ tools }: RequestBody): boolean {
  return schemasIn(tools.map((tool) => tool.input_schema)).some(
    ({ maxLength, maxItems, pattern }) =>
      Number(maxLength ?? maxItems) >= 2000 || (typeof pattern === 'string' && /\\[dws]/i.test(pattern)),
  );
}

const deepseek: Provider = {
  wire: chatWire({
    reasoning: 'reasoning_content',
    alwaysCounts: true,
    onlyMaxTokens: true,
    rules: DEEPSEEK_RULES,
  }),
  base: '',
  model: 'deepseek-v4-pro',
  contextTokens: 1_048_576,
  maxOutputTokens: 393_216,
  takesImages: false,
  reservesOutput: true,
  says: {
    key: [401, 'Authentication Fails, Your api key is invalid'],
    model: [400, 'Model Not Exist'],
    output: [
      400,
      ({ maxOutputTokens }) =>
        `Invalid max_tokens value, the valid range of max_tokens is [1, ${maxOutputTokens}]`,
    ],
    overflow: [
      400,
      ({ contextTokens, prompt, output }) =>
        `This model's maximum context length is ${contextTokens} tokens. However, you requested ${prompt + output} tokens (${prompt} in the messages, ${output} in the completion). Please reduce the length of the messages or completion.`,
    ],
    image: [
      400,
      'Failed to deserialize the JSON body into the target type: messages[1]: unknown variant `image_url`, expected `text`',
    ],
    credit: [402, 'Insufficient Balance'],
  },
  errorBody: openAiError,
  tells: ({ model }) => ({ 'GET /models': list(model, { owned_by: 'deepseek' }) }),
};

const groq: Provider = {
  wire: chatWire({ reasoning: 'reasoning', alwaysCounts: true, wholeCalls: true, rules: GROQ_RULES }),
  base: '/openai/v1',
  model: 'openai/gpt-oss-120b',
  contextTokens: 131_072,
  maxOutputTokens: 65_536,
  says: {
    key: [401, 'Invalid API Key', 'invalid_api_key'],
    model: NO_ACCESS,
    output: [
      400,
      ({ maxOutputTokens }) =>
        `\`max_tokens\` must be less than or equal to \`${maxOutputTokens}\`, the maximum value for \`max_tokens\` is less than the \`context_window\` for this model`,
    ],
    overflow: [400, 'Please reduce the length of the messages or completion.'],
    image: [400, 'messages[1].content must be a string'],
    tools: [400, '`tool calling` is not supported with this model'],
    rate: [
      429,
      ({ model }) =>
        `Rate limit reached for model \`${model}\` on tokens per minute (TPM): Limit 6000, Used 5034, Requested 1443. Please try again in 20ms. Need more tokens? Upgrade to Dev Tier today at https://console.groq.com/settings/billing`,
      'rate_limit_exceeded',
    ],
  },
  errorBody: openAiError,
  tells: ({ model, contextTokens, maxOutputTokens }) => ({
    'GET /openai/v1/models': list(model, {
      context_window: contextTokens,
      max_completion_tokens: maxOutputTokens,
    }),
  }),
};

const mistral: Provider = {
  wire: chatWire({
    reasoning: 'content',
    alwaysCounts: true,
    wholeCalls: true,
    callId: nineCharacters,
    rules: MISTRAL_RULES,
  }),
  base: '/v1',
  model: 'magistral-medium-latest',
  contextTokens: 131_072,
  maxOutputTokens: Infinity,
  says: {
    key: [401, 'Unauthorized'],
    model: [400, ({ model }) => `Invalid model: ${model}`, 'invalid_model'],
    overflow: [
      400,
      ({ prompt, contextTokens }) =>
        `Prompt contains ${prompt} tokens and 0 draft tokens, too large for model with ${contextTokens} maximum context length`,
    ],
    image: [400, 'Image input is not enabled for this model'],
    tools: [400, 'Function calling is not enabled for this model'],
    rate: [429, 'Rate limit exceeded', 'rate_limited'],
  },
  errorBody: ({ status, message, errorCode: type = 'invalid_request_error' }) =>
    status === 401
      ? { detail: message }
      : { object: 'error', message: status === 422 ? JSON.parse(message) : message, type },
  tells: ({ model, contextTokens, takesImages, takesTools }) => ({
    'GET /v1/models': list(model, {
      max_context_length: contextTokens,
      capabilities: { completion_chat: true, function_calling: takesTools, vision: takesImages },
    }),
  }),
};

const gemini: Provider = {
  wire: geminiWire,
  base: '/v1beta',
  model: 'gemini-3-pro-preview',
  contextTokens: 1_048_576,
  maxOutputTokens: 65_536,
  keyHeaders: ['x-goog-api-key'],
  says: {
    key: [400, 'API key not valid. Please pass a valid API key.'],
    model: [
      404,
      ({ model }) =>
        `models/${model} is not found for API version v1beta, or is not supported for generateContent. Call ModelService.ListModels to see the list of available models and their supported methods.`,
    ],
    overflow: [
      400,
      ({ prompt, contextTokens }) =>
        `The input token count (${prompt}) exceeds the maximum number of tokens allowed (${contextTokens}).`,
    ],
    image: [400, ({ model }) => `Image input modality is not enabled for models/${model}`],
    tools: [400, ({ model }) => `Function calling is not enabled for models/${model}`],
    rate: [429, QUOTA],
  },
  errorBody: googleError,
  tells({ model, contextTokens: inputTokenLimit, maxOutputTokens: outputTokenLimit }) {
    const entry = {
      name: `models/${model}`,
      inputTokenLimit,
      outputTokenLimit,
      supportedGenerationMethods: ['generateContent', 'countTokens'],
    };
    const embedder = { name: 'models/gemini-embedding-001', supportedGenerationMethods: ['embedContent'] };
    return { 'GET /v1beta/models': { models: [embedder, entry] }, [`GET /v1beta/models/${model}`]: entry };
  },
};

const bedrock: Provider = {
  ...anthropic,
  wire: bedrockWire,
  model: 'us.anthropic.claude-sonnet-4-6',
  serves: /^(us|eu|global)\.anthropic\.claude-/,
  keyHeaders: ['authorization'],
  says: {
    ...anthropic.says,
    key: [403, 'Authentication failed: Please make sure your API Key is valid.'],
    model: [
      400,
      ({ model }) =>
        model.startsWith('anthropic.claude-')
          ? `Invocation of model ID ${model} with on-demand throughput isn’t supported. Retry your request with the ID or ARN of an inference profile that contains this model.`
          : 'The provided model identifier is invalid.',
    ],
    overflow: [400, 'Input is too long for requested model.'],
    rate: [429, 'Too many tokens, please wait before trying again.'],
  },
  errorBody: ({ status, message }) => (status === 403 ? { Message: message } : { message }),
  tells: undefined,
};

const publisherModel = ({ region, model }: Facts): string =>
  `Publisher Model \`projects/${CLOUD.project}/locations/${region}/publishers/anthropic/models/${model}\``;

const vertex: Provider = {
  ...anthropic,
  wire: vertexWire,
  base: '/v1',
  model: 'claude-sonnet-4-6',
  serves: /^claude-(opus|sonnet|haiku)-\d(-\d)?(@\d{8})?$/,
  keyHeaders: ['authorization'],
  says: {
    ...anthropic.says,
    key: [
      401,
      'Request had invalid authentication credentials. Expected OAuth 2 access token, login cookie or other valid authentication credential.',
      'UNAUTHENTICATED',
    ],
    project: [403, 'Permission denied on resource project.', 'PERMISSION_DENIED'],
    region: [
      400,
      (facts) => `${publisherModel(facts)} is not servable in region ${facts.region}.`,
      'FAILED_PRECONDITION',
    ],
    model: [
      404,
      (facts) => `${publisherModel(facts)} was not found or your project does not have access to it.`,
      'NOT_FOUND',
    ],
    overflow: [400, 'Prompt is too long'],
    rate: [
      429,
      'Quota exceeded for aiplatform.googleapis.com/online_prediction_requests_per_base_model. Please submit a quota increase request.',
      'RESOURCE_EXHAUSTED',
    ],
  },
  // What Google refuses has Google's shape, and what the model refuses has Anthropic's.
  errorBody: (refusal) =>
    /^[A-Z_]+$/.test(refusal.errorCode ?? '') ? [googleError(refusal)] : messagesError(refusal),
  tells: undefined,
};

const overMessages = (provider: Provider, more: Partial<Provider> = {}): Provider => ({
  ...provider,
  wire: imitationWire(),
  base: '',
  keyHeaders: ['authorization', 'x-api-key'],
  ...more,
});

const glm: Provider = {
  wire: imitationWire(),
  base: '/api/anthropic',
  model: 'glm-5',
  contextTokens: 200_000,
  maxOutputTokens: 131_072,
  keyHeaders: ['authorization', 'x-api-key'],
  says: {
    key: [401, 'token expired or incorrect', '401'],
    model: [400, 'Unknown Model, please check the model code.', '1211'],
    overflow: [400, 'Prompt exceeds max length', '1261'],
    credit: [429, 'Insufficient balance or no resource package. Please recharge.', '1113'],
  },
  errorBody: ({ message, errorCode: code }) => ({ error: { code, message } }),
};

const kimi: Provider = {
  ...glm,
  wire: imitationWire(
    thinkingGoesBack(
      (turn) =>
        `thinking is enabled but reasoning_content is missing in assistant tool call message at index ${turn}`,
    ),
  ),
  base: '/anthropic',
  model: 'kimi-k2.5',
  contextTokens: 262_144,
  says: {
    key: [401, 'Invalid Authentication'],
    model: [404, ({ model }) => `Not found the model ${model} or Permission denied`],
    overflow: [
      400,
      ({ contextTokens, prompt }) =>
        `Invalid request: Your request exceeded model token limit: ${contextTokens} (requested: ${prompt})`,
    ],
  },
  errorBody: messagesError,
};

const AZURE_PREAMBLE = data({
  choices: [],
  created: 0,
  id: '',
  model: '',
  object: '',
  prompt_filter_results: [],
});

export const PROVIDERS = {
  anthropic,
  compatible: { ...anthropic, wire: messagesWire('compatible'), tells: undefined },
  bedrock,
  vertex,
  openai,
  'openai-responses': openaiResponses,
  azure: onAzure({ ...openai, wire: chatWire({ preamble: AZURE_PREAMBLE, rules: OPENAI_RULES }) }),
  'azure-responses': onAzure(openaiResponses),
  gemini,
  openrouter,
  deepseek,
  groq,
  mistral,
  vllm,
  ollama,
  'llama.cpp': llamaCpp,
  'older-llama.cpp': olderLlamaCpp,
  glm,
  kimi,
  'deepseek-messages': overMessages(deepseek, {
    wire: imitationWire(
      thinkingGoesBack(() => 'The `content[].thinking` in the thinking mode must be passed back to the API.'),
    ),
    base: '/anthropic',
    serves: /^(deepseek-v4|claude)-/,
  }),
  'vllm-messages': overMessages(vllm, { keyHeaders: ['authorization'] }),
  'ollama-messages': overMessages(ollama, { errorBody: messagesError }),
  'llama.cpp-messages': overMessages(llamaCpp),
  'older-llama.cpp-messages': overMessages(olderLlamaCpp),
} satisfies Record<string, Provider>;

export type ProviderName = keyof typeof PROVIDERS;

/** The provider's refusal for this cause, if it has words for it. */
export function refusalFor({ says }: Provider, cause: Cause, facts: Facts): Refusal | undefined {
  if (!says[cause]) return undefined;
  const [status, words, errorCode] = says[cause];
  return { status, message: typeof words === 'string' ? words : words(facts), errorCode };
}
