import { createHash } from 'node:crypto';
import { z } from 'zod';
import { BACKENDS } from '@/e2e/support/sandboxes';

/** Set by `npm run chaos`. Without it, the run is the short one. */
const given = process.env.BERTH_CHAOS;

export const isFullRun = given !== undefined;
export const plan = z
  .object({
    seed: z.number().default(1),
    kills: z.number().default(4),
    operations: z.number().default(40),
    backend: z.enum(BACKENDS).default('bubblewrap'),
  })
  .parse(JSON.parse(given ?? '{}'));

/** fast-check's settings, for a property that gets this many cases in the short run. */
export function cases(count: number): { seed: number; numRuns: number } {
  return { seed: plan.seed, numRuns: isFullRun ? count * 20 : count };
}

/** Gives a whole number below the given one. */
export type Dice = (sides: number) => number;

/** Each user has dice of its own, so that its throws do not depend on who else was quicker. */
export function diceFor(user: string): Dice {
  let throws = 0;
  return (sides) =>
    createHash('sha256').update(`${plan.seed} ${user} ${throws++}`).digest().readUInt32BE() % sides;
}
