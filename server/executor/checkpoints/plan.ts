// Works out what going back to a snapshot takes. The preview and the restore share it.
import { type AgainstBase, EMPTY_TREE, headsOf, type StoreTerms } from '@/lib/executor/checkpoints';
import { type ChangedSince, type ChangesSince, MAX_LISTED_FILES } from '@/lib/protocol/checkpoints';
import { type Arrivals, arrivalsBetween } from './arrivals';
import { type Carrying, carry, converted } from './carry';
import { BORROWING, isMergedIn, shown } from './git';
import { type OpenMerge, readPosition } from './position';
import { commitFiles, leftOutOf, type Snapshot, snapshot } from './snapshot';
import { requireObjects } from './store';
import { existingFiles } from './swap';
import { absent, amended, byPath, changesBetween, type Entry, filesIn, isAbsent, isSame } from './trees';

/** The entry is what the file goes back to. */
export type Difference = Entry & ChangedSince;

export interface Plan {
  target: Snapshot;
  now: Snapshot;
  differences: Difference[];
  /** Files that were added since and stay: they may have been there then, or are ignored. */
  staying: string[];
  /** Files that are overwritten although `now` lacks them. */
  displaced: string[];
  conflicts: string[];
  keepsMerged: boolean;
  /** The merge that is open afterwards. */
  merge?: OpenMerge;
}

const NOTHING: Arrivals = { steps: [], merges: [] };
const FAVOUR: Carrying['favour'] = { base: 'markers', branch: 'markers', withdrawn: 'ours' };
const FAVOUR_IN_INDEX: Carrying['favour'] = { base: 'theirs', branch: 'theirs', withdrawn: 'ours' };

/** Without `againstBase`, the files become exactly the snapshot's. */
export async function planRestore(
  target: Snapshot,
  terms: StoreTerms,
  againstBase?: AgainstBase,
): Promise<Plan> {
  const now = await snapshot(terms);
  const head = now.position?.head;
  const reopened = head ? await mergeToReopen(target, head) : undefined;

  let arrivals = NOTHING;
  if (againstBase) {
    const earlier = target.position ?? againstBase.earlier;
    const isMerging = reopened ?? now.merge;
    const after = isMerging
      ? await readPosition(terms.start, { merging: reopened?.merging ?? [] })
      : now.position;
    const latest = after ?? againstBase.latest;
    if (!after && latest.head !== earlier.head) await requireObjects(headsOf(latest));
    if (latest.base !== earlier.base)
      await requireObjects([earlier.base, latest.base].flatMap((id) => id ?? []));
    arrivals = await arrivalsBetween(earlier, latest, againstBase, BORROWING);
  }

  const extra = await filesIn(target.extra);
  const held = byPath(extra);
  const wasLeftOut = leftOutOf(target);
  const leftOut = (path: string): boolean => !held.has(path) && wasLeftOut(path);
  const undecided = reopened ? [] : (target.unmerged ?? []);
  const own = await amended(target.commit, [...extra, ...(await theirsIfUntouched(target, undecided))]);
  const carried = await carry(own, arrivals, { env: BORROWING, favour: FAVOUR, leftOut });
  const tree = await amended(carried.tree, await lostLargeFiles(target, head), BORROWING);
  const staged =
    reopened && (await carry(reopened.staged, arrivals, { env: BORROWING, favour: FAVOUR_IN_INDEX }));

  const ignoredNow = await filesIn(now.extra);
  const changes = await changesBetween(await amended(now.commit, ignoredNow), tree, BORROWING);
  // What is about to be overwritten is saved, even if it is ignored or large by now.
  const unseen = await existingFiles(
    changes.filter(({ before }) => isAbsent(before)).map(({ path }) => path),
  );
  const present = byPath(await filesIn(await commitFiles(unseen)));
  const isIgnored = byPath(ignoredNow);
  for (const path of target.broughtBack ?? []) isIgnored.delete(path);

  const plan = { target, now, keepsMerged: arrivals.steps.some(({ kind }) => kind !== 'withdrawn') };
  const [differences, staying, displaced]: [Difference[], string[], string[]] = [[], [], []];
  for (const { path, before, after } of changes) {
    if (isAbsent(after)) {
      if (leftOut(path) || isIgnored.has(path)) staying.push(path);
      else differences.push({ ...after, change: 'added' });
    } else if (!isSame(after, present.get(path))) {
      if (present.has(path)) displaced.push(path);
      differences.push({ ...after, change: isAbsent(before) && !present.has(path) ? 'deleted' : 'modified' });
    }
  }
  const conflicts = [...new Set([...undecided.map(({ path }) => path), ...carried.conflicts])];
  const merge = reopened && staged && { ...reopened, staged: staged.tree };
  return { ...plan, differences, staying, displaced, conflicts, merge };
}

/** One that has been committed since stays committed. */
async function mergeToReopen(
  { position, merge, unmerged = [] }: Snapshot,
  head: string,
): Promise<OpenMerge | undefined> {
  const [first] = position?.merging ?? [];
  if (!position || !merge || !first || (await isMergedIn(first, [head], BORROWING))) return undefined;
  await requireObjects(position.merging);
  return { ...merge, merging: position.merging, unmerged };
}

/** A conflict that takes no markers leaves our version in place. Outside its merge, that would undo theirs unseen. */
async function theirsIfUntouched({ commit }: Snapshot, sides: OpenMerge['unmerged']): Promise<Entry[]> {
  if (sides.length === 0) return [];
  const files = byPath(await filesIn(commit));
  const theirs = byPath(sides.filter(({ stage }) => stage === 3).map(({ stage: _stage, ...entry }) => entry));
  return sides
    .filter((side) => side.stage === 2 && isSame(side, files.get(side.path)))
    .map(({ path }) => theirs.get(path) ?? absent(path));
}

/** A file that was too large to save and is gone comes back as it is committed. Otherwise a commit would delete it. */
async function lostLargeFiles({ uncovered, extra }: Snapshot, head?: string | null): Promise<Entry[]> {
  const lost = new Set(uncovered.filter(({ reason }) => reason === 'large').map(({ path }) => path));
  for (const path of await existingFiles([...lost])) lost.delete(path);
  if (lost.size === 0) return [];
  for (const { path } of await filesIn(extra)) lost.delete(path);
  const committed = (await filesIn(head ?? EMPTY_TREE, BORROWING)).filter(({ path }) => lost.has(path));
  return [...committed, ...(await converted(committed, BORROWING))];
}

export async function describePlan({
  target,
  now,
  differences,
  conflicts,
  keepsMerged,
  merge,
}: Plan): Promise<ChangesSince> {
  const covered = byPath([...(await filesIn(target.extra)), ...differences]);
  const uncovered = [...byPath([...now.uncovered, ...target.uncovered]).values()]
    .filter(({ path }) => !covered.has(path))
    .sort((a, b) => Number(a.reason === 'ignored') - Number(b.reason === 'ignored'));
  const listed = <Item extends { path: string }>(items: Item[]): Item[] =>
    items.slice(0, MAX_LISTED_FILES).map((item) => ({ ...item, path: shown(item.path) }));
  const wasOpen = now.merge !== undefined;
  return {
    files: listed(differences).map(({ path, change }) => ({ path, change })),
    total: differences.length,
    conflicts: conflicts.slice(0, MAX_LISTED_FILES).map(shown),
    keepsMerged,
    merge: wasOpen === (merge !== undefined) ? undefined : wasOpen ? 'closes' : 'reopens',
    uncovered: listed(uncovered),
  };
}
