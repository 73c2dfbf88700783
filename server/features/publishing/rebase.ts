// A rebase is a merge, whose conflicts are settled once, and then a replay of the commits that ends at the same files.
// So no file changes in the second half, and one move of a ref is all that a crash can interrupt.
import { desc, eq } from 'drizzle-orm';
import { z } from 'zod';
import { commitId, type UpdateSource } from '@/lib/protocol/publishing';
import type { Database } from '@/server/db/database';
import { Refusal } from '@/server/platform/refusal';
import { countBeyond, knownCommits, listTips } from '@/server/projects/mirror-contents';
import { readScript, runScript, TRANSIT } from '@/server/projects/workspace-script';
import type { Intent } from '@/server/session/intents';
import { plural } from '@/server/tools/wording';
import type { BranchStatus, Rebase } from './branch-status';
import { EMPTY_TREE, forkPoint, walk } from './commit-files';
import { AFTER_A_KILL, carryOut, type Held } from './git-steps';
import { rebases } from './tables';

const MAX_COMMITS = 500;
const REMEMBERED = 20;

// It prints the new tip. `merge-recursive` writes the files that it merges, so it gets a folder and an index for them.
const REPLAY = `
scratch=${TRANSIT}/rebase; rm -rf $scratch; mkdir -p $scratch; trap 'rm -rf $scratch' EXIT
GIT_DIR=$(git rev-parse --absolute-git-dir)
export GIT_DIR GIT_INDEX_FILE=$scratch/index GIT_WORK_TREE=$scratch/files GIT_LFS_SKIP_SMUDGE=1
tree_of() { git rev-parse "$1^{tree}"; }
parent_of() { git rev-parse --quiet --verify "$1^" || echo ${EMPTY_TREE}; }
merge() {
  cd $scratch; rm -rf files index; mkdir files; cd files
  git read-tree $2
  git merge-recursive \${4:-} $1 -- $2 $3 >../said 2>&1 || [ $? = 1 ] || { cat ../said >&2; exit 1; }
  git ls-files --unmerged -z | cut -z -f2- | uniq -z >../conflicts
}
settle() {
  [ ! -s ../conflicts ] || git --literal-pathspecs reset --quiet $1 --pathspec-from-file=../conflicts --pathspec-file-nul
}

# Those that an earlier rebase has copied are back if the remote's branch was merged since.
while read -r copy originals; do
  [ -z "$copy" ] || git rev-list --ignore-missing $originals --not $copy --
done <<<"$EARLIER" >$scratch/copied
# Its copies come first, since what was merged beside them builds on the originals.
last=\${EARLIER%% *}
{ git rev-list --reverse --topo-order --no-merges \${last:-$ONTO} --not $ONTO --
  git rev-list --reverse --topo-order --no-merges $HEAD --not $ONTO $last --; } >$scratch/all
mapfile -t commits < <(grep -v -x -F -f $scratch/copied $scratch/all)

# What the settled files would be without the commits after each one. Only a conflict needs it.
settled=()
work_back() {
  local at=$((\${#commits[@]} - 1))
  settled[at]=$(tree_of $HEAD)
  for (( ; at > $1; at--)); do
    merge \${commits[at]} \${settled[at]} $(parent_of \${commits[at]}) --ours
    settle \${settled[at]}
    settled[at - 1]=$(git write-tree)
  done
}

tip=$ONTO keeps_empty=
for at in "\${!commits[@]}"; do
  commit=\${commits[at]}; parent=$(parent_of $commit)
  if [ $parent = $tip ]; then tip=$commit; continue; fi
  merge $parent $tip $commit
  if [ -s ../conflicts ] && [ -z "\${settled[at]:-}" ]; then work_back $at; merge $parent $tip $commit; fi
  settle \${settled[at]:-}
  tree=$(git write-tree)
  if [ $tree != $(tree_of $tip) ]; then
    # The settled lines may hold a later commit's change, which must not vanish from the history for that.
    if [ -s ../conflicts ]; then keeps_empty=yes; fi
  elif [ -z "$keeps_empty" ] && [ $(tree_of $commit) != $(tree_of $parent) ]; then
    continue
  fi
  show() { git log -1 --no-show-signature --encoding=UTF-8 --date=raw --format="format:$1" $commit --; }
  tip=$(show %B | GIT_AUTHOR_NAME=$(show %an) GIT_AUTHOR_EMAIL=$(show %ae) GIT_AUTHOR_DATE=@$(show %ad) \\
    git -c i18n.commitEncoding=UTF-8 commit-tree -p $tip $tree)
done
if [ $(tree_of $tip) != $(tree_of $HEAD) ]; then
  tip=$(git commit-tree -p $tip -m 'Keep what was changed in merges' $(tree_of $HEAD))
fi
echo $tip
`;

