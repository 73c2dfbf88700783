// Where a new session begins: on a new branch, or on one that it carries on, perhaps with its pull request.
import { and, eq, isNull } from 'drizzle-orm';
import { USUAL_PATTERN } from '@/lib/protocol/branches';
import { FORGES } from '@/lib/protocol/forge';
import type { Database } from '@/server/db/database';
import { sessions } from '@/server/db/schema/sessions';
import type { Core } from '@/server/feature';
import { forgeClient, forgeOf, type Pull, requireForge, savePullRequest } from '@/server/features/forge';
import { Refusal } from '@/server/platform/refusal';
import { GitError, gitLines } from '@/server/projects/git';
import { findCommit, listBranches, pinCommit } from '@/server/projects/mirror-contents';
import type { ResolvedRef } from '@/server/projects/projects';
import { defaultBranchRefused } from '@/server/projects/session-branch';
import type { Beginning, BranchWish } from '@/server/session/sessions';
import { clashOf, faultOfName, nameFrom } from './names';
import { branchPatterns } from './tables';

const badBranch = (message: string): Refusal => new Refusal(400, 'bad_branch', message);

export function patternOf(database: Database, projectId: string): string {
  const row = database.select().from(branchPatterns).where(eq(branchPatterns.projectId, projectId)).get();
  return row?.pattern ?? USUAL_PATTERN;
}

function branchesOfSessions(database: Database, projectId: string, which?: 'open'): string[] {
  const where = and(eq(sessions.projectId, projectId), which && isNull(sessions.archivedAt));
  return database
    .select({ branch: sessions.branch })
    .from(sessions)
    .where(where)
    .all()
    .map(({ branch }) => branch);
}

export async function beginningOf(core: Core, wish: BranchWish): Promise<Beginning> {
  const { projectId, pullRequest, branch, ref, start } = wish;
  if (pullRequest !== undefined) return fromPull(core, wish, pullRequest);
  if (branch === undefined)
    return named(core, wish, start ?? (await core.projects.resolveRef(projectId, ref)));

  const fault = faultOfName(branch);
  if (fault) throw badBranch(`A branch's name ${fault}.`);
  const base = await core.projects.resolveRef(projectId, ref === branch ? undefined : ref);
  const { folder, defaultBranch } = core.projects.mirrorOf(projectId);
  if (branch === defaultBranch) throw defaultBranchRefused(400, branch, 'Choose another name.');
  const branches = await listBranches(folder);
  if (!branches.includes(branch)) {
    if (ref === branch)
      throw new Refusal(400, 'unknown_ref', `The repository has no branch "${branch}" to start from.`);
    await requireFree(core, projectId, branch, [...branches, defaultBranch]);
    return withCompany(core, projectId, { ...base, branch });
  }
  const pull = await openPullFrom(core, projectId, branch, ref === branch ? undefined : ref);
  const into =
    pull && pull.base.branch !== base.ref
      ? await core.projects.resolveRef(projectId, pull.base.branch)
      : base;
  return carriedOn(core, projectId, branch, into, pull);
}

async function named(
  core: Core,
  { projectId, sessionId, owner, naming }: BranchWish,
  base: ResolvedRef,
): Promise<Beginning> {
  const { database, projects } = core;
  const { folder, defaultBranch } = projects.mirrorOf(projectId);
  const pattern = (await awaitsFirstPush(core, projectId)) ? USUAL_PATTERN : patternOf(database, projectId);
  const parts = {
    id: sessionId.slice(0, 8),
    user: owner.name,
    date: new Date().toISOString().slice(0, 10),
    issue: naming?.issue?.toString(),
    title: naming?.title,
  };
  const others = pattern.includes('{id}') ? [] : branchesOfSessions(database, projectId);
  return {
    ...base,
    branch: nameFrom(pattern, parts, [...(await listBranches(folder)), defaultBranch, ...others]),
  };
}

/** Hosts make the first branch that is pushed their default, and Berth follows them unless it knows the name for a session's. */
async function awaitsFirstPush({ projects }: Core, projectId: string): Promise<boolean> {
  return (
    projects.mirrorOf(projectId).remote !== undefined && (await projects.defaultCommit(projectId)) === null
  );
}

