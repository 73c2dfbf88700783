import { useMutation, useQuery } from '@tanstack/react-query';
import { CircleCheck } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { api, hasStatus } from '@/components/platform/api';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { nameOf } from '@/components/platform/workspace/workspace-paths';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { toastError } from '@/components/ui/toast';
import type { Hunk, RevertRequest } from '@/lib/protocol/changes';
import { refreshChanges, useLiveChanges, versionsQuery } from './changes-api';
import type { DiffControls } from './diff-layer';
import { isViewed, type Revert, type Review, useReview } from './review';
import { type Commands, FileBar, ReviewBar, runCommandFor } from './review-bars';
import { VersionsView } from './versions-view';

/** The open file's changes, over the editor. */
export function ReviewPane(): ReactNode {
  const review = useReview();
  const { sessionId, readOnly } = useWorkspace();
  const { scope, opening, viewed } = useStore(review.store);
  const path = opening?.path ?? '';
  const list = useLiveChanges(scope);
  const files = list.data?.files ?? [];
  const file = files.find((candidate) => candidate.path === path);
  const versions = useQuery({ ...versionsQuery(sessionId, scope, file ?? { path }), enabled: Boolean(file) });
  const reverts = useReverts(review);
  const [diff, setDiff] = useState<DiffControls | null>(null);

  const frame = useRef<HTMLElement>(null);
  const takeFocus = (): void => frame.current?.focus();
  useEffect(() => {
    if (opening?.focus) frame.current?.focus();
  }, [opening]);

  const revert = (hunk?: Hunk): void => {
    if (!file || !versions.data) return;
    const { before, after } = versions.data;
    // The button that was pressed is about to go.
    if (hunk) diff?.focus();
    else takeFocus();
    const hashes = { before: before?.hash ?? null, after: after?.hash ?? null };
    reverts.revert({ path, oldPath: file.oldPath, hashes, hunk });
  };
  const next = files.find((other) => other.path > path);
  const previous = files.findLast((other) => other.path < path);
  const goTo = (target: typeof file, at?: 'last'): void =>
    target && review.open({ path: target.path, focus: true, at });
  const commands: Commands = {
    nextFile: next && (() => goTo(next)),
    previousFile: previous && (() => goTo(previous)),
    nextChange: () => diff?.step('next') || goTo(next),
    previousChange: () => diff?.step('previous') || goTo(previous, 'last'),
    viewed: file && (() => review.markViewed(file, !isViewed(viewed, file))),
    ...(!readOnly && {
      comment: diff?.comment,
      revertHunk: diff?.revertHunk,
      undo: reverts.latest && reverts.undo,
    }),
  };

  return (
    <section
      ref={frame}
      tabIndex={-1}
      aria-label="Review"
      className="@container flex h-full flex-col outline-none"
      onKeyDownCapture={(event) => runCommandFor(event, commands)}
    >
      <FileBar
        path={path}
        file={file}
        position={file && `${files.indexOf(file) + 1} of ${files.length}`}
        commands={commands}
      />
      {file && (
        <ReviewBar
          file={file}
          commands={commands}
          comparing={Boolean(diff && versions.data?.before && versions.data.after)}
          onRevert={readOnly || !versions.data ? undefined : () => revert()}
        />
      )}
      <div className="flex min-h-0 flex-1 flex-col">
        <Loaded query={list} what="changes">
          {() =>
            file ? (
              <Loaded query={versions} what="versions">
                {(both) => (
                  <VersionsView
                    key={`${scope} ${path}`}
                    file={file}
                    versions={both}
                    onControls={setDiff}
                    onRevert={readOnly ? undefined : revert}
                  />
                )}
              </Loaded>
            ) : (
              <EmptyState
                icon={CircleCheck}
                title="No changes in this file"
                action={next && <Button onClick={commands.nextFile}>Next file</Button>}
              />
            )
          }
        </Loaded>
      </div>
      {reverts.latest && !readOnly && (
        <Banner
          className="m-2"
          busy={reverts.busy}
          actions={
            <>
              <Button size="sm" onClick={reverts.undo}>
                Undo
              </Button>
              <Button size="sm" variant="ghost" onClick={() => review.set({ reverts: [] })}>
                Dismiss
              </Button>
            </>
          }
        >
          Reverted {!reverts.latest.whole && 'a change in '}
          {nameOf(reverts.latest.path)}.
        </Banner>
      )}
    </section>
  );
}

type Reverts = {
  revert: (request: RevertRequest) => void;
  /** The one that `undo` takes back. */
  latest: Revert | undefined;
  undo: () => void;
  busy: boolean;
};

function useReverts(review: Review): Reverts {
  const { sessionId, editor } = useWorkspace();
  const latest = useStore(review.store, ({ reverts }) => reverts.at(-1));
  const { mutate, isPending } = useMutation({
    mutationFn: (change: () => Promise<void>) => change(),
    onError: toastError,
    onSettled() {
      void editor.refresh();
      return refreshChanges(sessionId);
    },
  });
  const run = (change: () => Promise<void>): void => (isPending ? undefined : mutate(change));

  return {
    latest,
    busy: isPending,
    revert: (request) =>
      run(async () => {
        const body = { ...request, scope: review.store.getState().scope };
        const { id } = await api.post('/sessions/{id}/reverts', { id: sessionId, body });
        review.noteRevert({ id, path: request.path, whole: !request.hunk });
      }),
    undo: () =>
      run(async () => {
        if (!latest) return;
        await api
          .delete('/sessions/{id}/reverts/{revertId}', { id: sessionId, revertId: latest.id })
          .catch((error: unknown) => {
            // It can never be undone, and must not stand in the way of the earlier ones.
            if (hasStatus(error, 404, 412)) review.forgetRevert(latest.id);
            throw error;
          });
        review.forgetRevert(latest.id);
        review.open({ path: latest.path, focus: true });
      }),
  };
}
