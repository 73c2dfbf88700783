import { z } from 'zod';
import { type Mode, mode } from './permissions';

/** What people call the modes. */
export const MODE_NAMES: Record<Mode, string> = {
  sandbox: 'Sandbox',
  default: 'Ask first',
  acceptEdits: 'Accept edits',
  plan: 'Plan',
  dontAsk: 'Don’t ask',
  bypassPermissions: 'Bypass',
};

/** A session whose mode is forbidden needs a stricter one to go to, and a review needs `plan`. */
export const ALWAYS_ALLOWED: readonly Mode[] = ['default', 'plan'];

export const allowedModes = z.object({
  allowed: z
    .array(mode)
    .refine(
      (modes) => ALWAYS_ALLOWED.every((kept) => modes.includes(kept)),
      `The modes ${MODE_NAMES.default} and ${MODE_NAMES.plan} cannot be forbidden`,
    ),
});
export type AllowedModes = z.infer<typeof allowedModes>;

export const modeChoice = z.object({
  mode,
  refusal: z.string().optional().describe('Why it cannot be chosen now'),
});
export type ModeChoice = z.infer<typeof modeChoice>;

export const modeChoices = z.object({ modes: z.array(modeChoice) });

export const startingModes = modeChoices.extend({
  defaultMode: mode.describe('What a new session gets unless it asks for another'),
});
