import { type Caps, formatAmount } from '@/lib/protocol/spending';

export const CAP_FIELDS = [
  { key: 'sessionUsd', unit: 'usd', per: 'session', label: 'Dollars per session' },
  { key: 'monthUsd', unit: 'usd', per: 'month', label: 'Dollars per month' },
  { key: 'sessionTokens', unit: 'tokens', per: 'session', label: 'Tokens per session' },
  { key: 'monthTokens', unit: 'tokens', per: 'month', label: 'Tokens per month' },
] as const;

export type TypedCaps = Partial<Record<keyof Caps, string>>;

/** Empty where nothing is set. */
export function describeCaps(caps: Caps): string {
  return CAP_FIELDS.flatMap(({ key, unit, per, label }) => {
    const cap = caps[key];
    if (cap === undefined) return [];
    return cap === null ? `no cap on ${label.toLowerCase()}` : `${formatAmount(cap, unit)} per ${per}`;
  }).join(', ');
}

export function typedCaps(caps: Caps): TypedCaps {
  return Object.fromEntries(
    Object.entries(caps).map(([key, cap]) => [key, cap === null ? 'none' : String(cap)]),
  );
}

// A comma only groups thousands, so that "1,50" is refused instead of being read as 150.
const AMOUNTS = { usd: /^\$?((\d+|\d{1,3}(,\d{3})+)(\.\d+)?|\.\d+)$/, tokens: /^(\d+|\d{1,3}(,\d{3})+)$/ };
const EXAMPLES = { usd: 'an amount such as 12.50', tokens: 'a whole number' };

/** Throws an error that names the field which cannot be read. */
export function readCaps(typed: TypedCaps): Caps {
  const caps: Caps = {};
  for (const { key, unit, label } of CAP_FIELDS) {
    const text = typed[key]?.trim().toLowerCase();
    if (!text) continue;
    if (text === 'none') caps[key] = null;
    else if (AMOUNTS[unit].test(text)) caps[key] = Number(text.replace(/[$,]/g, ''));
    else throw new Error(`${label} must be ${EXAMPLES[unit]}, or “none”.`);
  }
  return caps;
}
