// Finds what other people's commits have brought into the workspace between two of its positions.
import { type Authorship, EMPTY_TREE, FORKED_REF, headsOf, type Position } from '@/lib/executor/checkpoints';
import { type Env, entriesOf, git, isMergedIn, linesOf, mergeBase, REPOSITORY } from './git';

/** Other people's work, as the difference between two commits. */
export interface Arrival {
  from: string;
  to: string;
  /** `withdrawn` is work of the base that is not merged any more. */
  kind: 'base' | 'branch' | 'withdrawn';
}

export interface Arrivals {
  steps: Arrival[];
  /** The merge commits since, newest first. They may have settled a conflict already. */
  merges: string[];
}

export interface Commit {
  id: string;
  parents: string[];
  /** Its author, date and subject, which a rebase keeps. */
  mark: string;
}

export interface History extends Pick<Authorship, 'pushes'> {
  /** Those beyond the base, parents first. */
  commits: Commit[];
  before: string[];
  after: string[];
  /** Where the remote has the session's branch, and its other branches. */
  ownTips: string[];
  otherTips: string[];
  /** In a fork: the last of other people's commits on the branch that it took over. */
  forked?: string;
}

export async function arrivalsBetween(
  earlier: Position,
  now: Position,
  { branch, pushes }: Authorship,
  env: Env,
): Promise<Arrivals> {
  const [before, after] = [headsOf(earlier), headsOf(now)];
  const steps = earlier.base === now.base ? [] : [await fromBase(earlier, now.base, env)];
  if (after.every((head) => head === now.base || before.includes(head))) return { steps, merges: [] };

  const format = '--format=%(refname) %(objectname)';
  const refs = await git(['for-each-ref', format, 'refs/remotes/origin', FORKED_REF], {
    env: REPOSITORY,
  }).catch(() => '');
  const [ownTips, otherTips]: [string[], string[]] = [[], []];
  for (const [, name, tip = ''] of refs.matchAll(/^(\S+) (\w+)$/gm))
    (name === FORKED_REF || name === `refs/remotes/origin/${branch}` ? ownTips : otherTips).push(tip);
  const forked = new RegExp(`^${FORKED_REF} (\\w+)$`, 'm').exec(refs)?.[1];

  const pushed = pushes.flatMap((push) => [push.commit, push.before ?? push.commit]);
  const input = linesOf([
    ...after,
    ...before,
    ...ownTips,
    ...otherTips,
    ...pushed,
    ...(now.base ? [`^${now.base}`] : []),
  ]);
  const log = 'log -z --no-show-signature --topo-order --reverse --ignore-missing --stdin'.split(' ');
  const commits = entriesOf(await git([...log, '--format=%H %P%n%ae %at %s'], { input, env })).map(
    (record) => {
      const [ids = '', mark = ''] = record.split('\n');
      const [id = '', ...parents] = ids.trim().split(' ');
      return { id, parents, mark };
    },
  );
  const onBranch = arrivalsIn({ commits, before, after, ownTips, otherTips, forked, pushes });
  return { ...onBranch, steps: [...steps, ...onBranch.steps] };
}

async function fromBase(earlier: Position, base: string | null, env: Env): Promise<Arrival> {
  const to = base ?? EMPTY_TREE;
  if (earlier.base && (!base || (await isMergedIn(base, [earlier.base], env))))
    return { from: earlier.base, to, kind: 'withdrawn' };
  // The checkpoint may hold more of the base than was known then, as when a colleague had merged it into the branch.
  const shared = await mergeBase(to, headsOf(earlier), env);
  const holdsMore = shared && (!earlier.base || (await isMergedIn(earlier.base, [shared], env)));
  return { from: holdsMore ? shared : (earlier.base ?? EMPTY_TREE), to, kind: 'base' };
}

/** Each unbroken run of other people's commits is one arrival. A commit that never reached the remote is the session's. */
export function arrivalsIn({
  commits,
  before,
  after,
  ownTips,
  otherTips,
  forked,
  pushes,
}: History): Arrivals {
  const places = new Map(commits.map((commit, place) => [commit.id, { ...commit, place }]));
  /** The commits that these lead to, short of those that it stops at. */
  function reach(tips: (string | undefined)[], stopsAt: (id: string) => boolean = () => false): Set<string> {
    const found = new Set<string>();
    const open = [...tips];
    for (const id of open) {
      const commit = places.get(id ?? '');
      if (!commit || found.has(commit.id) || stopsAt(commit.id)) continue;
      found.add(commit.id);
      open.push(...commit.parents);
    }
    return found;
  }

  const published = new Set<string>();
  const others = reach(otherTips);
  const publish = (tips: (string | undefined)[], byOthers: boolean): void => {
    for (const id of reach(tips, (each) => published.has(each))) {
      published.add(id);
      if (byOthers) others.add(id);
    }
  };
  for (const push of pushes) {
    publish([push.before, ...(push.shared ?? [])], true);
    // A fork's first push makes a new branch, so no earlier tip vouches for what it took over.
    if (forked && reach([push.commit], (id) => published.has(id)).has(forked)) publish([forked], true);
    publish([push.commit], false);
  }
  publish(ownTips, true);

  const marksOf = (ids: Set<string>): Set<string | undefined> =>
    new Set([...ids].map((id) => places.get(id)?.mark));
  const [had, has] = [reach(before), reach(after)];
  const [othersMarks, hadMarks] = [marksOf(others), marksOf(had)];
  const since = commits.filter(({ id }) => has.has(id) && !had.has(id));
  const isNewCopy = ({ mark }: Commit): boolean => othersMarks.has(mark) && !hadMarks.has(mark);
  const arrived = new Set(
    since.filter((commit) => others.has(commit.id) || isNewCopy(commit)).map(({ id }) => id),
  );
  const ends = new Set([...after, ...since.flatMap(({ id, parents }) => (arrived.has(id) ? [] : parents))]);

  const steps: Arrival[] = [];
  const placeOf = (id: string): number => places.get(id)?.place ?? -1;
  for (const { id: to } of since) {
    if (!ends.has(to) || !arrived.has(to)) continue;
    const run = reach([to], (id) => !arrived.has(id));
    const below = [...run].flatMap((id) => places.get(id)?.parents ?? []).filter((id) => !run.has(id));
    for (const id of run) arrived.delete(id);
    const [from = EMPTY_TREE] = below.sort((a, b) => placeOf(b) - placeOf(a));
    steps.push({ from, to, kind: 'branch' });
  }
  return {
    steps,
    merges: since
      .filter(({ parents }) => parents.length === 2)
      .map(({ id }) => id)
      .reverse(),
  };
}
