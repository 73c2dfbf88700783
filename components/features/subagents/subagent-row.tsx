import { clsx } from 'clsx';
import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import { AgentContext, useDisclosure } from '@/components/content/contexts';
import { Markdown } from '@/components/content/markdown';
import {
  DecisionText,
  firstLine,
  ItemRow,
  RowHeader,
  textField,
  useLinkedSeq,
} from '@/components/features/chat';
import { Findings, SHOWS_FINDINGS } from '@/components/features/review';
import type { RowItems, ToolDisplay } from '@/components/platform/feature';
import { useLiveSession } from '@/components/platform/session/session';
import { countOf, formatCost, formatTokens, withoutMarks } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { Spinner } from '@/components/ui/spinner';
import { textOf, totalTokens } from '@/lib/protocol/content';
import { findRow } from '@/lib/transcript/find-row';
import type { Subagent, ToolItem } from '@/lib/transcript/items';

/** How many rows a closed subagent shows while it works, and how many stand above one that a link names. */
const LATEST_ROWS = 3;
const ABOVE_LINKED_ROW = 2;
const GLIMPSE_CHARS = 400;

export const AGENT_TOOL: ToolDisplay = {
  icon: Bot,
  verbs: ['Delegate', 'Delegating', 'Delegated'],
  describe: ({ input }) => ({ subject: firstLine(textField(input, 'description')), prose: true }),
  // A shared transcript may hold the call without the subagent's rows.
  ...SHOWS_FINDINGS,
};

/** An Agent call, with the subagent's own rows under it. */
export function SubagentRow({ item: call }: { item: RowItems['subagent'] }): ReactNode {
  const { key, result, decision, approval, subagent } = call;
  const { type, description, items, seqs } = subagent;
  const seq = useLinkedSeq();
  const linked = seqs.includes(seq) ? findRow(items, seq) : -1;
  const [open, toggle] = useDisclosure(key, linked >= 0);
  const [whole, showWhole] = useDisclosure(`${key}.whole`, linked <= ABOVE_LINKED_ROW);
  const waiting = useLiveSession(({ state }) =>
    state?.pending.some(({ agentId }) => agentId === subagent.id),
  );

  const review = result?.details?.kind === 'review' && result.details;
  const report = result && !review && textOf(result.content);
  // The closing text is shown as the report.
  const work = result ? items.slice(0, items.findLastIndex(({ kind }) => kind !== 'text') + 1) : items;
  const first = open ? (whole ? 0 : linked - ABOVE_LINKED_ROW) : -LATEST_ROWS;
  const rows = open || !result ? work.slice(first) : [];

  return (
    <section aria-label={`Subagent: ${description}`} aria-busy={!result}>
      <RowHeader
        label={`${type} ${description}`}
        icon={
          result || waiting ? (
            <Bot aria-hidden size={14} className="shrink-0" />
          ) : (
            <Spinner className="text-accent" />
          )
        }
        open={open}
        onToggle={toggle}
      >
        <span className="max-w-1/3 shrink-0 truncate">{type === 'general-purpose' ? 'Agent' : type}</span>
        <span className="truncate text-ink">{description}</span>
      </RowHeader>
      <div className="mb-1.5 ml-1.5 border-l pl-3.75">
        <Figures call={call} subagent={subagent} waiting={waiting ?? false} />
        {decision && decision.by !== 'mode' && (
          <p className="text-xs text-muted wrap-anywhere">
            <DecisionText decision={decision} answer={approval?.answered?.answer} />
          </p>
        )}
        {open && whole && (
          <Panel title="Task">
            <p
              ref={keyboardScrollable}
              className="max-h-40 overflow-y-auto whitespace-pre-wrap wrap-anywhere"
            >
              {subagent.task}
            </p>
          </Panel>
        )}
        {open && !whole && (
          <button type="button" className="text-xs text-accent" onClick={showWhole}>
            Show its task and earlier steps
          </button>
        )}
        <AgentContext value={subagent.id}>
          {rows.map((item) => (
            <div
              key={item.key}
              aria-current={item === items[linked] ? 'step' : undefined}
              className={clsx(
                'flow-root',
                item === items[linked] && '-mx-1.5 rounded-md bg-canvas px-1.5 ring-1 ring-accent',
              )}
            >
              <ItemRow item={item} />
            </div>
          ))}
        </AgentContext>
        {/* Open, the row shows them in the call that submitted them. */}
        {review && !open && (
          <div className="my-1 rounded-md border bg-panel">
            <Findings review={review} />
          </div>
        )}
        {report &&
          (open ? (
            <Panel title="Report">
              <Markdown text={report} />
            </Panel>
          ) : (
            <p className="line-clamp-2 text-xs text-muted wrap-anywhere">
              {withoutMarks(report.slice(0, GLIMPSE_CHARS))}
            </p>
          ))}
      </div>
    </section>
  );
}

type FiguresProps = { call: ToolItem; subagent: Subagent; waiting: boolean };

function Figures({ call, subagent, waiting }: FiguresProps): ReactNode {
  const { items, usage } = subagent;
  const [status, tone] = waiting ? ['Waiting for an answer', 'text-warning'] : statusOf(call, subagent);
  const calls = items.filter(({ kind }) => kind === 'tool').length;
  const tokens = totalTokens(usage);
  const figures = [
    calls > 0 && countOf(calls, 'call'),
    tokens > 0 && `${formatTokens(tokens)} tokens`,
    tokens > 0 && formatCost(usage),
  ];
  return (
    <p className="text-xs/5 text-muted tabular-nums">
      <span className={tone}>{status}</span>
      {figures.map((figure) => figure && ` · ${figure}`)}
    </p>
  );
}

function statusOf(
  { result }: ToolItem,
  { outcome, retrying, stepsLeft }: Subagent,
): [text: string, tone?: string] {
  if (!result) return retrying ? ['Retrying the model', 'text-warning'] : ['Working'];
  if (outcome === 'interrupted') return ['Stopped'];
  if (stepsLeft < 0) return ['Out of steps', 'text-warning'];
  return result.isError ? ['Failed', 'text-danger'] : ['Done'];
}

function Panel({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="my-1 rounded-md border bg-panel px-2.5 py-1.5">
      <p aria-hidden className="text-xs font-medium text-muted">
        {title}
      </p>
      {children}
    </section>
  );
}
