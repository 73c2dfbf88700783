import { z } from 'zod';

/** `pull` and `issue` include their labels. `comment` is one in a conversation, and `review` one on the code. */
export const TOPICS = ['pull', 'issue', 'comment', 'review', 'checks', 'branch'] as const;
export type Topic = (typeof TOPICS)[number];

export const webhookReceipt = z.object({ outcome: z.string() });
