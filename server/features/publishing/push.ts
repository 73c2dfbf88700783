// A push: nothing leaves that Publish did not list, and no finding that the person did not overrule.
import { messageOf } from '@/lib/protocol/errors';
import {
  describeFinding,
  type NewPush,
  type PushedFile,
  type PushFinding,
  type PushListing,
  type PushObstacle,
} from '@/lib/protocol/publishing';
import { type SessionRow, updateSession } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import type { Actor, ForgeAccounts } from '@/server/features/forge-accounts';
import { Refusal } from '@/server/platform/refusal';
import { withBundle } from '@/server/projects/bundle';
import { MAY_NOT_WRITE, pushBranch } from '@/server/projects/push';
import { runScript } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import { plural } from '@/server/tools/wording';
import { type BranchStatus, branchStatusOf, requireSettled } from './branch-status';
import { firstOf } from './conflicts';
import { type Publisher, type PublishingHooks, tellAll } from './hooks';
import { forgetPush, notePush } from './interrupted-pushes';
import type { Lister } from './listing';
import { rebasesOf } from './rebase';
import type { RecordedAction } from './record';
import { requireRightToBranch } from './shared-branches';

export interface Pusher extends Core {
  forgeAccounts: ForgeAccounts;
  row: SessionRow;
  workspace: Executor;
  lister: Lister;
  record: (action: RecordedAction) => void;
  obstaclesTo: (branch: string, files: PushedFile[]) => PushObstacle[];
  publisher: Publisher;
  hooks: readonly PublishingHooks[];
}

// The branches of a team's tasks are named after the session's.
const RENAME = `
git for-each-ref --format='%(refname:lstrip=2)' "refs/heads/$OLD" "refs/heads/$OLD-task-*" |
  while IFS= read -r name; do git branch --move "$name" "$NEW\${name#"$OLD"}"; done
`;

const notListed = (cause: string): Refusal =>
  new Refusal(409, 'not_listed', `Nothing was pushed. ${cause} Look at the list again, then push.`);

function requireHead({ head }: BranchStatus, commit: string | undefined): void {
  if (commit !== undefined && head !== commit) throw notListed('The workspace is at another commit now.');
}

function requireListed({ commits }: PushListing, listed: string[]): void {
  const shown = new Set(listed);
  const more = commits.filter(({ id }) => !shown.has(id)).length;
  if (more > 0)
    throw notListed(`The remote has changed, and the branch would have ${plural(more, 'commit')} more.`);
}

function requireOverruled(findings: PushFinding[], overrule: string[]): void {
  const overruled = new Set(overrule);
  const open = findings.filter(({ id }) => !overruled.has(id));
  if (open.length === 0) return;
  const advice =
    'Take each out of the commit that has it, or overrule it. A later commit does not take a secret back.';
  throw new Refusal(409, 'findings', `Nothing was pushed.\n${firstOf(open.map(describeFinding))}\n${advice}`);
}

/** Without it, the mirror could take a commit for the remote's that a force-push has dropped. */
async function fetchFirst({ projects, row }: Pusher): Promise<void> {
  await projects.fetch(row.projectId).catch((error: unknown) => {
    const { remote, upstream } = projects.mirrorOf(row.projectId);
    if (!(remote && error instanceof Refusal && error.code === 'credential_refused')) throw error;
    throw new Refusal(409, error.code, MAY_NOT_WRITE[upstream.secretFor(remote)?.kind ?? 'none']);
  });
}

async function takeName({ database, row, workspace, record }: Pusher, branch: string): Promise<void> {
  const env = { OLD: row.branch, NEW: branch };
  await runScript(workspace, { text: RENAME, env, failure: `The branch could not be renamed to ${branch}.` });
  updateSession(database, row.id, { branch });
  const told = `renamed ${row.branch} to ${branch}, because the remote has a branch in the way of that name.`;
  record({ action: 'branch.renamed', subject: branch, details: { from: row.branch }, told });
}

