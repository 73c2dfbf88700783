import { type Baseline, listChanges, readChange, revertChange, undoRevert } from '@/lib/executor/changes';
import { OperationFailure } from '@/lib/executor/operation';
import type { ChangeTarget } from '@/lib/protocol/changes';
import { openBaseline } from '@/server/executor/changes/baseline';
import { earlierEntry, type Entry, presentEntry, versionOf } from '@/server/executor/changes/entries';
import { changesSince } from '@/server/executor/changes/list';
import { replace, undo } from '@/server/executor/changes/replacements';
import { replacementsFor } from '@/server/executor/changes/revert';
import { explained } from '@/server/executor/failures';
import { type Handler, handle } from '@/server/executor/handler';

async function earlier(
  { baseline, path, oldPath = path }: ChangeTarget & { baseline: Baseline },
  signal: AbortSignal,
): Promise<Entry | null> {
  const { git, tree, leftOut } = await openBaseline(baseline, signal);
  if (leftOut(path)) throw new OperationFailure('invalid', `The checkpoint does not cover ${path}.`);
  return earlierEntry(git, tree, oldPath);
}

export const changeHandlers: Handler[] = [
  handle(listChanges, async ({ baseline }, { signal }) => changesSince(await openBaseline(baseline, signal))),

  handle(readChange, (input, { signal }) =>
    explained(input.path, async () => ({
      before: await versionOf(input.oldPath ?? input.path, await earlier(input, signal)),
      after: await versionOf(input.path, presentEntry(input.path)),
    })),
  ),

  handle(revertChange, (input, { signal }) =>
    explained(input.path, async () => {
      await replace(input.id, await replacementsFor(input, await earlier(input, signal)));
      return {};
    }),
  ),

  handle(undoRevert, async ({ id }) => ({ paths: await undo(id) })),
];
