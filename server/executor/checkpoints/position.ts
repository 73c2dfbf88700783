// Where the workspace's repository stands: its head, its base, and any merge that is open.
import { existsSync } from 'node:fs';
import { cp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import {
  type Manifest,
  objectId,
  type Position,
  REBUILD_MARK,
  UPDATED_BASE_REF,
} from '@/lib/executor/checkpoints';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import {
  BORROWING,
  DOT_GIT,
  git,
  isMergedIn,
  linesOf,
  mergeBase,
  piped,
  REPOSITORY,
  resolve,
  STORE,
  shown,
} from './git';
import { commitTree, missingObjects } from './store';
import { absent, changesBetween, GITLINK, indexEntries, newTree, setEntries } from './trees';

const MERGE_FILES = ['MERGE_HEAD', 'MERGE_MSG', 'MERGE_MODE', 'AUTO_MERGE'];
const MESSAGE_CHARS = 10_000;

const gitFile = (name: string): Promise<string> => readFile(`${DOT_GIT}/${name}`, 'utf8').catch(() => '');

/** Gives none if the session's repository is gone. With `instead`, it is as it would be at those commits. */
export async function readPosition(
  start: string | null,
  instead?: { head?: string; merging: string[] },
): Promise<Position | undefined> {
  if (existsSync(REBUILD_MARK)) return undefined;
  const names = [instead?.head ?? 'HEAD', UPDATED_BASE_REF, start ?? 'HEAD'].map(
    (name) => `${name}^{commit}`,
  );
  const found = await resolve(names, REPOSITORY).catch(() => undefined);
  if (!found) return undefined;
  const [head, updated, began] = found;
  // It is another repository, as after `git init`.
  if (start && !began && !updated) return undefined;
  if (!head) return { head: null, merging: [], base: start };
  const merging =
    instead?.merging ??
    (await gitFile('MERGE_HEAD')).split('\n').filter((id) => objectId.safeParse(id).success);

  // A merge that is open counts, since the files hold its changes. One that was abandoned does not.
  const heads = [head, ...merging];
  const env = { ...REPOSITORY, GIT_ALTERNATE_OBJECT_DIRECTORIES: instead ? `${STORE}/objects` : '' };
  const merged = updated && (await mergeBase(updated, heads, env));
  if (!merged) return { head, merging, base: start };
  const isOlder = start && (await isMergedIn(merged, [start], env)) && (await isMergedIn(start, heads, env));
  return { head, merging, base: isOlder ? start : merged };
}

/** The reflog counts whole seconds. Of the two that are possible, the earlier position takes nobody's work away. */
export async function positionAt(start: string | null, at: string): Promise<Position | undefined> {
  const moves = await git(['log', '--walk-reflogs', '--date=unix', '--format=%H %gd', 'HEAD', '--'], {
    env: REPOSITORY,
  }).catch(() => '');
  const second = Math.floor(Date.parse(at) / 1000);
  const [, head] =
    [...moves.matchAll(/^(\w+) .*@\{(\d+)\}$/gm)].find(([, , time]) => Number(time) < second) ?? [];
  return head ? readPosition(start, { head, merging: [] }) : { head: start, merging: [], base: start };
}

/** Saves the index of an open merge in the store. */
export async function saveMerge(): Promise<Pick<Manifest, 'merge' | 'unmerged'>> {
  const entries = await indexEntries(REPOSITORY);
  const decided = entries.filter(({ stage }) => stage === 0);
  const staged = await commitTree(await newTree({}, (env) => setEntries(decided, env)));
  const message = (await gitFile('MERGE_MSG')).slice(0, MESSAGE_CHARS);
  return { merge: { staged, message }, unmerged: entries.filter(({ stage }) => stage > 0) };
}

export interface OpenMerge {
  merging: string[];
  staged: string;
  message: string;
  unmerged: NonNullable<Manifest['unmerged']>;
}

/**
 * Gets ready to make `merge` the open one, or to leave none open. It changes nothing, and gives the step that does.
 * `staged` is what the index holds now.
 */
export async function prepareMerge(
  head: string,
  staged: string,
  merge: OpenMerge | undefined,
): Promise<() => Promise<void>> {
  const index = `${DOT_GIT}/berth-index`;
  const env = { ...REPOSITORY, GIT_INDEX_FILE: index };
  await Promise.all([index, `${index}.lock`].map((file) => rm(file, { force: true })));
  if (existsSync(`${DOT_GIT}/index`)) await cp(`${DOT_GIT}/index`, index, { preserveTimestamps: true });
  const [tree] = await resolve([`${merge?.staged ?? head}^{tree}`], BORROWING);
  if (!tree) throw missingObjects();
  if (merge) {
    const input = linesOf([tree, ...merge.merging, `^${head}`, `^${head}^{tree}`]);
    await piped(
      [['pack-objects', '--revs', '--local', '--stdout', '--quiet'], { input, env: BORROWING }],
      [['unpack-objects', '-q'], { env: REPOSITORY }],
    ).catch(() => Promise.reject(missingObjects()));
  }
  await git(['read-tree', '--reset', tree], { env });
  const unmerged = merge?.unmerged ?? [];
  await setEntries([...unmerged.map(({ path }) => absent(path)), ...unmerged], env);
  const moved = (await changesBetween(staged, tree, BORROWING)).filter(({ after }) => after.mode === GITLINK);

  return async () => {
    await rename(index, `${DOT_GIT}/index`);
    await Promise.all(MERGE_FILES.map((name) => rm(`${DOT_GIT}/${name}`, { force: true })));
    if (merge) {
      await writeFile(`${DOT_GIT}/MERGE_MSG`, merge.message);
      await writeFile(`${DOT_GIT}/MERGE_HEAD`, linesOf(merge.merging));
    }
    // One that stayed behind would be committed as a change. Git refuses if it has changes of its own.
    for (const { path, after } of moved) {
      const folder = `${WORKSPACE}/${shown(path)}`;
      const submodule = { GIT_DIR: `${folder}/.git`, GIT_WORK_TREE: folder };
      await git(['checkout', '--quiet', '--detach', after.blob], { env: submodule }).catch(() => {});
    }
  };
}
