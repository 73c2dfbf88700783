import { totalTokens } from '@/lib/protocol/content';
import { formatAmount, type Spent } from '@/lib/protocol/spending';

/** What a chart's bars stand for. */
export type Measure = 'cost' | 'tokens';

export function sizeOf(spent: Spent, measure: Measure): number {
  return measure === 'cost' ? (spent.costUsd ?? 0) : totalTokens(spent);
}

export function costOf({ costUsd, unpricedTokens }: Spent): string {
  if (costUsd === null) return 'Unknown';
  return formatAmount(costUsd, 'usd') + (unpricedTokens > 0 ? ' + unknown' : '');
}

export function formatDay(day: string): string {
  return new Date(day).toLocaleDateString('en', {
    month: 'short',
    day: 'numeric',
    year: 'numeric',
    timeZone: 'UTC',
  });
}
