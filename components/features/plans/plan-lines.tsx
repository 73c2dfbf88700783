import { clsx } from 'clsx';
import { MessageSquarePlus } from 'lucide-react';
import { Fragment, type ReactNode, useMemo, useRef, useState } from 'react';
import { Markdown } from '@/components/content/markdown';
import { api } from '@/components/platform/api';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { DialogActions } from '@/components/ui/dialog';
import { TimeAgo } from '@/components/ui/time-ago';
import { useListener } from '@/components/ui/use-listener';
import { WritingBox } from '@/components/ui/writing-box';
import type { LineRange, NewComment, PlanComment, PlanState } from '@/lib/protocol/plans';
import { nameLines, overlaps, type Passage, passagesOf, sourceLines, spanning } from './passages';
import { usePlanChange } from './use-plan';

type Props = {
  plan: PlanState;
  version: number;
  text: string;
  source: boolean;
  /** The lines that a comment is being written on. */
  selected: LineRange | undefined;
  onSelect: (lines: LineRange | undefined) => void;
  draft: string;
  onDraft: (text: string) => void;
};

/** One version, passage by passage, with each comment below the lines that it is about. */
export function PlanLines({
  plan,
  version,
  text,
  source,
  selected,
  onSelect,
  draft,
  onDraft,
}: Props): ReactNode {
  const passages = useMemo(() => (source ? sourceLines(text) : passagesOf(text)), [source, text]);
  const root = useRef<HTMLDivElement>(null);
  const marked = useMarkedLines(root, passages);
  const comments = plan.comments.filter((comment) => comment.version === version);
  const endsAt = (passage: Passage, lines: LineRange | undefined): boolean =>
    lines !== undefined && passage === (passages.findLast(({ first }) => first <= lines.last) ?? passages[0]);

  return (
    <div ref={root} className="py-3">
      {passages.map((passage, index) => {
        const own = { first: passage.first, last: passage.last };
        const offered = marked && overlaps(marked, own) ? marked : own;
        return (
          <Fragment key={passage.first}>
            <div
              data-passage={index}
              className={clsx('group flex pr-4', selected && overlaps(selected, own) && 'bg-accent-soft')}
            >
              <button
                type="button"
                disabled={!plan.takesComments}
                aria-label={`Comment on ${nameLines(offered)}`}
                className="flex w-14 shrink-0 items-baseline justify-end gap-1 pr-3 text-xs text-muted tabular-nums -outline-offset-2 select-none enabled:hover:text-accent"
                // Pressing it would otherwise drop the marked text, and with it the lines to comment on.
                onMouseDown={(event) => event.preventDefault()}
                onClick={({ shiftKey }) => onSelect(shiftKey && selected ? spanning(selected, own) : offered)}
              >
                <span className={clsx('flex items-center gap-1', source ? 'h-5' : 'h-7.5')}>
                  {plan.takesComments && (
                    <MessageSquarePlus
                      aria-hidden
                      size={14}
                      className={clsx(
                        'text-accent',
                        offered === own &&
                          'opacity-0 group-focus-within:opacity-100 group-hover:opacity-100 pointer-coarse:opacity-100',
                      )}
                    />
                  )}
                  {passage.first}
                </span>
              </button>
              {passage.literal ? (
                <pre className="min-w-0 flex-1 text-xs/5 whitespace-pre-wrap wrap-anywhere">
                  {passage.text}
                </pre>
              ) : (
                <Markdown
                  text={passage.text}
                  linksFiles={false}
                  className="min-w-0 flex-1 py-1 text-base *:first:pt-0"
                />
              )}
            </div>
            <div className="my-1.5 mr-4 ml-4 flex flex-col gap-1.5 empty:hidden sm:ml-14">
              {comments
                .filter(({ lines }) => endsAt(passage, lines))
                .map((comment) => (
                  <CommentCard key={comment.seq} comment={comment} />
                ))}
              {selected && endsAt(passage, selected) && (
                <CommentForm
                  plan={plan}
                  version={version}
                  lines={selected}
                  text={draft}
                  onText={onDraft}
                  onClose={() => onSelect(undefined)}
                />
              )}
            </div>
          </Fragment>
        );
      })}
      {plan.takesComments && (
        <p className="mt-3 px-4 text-xs text-muted sm:pl-14">
          Press a line’s number to comment. For several lines, select their text first, or press another
          number with Shift.
        </p>
      )}
    </div>
  );
}

/** The lines of the passages that the browser's text selection touches. */
function useMarkedLines(root: { current: HTMLElement | null }, passages: Passage[]): LineRange | undefined {
  const [marked, setMarked] = useState<LineRange>();
  useListener('selectionchange', () => {
    const selection = getSelection();
    const rows = selection?.isCollapsed === false ? root.current?.querySelectorAll('[data-passage]') : [];
    const touched = [...(rows ?? [])].flatMap((row, index) =>
      selection?.containsNode(row, true) ? (passages[index] ?? []) : [],
    );
    // A triple click ends at the very start of the next passage.
    if (touched.length > 1 && selection?.getRangeAt(0).endOffset === 0) touched.pop();
    const [first, last] = [touched[0], touched.at(-1)];
    setMarked(first && last && spanning(first, last));
  });
  return marked;
}

function CommentCard({ comment: { person, lines, at, text } }: { comment: PlanComment }): ReactNode {
  return (
    <article aria-label="Comment" className="rounded-md border bg-panel px-3 py-2">
      <p className="text-xs text-muted">
        <span className="font-medium text-ink">{person.name}</span> {lines && `on ${nameLines(lines)}`} ·{' '}
        <TimeAgo at={at} />
      </p>
      <p className="mt-0.5 whitespace-pre-wrap wrap-anywhere">{text}</p>
    </article>
  );
}

type FormProps = {
  plan: PlanState;
  version: number;
  lines: LineRange;
  text: string;
  onText: (text: string) => void;
  onClose: () => void;
};

function CommentForm({ plan, version, lines, text, onText, onClose }: FormProps): ReactNode {
  const add = usePlanChange(
    (body: NewComment) => api.post('/sessions/{id}/plan/comments', { id: plan.session.id, body }),
    onClose,
  );
  const blank = text.trim() === '';
  const submit = (): void => {
    if (!blank && !add.isPending) add.mutate({ version, lines, text });
  };
  const label = `Your comment on ${nameLines(lines)}`;
  return (
    <div className="flex flex-col gap-1.5 rounded-md border bg-panel p-2">
      <WritingBox
        takesFocus
        label={label}
        placeholder={label}
        value={text}
        onValue={onText}
        onSubmit={submit}
      />
      <ErrorBanner error={add.error} />
      <DialogActions>
        <Button size="sm" onClick={onClose}>
          Cancel
        </Button>
        <Button size="sm" variant="primary" disabled={blank} busy={add.isPending} onClick={submit}>
          Add comment
        </Button>
      </DialogActions>
    </div>
  );
}
