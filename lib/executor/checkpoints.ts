// Snapshots of the workspace, in a git directory on the sandbox's volume. They do not copy the files of the commit
// that the session began at. If the workspace's .git has lost those, an operation fails as `stale` until it is sent them.
import { z } from 'zod';
import { changedSince, changesSince, MAX_LISTED_FILES } from '@/lib/protocol/checkpoints';
import { operation } from './operation';

const checkpointId = z
  .string()
  .regex(/^[\w-]{1,64}$/)
  .describe('They sort from oldest to newest');
const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

const storeTerms = z.object({ base: commit.nullable(), maxBytes: z.number() });
export type StoreTerms = z.infer<typeof storeTerms>;

const inStore = storeTerms.extend({ id: checkpointId });

/** One that exists stays as it is. */
export const takeCheckpoint = operation({
  name: 'take-checkpoint',
  effect: 'writes',
  input: inStore,
  output: z.object({ dropped: z.array(checkpointId).max(100_000).describe('To keep within `maxBytes`') }),
});

export const compareCheckpoint = operation({
  name: 'compare-checkpoint',
  effect: 'writes',
  input: inStore,
  output: changesSince,
});

/** Sends a file's bytes, or a symlink's target. */
export const readCheckpointFile = operation({
  name: 'read-checkpoint-file',
  effect: 'none',
  input: z.object({ id: checkpointId, path: z.string(), maxBytes: z.number() }),
  output: z.object({ kind: z.enum(['file', 'executable', 'symlink']).nullable() }),
});

/** All or nothing. The files as they were become the checkpoint `undoId`. */
export const restoreCheckpoint = operation({
  name: 'restore-checkpoint',
  effect: 'writes',
  input: inStore.extend({ undoId: checkpointId }),
  output: z.object({ files: z.array(changedSince).max(MAX_LISTED_FILES), total: z.number().int() }),
});

/** The commit whose files the store does not copy. */
export const checkpointBase = operation({
  name: 'checkpoint-base',
  effect: 'none',
  input: z.object({}),
  output: z.object({ base: commit.nullable() }),
});

/** The body is a git pack of that commit's files. */
export const addBaseFiles = operation({
  name: 'add-base-files',
  effect: 'writes',
  input: storeTerms,
  output: z.object({}),
});

/** Sends a git pack of what the store holds of a checkpoint. */
export const exportCheckpoint = operation({
  name: 'export-checkpoint',
  effect: 'none',
  input: z.object({ id: checkpointId }),
  output: z.object({ commit }),
});

/** The body is such a pack. */
export const importCheckpoint = operation({
  name: 'import-checkpoint',
  effect: 'writes',
  input: inStore.extend({ commit }),
  output: z.object({}),
});
