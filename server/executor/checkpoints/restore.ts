import { mkdir, rm, writeFile } from 'node:fs/promises';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { BORROWING, git } from './git';
import type { Difference, Plan } from './plan';
import { prepareMerge } from './position';
import { commitFiles, forget, leftOutOf } from './snapshot';
import { commitIndex, keep, requireObjects, STAGING } from './store';
import { StuckSwap, swap } from './swap';
import { type Entry, filesIn, setEntries } from './trees';

const STAGE = `${WORKSPACE}/${STAGING}`;

const pathsOf = (files: Entry[]): string[] => files.map(({ path }) => path);
const clearStage = (): Promise<void> => rm(STAGE, { recursive: true, force: true });

/** Saves the present files as `undoId`, writes out the target's beside them, and only then changes anything. */
export async function restore(plan: Plan, undoId: string): Promise<void> {
  const { target, differences, staying, displaced, merge } = plan;
  const { commit: _commit, ...now } = plan.now;
  const coming = differences.filter(({ change }) => change !== 'added');
  const leaving = differences.filter(({ change }) => change === 'added');
  const wasLeftOut = leftOutOf(target);
  await requireObjects(coming.map(({ blob }) => blob));
  const head = now.position?.head;
  const setMerge =
    head && (merge ?? now.merge) ? await prepareMerge(head, now.merge?.staged ?? head, merge) : undefined;

  const extra = await commitFiles([...pathsOf(await filesIn(now.extra)), ...displaced]);
  const broughtBack = pathsOf(coming.filter(({ path, change }) => change === 'deleted' && wasLeftOut(path)));
  await keep(undoId, await commitIndex({ ...now, extra, broughtBack }));

  await clearStage();
  if (differences.length > 0) await replaceFiles(coming, leaving);
  await setMerge?.();
  // The files are in place. If the index cannot be told, the next snapshot finds them.
  await forget([...pathsOf([...leaving, ...(await filesIn(target.extra))]), ...staying])
    .then(() => setEntries(coming.filter(({ path }) => !wasLeftOut(path))))
    .catch(() => {});
}

async function replaceFiles(coming: Difference[], leaving: Difference[]): Promise<void> {
  const [from, aside] = [`${STAGE}/new`, `${STAGE}/old`];
  try {
    await mkdir(aside, { recursive: true });
    await writeFile(`${STAGE}/.gitignore`, '*\n');
    const env = { ...BORROWING, GIT_INDEX_FILE: `${STAGE}/index` };
    await setEntries(coming, env);
    await git(['checkout-index', '--all', `--prefix=${from}/`], { env });
    await swap({ leaving: pathsOf(leaving), coming: pathsOf(coming), from, aside });
  } catch (error) {
    if (!(error instanceof StuckSwap)) await clearStage().catch(() => {});
    throw error;
  }
  await clearStage().catch(() => {});
}
