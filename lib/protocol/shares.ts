import { z } from 'zod';
import { author } from './accounts';
import { rowKey, sharedItem } from './shared-items';
import { todo } from './todos';

export const REDACTED = '[redacted]';
export const MIN_HIDDEN_CHARS = 2;
export const MAX_HIDDEN_CHARS = 2000;
export const DEFAULT_SHARE_DAYS = 30;

export const audience = z
  .enum(['team', 'public'])
  .describe('`team`: whoever has the link and is signed in. `public`: whoever has the link');
export type Audience = z.infer<typeof audience>;

export const sharePolicy = z.object({
  allowPublic: z.boolean().describe('While it is off, existing public links answer 404 too'),
});

/** All of a transcript but its rows. */
export const transcriptHead = z.object({
  title: z.string(),
  plan: z.object({ text: z.string(), approved: z.boolean() }).optional().describe('Its newest version'),
  todos: z.array(todo.omit({ activeForm: true })),
});
export type TranscriptHead = z.infer<typeof transcriptHead>;

export const snapshot = transcriptHead.extend({ items: z.array(sharedItem) });
export type Snapshot = z.infer<typeof snapshot>;

const hiddenText = z
  .string()
  .trim()
  .max(MAX_HIDDEN_CHARS)
  .refine(
    (text) => text.split('\n').some((line) => line.trim().length >= MIN_HIDDEN_CHARS),
    'Text to hide needs at least two characters',
  );

export const shareContent = z.object({
  upTo: z
    .int()
    .min(0)
    .optional()
    .describe("The last event's seq, as a preview gives it. By default the newest"),
  hideItems: z
    .array(z.union([rowKey, z.enum(['title', 'plan', 'todos'])]))
    .max(10_000)
    .optional()
    .describe("Rows by their `key`; a subagent's rows go with its call"),
  hideTexts: z.array(hiddenText).max(100).optional().describe('Each is hidden wherever it occurs'),
  images: z.boolean().optional().describe("Includes tools' images, which cannot be redacted"),
});
export type ShareContent = z.infer<typeof shareContent>;

const warnings = z.array(z.string()).describe('What is left out, because it could not be redacted');

export const sharePreview = snapshot.extend({
  upTo: z.number(),
  redactions: z.number().describe('How many places were redacted'),
  warnings,
});
export type SharePreview = z.infer<typeof sharePreview>;

export const newShare = shareContent.extend({
  audience,
  expiresAt: z.iso
    .datetime({ offset: true, error: 'Write a time such as 2030-01-31T09:00:00Z' })
    .nullish()
    .describe(`By default in ${DEFAULT_SHARE_DAYS} days. With null, the link works until it is revoked`),
});
export type NewShare = z.infer<typeof newShare>;

export const share = z.object({
  id: z.string(),
  token: z.string(),
  url: z.string(),
  sessionId: z.string(),
  title: z.string(),
  audience,
  state: z.enum(['open', 'expired', 'forbidden']).describe('`forbidden`: an admin has closed public links'),
  creator: author,
  createdAt: z.string(),
  expiresAt: z.string().nullable(),
});
export type Share = z.infer<typeof share>;

export const createdShare = share.extend({ warnings });

export const shareList = z.object({ shares: z.array(share).describe('Newest first') });

export const sharedPage = snapshot.extend({
  ...share.pick({ audience: true, createdAt: true, expiresAt: true }).shape,
  pages: z.number().describe('A long transcript has its further rows at `?page=2` and on'),
});
export type SharedPage = z.infer<typeof sharedPage>;

export const exportFormat = z.enum(['markdown', 'jsonl']);
export type ExportFormat = z.infer<typeof exportFormat>;