async function requireFree(core: Core, projectId: string, branch: string, branches: string[]): Promise<void> {
  const clash = clashOf(branch, branches);
  if (clash)
    throw badBranch(`The repository has the branch "${clash}", and cannot have "${branch}" beside it.`);
  if (await findCommit(core.projects.mirrorOf(projectId).folder, `refs/tags/${branch}`))
    throw badBranch(`"${branch}" is a tag of the repository. Choose another name.`);
  if (await awaitsFirstPush(core, projectId)) {
    throw badBranch(
      `The repository has no default branch yet, and its host would make "${branch}" that. Leave the name to Berth, or push a first commit.`,
    );
  }
}

/** A branch can be carried on without its forge. */
async function openPullFrom(
  core: Core,
  projectId: string,
  branch: string,
  base?: string,
): Promise<Pull | undefined> {
  const forge = forgeOf(core, projectId);
  if (!forge) return undefined;
  const pulls = await forgeClient(core, projectId, forge)
    .pullsFrom(branch)
    .catch((error: unknown) => {
      if (error instanceof Refusal) return [];
      throw error;
    });
  return pulls.find((pull) => pull.state === 'open' && (base === undefined || pull.base.branch === base));
}

async function fromPull(
  core: Core,
  { projectId, branch, ref }: BranchWish,
  number: number,
): Promise<Beginning> {
  const forge = await requireForge(core, projectId);
  const pull = await forgeClient(core, projectId, forge).pull(number);
  const { request, sign } = FORGES[forge.kind];
  const it = `The ${request} ${sign}${number}`;
  if (pull.state !== 'open')
    throw new Refusal(409, 'pull_closed', `${it} is ${pull.state}, so it cannot be carried on.`);
  if (pull.fork) {
    const message = `${it} comes from a fork, and a session can push only to ${forge.repository} itself.`;
    throw new Refusal(409, 'from_fork', message);
  }
  const [head, base] = [pull.head.branch, pull.base.branch];
  if ((branch ?? head) !== head || (ref ?? base) !== base)
    throw badBranch(`${it} goes from ${head} into ${base}. Leave out the branch and the ref.`);
  const fault = faultOfName(head);
  if (fault) throw badBranch(`${it} has a branch that Berth cannot use: its name ${fault}.`);
  // The forge has just shown a tip, which a stored copy may lack.
  await core.projects.fetch(projectId);
  if (head === core.projects.mirrorOf(projectId).defaultBranch)
    throw defaultBranchRefused(400, head, `${it} cannot be carried on.`);
  return carriedOn(core, projectId, head, await core.projects.resolveRef(projectId, base), pull);
}

/** Its base commit is where the branch left its base, so that updates and rewinds know whose work is whose. */
async function carriedOn(
  core: Core,
  projectId: string,
  branch: string,
  base: ResolvedRef,
  pull?: Pull,
): Promise<Beginning> {
  const { folder } = core.projects.mirrorOf(projectId);
  const tip = await findCommit(folder, `refs/heads/${branch}`);
  if (!tip) throw new Refusal(409, 'no_branch', `The branch ${branch} has been deleted.`);
  if (base.commit && !(await listBranches(folder)).includes(base.ref))
    throw badBranch(
      `${branch} exists already, so ref must be the branch that it goes into, and "${base.ref}" is none.`,
    );
  const [commit] = base.commit
    ? await gitLines(['merge-base', tip, base.commit], { folder }).catch((error: unknown) => {
        if (error instanceof GitError && error.exitCode === 1) return [];
        throw error;
      })
    : [];
  if (!commit)
    throw badBranch(
      `${branch} shares no history with ${base.ref}. Choose the branch that it goes into, or start from it on a new branch.`,
    );
  await pinCommit(folder, tip);
  const onStored =
    pull &&
    ((sessionId: string): void =>
      savePullRequest(core.database, sessionId, { number: pull.number, url: pull.url }));
  return withCompany(core, projectId, { ...base, commit, branch, branchCommit: tip, onStored });
}

function withCompany({ database }: Core, projectId: string, beginning: Beginning): Beginning {
  const { branch, warning } = beginning;
  if (!branchesOfSessions(database, projectId, 'open').includes(branch)) return beginning;
  const text = `Another session pushes to ${branch} too. When it has, update from that branch before you push.`;
  return { ...beginning, warning: warning ? `${warning}\n${text}` : text };
}
