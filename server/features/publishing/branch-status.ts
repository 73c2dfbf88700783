// Where a session's work stands against its base and its remote. Git in the sandbox tells one half, the mirror the other.
import {
  commitId,
  type Publication,
  publication,
  type PushListing,
  type UncommittedFile,
} from '@/lib/protocol/publishing';
import type { SessionRow } from '@/server/db/sessions';
import { Refusal } from '@/server/platform/refusal';
import { countBeyond, findCommit, knownCommits, listTips } from '@/server/projects/mirror-contents';
import { freeBranch } from '@/server/projects/session-branch';
import type { ProjectMirror } from '@/server/projects/upstream';
import { readScript } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import type { Session } from '@/server/session/session';
import { walk } from './commit-files';
import { conflictsIn, LIST_CONFLICTS } from './conflicts';

export interface Rebase {
  head: string;
  /** Commits of the remote whose work `head` has. */
  replaces: string[];
}

/** The subject of the merge that a rebase begins with. Checkpoints keep it, and it goes when the merge is abandoned. */
export const rebaseSubject = (name: string): string => `Merge origin/${name}, to rebase onto it`;

export interface BranchStatus
  extends Omit<
    Publication,
    'blocked' | 'obstacles' | 'forge' | 'pullRequest' | 'warning' | keyof PushListing
  > {
  /** The session's commits that the remote lacks, counted without a bundle. */
  unpushed: number;
  /** The commit that the session began at. */
  start: string | null;
  /** Otherwise it began at a tag or a commit, or on a branch that is gone. */
  startedOnBase: boolean;
  baseCommit: string | null;
  /** Commits of the workspace's history that came from the mirror. */
  shared: string[];
  /** The same for its other branches and worktrees, beyond that history. */
  sharedAside: string[];
  /** The session's rebases whose result is in that history. */
  rebased: Rebase[];
}

const MAX_FILES = 200;

// Each record is a word, a space and a value, ended by NUL.
const SCRIPT = `${LIST_CONFLICTS}
records() { sed -z "s/^/$1 /"; }
lines() { tr '\\n' '\\0' | records "$1"; }
git -c core.fsmonitor=false status --porcelain -z --no-renames --untracked-files=all | records file
list_conflicts | records conflict
git worktree list --porcelain | sed -n '1d; s/^worktree //p' | while IFS= read -r tree; do
  git -C "$tree" -c core.fsmonitor=false status --porcelain --no-renames --untracked-files=all 2>/dev/null | wc -l || true
done | lines elsewhere
{ git symbolic-ref --quiet --short HEAD || true; } | lines branch
cd "$(git rev-parse --git-dir)"
for sign in MERGE_HEAD:merge rebase-merge:rebase rebase-apply:rebase CHERRY_PICK_HEAD:cherry-pick REVERT_HEAD:revert; do
  if [ -e "\${sign%:*}" ]; then echo "\${sign#*:}"; fi
done | lines operation
head=$(git rev-parse --quiet --verify HEAD || true)
published=($START $BASE_COMMIT "refs/remotes/origin/$BASE" \${PUSHED:+$PUSHED "refs/remotes/origin/$BRANCH"})
if [ -n "$head" ]; then
  echo $head | lines head
  git rev-list --boundary --ignore-missing $head --not "\${published[@]}" -- | lines unpushed
  for id in $REBASED; do if git merge-base --is-ancestor $id $head 2>/dev/null; then echo $id; fi; done | lines rebased
  if [ -e MERGE_HEAD ]; then head -n 1 MERGE_MSG 2>/dev/null || true
  else git log --no-walk --merges --no-show-signature --format=%s $head --
  fi | lines merge
fi
tips=$(git for-each-ref --format='%(objectname)' refs/heads; git worktree list --porcelain | sed -n 's/^HEAD //p')
aside=$(git rev-list --boundary --ignore-missing $tips --not $head --remotes "\${published[@]}" --)
lines aside <<<"$aside"
for id in $tips $(sed -n 's/^-//p' <<<"$aside"); do
  git rev-list --max-count=1 --ignore-missing $id --not $head --
done | lines beyond
{ git rev-list --count --walk-reflogs refs/stash -- 2>/dev/null || true; } | lines stashes
`;

function fileOf(record: string, undecided: Set<string>): UncommittedFile {
  const [code, path] = [record.slice(0, 2), record.slice(3)];
  if (undecided.has(path)) return { path, change: 'conflicted' };
  if (/U|AA/.test(code)) return { path, change: 'modified' };
  return { path, change: code.includes('D') ? 'deleted' : /[A?]/.test(code) ? 'added' : 'modified' };
}

const isConflicted = ({ change }: UncommittedFile): boolean => change === 'conflicted';
const isCommit = (id: string): boolean => commitId.safeParse(id).success;

/** Berth finishes only merges. Anything else is the business of whoever began it. */
export function requireSettled({ operation, rebasing }: BranchStatus, allowed?: 'merge'): void {
  if (operation === undefined || operation === allowed) return;
  throw new Refusal(
    409,
    'unfinished',
    `A ${rebasing ? 'rebase' : operation} is under way in the workspace. Finish or abandon it first.`,
  );
}

