import { z } from 'zod';
import { forgeKind } from './forge';

/** `pull` and `issue` include their labels. `comment` is one in a conversation, and `review` one on the code. */
export const TOPICS = ['pull', 'issue', 'comment', 'review', 'checks', 'branch'] as const;
export type Topic = (typeof TOPICS)[number];

export const webhookReceipt = z.object({ outcome: z.string() });

export const webhookState = z.object({
  url: z.string(),
  forge: z.object({ kind: forgeKind, repository: z.string() }).optional(),
  setUp: z
    .enum(['none', 'by-hand', 'registered'])
    .describe('`by-hand`: it has a secret, for a person to enter'),
  heardAt: z
    .string()
    .optional()
    .describe('The last delivery with the present secret, unless it was from another repository'),
  refusedAt: z
    .string()
    .optional()
    .describe('The last bad signature since then, and since the server started'),
  listeners: z.array(z.string()).describe('The features that need news of this project now'),
  polling: z
    .object({
      everySeconds: z.number(),
      isBackup: z
        .boolean()
        .describe('The webhook brings all that is needed, so polls only catch lost deliveries'),
      lastAt: z.string().optional(),
      error: z.string().optional().describe('Why the last poll or delivery failed'),
      pausedUntil: z.string().optional().describe("For the forge's rate limit"),
    })
    .optional()
    .describe('Absent while there are no listeners'),
  secret: z.string().optional().describe('Only in the answer that creates it'),
});
export type WebhookState = z.infer<typeof webhookState>;

const outcome = z.object({
  listener: z.string(),
  status: z.enum(['waiting', 'done', 'failed']),
  detail: z.string().nullable(),
});
export type Outcome = z.infer<typeof outcome>;

export const webhookDelivery = z.object({
  id: z.number(),
  at: z.string(),
  event: z.string().describe("The forge's own word for it"),
  subject: z.string().nullable().describe('Such as `#7 Add a cart`, a branch or a commit'),
  note: z.string().nullable().describe('Such as why nobody got it, or that it came out of order'),
  repeats: z.number().describe('How often it came again'),
  outcomes: z.array(outcome),
});
export type WebhookDelivery = z.infer<typeof webhookDelivery>;

export const webhookDeliveryList = z.object({
  deliveries: z.array(webhookDelivery).describe('The latest 50, newest first'),
});
