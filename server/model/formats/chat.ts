// OpenAI's Chat Completions, and the many dialects of it.
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { JSONObject, LanguageModelV3StreamPart as Part, LanguageModelV3Usage } from '@ai-sdk/provider';
import { z } from 'zod';
import { providerSettings, stream } from './ai-sdk';
import { type AssistantMessage, type Dialect, promptOf } from './ai-sdk-prompt';
import { NO_THINKING } from './fit';
import type { Connection, Send } from './format';

export function connectChat(connection: Connection): Send {
  const model = createOpenAICompatible({
    ...providerSettings(connection),
    name: 'chat',
    includeUsage: true,
    // The package passes unknown options on, but sets some fields after them.
    transformRequestBody: ({ overrides, ...body }) => ({ ...body, ...overrides }),
  }).chatModel(connection.model);

  return (attempt) => {
    const { request, profile } = attempt;
    const overrides = {
      max_tokens: undefined,
      [profile.outputField]: profile.maxOutputTokens,
      ...(!profile.streamUsage && { stream_options: undefined }),
      ...(profile.caching && { cache_control: { type: 'ephemeral' } }),
    };
    const [recordUsage, recordReasoning] = [usageRecorder(), reasoningRecorder()];
    return stream(model, attempt, {
      prompt: promptOf(request, profile, profile.thinkingBack === 'required' ? PADDED : AS_IT_CAME),
      providerOptions: { chat: { overrides } },
      includeRawChunks: true,
      review: (part) => recordReasoning(recordUsage(part)),
    });
  };
}

const detail = z
  .looseObject({ type: z.string(), text: z.string().nullish(), summary: z.string().nullish() })
  .catchall(z.json());
type Detail = z.infer<typeof detail>;

/** The API has no reasoning of its own, so each dialect has made up a place for it. It goes back to that place. */
const reasoningState = z.object({
  field: z.enum(['reasoning_content', 'reasoning', 'content']).default('reasoning_content'),
  details: z.array(detail).optional(),
});

const chunk = z.object({
  choices: z.array(
    z.object({
      delta: z.object({
        reasoning_content: z.unknown().optional(),
        reasoning: z.unknown().optional(),
        content: z.unknown().optional(),
        reasoning_details: z.array(detail).nullish(),
      }),
    }),
  ),
});

/** Gives the reply's thinking what the package drops: where it came, and the signed details beside it. */
function reasoningRecorder(): (part: Part) => Part[] {
  let field: z.infer<typeof reasoningState>['field'] | undefined;
  const details: Detail[] = [];
  let begun = false;
  return (part) => {
    if (part.type === 'reasoning-start') begun = true;
    if (part.type === 'finish' && (begun || details.length > 0)) {
      const chat = { field, ...(details.length > 0 && { details }) };
      return [{ type: 'reasoning-end', id: '', providerMetadata: { chat } }, part];
    }
    if (part.type !== 'raw') return [part];
    const delta = chunk.safeParse(part.rawValue).data?.choices[0]?.delta ?? {};
    if (delta.reasoning_content) field ??= 'reasoning_content';
    if (delta.reasoning) field ??= 'reasoning';
    if (Array.isArray(delta.content)) field ??= 'content';
    for (const next of delta.reasoning_details ?? []) addDetail(details, next);
    if (begun || details.length === 0) return [];
    // Details with no text need a block too, and thinking that nothing follows is not kept.
    begun = true;
    return [{ type: 'reasoning-delta', id: '', delta: '' }];
  };
}

/** A text or a summary comes in pieces, and its signature covers the whole. */
function addDetail(details: Detail[], next: Detail): void {
  const last = details.at(-1);
  const part = next.type === 'reasoning.summary' ? 'summary' : 'text';
  if (!last || last.type !== next.type || last.index !== next.index || 'data' in next)
    return void details.push(next);
  const given = Object.entries(next).filter(([, value]) => value !== null && value !== '');
  Object.assign(last, Object.fromEntries(given), { [part]: (last[part] ?? '') + (next[part] ?? '') });
}

function reply({ content }: AssistantMessage, padded: boolean): AssistantMessage {
  const thoughts = content.filter((part) => part.type === 'reasoning');
  const thinking = thoughts.map(({ text }) => text).join('');
  const state = reasoningState.parse(
    thoughts.findLast((part) => part.providerOptions)?.providerOptions?.chat ?? {},
  );
  const rest = content.filter((part) => part.type !== 'reasoning');
  const said = rest.filter((part) => part.type === 'text').map(({ text }) => ({ type: 'text', text }));
  const fields: JSONObject = { reasoning_details: state.details };
  if (state.field === 'content')
    fields.content = [{ type: 'thinking', thinking: [{ type: 'text', text: thinking }] }, ...said];
  else fields[state.field] = thinking || (padded ? NO_THINKING : undefined);
  return {
    role: 'assistant',
    content: rest.map((part) => ({ ...part, providerOptions: { google: part.providerOptions?.chat ?? {} } })),
    providerOptions: { openaiCompatible: fields },
  };
}

const AS_IT_CAME: Dialect = { imagesInResults: false, reply: (message) => reply(message, false) };
const PADDED: Dialect = { imagesInResults: false, reply: (message) => reply(message, true) };

const count = z.number().nonnegative().nullish().catch(undefined);
const reportedUsage = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  cached_tokens: count,
  prompt_cache_hit_tokens: count,
  prompt_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
});

/** The package's own count leaves out a chunk that also holds an error. */
function usageRecorder(): (part: Part) => Part {
  let usage: unknown;
  return (part) => {
    const raw = part.type === 'raw' && part.rawValue;
    if (typeof raw === 'object' && raw !== null && 'usage' in raw) usage = raw.usage ?? usage;
    return part.type === 'finish' && usage ? { ...part, usage: convertUsage(usage) } : part;
  };
}

function convertUsage(raw: unknown): LanguageModelV3Usage {
  const usage = reportedUsage.safeParse(raw).data ?? {};
  const total = usage.prompt_tokens ?? 0;
  const cacheRead =
    usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? 0;
  const cacheWrite = usage.prompt_tokens_details?.cache_write_tokens ?? 0;
  // Some count the reasoning in the total alone.
  const output = Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - total);
  return {
    inputTokens: { total, noCache: Math.max(0, total - cacheRead - cacheWrite), cacheRead, cacheWrite },
    outputTokens: { total: output, text: undefined, reasoning: undefined },
  };
}
