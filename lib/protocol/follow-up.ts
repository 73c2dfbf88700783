import { z } from 'zod';

export const MAX_ROUNDS = 3;

/** The `source` of a message that hands the agent failed checks and review comments. */
export const FOLLOW_UP_SOURCE = 'follow-up';

export const followUpSwitch = z.object({ enabled: z.boolean() });

export const followUp = z.object({
  enabled: z.boolean(),
  rounds: z.number().describe(`How many of its ${MAX_ROUNDS} rounds have begun`),
  needsPerson: z.string().optional().describe('Why it has stopped, until it is turned on again'),
  pullRequest: z.number().optional().describe('The open pull request that it would follow'),
});
export type FollowUp = z.infer<typeof followUp>;
