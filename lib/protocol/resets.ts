import { z } from 'zod';
import { inputBlock } from './content';

/** Who wants a summary: Berth as the window fills, the API by refusing a request, the agent, or a person. */
export const summaryTrigger = z.enum(['limit', 'overflow', 'agent', 'person']);
export type SummaryTrigger = z.infer<typeof summaryTrigger>;

export const resetEvents = [
  /** Rewrites the history. It also drops the thinking before it, unless that is lasting and stays at its endpoint. */
  z.object({
    type: z.literal('history.reset'),
    reason: z.enum([
      'endpoint_changed',
      'tools_changed',
      'thinking_rejected',
      'image_rejected',
      'images_full',
      'trimmed',
      'summarised',
      'cleared',
    ]),
    keepImages: z.number().optional().describe('Only this many of the newest images stay'),
    textOnly: z.boolean().optional().describe('The model takes no images at all'),
    results: z
      .array(z.object({ callId: z.string(), text: z.string() }))
      .optional()
      .describe('What these tool results say from now on'),
    content: z.array(inputBlock).optional().describe('Replaces the whole history'),
    summary: z
      .object({
        text: z.string(),
        trigger: summaryTrigger,
        excerpt: z.boolean().describe('No model could write one, so it is cut from the conversation'),
      })
      .optional(),
    tokens: z
      .object({ before: z.number(), after: z.number() })
      .optional()
      .describe('Estimates of the request'),
  }),
  /** A `history.reset`, a `summary.abandoned` or the end of the turn follows. */
  z.object({ type: z.literal('summary.requested'), trigger: summaryTrigger, focus: z.string().optional() }),
  /** The history stays as it is. */
  z.object({ type: z.literal('summary.abandoned'), reason: z.string() }),
] as const;
