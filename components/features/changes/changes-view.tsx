import { clsx } from 'clsx';
import { Check, FileDiff, MessageSquare, RefreshCw } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { VList, type VListHandle } from 'virtua';
import { useStore } from 'zustand';
import { DiffStat } from '@/components/content/diff-view';
import { useCalled } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { nameOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import { Banner } from '@/components/ui/banner';
import { IconButton } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { ExactText } from '@/components/ui/exact-text';
import { Input, Select } from '@/components/ui/field';
import { countOf } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { ViewFrame } from '@/components/ui/view-frame';
import type { ChangeList, ChangeScope, FileChange } from '@/lib/protocol/changes';
import { useLiveChanges } from './changes-api';
import { CommentList } from './comment-list';
import { isViewed, type Opening, useReview } from './review';
import { ReviewPane } from './review-pane';
import { StatusMark } from './status-mark';

const FILTER_FROM = 10;
const PANE = <ReviewPane />;

const SCOPES: { value: ChangeScope; label: string; empty: string }[] = [
  { value: 'session', label: 'Since the session began', empty: 'Files show here as the agent changes them.' },
  { value: 'turn', label: 'In the last turn', empty: 'No file has changed since the latest message.' },
  { value: 'uncommitted', label: 'Not yet committed', empty: 'The files are as the latest commit has them.' },
];

export function ChangesView(): ReactNode {
  const { layout, readOnly } = useWorkspace();
  const review = useReview();
  const scope = useStore(review.store, (state) => state.scope);
  const paneIsOpen = useStore(layout.store, ({ cover }) => cover === PANE);
  const inFront = useStore(layout.store, ({ shown }) => shown.side === 'changes');
  const list = useLiveChanges(scope, inFront);

  const open = (opening: Opening): void => {
    review.open(opening);
    layout.coverEditor(PANE);
  };
  const refresh = (
    <IconButton label="Refresh" icon={RefreshCw} size="sm" onClick={() => void list.refetch()} />
  );
  return (
    <ViewFrame name="Changes" actions={refresh}>
      <div className="shrink-0 p-2 pb-0">
        <Select
          aria-label="Which changes"
          value={scope}
          options={SCOPES}
          onValue={(chosen) => review.set({ scope: chosen })}
        />
      </div>
      {list.data && list.error && (
        <Banner tone="warning" className="mx-2 mt-2">
          {list.error.message}
        </Banner>
      )}
      <div className="flex min-h-0 flex-1 flex-col">
        <Loaded query={list} what="changes">
          {(changes) =>
            changes.total === 0 ? (
              <EmptyState icon={FileDiff} title="No changes">
                {SCOPES.find(({ value }) => value === scope)?.empty}
              </EmptyState>
            ) : (
              <Files changes={changes} paneIsOpen={paneIsOpen} onOpen={open} />
            )
          }
        </Loaded>
      </div>
      {!readOnly && <CommentList files={list.data?.files} inFront={inFront} onOpen={open} />}
    </ViewFrame>
  );
}

type FilesProps = {
  changes: ChangeList;
  paneIsOpen: boolean;
  onOpen: (opening: Opening) => void;
};

function Files({ changes: { files, total }, paneIsOpen, onOpen }: FilesProps): ReactNode {
  const review = useReview();
  const [filter, setFilter] = useState('');
  const { opening, viewed } = useStore(review.store);
  const matching = files.filter(({ path }) => path.toLowerCase().includes(filter.trim().toLowerCase()));
  const seen = files.filter((file) => isViewed(viewed, file)).length;
  const sum = (count: 'added' | 'removed'): number =>
    files.reduce((lines, file) => lines + (file.lines?.[count] ?? 0), 0);
  return (
    <>
      {(files.length >= FILTER_FROM || filter) && (
        <div className="px-2 pt-2">
          <Input
            type="search"
            aria-label="Filter the files"
            placeholder="Filter"
            value={filter}
            onValue={setFilter}
          />
        </div>
      )}
      <p className="flex h-8 shrink-0 items-center justify-between gap-2 px-3 text-xs text-muted">
        <span className="truncate">
          {total > files.length && `First ${files.length.toLocaleString('en')} of `}
          {countOf(total, 'file')}
          {seen > 0 && `, ${seen} viewed`}
        </span>
        <DiffStat diff={{ added: sum('added'), removed: sum('removed') }} />
      </p>
      {matching.length === 0 ? (
        <p className="px-3 text-muted">No changed file matches.</p>
      ) : (
        <FileList files={matching} selected={paneIsOpen ? opening?.path : undefined} onOpen={onOpen} />
      )}
    </>
  );
}

// oxlint-disable jsx-a11y/prefer-tag-over-role -- A native list cannot draw these rows.
const ROW_HEIGHT = 26;

type Props = {
  files: FileChange[];
  selected: string | undefined;
  onOpen: (opening: Opening) => void;
};

/** Draws only the rows in view, so the list itself keeps the focus. Arrows show a file, and Enter goes to it. */
function FileList({ files, selected, onOpen }: Props): ReactNode {
  const review = useReview();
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
