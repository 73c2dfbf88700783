import type { Tokens } from './catalogue';
import type { ReplyDraft } from './formats/reply-draft';
import type { ModelRequest } from './model';

export const CHARACTERS_PER_TOKEN = 4;
const TOKENS_PER_IMAGE = 1600;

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
