import { z } from 'zod';

export const textBlock = z.object({ type: z.literal('text'), text: z.string() });
export type TextBlock = z.infer<typeof textBlock>;

export const imageBlock = z.object({
  type: z.literal('image'),
  source: z.object({
    type: z.literal('base64'),
    media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
    data: z.string(),
  }),
});
export type ImageBlock = z.infer<typeof imageBlock>;

/** What a person or a tool can put before the model. */
export const inputBlock = z.discriminatedUnion('type', [textBlock, imageBlock]);
export type InputBlock = z.infer<typeof inputBlock>;

/**
 * A block of a model's reply. Unknown fields and types stay, because the API wants them back unchanged. What another
 * format wants back is in `opaque`.
 */
export const replyBlock = z.looseObject({ type: z.string() });
export type ReplyBlock = z.infer<typeof replyBlock>;

export type ToolCall = { type: 'tool_use'; id: string; name: string; input: unknown };
export type ThinkingBlock = { type: 'thinking'; thinking: string; signature?: string };

export function isText(block: ReplyBlock): block is TextBlock {
  return block.type === 'text' && typeof block.text === 'string';
}

export function isThinking(block: ReplyBlock): block is ThinkingBlock {
  return block.type === 'thinking' && typeof block.thinking === 'string';
}

export function isReasoning({ type }: ReplyBlock): boolean {
  return type === 'thinking' || type === 'redacted_thinking';
}

export function isToolCall(block: ReplyBlock): block is ToolCall {
  return block.type === 'tool_use' && typeof block.id === 'string' && typeof block.name === 'string';
}

export function textOf(content: string | readonly ReplyBlock[]): string {
  if (typeof content === 'string') return content;
  return content
    .filter(isText)
    .map((block) => block.text)
    .join('');
}

export const toolSpec = z.object({
  name: z.string(),
  description: z.string(),
  input_schema: z.looseObject({ type: z.literal('object') }),
});
export type ToolSpec = z.infer<typeof toolSpec>;

export const usage = z.object({
  inputTokens: z.number().describe('Input that was neither read from the cache nor written to it'),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  costUsd: z.number().nullable().describe('Null when the model of any call has no known price'),
  knownUsd: z
    .number()
    .optional()
    .describe('Where `costUsd` is null: the cost of the calls that have a price'),
});
export type Usage = z.infer<typeof usage>;

export const NO_USAGE: Usage = {
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  costUsd: 0,
};

/** The cost of a sum of calls, from that of those which have a price. */
export function costOfSum(knownUsd: number, whole: boolean): Pick<Usage, 'costUsd' | 'knownUsd'> {
  if (whole) return { costUsd: knownUsd };
  return knownUsd > 0 ? { costUsd: null, knownUsd } : { costUsd: null };
}

export function addUsage(a: Usage, b: Usage): Usage {
  const known = ({ costUsd, knownUsd = 0 }: Usage): number => costUsd ?? knownUsd;
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    ...costOfSum(known(a) + known(b), a.costUsd !== null && b.costUsd !== null),
  };
}

export function totalTokens(used: Usage): number {
  return used.inputTokens + used.outputTokens + used.cacheReadTokens + used.cacheWriteTokens;
}
