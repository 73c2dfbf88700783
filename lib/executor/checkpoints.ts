// Snapshots of the workspace, as commits in a git directory on the sandbox's volume, of which the server keeps a copy.
// They borrow what the workspace's .git has. If that has lost it, an operation fails as `stale` until it is sent it.
import { z } from 'zod';
import { changesSince, uncoveredPath } from '@/lib/protocol/checkpoints';
import { operation, STATE_FOLDER } from './operation';

/** In a workspace: the tip of the base branch at the last update from it. */
export const UPDATED_BASE_REF = 'refs/berth/base';
/** In a fork: what it took over from the branch of the session that it came from. */
export const FORKED_REF = 'refs/berth/forked';
/** While it exists, the workspace's repository is half made. */
export const REBUILD_MARK = `${STATE_FOLDER}/rebuilding`;
/** While it exists, a lost workspace is half brought back. */
export const RECOVERY_MARK = `${STATE_FOLDER}/recovering`;
export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

const checkpointId = z
  .string()
  .regex(/^[\w-]{1,64}$/)
  .describe('They sort from oldest to newest');
export const objectId = z.string().regex(/^[0-9a-f]{40,64}$/);
const start = objectId.nullable().describe('The commit that the session began at');

/** Where a workspace stands in its repository's history. */
const position = z.object({
  head: objectId.nullable(),
  merging: z.array(objectId).max(20).describe('What an open merge brings in'),
  base: objectId.nullable().describe("The base branch's latest commit that is merged, or being merged"),
});
export type Position = z.infer<typeof position>;

export const headsOf = ({ head, merging }: Position): string[] => (head ? [head, ...merging] : []);

/** A checkpoint's commit message. The commits that it names are its parents, and paths are Latin-1. */
export const manifest = z.object({
  uncovered: z.array(uncoveredPath).describe("What the commit's own tree leaves out"),
  position: position.optional().describe('Absent if there was no repository'),
  extra: objectId
    .optional()
    .describe('Holds some of those: small ignored files, and what a rewind overwrote'),
  broughtBack: z.array(z.string()).optional().describe('Ignored files that the rewind after it made'),
  merge: z.object({ staged: objectId, message: z.string() }).optional(),
  unmerged: z
    .array(z.object({ path: z.string(), mode: z.string(), blob: objectId, stage: z.number() }))
    .optional(),
});
export type Manifest = z.infer<typeof manifest>;

/** What tells the session's own commits from other people's. */
export const authorship = z.object({
  branch: z.string(),
  pushes: z
    .array(
      z.object({
        commit: objectId,
        before: objectId.optional().describe("The remote's tip, which the workspace may never have fetched"),
        shared: z.array(objectId).optional().describe('The newest of its commits that came from the remote'),
      }),
    )
    .describe("The session's own, oldest first"),
});
export type Authorship = z.infer<typeof authorship>;

const storeTerms = z.object({ start, maxBytes: z.number() });
export type StoreTerms = z.infer<typeof storeTerms>;

const inStore = storeTerms.extend({ id: checkpointId });

const taken = z.object({ commit: objectId, position: position.optional() });
export type Taken = z.infer<typeof taken>;

/** Keeps what other people have merged since. The positions stand in where there was or is no repository. */
const againstBase = authorship.extend({ earlier: position, latest: position });
export type AgainstBase = z.infer<typeof againstBase>;

/** One that exists stays as it is. */
export const takeCheckpoint = operation({
  name: 'take-checkpoint',
  effect: 'writes',
  input: inStore,
  output: taken,
});

/** Takes it again, but for these paths. One that ends with a slash stands for all in that folder. */
export const retakeCheckpoint = operation({
  name: 'retake-checkpoint',
  effect: 'writes',
  input: inStore.extend({ except: z.array(z.string()) }),
  output: taken,
});

/** One from 0.1.0 has no position, and gets the one that git's reflog gives for the time `at`. */
export const findCheckpoint = operation({
  name: 'find-checkpoint',
  effect: 'writes',
  input: inStore.extend({ at: z.iso.datetime().optional() }),
  output: taken,
});

/** What a restore would do. */
export const compareCheckpoint = operation({
  name: 'compare-checkpoint',
  effect: 'writes',
  input: inStore.extend({ againstBase }),
  output: changesSince,
});

/** All or nothing. The files as they were become the checkpoint `undoId`. */
export const restoreCheckpoint = operation({
  name: 'restore-checkpoint',
  effect: 'writes',
  input: inStore.extend({ undoId: checkpointId, againstBase: againstBase.optional() }),
  output: changesSince,
});

/** Sends a git pack of what the commits in `want` have, and those in `have` lack. */
export const exportObjects = operation({
  name: 'export-objects',
  effect: 'none',
  input: z.object({ want: z.array(objectId), have: z.array(objectId) }),
  output: z.object({}),
});

/** The body is a git pack, which may complete a checkpoint. */
export const importObjects = operation({
  name: 'import-objects',
  effect: 'writes',
  input: storeTerms.extend({ checkpoint: z.object({ id: checkpointId, commit: objectId }).optional() }),
  output: z.object({}),
});

/** Gives none if the session's repository is gone. */
export const findPosition = operation({
  name: 'find-position',
  effect: 'none',
  input: z.object({ start }),
  output: z.object({ position: position.optional() }),
});

export const checkVolume = operation({
  name: 'check-volume',
  effect: 'none',
  input: z.object({}),
  output: z.object({ lost: z.boolean().describe('The workspace is empty, or half brought back') }),
});
