import { z } from 'zod';

/** The `source` of a message that a label or a mention became. Its `author` is the person who asked. */
export const TRIGGER_SOURCE = 'the forge';

export const triggerOptions = z
  .object({
    label: z
      .string()
      .trim()
      .max(50, 'A label has at most 50 characters')
      .describe('Put on an issue, it starts a session. Empty for none'),
    mention: z
      .string()
      .trim()
      .regex(/^(@\w([\w.-]{0,38}\w)?)?$/, 'A mention is an @ and a name, such as @berth')
      .describe('Written in an issue or a pull request, it starts or steers a session. Empty for none'),
  })
  .refine(({ label, mention }) => label !== '' || mention !== '', {
    path: ['label'],
    error: 'Give a label, a mention or both',
  });
export type TriggerOptions = z.infer<typeof triggerOptions>;

export const triggerSettings = z.object({
  active: z
    .object({ label: z.string(), mention: z.string() })
    .optional()
    .describe('Absent while they are off'),
});
export type TriggerSettings = z.infer<typeof triggerSettings>;

export const triggerStatus = z.enum(['received', 'started', 'steered', 'refused', 'failed']);
export type TriggerStatus = z.infer<typeof triggerStatus>;

export const triggerDelivery = z.object({
  id: z.number(),
  at: z.string(),
  cause: z.enum(['label', 'mention']),
  kind: z.enum(['issue', 'pull']),
  number: z.number(),
  title: z.string(),
  url: z.string(),
  login: z.string().describe('Who did it on the forge'),
  status: triggerStatus,
  detail: z.string().nullable(),
  sessionId: z.string().nullable(),
});
export type TriggerDelivery = z.infer<typeof triggerDelivery>;

export const triggerDeliveryList = z.object({
  deliveries: z.array(triggerDelivery).describe('Newest first'),
});
