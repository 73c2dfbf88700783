// The formats that the AI SDK's provider packages speak. Only their streaming call is used.
import {
  AISDKError,
  APICallError,
  type LanguageModelV3,
  type LanguageModelV3CallOptions,
  type LanguageModelV3StreamPart as Part,
  type SharedV3ProviderMetadata as Metadata,
} from '@ai-sdk/provider';
import type { ReplyBlock } from '@/lib/protocol/content';
import { headersFor } from '@/server/model/endpoint';
import { fetchOver, type Mending } from './fetch-over';
import { toolsFor, withItems } from './fit';
import {
  type Attempt,
  causesOf,
  type Connection,
  ConnectionLost,
  ErrorAnswer,
  requireStream,
} from './format';
import { BrokenStream } from './messages-events';
import type { ReplyDraft } from './reply-draft';

type Finish = Extract<Part, { type: 'finish' }>;

/** Berth sets the headers, and a package that is given no key looks for one in the environment. */
export function providerSettings(
  { endpoint, dispatcher, stallMs }: Connection,
  mend?: Mending,
): {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
} {
  const headers = headersFor(endpoint);
  return {
    baseURL: endpoint.baseUrl,
    apiKey: 'unused',
    fetch: fetchOver(dispatcher, { headers, stallMs, mend }),
  };
}

export interface Call
  extends Pick<LanguageModelV3CallOptions, 'prompt' | 'providerOptions' | 'includeRawChunks'> {
  /** Whether to say that the tools' schemas are not strict, for an API that takes them as strict otherwise. */
  strict?: false;
  /** Sees each part first, and may give others in its place. */
  review?: (part: Part) => Part[];
}

export async function stream(
  model: LanguageModelV3,
  { request, profile, draft, signal }: Attempt,
  { strict, review = (part) => [part], ...options }: Call,
): Promise<void> {
  const tools = withItems(toolsFor(request.tools, profile)).map(
    ({ name, description, input_schema: inputSchema }) => {
      return { type: 'function' as const, name, description, inputSchema, strict };
    },
  );
  const reader = new PartReader(draft);
  try {
    const { maxOutputTokens, sampling } = profile;
    const answer = await model.doStream({
      ...options,
      ...sampling,
      tools,
      maxOutputTokens,
      abortSignal: signal,
    });
    for await (const part of answer.stream) {
      if (part.type === 'finish' && !draft.begun) requireStream(answer.response?.headers?.['content-type']);
      for (const reviewed of review(part)) reader.read(reviewed);
    }
  } catch (error) {
    throw translated(error);
  }
}

function translated(error: unknown): unknown {
  const causes = causesOf(error);
  if (causes.some((cause) => cause instanceof TypeError && /^(fetch failed|terminated)$/.test(cause.message)))
    return new ConnectionLost(
      error,
      causes.some(({ code }) => /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code ?? '')),
    );
  if (APICallError.isInstance(error)) {
    const { statusCode, responseBody, responseHeaders, cause } = error;
    if (statusCode === undefined) return new ConnectionLost(cause);
    return statusCode < 300
      ? new BrokenStream('was cut off')
      : new ErrorAnswer(statusCode, responseBody, responseHeaders);
  }
  if (!AISDKError.isInstance(error)) return error;
  return new BrokenStream(
    /without a finish/.test(error.message) ? 'ended before it was complete' : 'held a malformed event',
  );
}

const STOP_REASONS: Record<Finish['finishReason']['unified'], string> = {
  stop: 'end_turn',
  'tool-calls': 'tool_use',
  length: 'max_tokens',
  'content-filter': 'refusal',
  other: 'end_turn',
  error: 'end_turn',
};

/** The providers' own reasons that say more than the packages make of them. */
const OWN_REASONS: [RegExp, string][] = [
  [/^(MALFORMED_FUNCTION_CALL|UNEXPECTED_TOOL_CALL)$/, 'malformed_call'],
  [/^(model_length|model_context_window_exceeded)$/, 'model_context_window_exceeded'],
];
const FAILED = /^(error|insufficient_system_resource|network_error|abort)$/;

