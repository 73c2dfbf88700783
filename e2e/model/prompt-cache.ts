import { modelRules } from './claude-models';
import { fingerprint } from './fingerprint';
import type { RequestBody } from './request-body';
import { countTokens, promptParts } from './tokens';

const LOOK_BACK_BLOCKS = 20;

export interface InputUsage {
  input_tokens: number;
  cache_creation_input_tokens: number;
  cache_read_input_tokens: number;
}

/** Where a request asks for caching, as places in `promptParts`. A top-level mark goes to the last part. */
export function breakpoints(body: RequestBody): { place: number; ttl: string }[] {
  const parts: { cache_control?: RequestBody['cache_control'] }[] = promptParts(body);
  return [...parts, body].flatMap(({ cache_control: mark }, place) =>
    mark ? [{ place: Math.min(place, parts.length - 1), ttl: mark.ttl ?? '5m' }] : [],
  );
}

/** The hash and size of the prompt up to and including each part. */
function prefixes(body: RequestBody): { hash: string; tokens: number }[] {
  const firstMessagePart = body.tools.length + body.system.length;
  let hash = body.model;
  let tokens = 0;
  return promptParts(body).map((part, place) => {
    hash = fingerprint(hash, part, place === firstMessagePart && [body.thinking, body.tool_choice]);
    tokens += countTokens(part);
    return { hash, tokens };
  });
}

/** Bills prompts as the API's cache does, except that entries never expire. */
export class PromptCache {
  private readonly entries = new Set<string>();

  /** As a provider does that caches every prefix unasked, and charges nothing for writing. */
  billUnmarked(body: RequestBody): InputUsage {
    const all = prefixes(body);
    const read = all.findLast(({ hash }) => this.entries.has(hash))?.tokens ?? 0;
    for (const { hash } of all) this.entries.add(hash);
    return {
      input_tokens: (all.at(-1)?.tokens ?? 0) - read,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: read,
    };
  }

  bill(body: RequestBody): InputUsage {
    const all = prefixes(body);
    const minimum = modelRules(body.model)?.minCacheTokens ?? Infinity;
    const places = breakpoints(body).map(({ place }) => place);

    const reachable = places.flatMap((place) =>
      all.slice(Math.max(0, place + 1 - LOOK_BACK_BLOCKS), place + 1),
    );
    const hits = reachable.filter(({ hash }) => this.entries.has(hash));
    const written = all.filter(({ tokens }, place) => places.includes(place) && tokens >= minimum);
    for (const { hash } of written) this.entries.add(hash);

    const read = Math.max(0, ...hits.map(({ tokens }) => tokens));
    const cached = Math.max(read, ...written.map(({ tokens }) => tokens));
    return {
      input_tokens: (all.at(-1)?.tokens ?? 0) - cached,
      cache_creation_input_tokens: cached - read,
      cache_read_input_tokens: read,
    };
  }
}
