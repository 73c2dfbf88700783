import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import {
  checkVolume,
  compareCheckpoint,
  exportObjects,
  findCheckpoint,
  findPosition,
  importObjects,
  RECOVERY_MARK,
  restoreCheckpoint,
  retakeCheckpoint,
  type StoreTerms,
  type Taken,
  takeCheckpoint,
} from '@/lib/executor/checkpoints';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { BORROWING, git, linesOf, raw, resolve } from '@/server/executor/checkpoints/git';
import { describePlan, planRestore } from '@/server/executor/checkpoints/plan';
import { readPosition } from '@/server/executor/checkpoints/position';
import { restore } from '@/server/executor/checkpoints/restore';
import {
  readSnapshot,
  type Snapshot,
  snapshot,
  upgraded,
  withEarlier,
} from '@/server/executor/checkpoints/snapshot';
import {
  commitOf,
  inTurn,
  keep,
  makeRoom,
  openStore,
  requireCheckpoint,
  tidy,
} from '@/server/executor/checkpoints/store';
import { type Handler, handle } from '@/server/executor/handler';

function inStore<Result>(terms: StoreTerms, work: () => Promise<Result>): Promise<Result> {
  return inTurn(() => openStore(terms).then(work));
}

const snapshotOf = async (id: string): Promise<Snapshot> => readSnapshot(await requireCheckpoint(id));

async function kept(id: string, { commit, position }: Snapshot, terms: StoreTerms): Promise<Taken> {
  await keep(id, commit);
  await makeRoom(terms);
  return { commit, position };
}

async function described(id: string, found: string, terms: StoreTerms, at?: string): Promise<Taken> {
  const { commit, position } = await upgraded(found, terms, at);
  if (commit !== found) await keep(id, commit);
  return { commit, position };
}

export const checkpointHandlers: Handler[] = [
  handle(takeCheckpoint, ({ id, ...terms }) =>
    inStore(terms, async () => {
      const commit = await commitOf(id);
      return commit ? described(id, commit, terms) : kept(id, await snapshot(terms), terms);
    }),
  ),

  handle(retakeCheckpoint, ({ id, except, ...terms }) =>
    inStore(terms, async () =>
      kept(id, await withEarlier(await snapshot(terms), await snapshotOf(id), except.map(raw)), terms),
    ),
  ),

  handle(findCheckpoint, ({ id, at, ...terms }) =>
    inStore(terms, async () => described(id, await requireCheckpoint(id), terms, at)),
  ),

  handle(compareCheckpoint, ({ id, againstBase, ...terms }, { signal }) =>
    inStore(terms, async () => {
      signal.throwIfAborted();
      const changes = await describePlan(await planRestore(await snapshotOf(id), terms, againstBase));
      await tidy(terms);
      return changes;
    }),
  ),

  handle(restoreCheckpoint, ({ id, undoId, againstBase, ...terms }) =>
    inStore(terms, async () => {
      const plan = await planRestore(await snapshotOf(id), terms, againstBase);
      const changes = await describePlan(plan);
      await restore(plan, undoId);
      return changes;
    }),
  ),

  handle(exportObjects, ({ want, have }, { send }) =>
    inTurn(async () => {
      // Git leaves out a commit's files only if it is a parent of one that is sent, so the trees are named too.
      const names = have.flatMap((id) => [id, `${id}^{tree}`, `${id}^1^{tree}`, `${id}^2^{tree}`]);
      const unwanted = (await resolve(names, BORROWING)).flatMap((id) => (id ? [`^${id}`] : []));
      const options = ['--revs', '--stdout', '--quiet', '--window=0', '--missing=allow-any'];
      await git(['pack-objects', ...options], {
        input: linesOf([...want, ...unwanted]),
        env: BORROWING,
        send,
      });
      return {};
    }),
  ),

  handle(importObjects, ({ checkpoint, ...terms }, { body }) =>
    inStore(terms, async () => {
      await git(['index-pack', '--stdin'], { input: body });
      if (checkpoint) await keep(checkpoint.id, checkpoint.commit);
      return {};
    }),
  ),

  handle(findPosition, async ({ start }) => ({ position: await readPosition(start) })),

  handle(checkVolume, async () => {
    // One that cannot be read is not empty, and a terminal must still open to mend it.
    const names = await readdir(WORKSPACE).catch(() => undefined);
    return { lost: existsSync(RECOVERY_MARK) || names?.every((name) => name === 'lost+found') === true };
  }),
];
