import { clsx } from 'clsx';
import { SquareSlash } from 'lucide-react';
import type { ReactNode } from 'react';
import { CommandName } from '@/components/features/chat';
import { CheckpointChoices } from '@/components/features/checkpoints';
import { useUser } from '@/components/platform/account';
import { useSessionClient } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Button } from '@/components/ui/button';
import { countOf, formatExactCost, formatTokens } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { CommandSummary, ContextPart, OutputOf, Share } from '@/lib/protocol/commands';
import { addUsage, NO_USAGE, totalTokens } from '@/lib/protocol/content';
import { describeCost } from '@/lib/protocol/spending';
import type { CommandItem } from '@/lib/transcript/conversation-items';

/** A command that Berth answered itself. */
export function CommandRow({ item }: { item: CommandItem }): ReactNode {
  const { text, author, output } = item;
  const reader = useUser();
  const failed = output.kind === 'refused' || output.kind === 'unknown';
  return (
    <section aria-label="Command" className="py-2">
      <div className={clsx('rounded-lg border px-3 py-2', failed && 'border-warning/25 bg-warning-soft')}>
        <div className="mb-1.5 flex gap-2 text-xs text-muted">
          <SquareSlash aria-hidden size={14} className={clsx('mt-px shrink-0', failed && 'text-warning')} />
          <code
            ref={keyboardScrollable}
            className="max-h-40 min-w-0 flex-1 overflow-y-auto whitespace-pre-wrap wrap-anywhere"
          >
            {text}
          </code>
          {author.id !== reader.id && <span className="max-w-1/2 truncate">{author.name}</span>}
        </div>
        <Output item={item} />
        {failed && author.id === reader.id && <Retry item={item} />}
      </div>
    </section>
  );
}

function Output({ item: { output } }: { item: CommandItem }): ReactNode {
  switch (output.kind) {
    case 'done':
    case 'refused':
    case 'unknown':
      return <p className="wrap-anywhere">{output.text}</p>;
    case 'help':
      return <HelpOutput commands={output.commands} />;
    case 'checkpoints':
      return <CheckpointChoices {...output} />;
    case 'cost':
      return <CostOutput {...output} />;
    case 'context':
      return <ContextOutput {...output} />;
    case 'models':
      return <ModelList {...output} />;
  }
}

function Retry({ item: { text, output } }: { item: CommandItem }): ReactNode {
  const { outbox } = useSessionClient();
  if (!useSessionRights()?.drive) return null;
  const edit = ({ currentTarget }: { currentTarget: HTMLElement }): void => {
    outbox.returnToDraft(text);
    currentTarget
      .closest('[aria-label=Chat]')
      ?.querySelector<HTMLElement>('[aria-label=Message]:enabled')
      ?.focus();
  };
  return (
    <div className="mt-2 flex gap-1.5">
      <Button size="sm" onClick={edit}>
        Edit
      </Button>
      {output.kind === 'unknown' && (
        <Button size="sm" onClick={() => outbox.send(` ${text}`)}>
          Send as a message
        </Button>
      )}
    </div>
  );
}

function ModelList({ models }: OutputOf<'models'>): ReactNode {
  const { outbox } = useSessionClient();
  const drives = useSessionRights()?.drive;
  if (models.length === 0)
    return <p className="text-muted">No model can be used. An admin can set one up under Admin → Models.</p>;
  return (
    <ul className="flex flex-col gap-1">
      {models.map(({ model, endpoint, current }) => {
        const name = `${model} at ${endpoint}`;
        return (
          <li key={name} className="flex h-6 items-center gap-2">
            <span className={clsx('truncate', current && 'font-medium')}>{model}</span>
            <span className="min-w-0 flex-1 truncate text-xs text-muted">{endpoint}</span>
            {current ? (
              <span className="px-2 text-xs text-muted">In use</span>
            ) : (
              drives && (
                <Button size="sm" aria-label={`Use ${name}`} onClick={() => outbox.send(`/model ${name}`)}>
                  Use
                </Button>
              )
            )}
          </li>
        );
      })}
    </ul>
  );
}

const KEYS = [
  ['@path', 'Attach a file or folder; add #L10-20 for some lines'],
  ['Shift+Enter', 'Start a new line'],
  ['Esc', 'Stop the turn'],
];

function HelpOutput({ commands }: { commands: CommandSummary[] }): ReactNode {
  const entries = (ofRepository: boolean): ReactNode[] =>
    commands
      .filter(({ path }) => (path !== undefined) === ofRepository)
      .map((command) => (
        <Entry key={command.name} term={<CommandName command={command} />} meaning={command.description} />
      ));
  const groups = {
    Commands: entries(false),
    'From the repository': entries(true),
    'In the message box': KEYS.map(([key, meaning]) => (
      <Entry key={key} term={<kbd className="text-xs">{key}</kbd>} meaning={meaning} />
    )),
  };
  return Object.entries(groups).map(
    ([heading, rows]) =>
      rows.length > 0 && (
        <div key={heading} className="not-first:mt-2">
          <h3 className="text-xs font-medium text-muted">{heading}</h3>
          <dl className="mt-0.5 grid grid-cols-[minmax(0,9.5rem)_minmax(0,1fr)] items-baseline gap-x-3 gap-y-0.5">
            {rows}
          </dl>
        </div>
      ),
  );
}

function Entry({ term, meaning }: { term: ReactNode; meaning: ReactNode }): ReactNode {
  return (
    <>
      <dt className="wrap-anywhere">{term}</dt>
      <dd className="line-clamp-3 text-muted wrap-anywhere">{meaning}</dd>
    </>
  );
}

const COUNTS = [
  ['Input', 'inputTokens'],
  ['Cache reads', 'cacheReadTokens'],
  ['Cache writes', 'cacheWriteTokens'],
  ['Output', 'outputTokens'],
] as const;

function CostOutput({ models }: OutputOf<'cost'>): ReactNode {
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

const PARTS: Record<ContextPart, { label: string; colour: string }> = {
  system: { label: 'System prompt', colour: 'bg-muted' },
  tools: { label: 'Tools', colour: 'bg-warning' },
  instructions: { label: 'Instructions', colour: 'bg-success' },
  mcp: { label: 'MCP tools', colour: 'bg-danger' },
  history: { label: 'History', colour: 'bg-accent' },
};
const SHARES_SHOWN = 3;

function ContextOutput({ model, window, summaryAt, parts }: OutputOf<'context'>): ReactNode {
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