/** Tells a draft of the parts as the events of a Messages stream. */
class PartReader {
  readonly #open = new Map<string, { index: number; block: ReplyBlock }>();
  #count = 0;
  #error?: unknown;

  constructor(private readonly draft: ReplyDraft) {}

  read(part: Part): void {
    const { draft } = this;
    switch (part.type) {
      case 'response-metadata':
        if (!draft.begun) draft.add({ type: 'message_start', message: { model: part.modelId } });
        return;
      case 'text-start':
      case 'reasoning-start':
        // An id comes again after another block, and some gateways give a new one with every event.
        this.#open.delete(part.type === 'text-start' ? 'text' : 'thinking');
        return void this.#block(part.type === 'text-start' ? 'text' : 'thinking', part.providerMetadata);
      case 'text-delta': {
        const index = this.#block('text', part.providerMetadata);
        return draft.add({
          type: 'content_block_delta',
          index,
          delta: { type: 'text_delta', text: part.delta },
        });
      }
      case 'reasoning-delta': {
        const index = this.#block('thinking', part.providerMetadata);
        return draft.add({
          type: 'content_block_delta',
          index,
          delta: { type: 'thinking_delta', thinking: part.delta },
        });
      }
      case 'text-end':
      case 'reasoning-end':
        return void this.#block(part.type === 'text-end' ? 'text' : 'thinking', part.providerMetadata);
      case 'tool-input-start':
        return void this.#call(part.id, part.toolName);
      case 'tool-input-delta':
        return draft.noteInput(part.delta);
      case 'tool-call':
        draft.setInput(this.#call(part.toolCallId, part.toolName, part.providerMetadata), part.input);
        // Some endpoints give the next call the same id.
        return void this.#open.delete(`call ${part.toolCallId}`);
      case 'error':
        this.#error ??= part.error;
        return;
      case 'finish':
        return this.#finish(part);
      default:
        return;
    }
  }

  #call(id: string, name: string, opaque?: Metadata): number {
    return this.#block(`call ${id}`, opaque, { type: 'tool_use', id, name });
  }

  /** The index of the open block of this key, begun if need be. */
  #block(key: string, opaque: Metadata | undefined, block: ReplyBlock = { type: key }): number {
    let open = this.#open.get(key);
    if (!open) {
      open = { index: this.#count++, block };
      this.#open.set(key, open);
      this.draft.add({ type: 'content_block_start', index: open.index, content_block: block });
    }
    if (opaque && Object.keys(opaque).length > 0) open.block.opaque = opaque;
    return open.index;
  }

  #finish({ finishReason: { unified, raw }, usage, providerMetadata }: Finish): void {
    const own = OWN_REASONS.find(([pattern]) => pattern.test(raw ?? ''))?.[1];
    const [details] = Object.values(providerMetadata ?? {});
    const said = typeof details?.finishMessage === 'string' ? details.finishMessage : raw;
    const { noCache, cacheRead, cacheWrite } = usage.inputTokens;
    // A gateway may follow a reply that reached its limit with an error which says so.
    const failed = this.#error !== undefined && unified !== 'length';
    if (this.draft.begun || !failed) {
      this.draft.add({
        type: 'message_delta',
        delta: {
          stop_reason: own ?? STOP_REASONS[unified],
          stop_details: own || unified === 'content-filter' ? { explanation: said } : undefined,
        },
        usage: {
          input_tokens: noCache,
          output_tokens: usage.outputTokens.total,
          cache_read_input_tokens: cacheRead,
          cache_creation_input_tokens: cacheWrite,
        },
      });
    }
    if (failed)
      throw this.#error instanceof Error ? this.#error : new ErrorAnswer(undefined, { error: this.#error });
    if (!own && (unified === 'error' || FAILED.test(raw ?? '')))
      throw new BrokenStream(`ended with "${raw ?? 'error'}"`);
    if (unified !== 'other' || raw !== undefined) this.draft.add({ type: 'message_stop' });
  }
}
