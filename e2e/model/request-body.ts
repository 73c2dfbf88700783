import { z } from 'zod';

const cacheControl = z.strictObject({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() });
const mark = { cache_control: cacheControl.nullish() };

const text = z.strictObject({
  type: z.literal('text'),
  text: z.string(),
  citations: z.array(z.unknown()).nullish(),
  ...mark,
});

const image = z.strictObject({
  type: z.literal('image'),
  source: z.strictObject({
    type: z.literal('base64'),
    media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
    data: z.string(),
  }),
  ...mark,
});

const toolId = z.string().regex(/^[\w-]+$/);

const block = z.discriminatedUnion('type', [
  text,
  image,
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string().optional() }),
  z.strictObject({ type: z.literal('redacted_thinking'), data: z.string() }),
  z.strictObject({
    type: z.literal('tool_use'),
    id: toolId,
    name: z.string().min(1),
    input: z.record(z.string(), z.unknown()),
    caller: z.unknown().optional(),
    ...mark,
  }),
  z.strictObject({
    type: z.literal('tool_result'),
    tool_use_id: toolId,
    content: z.union([z.string(), z.array(z.discriminatedUnion('type', [text, image]))]).optional(),
    is_error: z.boolean().optional(),
    ...mark,
  }),
  z.looseObject({ type: z.literal('server_tool_use'), id: z.string(), name: z.string(), ...mark }),
  z.looseObject({
    type: z.literal([
      'web_search_tool_result',
      'web_fetch_tool_result',
      'code_execution_tool_result',
      'bash_code_execution_tool_result',
      'text_editor_code_execution_tool_result',
      'tool_search_tool_result',
    ]),
    tool_use_id: z.string(),
    ...mark,
  }),
  z.looseObject({ type: z.literal(['document', 'compaction']), ...mark }),
]);
export type Block = z.infer<typeof block>;
export type BlockOf<Type extends Block['type']> = Extract<Block, { type: Type }>;

const asBlocks = (value: unknown): unknown =>
  typeof value === 'string' ? [{ type: 'text', text: value }] : value;

const message = z.strictObject({
  role: z.enum(['user', 'assistant', 'system']),
  content: z.preprocess(asBlocks, z.array(block)),
});
export type Message = z.infer<typeof message>;

const tool = z.union([
  z.strictObject({
    name: z.string(),
    description: z.string().optional(),
    input_schema: z.looseObject({ type: z.literal('object') }),
    defer_loading: z.boolean().optional(),
    eager_input_streaming: z.boolean().optional(),
    ...mark,
  }),
  z.looseObject({ type: z.string(), name: z.string(), ...mark }),
]);

const display = z.enum(['summarized', 'omitted']).optional();

/** The fields of a Messages API request. Any other field is refused. */
export const requestBody = z.strictObject({
  model: z.string().min(1),
  max_tokens: z.int().min(1),
  messages: z.array(message),
  system: z.preprocess(asBlocks, z.array(text)).default([]),
  tools: z.array(tool).default([]),
  tool_choice: z.looseObject({ type: z.enum(['auto', 'any', 'tool', 'none']) }).optional(),
  thinking: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.literal('adaptive'), display }),
      z.strictObject({ type: z.literal('enabled'), budget_tokens: z.int().min(1024), display }),
      z.strictObject({ type: z.literal(['disabled', 'between_tools']) }),
    ])
    .optional(),
  output_config: z.looseObject({}).optional(),
  metadata: z.strictObject({ user_id: z.string().nullish() }).optional(),
  stop_sequences: z.array(z.string()).optional(),
  stream: z.boolean().optional(),
  temperature: z.number().optional(),
  top_p: z.number().optional(),
  top_k: z.number().optional(),
  ...mark,
});
export type RequestBody = z.infer<typeof requestBody>;

export interface PlacedBlock {
  /** As the API names it in an error: `messages.2.content.0`. */
  path: string;
  role: Message['role'];
  block: Block;
}

export function messageBlocks(body: RequestBody): PlacedBlock[] {
  return body.messages.flatMap(({ role, content }, turn) =>
    content.map((block, place) => ({ path: `messages.${turn}.content.${place}`, role, block })),
  );
}

export function resultContent({ content = [] }: BlockOf<'tool_result'>): BlockOf<'text' | 'image'>[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** Also the blocks of the system prompt, and those inside tool results. */
export function allBlocks(body: RequestBody): PlacedBlock[] {
  const system = body.system.map((block, place): PlacedBlock => {
    return { path: `system.${place}`, role: 'system', block };
  });
  const nested = ({ path, role, block }: PlacedBlock): PlacedBlock[] =>
    block.type === 'tool_result'
      ? resultContent(block).map((inner, place) => ({ path: `${path}.content.${place}`, role, block: inner }))
      : [];
  return [...system, ...messageBlocks(body).flatMap((placed) => [placed, ...nested(placed)])];
}

/** The API reads consecutive messages of one role as one. */
export function mergedMessages(body: Pick<RequestBody, 'messages'>): Message[] {
  const merged: Message[] = [];
  for (const { role, content } of body.messages) {
    const last = merged.at(-1);
    if (last?.role === role) last.content.push(...content);
    else merged.push({ role, content: [...content] });
  }
  return merged;
}

export function isThought(block: Block): block is BlockOf<'thinking' | 'redacted_thinking'> {
  return block.type === 'thinking' || block.type === 'redacted_thinking';
}
