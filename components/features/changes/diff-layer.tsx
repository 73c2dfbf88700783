import { Pencil, Trash2, Undo2 } from 'lucide-react';
import {
  type ReactNode,
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useMemo,
  useReducer,
  useRef,
  useState,
} from 'react';
import { useStore } from 'zustand';
import type { DiffView } from '@/components/content/monaco/monaco-diff';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Button, IconButton } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import { WritingBox } from '@/components/ui/writing-box';
import type { Hunk, LineSpan } from '@/lib/protocol/changes';
import { findQuote, type LineComment, lineOpposite, linesLabel, quoteOf } from './comments';
import {
  cursorLine,
  editorOf,
  goToLine,
  hunkAtCursor,
  hunksOf,
  lineOf,
  offerComments,
  selectedLines,
  tint,
  topOf,
} from './diff-places';
import { type Opening, useReview } from './review';
import { labelOf } from './review-bars';

const SIDES = ['before', 'after'] as const;

export type DiffControls = {
  /** Says whether it stays in this file. */
  step: (to: 'next' | 'previous') => boolean;
  comment: () => void;
  revertHunk: () => void;
  focus: () => void;
};

type Props = {
  view: DiffView;
  path: string;
  before: string;
  after: string;
  /** The one side that a new or deleted file has. Both texts are then that side's. */
  only?: LineComment['side'];
  onControls: (controls: DiffControls | null) => void;
  onRevert?: (hunk: Hunk) => void;
};

/** Lies over a diff, with a button for each hunk in view and the comments. Monaco hides what is inside it from screen readers. */
export function DiffLayer({ view, path, before, after, only, onControls, onRevert }: Props): ReactNode {
  const review = useReview();
  const { readOnly } = useWorkspace();
  const { comments, opening } = useStore(review.store);
  const lines = useMemo(() => ({ before: before.split('\n'), after: after.split('\n') }), [before, after]);
  const [changes, setChanges] = useState(() => view.getLineChanges());
  const hunks = useMemo(() => hunksOf(changes, before, after), [changes, before, after]);
  const modified = view.getModifiedEditor();
  const lastSide = useRef<LineComment['side']>('after');

  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const listeners = SIDES.flatMap((side) => {
      const shown = editorOf(view, side);
      return [
        shown.onDidScrollChange(redraw),
        shown.onDidLayoutChange(redraw),
        shown.onDidContentSizeChange(redraw),
        shown.onDidFocusEditorText(() => (lastSide.current = side)),
      ];
    });
    listeners.push(view.onDidUpdateDiff(() => setChanges(view.getLineChanges())));
    return () => listeners.forEach((listener) => listener.dispose());
  }, [view]);

  useEffect(() => only && tint(modified, only, lines[only].length), [modified, only, lines]);

  const comment = (side: LineComment['side'], { start, count }: LineSpan): void =>
    review.startComment({
      path,
      side: only ?? side,
      line: start,
      count,
      quote: quoteOf(lines[side], start, count),
    });
  const commentFromMargin = useEffectEvent(comment);
  useEffect(() => {
    const sides = readOnly ? [] : SIDES;
    const stops = sides.map((side) =>
      offerComments(editorOf(view, side), (span) => commentFromMargin(side, span)),
    );
    return () => stops.forEach((stop) => stop());
  }, [view, readOnly]);

  const arrive = useEffectEvent(({ at, focus }: Opening) => {
    const hunk = hunks?.at(at === 'last' ? -1 : 0);
    if (typeof at === 'object')
      goToLine(view, at.side === 'after' ? at.line : lineOpposite(at.line, hunks ?? []));
    else if (hunk) goToLine(view, lineOf(view, hunk));
    // By now the person may be typing somewhere else.
    if (focus && document.activeElement?.contains(view.getContainerDomNode())) modified.focus();
  });
  const compared = changes !== null;
  useEffect(() => {
    if (compared && opening) arrive(opening);
  }, [compared, opening]);

  const latest = useRef({ hunks, comment, onRevert });
  useEffect(() => {
    latest.current = { hunks, comment, onRevert };
  });
  useImperativeHandle(
    onControls,
    (): DiffControls => ({
      step(to) {
        const starts = latest.current.hunks?.map((hunk) => lineOf(view, hunk));
        const from = cursorLine(view);
        const line =
          to === 'next' ? starts?.find((one) => one > from) : starts?.findLast((one) => one < from);
        if (line !== undefined) goToLine(view, line);
        return line !== undefined || !starts;
      },
      comment() {
        const side = lastSide.current;
        latest.current.comment(side, selectedLines(editorOf(view, side)));
      },
      revertHunk() {
        const hunk = hunkAtCursor(view, latest.current.hunks ?? []);
        if (hunk) latest.current.onRevert?.(hunk);
      },
      focus: () => view.getModifiedEditor().focus(),
    }),
    [view],
  );

  const { height } = modified.getLayoutInfo();
  const inView = onRevert ? hunks?.map((hunk) => ({ hunk, top: topOf(view, hunk) })) : [];
  return (
    <div
      className="pointer-events-none absolute inset-0 overflow-clip *:pointer-events-auto"
      onWheel={(event) => modified.setScrollTop(modified.getScrollTop() + event.deltaY)}
    >
      {inView
        ?.filter(({ top }) => top > -24 && top < height)
        .map(({ hunk, top }) => (
          <IconButton
            key={hunk.after.start}
            label={labelOf('revertHunk')}
            icon={Undo2}
            size="sm"
            variant="secondary"
            style={{ top: top - 2 }}
            className="absolute right-3"
            onClick={() => onRevert?.(hunk)}
          />
        ))}
      {comments
        .filter((one) => one.path === path && !readOnly)
        .map((one) => (
          <CommentCard key={one.id} view={view} comment={one} lines={lines[one.side]} hunks={hunks} />
        ))}
    </div>
  );
}

type CommentCardProps = {
  view: DiffView;
  comment: LineComment;
  lines: string[];
  hunks?: Hunk[];
};

/** A comment below its lines, in a gap that the editor leaves for it. It follows them when they move. */
function CommentCard({ view, comment, lines, hunks = [] }: CommentCardProps): ReactNode {
  const review = useReview();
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
