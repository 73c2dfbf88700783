import { Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import { useStore } from 'zustand';
import type { DiffView } from '@/components/content/monaco/monaco-diff';
import { Button, IconButton } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import { WritingBox } from '@/components/ui/writing-box';
import type { Hunk } from '@/lib/protocol/changes';
import { findQuote, type LineComment, lineOpposite, linesLabel } from './comments';
import type { Review } from './review';

type Props = { view: DiffView; review: Review; comment: LineComment; lines: string[]; hunks?: Hunk[] };

/** A comment below its lines, in a gap that the editor leaves for it. It follows them when they move. */
export function CommentCard({ view, review, comment, lines, hunks = [] }: Props): ReactNode {
  const editing = useStore(review.store, (state) => state.editing === comment.id);
  const found = useMemo(() => findQuote(lines, comment), [lines, comment]);
  useEffect(() => {
    if (found !== undefined && found !== comment.line) review.changeComment({ ...comment, line: found });
  }, [review, comment, found]);

  const last = comment.line + comment.count - 1;
  const afterLineNumber = comment.side === 'after' ? last : lineOpposite(last, hunks);
  const modified = view.getModifiedEditor();
  const card = useRef<HTMLDivElement>(null);
  const [heightInPx, setHeight] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(() => setHeight(card.current?.offsetHeight ?? 0));
    if (card.current) observer.observe(card.current);
    return () => observer.disconnect();
  }, []);

  const scrollIntoView = useEffectEvent(() => {
    const bottom = modified.getBottomForLineNumber(afterLineNumber) + heightInPx;
    modified.setScrollTop(Math.max(modified.getScrollTop(), bottom - modified.getLayoutInfo().height));
  });
  useEffect(() => {
    let zone = '';
    const onDomNodeTop = (top: number): void => card.current?.style.setProperty('top', `${top}px`);
    const domNode = document.createElement('div');
    modified.changeViewZones((zones) => {
      zone = zones.addZone({ afterLineNumber, heightInPx, domNode, onDomNodeTop, showInHiddenAreas: true });
    });
    if (editing) scrollIntoView();
    return () => modified.changeViewZones((zones) => zones.removeZone(zone));
  }, [modified, afterLineNumber, heightInPx, editing]);

  const leave = (change: () => void) => (): void => {
    modified.focus();
    change();
  };
  const finish = leave(() => review.finishComment());
  const { width, contentLeft } = modified.getLayoutInfo();
  return (
    <div
      ref={card}
      style={{ width: Math.max(width - contentLeft, 260) }}
      className="absolute right-0 py-1.5 pr-3"
    >
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- Escape comes from the field inside. */}
      <article
        aria-label={`Comment on ${linesLabel(comment)}`}
        className="flex max-w-xl flex-col gap-1 rounded-lg border border-line-strong bg-raised px-2.5 pt-1 pb-2"
        onKeyDown={(event) => event.key === 'Escape' && !isComposing(event.nativeEvent) && finish()}
      >
        <div className="-mr-1.5 flex items-center text-xs text-muted">
          <span className="flex-1 first-letter:uppercase">
            {linesLabel(comment)}
            {found === undefined && (
              <span className="ml-2 rounded bg-warning-soft px-1 text-warning">Outdated</span>
            )}
          </span>
          {!editing && (
            <IconButton
              label="Edit the comment"
              icon={Pencil}
              size="sm"
              onClick={() => review.editComment(comment.id)}
            />
          )}
          <IconButton
            label="Delete the comment"
            icon={Trash2}
            size="sm"
            onClick={leave(() => review.removeComments([comment]))}
          />
        </div>
        {editing ? (
          <>
            <WritingBox
              label="Comment"
              placeholder="What should the agent change?"
              value={comment.text}
              takesFocus
              onValue={(text) => review.changeComment({ ...comment, text })}
              onSubmit={finish}
            />
            <Button size="sm" variant="primary" className="mt-1 self-end" onClick={finish}>
              Done
            </Button>
          </>
        ) : (
          <p dir="auto" className="whitespace-pre-wrap wrap-anywhere">
            {comment.text}
          </p>
        )}
      </article>
    </div>
  );
}
