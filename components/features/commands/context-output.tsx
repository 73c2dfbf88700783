import type { ReactNode } from 'react';
import { formatTokens } from '@/components/ui/format';
import type { ContextPart, OutputOf, Share } from '@/lib/protocol/commands';

const PARTS: Record<ContextPart, { label: string; colour: string }> = {
  system: { label: 'System prompt', colour: 'bg-muted' },
  tools: { label: 'Tools', colour: 'bg-warning' },
  instructions: { label: 'Instructions', colour: 'bg-success' },
  mcp: { label: 'MCP tools', colour: 'bg-danger' },
  history: { label: 'History', colour: 'bg-accent' },
};
const SHARES_SHOWN = 3;

export function ContextOutput({ model, window, summaryAt, parts }: OutputOf<'context'>): ReactNode {
  const used = parts.reduce((sum, { tokens }) => sum + tokens, 0);
  const whole = Math.max(window, used, 1);
  const percent = (tokens: number): string => `${((100 * tokens) / whole).toFixed(1)}%`;
  const line = (label: string, colour: string, tokens: number, shares: Share[] = []): ReactNode => (
    <li key={label} className="grid grid-cols-[auto_1fr_auto_3rem] items-center gap-x-2">
      <span aria-hidden className={`size-2 rounded-xs ${colour}`} />
      {label}
      <span>{formatTokens(tokens)}</span>
      <span className="text-right text-xs text-muted">{percent(tokens)}</span>
      {shares.length > 0 && (
        <span className="col-span-3 col-start-2 text-xs text-muted wrap-anywhere">{listed(shares)}</span>
      )}
    </li>
  );
  return (
    <div className="flex flex-col gap-2 tabular-nums">
      <p className="flex items-baseline justify-between gap-2">
        <span className="shrink-0 font-medium">
          About {formatTokens(used)}
          {window > 0 && ` of ${formatTokens(window)}`} tokens
        </span>
        <span className="truncate text-xs text-muted">{model}</span>
      </p>
      <div aria-hidden className="relative flex h-3 overflow-hidden rounded-sm bg-line">
        {parts.map(
          ({ part, tokens }) =>
            tokens > 0 && (
              <span
                key={part}
                className={`min-w-0.5 ${PARTS[part].colour}`}
                style={{ width: percent(tokens) }}
              />
            ),
        )}
        <span className="absolute inset-y-0 w-px bg-ink" style={{ left: percent(summaryAt) }} />
      </div>
      <ul className="flex flex-col gap-1">
        {parts.map(({ part, tokens, shares }) =>
          line(PARTS[part].label, PARTS[part].colour, tokens, part === 'system' ? [] : shares),
        )}
        {line('Free', 'bg-line', whole - used)}
      </ul>
      {window > 0 && (
        <p className="text-xs text-muted">
          The history is summarised at the mark, {formatTokens(summaryAt)} tokens.
        </p>
      )}
    </div>
  );
}

function listed(shares: Share[]): string {
  const largest = shares.slice(0, SHARES_SHOWN).map(({ name, tokens }) => `${name} ${formatTokens(tokens)}`);
  const more = shares.length - largest.length;
  return [...largest, ...(more > 0 ? [`${more} more`] : [])].join(' · ');
}
