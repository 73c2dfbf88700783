// Merges other people's work into a tree, so that going back to that tree does not undo it.
import { mkdir, readFile } from 'node:fs/promises';
import type { Arrival, Arrivals } from './arrivals';
import { type Env, entriesOf, git, listOf, onDisk, piped, REPOSITORY, shown } from './git';
import {
  absent,
  addFiles,
  amended,
  byPath,
  changesBetween,
  type Entry,
  GITLINK,
  indexEntries,
  isSame,
  newTree,
  setEntries,
} from './trees';

/** What a conflict leaves. Where a file cannot take markers, it is theirs. */
export type Favour = 'markers' | 'ours' | 'theirs';

export interface Carrying {
  /** A repository that borrows the workspace's objects, and converts no bytes. */
  env: Env;
  favour: Record<Arrival['kind'], Favour>;
  /** For a checkpoint's tree: it has files as a checkout writes them, no submodules, and none of these. */
  leftOut?: (path: string) => boolean;
}

const MERGES_SEARCHED = 10;
const CONVERSIONS = ['eol', 'filter', 'ident', 'working-tree-encoding'];

export async function carry(
  start: string,
  { steps, merges }: Arrivals,
  { env, favour, leftOut }: Carrying,
): Promise<{ tree: string; conflicts: string[] }> {
  let tree = start;
  const conflicts: string[] = [];
  for (const step of steps) {
    const [base, theirs] = leftOut ? await asCheckpoints(step, leftOut, env) : [step.from, step.to];
    const ours = tree;
    const merged =
      ours === base
        ? { tree: theirs, conflicts: [] }
        : await merge(base, ours, theirs, favour[step.kind], env);
    const settled = await settledBefore(merges, { ours, theirs }, merged.conflicts, env);
    const settledPaths = byPath(settled);
    tree = await amended(merged.tree, settled, env);
    conflicts.push(...merged.conflicts.filter((path) => !settledPaths.has(path)));
  }
  return { tree, conflicts: [...new Set(conflicts)] };
}

async function asCheckpoints(
  { from, to }: Arrival,
  leftOut: (path: string) => boolean,
  env: Env,
): Promise<[string, string]> {
  const changes = await changesBetween(from, to, env);
  const skipped = new Set(
    changes.filter(({ path, before, after }) => leftOut(path) || [before.mode, after.mode].includes(GITLINK)),
  );
  const rest = changes.filter((change) => !skipped.has(change));
  const unchanged = [...skipped].map(({ before }) => before);
  return [
    await amended(
      from,
      await converted(
        rest.map(({ before }) => before),
        env,
      ),
      env,
    ),
    await amended(
      to,
      [
        ...unchanged,
        ...(await converted(
          rest.map(({ after }) => after),
          env,
        )),
      ],
      env,
    ),
  ];
}

/** Those of a commit's files that a checkout writes with other bytes, as it does for CRLF or Git LFS. */
export async function converted(entries: Entry[], env: Env): Promise<Entry[]> {
  const files = byPath(entries.filter(({ mode }) => mode.startsWith('100')));
  const input = listOf([...files.keys()]);
  const asking =
    input && git(['check-attr', '-z', '--stdin', ...CONVERSIONS], { input, env: REPOSITORY }).catch(() => '');
  const fields = entriesOf(await asking);
  const paths = fields.filter(
    (_, at) => at % 3 === 0 && !['unspecified', 'unset', 'lf'].includes(fields[at + 2] ?? ''),
  );
  const found: Entry[] = [];
  for (const file of [...new Set(paths)].flatMap((path) => files.get(path) ?? [])) {
    const blob = await piped(
      [['cat-file', '--filters', `--path=${shown(file.path)}`, file.blob], { env: REPOSITORY }],
      [['hash-object', '-w', '--no-filters', '--stdin'], { env }],
    ).catch(() => file.blob);
    found.push({ ...file, blob: blob.trim() });
  }
  return found;
}

/** `git merge-tree` would need git 2.40. This command writes the files that it merges, so it gets a folder for them. */
async function merge(
  base: string,
  ours: string,
  theirs: string,
  favour: Favour,
  repository: Env,
): Promise<{ tree: string; conflicts: string[] }> {
  let conflicts: string[] = [];
  const tree = await newTree(repository, async (withIndex, scratch) => {
    const folder = `${scratch}/files`;
    const labels = { [`GITHEAD_${ours}`]: 'checkpoint', [`GITHEAD_${theirs}`]: 'merged' };
    const env = { ...withIndex, ...labels, GIT_WORK_TREE: folder };
    await mkdir(folder);
    await git(['read-tree', ours], { env });
    const options = favour === 'markers' ? [] : [`--${favour}`];
    await git(['merge-recursive', ...options, base, '--', ours, theirs], { env, allow: 1 });

    const sides = await indexEntries(env, '--unmerged');
    const favoured = byPath(sides.filter(({ stage }) => stage === (favour === 'ours' ? 2 : 3)));
    conflicts = [...byPath(sides).keys()];
    const chosen = conflicts.map((path) => ({ ...(favoured.get(path) ?? absent(path)), stage: 0 }));
    await setEntries([...conflicts.map(absent), ...chosen], env);
    const marked: string[] = [];
    for (const { path, mode } of favour === 'markers' ? favoured.values() : []) {
      const text = mode.startsWith('100')
        ? await readFile(onDisk(path, folder), 'latin1').catch(() => '')
        : '';
      if (/^<{7,} checkpoint/m.test(text)) marked.push(path);
    }
    await addFiles(marked, env);
  });
  return { tree, conflicts };
}

/** Where a merge commit met the same two versions of a file, what somebody made of them then. */
async function settledBefore(
  merges: string[],
  { ours, theirs }: Record<'ours' | 'theirs', string>,
  conflicts: string[],
  env: Env,
): Promise<Entry[]> {
  if (conflicts.length === 0 || merges.length === 0) return [];
  const clashes = byPath(await changesBetween(ours, theirs, env));
  const settled = new Map<string, Entry>();
  for (const commit of merges.slice(0, MERGES_SEARCHED).reverse()) {
    const met = byPath(await changesBetween(`${commit}^1`, `${commit}^2`, env));
    const made = byPath(await changesBetween(`${commit}^2`, commit, env));
    for (const path of conflicts) {
      const [now, then] = [clashes.get(path), met.get(path)];
      if (now && then && isSame(now.before, then.before) && isSame(now.after, then.after))
        settled.set(path, made.get(path)?.after ?? then.after);
    }
  }
  return [...settled.values()];
}
