import type { ReactNode } from 'react';
import { countOf, formatExactCost, formatTokens } from '@/components/ui/format';
import type { OutputOf } from '@/lib/protocol/commands';
import { addUsage, NO_USAGE, totalTokens } from '@/lib/protocol/content';
import { describeCost } from '@/lib/protocol/spending';

const COUNTS = [
  ['Input', 'inputTokens'],
  ['Cache reads', 'cacheReadTokens'],
  ['Cache writes', 'cacheWriteTokens'],
  ['Output', 'outputTokens'],
] as const;

export function CostOutput({ models }: OutputOf<'cost'>): ReactNode {
  if (models.length === 0) return <p className="text-muted">No model has been called yet.</p>;
  const all = models.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  const cached = Math.round((100 * all.cacheReadTokens) / (totalTokens(all) - all.outputTokens || 1));
  return (
    <div className="flex flex-col gap-2 tabular-nums">
      {models.map(({ model, calls, usage }) => (
        <div key={model}>
          <p className="flex items-baseline gap-2">
            <span className="truncate font-medium">{model}</span>
            <span className="shrink-0 text-xs text-muted">{countOf(calls, 'call')}</span>
            <span className="ml-auto shrink-0">{formatExactCost(usage)}</span>
          </p>
          <dl className="mt-0.5 flex justify-between gap-2">
            {COUNTS.map(([label, field]) => (
              <div key={field} className="last:text-right">
                <dt className="text-xs text-muted">{label}</dt>
                <dd title={countOf(usage[field], 'token')}>{formatTokens(usage[field])}</dd>
              </div>
            ))}
          </dl>
        </div>
      ))}
      <p className="flex items-baseline justify-between gap-2 border-t pt-2">
        <span className="text-xs text-muted">{cached}% of all input came from the cache</span>
        <span className="shrink-0 font-medium">
          {describeCost(all) ? `Total ${formatExactCost(all)}` : 'Total unknown'}
        </span>
      </p>
    </div>
  );
}