export const REBASING: Intent<{ tip: string }> = {
  kind: 'rebase',
  details: z.object({ tip: commitId }),
  async repair(_sessionId, { tip }, holder) {
    const text = `${AFTER_A_KILL} git rev-parse --quiet --verify HEAD || true`;
    const now = await readScript(holder, { text, failure: 'git failed in the workspace.' });
    return now.trim() === tip
      ? 'An interrupted rebase was finished.'
      : 'An interrupted rebase stopped at its merge, and nothing is lost. Finish it in Publish.';
  },
};

export function rebasesOf(database: Database, sessionId: string): Rebase[] {
  const { head, replaces, id } = rebases;
  const query = database.select({ head, replaces }).from(rebases).where(eq(rebases.sessionId, sessionId));
  return query.orderBy(desc(id)).limit(REMEMBERED).all();
}

/** Asked before the merge, and again after it. */
export async function requireRebasable({ mirror: { folder }, branchStatus }: Held): Promise<void> {
  const { base, baseCommit, shared, start, startedOnBase, unpushed } = branchStatus;
  const bases = baseCommit ? [baseCommit] : [];
  const published = await walk(folder, await knownCommits(folder, shared), bases);
  if (unpushed + published.length > MAX_COMMITS)
    throw new Refusal(409, 'too_large', `A rebase takes at most ${MAX_COMMITS} commits. Update by a merge.`);

  // Under new ids they would pass for the session's own, and nobody would be warned.
  const { merged } = await listTips(folder, base);
  const former = await knownCommits(folder, startedOnBase && start ? [start, ...merged] : merged);
  const formerly = new Set(await walk(folder, former, bases));
  const dropped = published.filter((id) => formerly.has(id)).length;
  if (dropped === 0) return;
  const message = `${base} was force-pushed and dropped ${plural(dropped, 'commit')} that this session still has, which a rebase would hide among its own. Update by a merge, or ask the agent to rebase without what was dropped.`;
  throw new Refusal(409, 'base_rewritten', message);
}

/** The newest commit that the workspace has of that branch. The base's own commits are never copied. */
async function ontoOf(folder: string, status: BranchStatus, from: UpdateSource): Promise<string> {
  const shared = await knownCommits(folder, status.shared);
  const newest = (tip: string | null): Promise<string> | string =>
    tip ? forkPoint(folder, tip, shared) : EMPTY_TREE;
  const base = await newest(status.baseCommit);
  if (from === 'base') return base;
  const branch = await newest(status.pushedCommit);
  return base === EMPTY_TREE || (await countBeyond(folder, base, [branch])) === 0 ? branch : base;
}

/** The second half. Says whether any commit changed. */
export async function replay(database: Database, held: Held, from: UpdateSource): Promise<boolean> {
  const { sessionId, holder, mirror, branchStatus } = held;
  const { head, shared, rebased } = branchStatus;
  await requireRebasable(held);
  const onto = await ontoOf(mirror.folder, branchStatus, from);
  if (!head || onto === EMPTY_TREE) return false;

  const failure = 'The commits could not be rebased. They are merged, and nothing is lost.';
  const earlier = rebased.map((rebase) => [rebase.head, ...rebase.replaces].join(' ')).join('\n');
  const printed = await readScript(holder, {
    text: REPLAY,
    env: { HEAD: head, ONTO: onto, EARLIER: earlier },
    failure,
  });
  const tip = commitId.safeParse(printed.trim()).data;
  if (!tip) throw new Refusal(409, 'git_failed', failure);
  if (tip === head) return false;

  const replaces = await knownCommits(mirror.folder, [
    ...new Set([...shared, ...rebased.flatMap((one) => one.replaces)]),
  ]);
  database.insert(rebases).values({ sessionId, head: tip, replaces }).run();
  const text = 'git update-ref -m rebase HEAD $TIP $HEAD; git update-ref ORIG_HEAD $HEAD';
  await carryOut(held, REBASING, { tip }, () =>
    runScript(holder, { text, env: { TIP: tip, HEAD: head }, failure }),
  );
  return true;
}
