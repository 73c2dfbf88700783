import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { describeMeter } from '@/components/features/spending';
import { useSession } from '@/components/platform/session/session';
import { useSessionMeters, useSessionModel } from '@/components/platform/use-session-model';
import { formatCost, formatExactCost, formatTokens } from '@/components/ui/format';
import { Tooltip } from '@/components/ui/tooltip';
import { totalTokens } from '@/lib/protocol/content';
import type { SessionState } from '@/lib/protocol/sessions';
import { ModelPicker } from './model-picker';

const NEARLY_FULL = 80;

export function UsageLine(): ReactNode {
  const model = useSessionModel();
  const state = useSession((view) => view.state);
  if (!state || !model) return null;
  return (
    <div className="flex min-w-0 justify-between gap-2 text-xs whitespace-nowrap text-muted">
      <ModelPicker session={state} model={model} />
      {totalTokens(state.usage) > 0 && <Figures state={state} limit={model.contextTokens} />}
    </div>
  );
}

/** A session whose endpoint was deleted has no limit to its context, and gives 0. */
function Figures({
  state: { usage, contextTokens },
  limit,
}: {
  state: SessionState;
  limit: number;
}): ReactNode {
  const meters = useSessionMeters();
  const share = Math.round((100 * contextTokens) / limit);
  const figures = [
    ['Input', usage.inputTokens.toLocaleString('en')],
    ['Read from the cache', usage.cacheReadTokens.toLocaleString('en')],
    ['Written to the cache', usage.cacheWriteTokens.toLocaleString('en')],
    ['Output', usage.outputTokens.toLocaleString('en')],
    ['Context', formatTokens(contextTokens) + (limit > 0 ? ` of ${formatTokens(limit)}` : '')],
    ['Cost', formatExactCost(usage)],
    ...meters.map((meter) => [meter.scope === 'month' ? 'Monthly cap' : 'Session cap', describeMeter(meter)]),
  ];
  const table = (
    <dl className="grid grid-cols-[auto_auto] gap-x-4 gap-y-0.5 py-0.5 tabular-nums">
      {figures.map(([label, value]) => (
        <div key={label} className="contents">
          <dt className="text-muted">{label}</dt>
          <dd className="text-right">{value}</dd>
        </div>
      ))}
    </dl>
  );
  return (
    <Tooltip content={table}>
      <button type="button" className="flex shrink-0 cursor-default! gap-3 rounded-sm px-1 tabular-nums">
        <span>{formatTokens(totalTokens(usage))} tokens</span>
        {limit > 0 && <span className={clsx(share >= NEARLY_FULL && 'text-warning')}>{share}% context</span>}
        <span>{formatCost(usage)}</span>
      </button>
    </Tooltip>
  );
}
