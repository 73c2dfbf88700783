// What an endpoint says of itself outside a conversation: its models, their windows, and what they take.
import type { Dispatcher } from 'undici';
import { z } from 'zod';
import { type Endpoint, headersFor } from './endpoint';
import { ConnectionLost, ErrorAnswer, NotAStream } from './formats/format';
import { LLAMA_CPP, OLLAMA, type Preset, VLLM } from './presets';
import type { Correction } from './profile';

const ANSWER_MS = 10_000;
const LOAD_MS = 3 * 60_000;
const OLLAMA_DEFAULTS = { num_ctx: 4096, temperature: 0.8, top_p: 0.9 };

export interface Site {
  endpoint: Endpoint;
  dispatcher: Dispatcher;
  signal?: AbortSignal;
}

/** Paths are from the base URL, or without its version from the server's root. No redirect is followed. */
async function ask(
  { endpoint, dispatcher, signal }: Site,
  url: string,
  body?: object,
  limitMs = ANSWER_MS,
): Promise<unknown> {
  const { origin, pathname, search } = new URL(url);
  const limit = AbortSignal.timeout(limitMs);
  const lost = (error: unknown): never => {
    throw new ConnectionLost(error, limit.aborted);
  };
  const answer = await dispatcher
    .request({
      origin,
      path: pathname + search,
      method: body ? 'POST' : 'GET',
      headers: headersFor(endpoint),
      body: body && JSON.stringify(body),
      signal: signal ? AbortSignal.any([signal, limit]) : limit,
    })
    .catch(lost);
  if (answer.statusCode >= 300)
    throw new ErrorAnswer(answer.statusCode, await answer.body.text().catch(lost));
  return answer.body.json().catch((error: unknown) => {
    if (limit.aborted) lost(error);
    throw new NotAStream(String(answer.headers['content-type'] ?? 'no content type'));
  });
}

const rootOf = ({ endpoint }: Site): string => endpoint.baseUrl.replace(/\/v1$/, '');

const size = z.int().positive().max(10_000_000).optional().catch(undefined);
const flag = z.boolean().optional().catch(undefined);
const words = z.array(z.string()).optional().catch(undefined);

/** Every provider has its own names for the same few facts. */
const entry = z.object({
  id: z.string().optional(),
  name: z.string().optional().catch(undefined),
  owned_by: z.string().optional().catch(undefined),
  context_length: size,
  context_window: size,
  max_context_length: size,
  max_model_len: size,
  max_input_tokens: size,
  inputTokenLimit: size,
  outputTokenLimit: size,
  max_completion_tokens: size,
  top_provider: z.object({ max_completion_tokens: size }).optional().catch(undefined),
  architecture: z.object({ input_modalities: words }).optional().catch(undefined),
  capabilities: z.object({ vision: flag, completion_chat: flag }).optional().catch(undefined),
  supportedGenerationMethods: words,
});
const list = z.union([
  z.array(entry),
  z.object({ data: z.array(entry).nullable() }).transform(({ data }) => data ?? []),
  z.object({ models: z.array(entry) }).transform(({ models }) => models),
]);

/** Embeddings, speech and pictures, which lists do not mark as such. */
const NOT_FOR_CHAT =
  /embed|whisper|tts|dall-e|moderation|transcribe|realtime|rerank|^(sora|gpt-image|imagen|veo)/i;
const MAX_OUTPUT_TOKENS = 64_000;

export interface ListedModel {
  id: string;
  owner?: string;
  stated: Correction;
}

function known(facts: Correction): Correction {
  return Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== undefined));
}

