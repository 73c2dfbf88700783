import { z } from 'zod';
import { replyBlock } from '@/lib/protocol/content';

/** The stream broke off or made no sense. Completes "The reply from HOST ...". */
export class BrokenStream extends Error {}

const count = z.int().nonnegative().nullish().catch(undefined);

const reportedUsage = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  server_tool_use: z.object({ web_search_requests: count }).nullish().catch(undefined),
});
export type ReportedUsage = z.infer<typeof reportedUsage>;

const blockDelta = z.object({
  type: z.string(),
  text: z.string().nullish(),
  thinking: z.string().nullish(),
  signature: z.string().nullish(),
  partial_json: z.string().nullish(),
  content: z.string().nullish(),
  citation: z.unknown().optional(),
});
export type BlockDelta = z.infer<typeof blockDelta>;

const index = z.int().nonnegative();

// Looser than the SDK's types, which compatible endpoints do not keep to.
const streamEvent = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('message_start'),
    message: z.object({ model: z.string().optional().catch(undefined), usage: reportedUsage.nullish() }),
  }),
  z.object({ type: z.literal('content_block_start'), index, content_block: replyBlock }),
  z.object({ type: z.literal('content_block_delta'), index, delta: blockDelta }),
  z.object({ type: z.literal('content_block_stop'), index }),
  z.object({
    type: z.literal('message_delta'),
    delta: z.object({
      stop_reason: z.string().nullish(),
      stop_details: z.object({ explanation: z.string().nullish() }).nullish(),
    }),
    usage: reportedUsage.nullish(),
  }),
  z.object({ type: z.literal('message_stop') }),
]);
export type StreamEvent = z.infer<typeof streamEvent>;

const knownEvent = z.object({ type: z.enum(streamEvent.options.map((option) => option.shape.type.value)) });

/** Undefined for a kind of event that the API has added since. */
export function parseEvent(raw: unknown): StreamEvent | undefined {
  const parsed = streamEvent.safeParse(raw);
  if (parsed.success) return parsed.data;
  const known = knownEvent.safeParse(raw);
  if (known.success) throw new BrokenStream(`held a malformed ${known.data.type} event`);
  return undefined;
}
