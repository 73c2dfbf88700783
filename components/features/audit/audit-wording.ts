import { MODES, withModeNames } from '@/components/platform/modes';
import type { AuditCategory, NamedAuditEntry } from '@/lib/protocol/audit';
import { mode } from '@/lib/protocol/permissions';

export const CATEGORY_NAMES: Record<AuditCategory, string> = {
  decision: 'Decisions',
  plan: 'Plans',
  rules: 'Rules',
  people: 'People',
  'sign-in': 'Sign-ins',
  share: 'Shares',
  publish: 'Publishing',
  settings: 'Settings',
};

/** `role.changed` becomes "Role changed", and `maintainerOnly` "Maintainer only". */
export function inWords(name: string): string {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[._]/g, ' ')
    .toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Who or what decided: a person, a hook, a rule or the mode. */
export function deciderOf({ action, person, responsible, rule, layer, details }: NamedAuditEntry): string {
  // Its own person may only have approved a plan.
  if (action === 'mode.changed') return responsible?.person.name ?? '';
  if (person) return person.name;
  if (details?.by === 'hook') return 'Hook';
  if (details?.by === 'mode') {
    const known = mode.safeParse(details.mode).data;
    return `${known ? MODES[known].label : String(details.mode)} mode`;
  }
  return rule ? `${inWords(layer ?? '')} rule` : '';
}

/** Any other subject may be a command, which is shown as it was written. */
export function subjectOf({ action, subject }: NamedAuditEntry): string {
  return /^(mode|switches)\./.test(action) ? withModeNames(subject) : subject;
}

export function timeOf(at: string): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
}

/** Any detail as lines of text, whichever feature recorded it. */
export function linesOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(linesOf);
  if (typeof value === 'boolean') return [value ? 'Yes' : 'No'];
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return Object.entries(value ?? {}).flatMap(([name, inner]) =>
    linesOf(inner).map((line) => `${inWords(name)}: ${line}`),
  );
}
