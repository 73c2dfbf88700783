// Counts of tokens: the endpoint's, Berth's estimates, and what they leave of a window.
import type { Tokens } from './catalogue';
import type { ReplyDraft } from './formats/reply-draft';
import type { ModelMessage, ModelRequest } from './model';

export const CHARACTERS_PER_TOKEN = 4;
const TOKENS_PER_IMAGE = 1600;
/** Code takes more tokens than its bytes suggest. */
const ESTIMATE_MARGIN = 1.3;
/** The history is summarised before it leaves less than this share of a window, whatever the estimate says. */
const LEFT_AT_LEAST = 0.1;
const LEAST_OUTPUT_TOKENS = 256;

/** The endpoint's counts. What it left out is estimated, since context size and spending depend on it. */
export function tokensOf({ usage, uncountedCharacters }: ReplyDraft, request: ModelRequest): Tokens {
  const cacheReadTokens = usage.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
  const inputTokens = usage.input_tokens ?? 0;
  return {
    inputTokens: inputTokens + cacheReadTokens + cacheWriteTokens > 0 ? inputTokens : estimateTokens(request),
    outputTokens: Math.max(usage.output_tokens ?? 0, Math.round(uncountedCharacters / CHARACTERS_PER_TOKEN)),
    cacheReadTokens,
    cacheWriteTokens,
  };
}

/** Messages and tool lists are never changed in place, so each is measured once. */
const measured = new WeakMap<object, number>();

export function measuredOnce(part: object): number {
  const tokens = measured.get(part) ?? estimateTokens(part);
  measured.set(part, tokens);
  return tokens;
}

export function requestTokens({ system, tools, messages }: ModelRequest): number {
  const start = Buffer.byteLength(system) / CHARACTERS_PER_TOKEN + measuredOnce(tools);
  return messages.reduce((sum, message) => sum + measuredOnce(message), Math.round(start));
}

/** Of a request, or any part of one. Bytes are counted, since a Chinese character is most of a token. */
export function estimateTokens(part: object): number {
  let images = 0;
  const json = JSON.stringify(part, (_key, value: unknown) => {
    const isImage = typeof value === 'object' && value !== null && 'type' in value && value.type === 'image';
    if (isImage) images += 1;
    return isImage ? undefined : value;
  });
  return Math.round(Buffer.byteLength(json) / CHARACTERS_PER_TOKEN) + images * TOKENS_PER_IMAGE;
}

export function roomForOutput(request: ModelRequest, window: number): number {
  const left = window - requestTokens(request) * ESTIMATE_MARGIN;
  return Math.floor(Math.max(left, window * LEFT_AT_LEAST, LEAST_OUTPUT_TOKENS));
}

/** The output to ask for after this much was refused, unless a summary would now serve better. */
export function halved(outputTokens: number, window: number): number | undefined {
  const half = Math.floor(outputTokens / 2);
  return half >= Math.max(Math.min(window * LEFT_AT_LEAST, 4096) / 2, LEAST_OUTPUT_TOKENS) ? half : undefined;
}

/** The endpoint's count of each request, by its last message. An edit of the history makes new messages. */
const counted = new WeakMap<ModelMessage, number>();

/**
 * For an endpoint that cuts a prompt in silence. It cuts one long message to the window, and drops old messages
 * whole, which shows as a request that has grown and counts less than before.
 */
export function wasCut({ messages }: ModelRequest, tokens: number, window: number): boolean {
  const place = messages.findLastIndex((message) => counted.has(message));
  const earlier = messages[place];
  const before = (earlier && counted.get(earlier)) ?? 0;
  const addedBytes = messages
    .slice(place + 1)
    .reduce((sum, message) => sum + measuredOnce(message) * CHARACTERS_PER_TOKEN, 0);
  // A chat template may leave old thinking out, so a smaller count alone proves nothing.
  const cut = tokens >= window || (tokens < before && before + addedBytes > window);
  const last = messages.at(-1);
  if (last && !cut) counted.set(last, tokens);
  return cut;
}
