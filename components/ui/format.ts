import type { Usage } from '@/lib/protocol/content';
import { describeCost } from '@/lib/protocol/spending';

export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  const digits = count < 10_000 ? 2 : 3;
  return new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: digits })
    .format(count)
    .replace('K', 'k');
}

const inCents = (usd: number): string => (usd > 0 && usd < 0.01 ? '<$0.01' : `$${usd.toFixed(2)}`);

export function formatCost(usage: Usage): string {
  return describeCost(usage, inCents) ?? 'cost unknown';
}

export function formatExactCost(usage: Usage): string {
  return describeCost(usage, (usd) => `$${usd.toFixed(4)}`) ?? 'No known price';
}

export function formatDuration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function countOf(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
}

/** For a glimpse of Markdown in one line. */
export function withoutMarks(markdown: string): string {
  return markdown.replace(/^#+ |\*\*|`/gm, '');
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

export function formatMoment(at: string): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

/** From a choice of days, where an empty one is never. */
export function expiryAfter(days: string): string | null {
  return days === '' ? null : new Date(Date.now() + Number(days) * 24 * 60 * 60_000).toISOString();
}