/** The status covers teammates and subagents, and an agent that waits has a call open. */
export function requireAgentsAtRest({ row: { status }, workspace, log, agents }: Session): void {
  if (status === 'running')
    throw new Refusal(409, 'agent_working', 'An agent is working on these files. Wait for it, or stop it.');
  // No agent waits for the review of paths that a person asked for.
  const onlyPeopleWait =
    agents.withWork().length === 0 && log.activity.pending.every(({ request }) => request.kind === 'plan');
  if (status === 'waiting' && !onlyPeopleWait)
    throw new Refusal(
      409,
      'agent_working',
      'An agent is in a turn, and waits for an answer. Give it, or stop the agent.',
    );
  if (workspace.lock.finishing)
    throw new Refusal(
      409,
      'agent_working',
      "Git is still working on a team's task. Try again when that is done.",
    );
}

/**
 * The workspace's `origin/` refs outlast a force-push, which may have left it the only copy of its work.
 * `sure` are commits whose history is the remote's, or not the session's work.
 */
async function countLost(folder: string, base: string, shared: string[], sure: string[]): Promise<number> {
  const doubtful = shared.filter((id) => !sure.includes(id));
  if (doubtful.length === 0) return 0;
  const { published, merged } = await listTips(folder, base);
  const known = await knownCommits(folder, doubtful);
  const lost = await walk(folder, known, [...published, ...merged, ...(await knownCommits(folder, sure))]);
  return lost.length + doubtful.length - known.length;
}

export async function branchStatusOf(
  workspace: Executor,
  mirror: ProjectMirror,
  row: SessionRow,
  rebases: Rebase[] = [],
): Promise<BranchStatus> {
  const { folder, defaultBranch, remote } = mirror;
  const { ref } = row;
  const branch = await freeBranch(folder, row.branch);
  const tipOf = async (name: string): Promise<string | null> =>
    (await findCommit(folder, `refs/heads/${name}`)) ?? null;
  const [refCommit, defaultCommit, pushedCommit] = await Promise.all([
    tipOf(ref),
    tipOf(defaultBranch),
    tipOf(branch),
  ]);
  const [base, baseCommit] = refCommit ? [ref, refCommit] : [defaultBranch, defaultCommit];

  const env = {
    START: row.baseCommit ?? '',
    BASE: base,
    BASE_COMMIT: baseCommit ?? '',
    BRANCH: branch,
    PUSHED: pushedCommit ?? '',
    REBASED: rebases.map(({ head }) => head).join(' '),
  };
  const output = await readScript(workspace, {
    text: SCRIPT,
    env,
    failure: 'git could not read the workspace.',
  });
  const records = output.split('\0');
  const all = (word: string): string[] =>
    records.flatMap((record) => (record.startsWith(`${word} `) ? [record.slice(word.length + 1)] : []));
  const total = (word: string): number =>
    all(word).reduce((sum, count) => sum + (Number.parseInt(count, 10) || 0), 0);

  const head = all('head').find(isCommit) ?? null;
  const walked = all('unpushed');
  const unpushed = new Set(walked.filter(isCommit));
  const boundary = walked.map((line) => line.slice(1)).filter(isCommit);
  const shared = head && unpushed.size === 0 ? [head] : boundary;
  const behind = (tip: string | null): Promise<number> | number =>
    tip ? countBeyond(folder, tip, shared) : 0;
  const aside = new Set(all('aside').filter(isCommit));
  const sharedAside = [...new Set(all('beyond'))].filter((id) => isCommit(id) && !aside.has(id));
  const sure = [env.START, env.BASE_COMMIT, env.PUSHED];
  const lost = await countLost(folder, base, shared, sure);
  const lostAside = await countLost(folder, base, sharedAside, [...sure, ...shared, ...unpushed]);
  const conflicts = conflictsIn(all('conflict'));
  const undecided = new Set(conflicts.map(({ path }) => path));
  const files = all('file').map((record) => fileOf(record, undecided));
  const rebased = rebases.filter((rebase) => all('rebased').includes(rebase.head));
  const replaced = rebased.flatMap(({ replaces }) => replaces);
  const lacking = await behind(pushedCommit);
  const behindBranch =
    pushedCommit && lacking > 0 && replaced.length > 0
      ? await countBeyond(folder, pushedCommit, [...shared, ...replaced])
      : lacking;
  const [merge] = all('merge');
  return {
    rebased,
    rebasing: merge === rebaseSubject(base) ? 'base' : merge === rebaseSubject(branch) ? 'branch' : undefined,
    overwrites: lacking > 0 && behindBranch === 0,
    branch,
    base,
    baseCommit,
    start: row.baseCommit,
    startedOnBase: refCommit !== null,
    defaultBranch,
    remote: remote?.url ?? null,
    head,
    shared,
    sharedAside,
    checkedOut: all('branch')[0] ?? null,
    operation: publication.shape.operation.safeParse(all('operation').at(-1)).data,
    files: [...files.filter(isConflicted), ...files.filter((file) => !isConflicted(file))].slice(
      0,
      MAX_FILES,
    ),
    uncommitted: files.length,
    conflicts,
    unpushed: unpushed.size + lost,
    setAside: aside.size + lostAside + total('stashes'),
    inWorktrees: total('elsewhere'),
    pushedCommit,
    isMerged: pushedCommit !== null && (await countBeyond(folder, pushedCommit, [defaultCommit ?? ''])) === 0,
    behindBase: await behind(baseCommit),
    behindBranch,
  };
}
