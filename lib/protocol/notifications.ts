// A project's outgoing webhooks, and what they send.
import { z } from 'zod';
import type { Author } from './accounts';

export const notificationTopic = z
  .enum(['approvals', 'plans', 'finished'])
  .describe('Calls, hosts and questions that wait; plans and their decisions; work that has ended or failed');
export type NotificationTopic = z.infer<typeof notificationTopic>;

const topics = z.array(notificationTopic).min(1, 'Choose at least one topic');

export const newOutgoingWebhook = z.object({
  name: z.string().trim().min(1, 'A webhook needs a name').max(100),
  url: z.string().trim().max(2000).describe('Stored encrypted, and never shown again'),
  topics: topics.default(notificationTopic.options),
});
export type NewOutgoingWebhook = z.infer<typeof newOutgoingWebhook>;

export const outgoingWebhookChanges = z.object({ ...newOutgoingWebhook.shape, topics }).partial();
export type OutgoingWebhookChanges = z.infer<typeof outgoingWebhookChanges>;

export const deliveryResult = z.object({ at: z.string(), ok: z.boolean(), message: z.string() });
export type DeliveryResult = z.infer<typeof deliveryResult>;

export const outgoingWebhook = z.object({
  id: z.string(),
  name: z.string(),
  host: z.string(),
  topics,
  last: deliveryResult.nullable().describe('Of the last attempt or test'),
  waiting: z.number().describe('Messages that are still to be delivered'),
});
export type OutgoingWebhook = z.infer<typeof outgoingWebhook>;

export const outgoingWebhookList = z.object({ webhooks: z.array(outgoingWebhook) });

export const createdOutgoingWebhook = outgoingWebhook.extend({
  secret: z.string().describe('Signs each message. It is not shown again'),
});

/** The body of a delivery. Slack reads `text` and `unfurl_links`. */
export interface Notification {
  id: string;
  type: 'approval.requested' | 'plan.proposed' | 'plan.decided' | 'work.finished' | 'work.failed' | 'test';
  timestamp: string;
  text: string;
  unfurl_links: false;
  data: {
    project: { id: string; name: string };
    /** The title is null unless the session is open to its project. */
    session?: { id: string; owner: Author; title: string | null; url: string };
    approval?: { id: string; kind: 'tool' | 'network' | 'question' };
    plan?: { version: number; outcome?: string };
  };
}
