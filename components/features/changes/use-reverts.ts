import { useMutation, useQueryClient } from '@tanstack/react-query';
import { useStore } from 'zustand';
import { hasStatus } from '@/components/platform/api';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { toastError } from '@/components/ui/toast';
import type { RevertRequest } from '@/lib/protocol/changes';
import { postRevert, refreshChanges, undoRevert } from './changes-api';
import type { Revert, Review } from './review';

export type Reverts = {
  revert: (request: RevertRequest) => void;
  /** The one that `undo` takes back. */
  latest: Revert | undefined;
  undo: () => void;
  busy: boolean;
};

export function useReverts(review: Review): Reverts {
  const { sessionId, editor } = useWorkspace();
  const queries = useQueryClient();
  const latest = useStore(review.store, ({ reverts }) => reverts.at(-1));
  const { mutate, isPending } = useMutation({
    mutationFn: (change: () => Promise<void>) => change(),
    onError: toastError,
    onSettled() {
      void editor.refresh();
      return refreshChanges(queries, sessionId);
    },
  });
  const run = (change: () => Promise<void>): void => (isPending ? undefined : mutate(change));

  return {
    latest,
    busy: isPending,
    revert: (request) =>
      run(async () => {
        const id = await postRevert(sessionId, review.store.getState().scope, request);
        review.noteRevert({ id, path: request.path, whole: !request.hunk });
      }),
    undo: () =>
      run(async () => {
        if (!latest) return;
        await undoRevert(sessionId, latest.id).catch((error: unknown) => {
          // It can never be undone, and must not stand in the way of the earlier ones.
          if (hasStatus(error, 404, 412)) review.forgetRevert(latest.id);
          throw error;
        });
        review.forgetRevert(latest.id);
        review.open({ path: latest.path, focus: true });
      }),
  };
}
