import { z } from 'zod';
import type { Usage } from './content';

/** Where only a cap in dollars is set, a model with no price gets this many tokens for each of them. */
export const TOKENS_PER_DOLLAR = 1_000_000;
/** Holds until an admin sets another cap, or none. */
export const DEFAULT_SESSION_USD = 25;
export const MAX_PERIOD_DAYS = 731;
const DAY_MS = 24 * 60 * 60_000;

const dollars = z.number().min(0).max(1e9).nullable().optional();
const tokens = z.number().int().min(0).max(1e15).nullable().optional();

export const caps = z
  .strictObject({ sessionUsd: dollars, monthUsd: dollars, sessionTokens: tokens, monthTokens: tokens })
  .describe("Null is no cap. What a person's caps leave out follows the defaults.");
export type Caps = z.infer<typeof caps>;

export const capList = z.object({
  defaults: caps,
  people: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      email: z.string(),
      caps,
      month: z.object({ usd: z.number(), tokens: z.number().describe('Of models with no price') }),
    }),
  ),
});
export type CapList = z.infer<typeof capList>;

/** One cap, and how much of it is used. */
export const meter = z.object({
  scope: z.enum(['session', 'month']),
  unit: z.enum(['usd', 'tokens']).describe('Dollars count the models with a price, and tokens the others'),
  used: z.number(),
  cap: z.number(),
});
export type Meter = z.infer<typeof meter>;
export const budget = z.object({ meters: z.array(meter) });

/** A new value for one of a session's meters: the session's own cap, or its owner's for the month. */
export const meterChange = z.discriminatedUnion('unit', [
  z.object({ scope: meter.shape.scope, unit: z.literal('usd'), cap: dollars.unwrap() }),
  z.object({ scope: meter.shape.scope, unit: z.literal('tokens'), cap: tokens.unwrap() }),
]);
export type MeterChange = z.infer<typeof meterChange>;

export function capKeyOf({ scope, unit }: Pick<Meter, 'scope' | 'unit'>): keyof Caps {
  return `${scope}${unit === 'usd' ? 'Usd' : 'Tokens'}`;
}

/** Whether a turn's error says that one of these caps is used up. */
export function isCapCode(code: string | undefined): boolean {
  return code === 'session_cap' || code === 'monthly_cap';
}

export type Used = Record<Meter['unit'], number>;

/** One for each cap that is set. What was used is read only if there is any. */
export function metersFor(scope: Meter['scope'], limits: Caps, read: () => Used): Meter[] {
  const usd = limits[`${scope}Usd`] ?? null;
  // Otherwise a model with no price would be a way around a cap in dollars.
  const implied = usd === null ? null : Math.round(usd * TOKENS_PER_DOLLAR);
  const set = limits[`${scope}Tokens`];
  const tokenCap = set === undefined ? implied : set;
  if (usd === null && tokenCap === null) return [];
  const used = read();
  const meterIn = (unit: Meter['unit'], cap: number | null): Meter[] =>
    cap === null ? [] : [{ scope, unit, used: used[unit], cap }];
  return [...meterIn('usd', usd), ...meterIn('tokens', tokenCap)];
}

export const spent = z.object({
  calls: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  costUsd: z.number().nullable().describe('Of the calls that have a price; null if none of them has'),
  unpricedTokens: z.number().describe('Of the calls whose cost is unknown'),
});
export type Spent = z.infer<typeof spent>;

const share = spent.extend({ id: z.string(), name: z.string() });
export type Share = z.infer<typeof share>;

export const spendingReport = z.object({
  from: z.string(),
  to: z.string(),
  total: spent,
  days: z.array(share).describe('Those with calls, oldest first'),
  users: z.array(share),
  projects: z.array(share),
  models: z.array(share.extend({ model: z.string(), endpointId: z.string() })),
});
export type SpendingReport = z.infer<typeof spendingReport>;

export const periodQuery = z.object({
  from: z.iso.date().optional().describe('The first day, in UTC; by default the first of the month of `to`'),
  to: z.iso.date().optional().describe('The last day; by default today'),
});
export type Period = Required<z.infer<typeof periodQuery>>;

export function dayOf(time: Date): string {
  return time.toISOString().slice(0, 10);
}

export function addDays(day: string, days: number): string {
  return dayOf(new Date(Date.parse(day) + days * DAY_MS));
}

export function daysIn({ from, to }: Period): number {
  return (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
}

export function monthUpTo(day: string): Period {
  return { from: `${day.slice(0, 8)}01`, to: day };
}

export function formatAmount(amount: number, unit: Meter['unit']): string {
  if (unit === 'tokens') return `${amount.toLocaleString('en')} tokens`;
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: amount < 0.1 ? 4 : 2 };
  return amount > 0 && amount < 0.0001 ? '<$0.0001' : `$${amount.toLocaleString('en', digits)}`;
}

/** A sum of calls with and without a price shows the part that is known. Nothing, if no part is. */
export function describeCost(
  { costUsd, knownUsd }: Pick<Usage, 'costUsd' | 'knownUsd'>,
  format = (usd: number): string => formatAmount(usd, 'usd'),
): string | undefined {
  if (costUsd !== null) return format(costUsd);
  return knownUsd === undefined ? undefined : `${format(knownUsd)} + unknown`;
}
