import { z } from 'zod';
import { author } from './accounts';

export const finding = z.object({
  path: z.string().min(1).max(4096).describe("From the repository's root"),
  line: z.int().min(1).describe('The last line that it is about'),
  startLine: z.int().min(1).optional().describe('The first, if there are several'),
  side: z.enum(['new', 'old']).default('new').describe('`old` for removed lines, by their old numbers'),
  severity: z.enum(['high', 'medium', 'low']),
  comment: z.string().trim().min(1).max(4000).describe('In Markdown'),
});
export type Finding = z.infer<typeof finding>;

export function placeOf({ path, line, startLine }: Finding): string {
  return `${path}:${startLine ? `${startLine}-` : ''}${line}`;
}

export const reviewDetails = z.object({
  kind: z.literal('review'),
  summary: z.string(),
  findings: z.array(finding),
  labels: z.array(z.string()),
});
export type ReviewDetails = z.infer<typeof reviewDetails>;

/** A page of the diff under review. */
export const diffPageDetails = z.object({
  kind: z.literal('diff-page'),
  finished: z.array(z.string()).describe('The files that end on it'),
});

export const reviewOptions = z.object({
  drafts: z.boolean().default(false).describe('Whether drafts are reviewed'),
  outsiders: z
    .boolean()
    .default(false)
    .describe('Whether pull requests from people outside the repository are'),
});
export type ReviewOptions = z.infer<typeof reviewOptions>;

export const reviewSettings = z.object({
  webhookUrl: z.string(),
  repository: z.string().optional(),
  missing: z.string().optional().describe('What keeps reviews from running'),
  active: reviewOptions.extend({ owner: author.describe('Who pays for the sessions') }).optional(),
  refusedAt: z.string().optional().describe('The last bad signature since the server started'),
  secret: z.string().optional().describe('Only in the answer that creates it'),
});
export type ReviewSettings = z.infer<typeof reviewSettings>;

export const ACTIVE_STATUSES = ['received', 'queued', 'reviewing', 'posting'] as const;
export const deliveryStatus = z.enum([...ACTIVE_STATUSES, 'posted', 'skipped', 'replaced', 'failed']);
export type DeliveryStatus = z.infer<typeof deliveryStatus>;

export function isActive({ status }: { status: DeliveryStatus }): boolean {
  return ACTIVE_STATUSES.some((active) => active === status);
}

export const delivery = z.object({
  id: z.number(),
  at: z.string(),
  event: z.string().describe('Such as `opened`, or who asked for it'),
  number: z.number().nullable().describe("The pull request's"),
  title: z.string().nullable(),
  status: deliveryStatus,
  detail: z.string().nullable(),
  sessionId: z.string().nullable(),
  reviewUrl: z.string().nullable(),
});
export type Delivery = z.infer<typeof delivery>;

export const deliveryList = z.object({
  deliveries: z.array(delivery).describe('The latest 50, newest first'),
});

export const reviewRequest = z.object({ number: z.int().min(1).describe("The pull request's") });