export async function push(pusher: Pusher, wanted: NewPush): Promise<void> {
  const { database, projects, row, workspace, lister, record, publisher } = pusher;
  const { overrule } = wanted;
  let { replacing } = wanted;
  let actor: Actor | undefined;
  const look = (): Promise<BranchStatus> =>
    branchStatusOf(workspace, projects.mirrorOf(row.projectId), row, rebasesOf(database, row.id));
  let branchStatus = await look();
  requireSettled(branchStatus);
  requireHead(branchStatus, wanted.commit);
  const { head: commit } = branchStatus;
  const before = await lister.list(branchStatus);
  if (!commit || (before.totalCommits === 0 && !before.unlisted && !branchStatus.pushedCommit)) {
    throw new Refusal(409, 'nothing_to_push', 'There are no commits to push. Commit your changes first.');
  }
  const details = (): RecordedAction['details'] => ({
    remote: branchStatus.remote ?? undefined,
    commit,
    before: branchStatus.pushedCommit ?? undefined,
    shared: branchStatus.shared,
    overwrites: replacing,
    as: actor?.login,
  });

  try {
    actor = await pusher.forgeAccounts.actorFor(row.projectId, publisher.person);
    await fetchFirst(pusher);
    branchStatus = await look();
    requireHead(branchStatus, commit);
    const { branch, base, shared } = branchStatus;
    const overwrites = branchStatus.overwrites || replacing !== undefined;
    if (overwrites && publisher.byAgent)
      throw new Refusal(
        409,
        'branch_moved',
        `The push would replace the commits of ${branch}, which only a person may do.`,
      );
    if (branchStatus.pushedCommit)
      await requireRightToBranch(pusher, publisher, actor, { branch, overwriting: replacing !== undefined });
    const mirror = projects.mirrorOf(row.projectId);
    await withBundle(workspace, mirror, { commit, shared }, async (folder) => {
      const listing = await lister.listIn(folder, { ...branchStatus, overwrites }, commit);
      const { findings, dropped, unpushed } = listing;
      // The lease holds the remote to this tip, all of whose commits the rebase has taken along.
      if (branchStatus.overwrites && listing.uncopied === 0)
        replacing ??= branchStatus.pushedCommit ?? undefined;
      requireListed(listing, wanted.listed ?? before.commits.map(({ id }) => id));
      const [obstacle] = pusher.obstaclesTo(branch, listing.pushedFiles);
      if (obstacle) throw new Refusal(409, obstacle.code, `Nothing was pushed. ${obstacle.message}`);
      requireOverruled(findings, overrule);
      // Before the push, so that no crash lets them leave off the record.
      if (findings.length > 0) {
        const named = findings.map(describeFinding);
        const told = `overruled ${plural(named.length, 'finding')} to push ${commit.slice(0, 8)}:\n${firstOf(named)}`;
        record({ action: 'findings.overruled', subject: branch, details: { commit, findings: named }, told });
      }
      if (branch !== row.branch) await takeName(pusher, branch);
      // A kill can come between the remote's yes and the record of it.
      record({ action: 'push.started', subject: branch, details: details() });
      notePush(database, { ...publisher, branch, base, commit });
      await pushBranch(workspace, mirror, folder, { commit, shared, branch, replacing, as: actor?.git });
      const returned =
        dropped.length > 0 ? ` It has ${plural(dropped.length, 'commit')} that ${base} dropped.` : '';
      record({
        action: 'branch.pushed',
        subject: branch,
        details: { ...details(), commits: unpushed },
        told: `pushed ${commit.slice(0, 8)} to ${branch}.${returned}`,
      });
    });
  } catch (error) {
    // Where the remote has said no, there is nothing to follow up.
    if (error instanceof Refusal && error.status === 409 && error.code !== 'push_failed')
      forgetPush(database, row.id);
    record({
      action: 'push.failed',
      subject: branchStatus.branch,
      details: { ...details(), cause: messageOf(error) },
    });
    throw error;
  }
  const pushed = { ...publisher, branch: branchStatus.branch, base: branchStatus.base, commit };
  await tellAll(pusher.hooks, (hooks) => hooks.afterPush?.(pushed));
  forgetPush(database, row.id);
  await runScript(workspace, {
    text: 'git update-ref "refs/remotes/origin/$BRANCH" "$COMMIT"',
    env: { BRANCH: branchStatus.branch, COMMIT: commit },
    failure: 'The branch was pushed, but git in the workspace could not note that.',
  });
}
