import { clsx } from 'clsx';
import { ChevronRight, CircleStop, Info, type LucideIcon, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useDisclosure } from '@/components/content/contexts';
import { Markdown } from '@/components/content/markdown';
import { Slot } from '@/components/platform/feature';
import { useOutbox, useSession, useSessionClient } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { formatTokens } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { SummaryTrigger } from '@/lib/protocol/resets';
import type { CompactionItem } from '@/lib/transcript/conversation-items';
import { type FailedItem, type InterruptedItem, isAside, type NoticeItem } from '@/lib/transcript/items';
import { carryOnText } from './carry-on';

export function Remark({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }): ReactNode {
  return (
    <div className="flex gap-2 py-1.5 text-muted">
      <Icon aria-hidden size={14} className="mt-1.25 shrink-0" />
      <div className="flex min-h-6 min-w-0 flex-wrap items-center gap-x-3 wrap-anywhere">{children}</div>
    </div>
  );
}

export function NoticeRow({ item: notice }: { item: NoticeItem }): ReactNode {
  if (notice.level === 'info') return <Remark icon={Info}>{notice.text}</Remark>;
  return (
    <div className="py-2">
      <Banner tone="warning">{notice.text}</Banner>
    </div>
  );
}

export function RecoveredRow(): ReactNode {
  return <Remark icon={RotateCw}>Berth restarted and picked the turn up again.</Remark>;
}

export function InterruptedRow({ item }: { item: InterruptedItem }): ReactNode {
  const carryOn = useCarryOn(item.key, 'Continue');
  return <Remark icon={CircleStop}>Stopped{carryOn}</Remark>;
}

export function FailedRow({ item }: { item: FailedItem }): ReactNode {
  const carryOn = useCarryOn(item.key, 'Try again');
  const actions = carryOn && (
    <>
      <Slot name="failureActions" props={{ code: item.code }} />
      {carryOn}
    </>
  );
  return (
    <div className="py-2">
      <Banner tone="danger" actions={actions}>
        {item.message}
      </Banner>
    </div>
  );
}

/** A button that resumes the work, for as long as this row is the last thing that happened. */
function useCarryOn(key: string, label: string): ReactNode {
  const { outbox, store } = useSessionClient();
  const last = useSession(
    ({ transcript, state }) =>
      transcript.items.findLast((item) => !isAside(item))?.key === key && state?.status !== 'running',
  );
  const sending = useOutbox(({ messages }) => messages.some(({ failure }) => failure === undefined));
  const drives = useSessionRights()?.drive;
  if (!last || sending || !drives) return null;
  return (
    <Button size="sm" onClick={() => outbox.send(carryOnText(store.getState().transcript.items))}>
      {label}
    </Button>
  );
}

const LABELS = { trimmed: 'Old results trimmed', summarised: 'Summarised', cleared: 'Cleared' };

const CAUSES: Record<SummaryTrigger, string> = {
  limit: 'The window was nearly full.',
  overflow: 'The model refused the conversation as too long.',
  agent: 'The agent asked for this.',
  person: 'Asked for with /compact.',
};

/** A line across the chat: what is above it, the agent no longer has in full. */
export function CompactionRow({ item }: { item: CompactionItem }): ReactNode {
  const [open, toggle] = useDisclosure(item.key, false);
  if (item.outcome === 'abandoned') {
    return <Remark icon={Info}>Not summarised, so the conversation stays as it is. {item.reason}</Remark>;
  }
  const { outcome, tokens, summary } = item;
  const label = summary?.excerpt ? 'Cut to an excerpt' : LABELS[outcome];
  const caption = (
    <>
      <span className={clsx('font-medium', summary?.excerpt && 'text-warning')}>{label}</span>
      {tokens && tokens.before > 0 && (
        <span className="tabular-nums">
          {formatTokens(tokens.before)} <span aria-hidden>→</span>
          <span className="sr-only">to</span> {formatTokens(tokens.after)} tokens
        </span>
      )}
    </>
  );
  const layout = 'flex h-6 items-center gap-2 rounded-md px-1.5 whitespace-nowrap';
  return (
    <section aria-label={label} className="py-2">
      <div className="flex items-center gap-1 text-xs text-muted before:h-px before:flex-1 before:bg-line after:h-px after:flex-1 after:bg-line">
        {summary ? (
          <button type="button" aria-expanded={open} className={`${layout} hover:bg-hover`} onClick={toggle}>
            {caption}
            <ChevronRight
              aria-hidden
              size={12}
              className={clsx('transition-transform', open && 'rotate-90')}
            />
          </button>
        ) : (
          <p className={layout}>{caption}</p>
        )}
      </div>
      {summary && open && (
        <div className="mt-1 rounded-lg border bg-panel px-3 py-2">
          <p className="mb-2 text-xs text-muted">
            {CAUSES[summary.trigger]}{' '}
            {summary.excerpt
              ? 'No summary could be written, so the agent goes on from these parts of the conversation.'
              : 'The agent has this in place of the conversation above.'}
          </p>
          {summary.excerpt ? (
            <p
              ref={keyboardScrollable}
              className="max-h-96 overflow-y-auto whitespace-pre-wrap wrap-anywhere"
            >
              {summary.text}
            </p>
          ) : (
            <Markdown text={summary.text} />
          )}
        </div>
      )}
    </section>
  );
}
