// oxlint-disable jsx-a11y/prefer-tag-over-role -- A native list cannot draw these rows.
import { clsx } from 'clsx';
import { Check, MessageSquare } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef } from 'react';
import { VList, type VListHandle } from 'virtua';
import { useStore } from 'zustand';
import { DiffStat } from '@/components/content/diff-view';
import { useCalled } from '@/components/platform/workspace/views';
import { nameOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import { ExactText } from '@/components/ui/exact-text';
import type { FileChange } from '@/lib/protocol/changes';
import { isViewed, type Opening, type Review } from './review';
import { StatusMark } from './status-mark';

const ROW_HEIGHT = 26;

type Props = {
  review: Review;
  files: FileChange[];
  selected: string | undefined;
  onOpen: (opening: Opening) => void;
};

/** Draws only the rows in view, so the list itself keeps the focus. Arrows show a file, and Enter goes to it. */
export function FileList({ review, files, selected, onOpen }: Props): ReactNode {
  const id = useId();
  const list = useRef<VListHandle>(null);
  const { viewed, comments } = useStore(review.store);
  const current = files.findIndex(({ path }) => path === selected);
  useEffect(() => {
    if (current >= 0) list.current?.scrollToIndex(current, { align: 'nearest' });
  }, [current]);
  const box = useRef<HTMLDivElement>(null);
  // The list may come long after the call, so it takes the keyboard only if that still waits at the view.
  useCalled('changes', () =>
    queueMicrotask(() => box.current?.closest('[data-view]')?.matches(':focus') && box.current.focus()),
  );

  const onKeyDown = (event: KeyboardEvent): void => {
    const targets: Record<string, number> = {
      ArrowDown: current + 1,
      ArrowUp: current - 1,
      Home: 0,
      End: files.length - 1,
      Enter: Math.max(current, 0),
    };
    const file = files[targets[event.key] ?? -1];
    if (!file) return;
    event.preventDefault();
    onOpen({ path: file.path, focus: event.key === 'Enter' });
  };

  return (
    <div
      ref={box}
      role="listbox"
      tabIndex={0}
      aria-label="Changed files"
      aria-activedescendant={current >= 0 ? `${id}-${current}` : undefined}
      className={clsx('group min-h-0 flex-1 -outline-offset-2', current >= 0 && 'outline-none')}
      onKeyDown={onKeyDown}
    >
      <VList ref={list} data={files} itemSize={ROW_HEIGHT} keepMounted={current >= 0 ? [current] : []}>
        {(file, index) => (
          // oxlint-disable-next-line jsx-a11y/click-events-have-key-events, jsx-a11y/interactive-supports-focus -- The list takes the keys.
          <div
            key={file.path}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === current}
            title={file.oldPath ? `${file.oldPath} → ${file.path}` : file.path}
            style={{ height: ROW_HEIGHT }}
            className={clsx(
              'mx-1 flex cursor-pointer items-center gap-1.5 rounded px-2 -outline-offset-1 outline-accent select-none',
              index === current
                ? 'bg-hover group-focus:bg-accent-soft group-focus-visible:outline'
                : 'hover:bg-hover/60',
            )}
            onClick={() => onOpen({ path: file.path, focus: true })}
          >
            <StatusMark status={file.status} />
            <span className="min-w-0 flex-1 truncate text-muted">
              <span
                className={clsx(
                  !isViewed(viewed, file) && 'text-ink',
                  file.status === 'deleted' && 'line-through',
                )}
              >
                <ExactText text={nameOf(file.path)} />
              </span>{' '}
              <span className="ml-0.5 text-xs">
                <ExactText text={parentOf(file.path)} />
              </span>
            </span>
            {comments.some(({ path }) => path === file.path) && (
              <MessageSquare aria-label="has comments" size={12} className="shrink-0 text-accent" />
            )}
            {isViewed(viewed, file) && (
              <Check aria-label="viewed" size={12} className="shrink-0 text-muted" />
            )}
            {file.lines && <DiffStat diff={file.lines} />}
          </div>
        )}
      </VList>
    </div>
  );
}
