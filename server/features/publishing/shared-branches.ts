// The project's credential often has rights that a member lacks, so it does not serve for every branch that exists.
import { and, asc, eq } from 'drizzle-orm';
import { roleIn, roleMay } from '@/server/auth/access';
import type { Database } from '@/server/db/database';
import { auditLog } from '@/server/db/schema/audit';
import { findProject } from '@/server/db/projects';
import { findUser } from '@/server/db/users';
import type { Core } from '@/server/feature';
import { forgeClient } from '@/server/features/forge';
import type { Actor } from '@/server/features/forge-accounts';
import { Refusal } from '@/server/platform/refusal';
import { askForHead } from '@/server/projects/fetch-mirror';
import { defaultBranchRefused, isSessionBranch } from '@/server/projects/session-branch';
import type { Publisher } from './hooks';

export const NO_BRANCH_ADVICE = 'Fork the session to get a branch for its work, or download it.';

function madeBranch(database: Database, sessionId: string): boolean {
  const where = and(eq(auditLog.sessionId, sessionId), eq(auditLog.action, 'branch.pushed'));
  const first = database
    .select({ details: auditLog.details })
    .from(auditLog)
    .where(where)
    .orderBy(asc(auditLog.id))
    .get();
  return first !== undefined && first.details?.before === undefined;
}

/** Where a maintainer has chosen another, Berth's default branch is not the remote's. */
async function isRemoteDefault(
  { database, projects }: Core,
  projectId: string,
  branch: string,
): Promise<boolean> {
  const { folder, remote, upstream } = projects.mirrorOf(projectId);
  if (!remote || !findProject(database, projectId)?.defaultBranchChosen) return false;
  return (await askForHead(folder, await upstream.sourceOf(remote), upstream)).includes(
    `ref: refs/heads/${branch}\tHEAD`,
  );
}

/** For a branch that the remote has. */
export async function requireRightToBranch(
  core: Core,
  { session: { id, projectId }, person }: Publisher,
  actor: Actor,
  { branch, overwriting }: { branch: string; overwriting: boolean },
): Promise<void> {
  const { database } = core;
  if (isSessionBranch(branch)) return;
  if (await isRemoteDefault(core, projectId, branch))
    throw defaultBranchRefused(409, branch, NO_BRANCH_ADVICE);
  // The forge itself judges a person's own account.
  if (actor.git || madeBranch(database, id)) return;

  const isProtected = actor.forge?.token
    ? await forgeClient(core, projectId, actor.forge).isProtected(branch)
    : undefined;
  if (isProtected) {
    const message = `${branch} is protected, so the project's credential does not push to it. Link your own account, or fork the session and open a pull request.`;
    throw new Refusal(409, 'protected_branch', message);
  }
  const user = findUser(database, person.id);
  if (
    isProtected === undefined &&
    overwriting &&
    !(user && roleMay(roleIn(database, user, projectId), 'manage'))
  ) {
    const message = `Berth cannot tell whether ${branch} is protected, so only a maintainer may overwrite it.`;
    throw new Refusal(409, 'protected_branch', message);
  }
}
