import { z } from 'zod';
import { changeList, changeTarget, fileVersions, revertRequest } from '@/lib/protocol/changes';
import { authorship, objectId } from './checkpoints';
import { operation } from './operation';

const ownWork = authorship.extend({ start: objectId.nullable() });

/** What the workspace is compared with. All but a plain commit take in what other people have merged since. */
const baseline = z.union([
  z.object({ commit: z.string().nullable().describe('Null for no files at all') }),
  ownWork.extend({ since: z.enum(['session', 'uncommitted']) }),
  ownWork.extend({ checkpointId: z.string() }),
]);
export type Baseline = z.infer<typeof baseline>;

const revertId = z.string().regex(/^[\w-]{1,64}$/, 'is not the id of a revert');

/** Untracked files count, and ignored ones do not. The repository is only read. */
export const listChanges = operation({
  name: 'list-changes',
  effect: 'none',
  input: z.object({ baseline }),
  output: changeList,
});

export const readChange = operation({
  name: 'read-change',
  effect: 'none',
  input: changeTarget.extend({ baseline }),
  output: fileVersions,
});

/** Keeps what it replaces under `id`. */
export const revertChange = operation({
  name: 'revert-change',
  effect: 'writes',
  input: revertRequest.extend({ baseline, id: revertId }),
  output: z.object({}),
});

/** Fails with `stale` if the file has changed since the revert. */
export const undoRevert = operation({
  name: 'undo-revert',
  effect: 'writes',
  input: z.object({ id: revertId }),
  output: z.object({ paths: z.array(changeTarget.shape.path).max(2) }),
});
