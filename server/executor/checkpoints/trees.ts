// Reads and makes git trees, each through an index of its own.
import { mkdtemp, rm } from 'node:fs/promises';
import { SCRATCH } from '@/lib/executor/operation';
import { type Env, entriesOf, git, listOf } from './git';

export interface Entry {
  path: string;
  mode: string;
  blob: string;
}

export const GITLINK = '160000';
const NO_MODE = '000000';

export const absent = (path: string): Entry => ({ path, mode: NO_MODE, blob: '0'.repeat(40) });
export const isAbsent = ({ mode }: Entry): boolean => mode === NO_MODE;
export const isSame = (one: Entry, other?: Entry): boolean =>
  one.mode === other?.mode && one.blob === other.blob;
export const byPath = <Item extends { path: string }>(items: Item[]): Map<string, Item> =>
  new Map(items.map((item) => [item.path, item]));

export async function filesIn(tree: string | undefined, env?: Env): Promise<Entry[]> {
  const listing = tree ? await git(['ls-tree', '-r', '-z', tree], { env }) : '';
  return entriesOf(listing).map((line) => {
    const [mode = '', , blob = ''] = line.split(/[ \t]/, 3);
    return { path: line.slice(line.indexOf('\t') + 1), mode, blob };
  });
}

/** A stage above 0 is one side of a conflict: the base, ours or theirs. */
export async function indexEntries(env: Env, ...options: string[]): Promise<(Entry & { stage: number })[]> {
  return entriesOf(await git(['ls-files', '--stage', '-z', ...options], { env })).map((line) => {
    const [mode = '', blob = '', stage] = line.split(/[ \t]/, 3);
    return { path: line.slice(line.indexOf('\t') + 1), mode, blob, stage: Number(stage) };
  });
}

export interface Change {
  path: string;
  before: Entry;
  after: Entry;
}

export async function changesBetween(from: string, to: string, env?: Env): Promise<Change[]> {
  return changesIn(await git(['diff-tree', '-r', '-z', '--no-renames', from, to], { env }));
}

/** The commit's files that the index lacks. */
export async function notInIndex(commit: string, env?: Env): Promise<Entry[]> {
  const diff = await git(['diff-index', '--cached', '-z', '--no-renames', '--diff-filter=D', commit, '--'], {
    env,
  });
  return changesIn(diff).map(({ before }) => before);
}

function changesIn(diff: string): Change[] {
  const fields = entriesOf(diff);
  const changes: Change[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode = '', mode = '', oldBlob = '', blob = ''] = fields[index]?.slice(1).split(' ') ?? [];
    const path = fields[index + 1] ?? '';
    changes.push({ path, before: { path, mode: oldMode, blob: oldBlob }, after: { path, mode, blob } });
  }
  return changes;
}

/** An absent one is removed. */
export async function setEntries(entries: (Entry & { stage?: number })[], env?: Env): Promise<void> {
  const input = listOf(entries.map(({ mode, blob, stage = 0, path }) => `${mode} ${blob} ${stage}\t${path}`));
  if (input) await git(['update-index', '--add', '--replace', '-z', '--index-info'], { input, env });
}

/** As the work tree has them. */
export async function addFiles(paths: string[], env?: Env): Promise<void> {
  const input = listOf(paths);
  if (input) await git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input, env });
}

export const writeTree = async (env?: Env): Promise<string> =>
  (await git(['write-tree', '--missing-ok'], { env })).trim();

/** Gives the tree of what `fill` puts in an empty index. It may use the folder that holds that. */
export async function newTree(env: Env, fill: (env: Env, folder: string) => Promise<void>): Promise<string> {
  const folder = await mkdtemp(`${SCRATCH}/berth-tree-`);
  const withIndex = { ...env, GIT_INDEX_FILE: `${folder}/index` };
  try {
    await fill(withIndex, folder);
    return await writeTree(withIndex);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export async function amended(tree: string, entries: Entry[], env: Env = {}): Promise<string> {
  if (entries.length === 0) return tree;
  return newTree(env, async (withIndex) => {
    await git(['read-tree', tree], { env: withIndex });
    await setEntries(entries, withIndex);
  });
}
