import { FileDiff, RefreshCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useStore } from 'zustand';
import { DiffStat } from '@/components/content/diff-view';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { IconButton } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Input, Select } from '@/components/ui/field';
import { countOf } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { ViewFrame } from '@/components/ui/view-frame';
import type { ChangeList, ChangeScope } from '@/lib/protocol/changes';
import { CommentList } from './comment-list';
import { FileList } from './file-list';
import { isViewed, type Opening, type Review } from './review';
import { ReviewPane } from './review-pane';
import { useLiveChanges } from './use-live-changes';
import { useReview } from './use-review';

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
              <Files review={review} changes={changes} paneIsOpen={paneIsOpen} onOpen={open} />
            )
          }
        </Loaded>
      </div>
      {!readOnly && <CommentList review={review} files={list.data?.files} inFront={inFront} onOpen={open} />}
    </ViewFrame>
  );
}

type FilesProps = {
  review: Review;
  changes: ChangeList;
  paneIsOpen: boolean;
  onOpen: (opening: Opening) => void;
};

function Files({ review, changes: { files, total }, paneIsOpen, onOpen }: FilesProps): ReactNode {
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
        <FileList
          review={review}
          files={matching}
          selected={paneIsOpen ? opening?.path : undefined}
          onOpen={onOpen}
        />
      )}
    </>
  );
}