export async function listModels(site: Site): Promise<ListedModel[]> {
  const { api, baseUrl } = site.endpoint;
  const path =
    api === 'anthropic' ? '/v1/models?limit=1000' : api === 'gemini' ? '/models?pageSize=1000' : '/models';
  const entries = list.safeParse(await ask(site, baseUrl + path)).data;
  if (!entries) throw new NotAStream('a document that is no list of models');
  return entries.flatMap((model) => {
    const id = model.id ?? model.name?.replace(/^models\//, '');
    const chats =
      model.supportedGenerationMethods?.includes('generateContent') ??
      model.capabilities?.completion_chat ??
      true;
    if (!id || !chats || NOT_FOR_CHAT.test(id)) return [];
    const output =
      model.outputTokenLimit ?? model.max_completion_tokens ?? model.top_provider?.max_completion_tokens;
    const stated = known({
      contextTokens:
        model.max_model_len ??
        model.context_length ??
        model.context_window ??
        model.max_context_length ??
        model.max_input_tokens ??
        model.inputTokenLimit,
      maxOutputTokens: output && Math.min(output, MAX_OUTPUT_TOKENS),
      images: model.architecture?.input_modalities?.includes('image') ?? model.capabilities?.vision,
    });
    return [{ id, owner: model.owned_by, stated }];
  });
}

const props = z.object({
  default_generation_settings: z.object({ n_ctx: size }),
  modalities: z.object({ vision: flag }).optional(),
  chat_template_caps: z.object({ supports_tools: flag }).optional(),
});

async function askLlamaCpp(site: Site, model: string): Promise<Correction> {
  const said = props.parse(await ask(site, `${rootOf(site)}/props?model=${encodeURIComponent(model)}`));
  const { default_generation_settings: settings, modalities, chat_template_caps: template } = said;
  return known({
    contextTokens: settings.n_ctx,
    images: modalities?.vision,
    tools: template?.supports_tools,
  });
}

const shown = z.object({
  capabilities: words,
  parameters: z.string().optional(),
  remote_host: z.string().optional(),
});
const running = z.object({
  models: z.array(z.object({ name: z.string(), context_length: size })).nullable(),
});

/** Only a model that is loaded has a window, and the one that it was trained for says nothing of it. */
async function askOllama(site: Site, model: string): Promise<Correction> {
  const root = rootOf(site);
  const loaded = async (): Promise<{ context_length?: number } | undefined> => {
    const { models } = running.parse(await ask(site, `${root}/api/ps`));
    return models?.find(({ name }) =>
      [model, `${model}:latest`].some((each) => each.toLowerCase() === name.toLowerCase()),
    );
  };
  let instance = await loaded();
  const {
    capabilities,
    parameters = '',
    remote_host,
  } = shown.parse(await ask(site, `${root}/api/show`, { model }));
  const takes = { images: capabilities?.includes('vision'), tools: capabilities?.includes('tools') };
  if (remote_host) return known(takes);
  instance ??= await ask(site, `${root}/api/generate`, { model, stream: false }, LOAD_MS).then(
    loaded,
    () => undefined,
  );
  const parameter = (name: keyof typeof OLLAMA_DEFAULTS): number =>
    Number(new RegExp(`^${name}\\s+([\\d.]+)`, 'm').exec(parameters)?.[1] ?? OLLAMA_DEFAULTS[name]);
  // To a request in OpenAI's formats that names neither, Ollama answers at 1.0, whatever the model's own are.
  const sampling = {
    temperature: Math.min(parameter('temperature'), 2),
    topP: Math.min(parameter('top_p'), 1),
  };
  return known({ ...takes, contextTokens: instance?.context_length ?? parameter('num_ctx'), sampling });
}

export interface Survey {
  /** A local server told of the model, a list did, nothing did, or a question was left without an answer. */
  outcome: 'local' | 'listed' | 'unknown' | 'silent';
  /** The kind of server that it turned out to be, if it is one that people run themselves. */
  server?: Preset;
  stated: Correction;
}

const LOCAL_KINDS = [
  [LLAMA_CPP, askLlamaCpp],
  [OLLAMA, askOllama],
] as const;

/** Never fails: if the endpoint has a fault, a real request names it. */
export async function survey(site: Site, model: string): Promise<Survey> {
  let silent = false;
  const passOver = (error: unknown): undefined =>
    void (silent ||= error instanceof ConnectionLost && error.timedOut);
  for (const [server, askIt] of site.endpoint.preset?.key === 'required' ? [] : LOCAL_KINDS) {
    const stated = silent ? undefined : await askIt(site, model).catch(passOver);
    if (stated) return { outcome: 'local', server, stated: { ...server.profile, ...stated } };
  }
  const listed = (await listModels(site).catch(passOver))?.find(({ id }) => id === model);
  if (listed?.owner === VLLM.id) return { outcome: 'local', server: VLLM, stated: listed.stated };
  return { outcome: silent ? 'silent' : listed ? 'listed' : 'unknown', stated: listed?.stated ?? {} };
}

/** The kind of local server that answers here, without loading a model. */
export async function localServerAt(site: Site): Promise<Preset | undefined> {
  const answers = (path: string, shape: z.ZodType): Promise<boolean> =>
    ask(site, rootOf(site) + path).then(
      (body) => shape.safeParse(body).success,
      () => false,
    );
  if (await answers('/api/ps', running)) return OLLAMA;
  return (await answers('/props', props)) ? LLAMA_CPP : undefined;
}
