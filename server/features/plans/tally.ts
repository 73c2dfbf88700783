// Whose approvals count, and whether there are enough.
import type { Author } from '@/lib/protocol/accounts';
import { roleIn } from '@/server/auth/access';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';
import { findProject } from '@/server/db/projects';
import type { SessionRow } from '@/server/db/sessions';
import { findUser, isDisabled } from '@/server/db/users';
import { isApproved, type Plan, readPlan, withoutOpenWidening } from './plan';

export interface Quorum {
  /** At 0 any one approval decides, also the owner's. */
  required: number;
  /** Everyone who owns the session or once did. */
  ownerIds: string[];
  isMember: (userId: string) => boolean;
}

export function requiredApprovals(database: Database, projectId: string): number {
  return findProject(database, projectId)?.planApprovals ?? 0;
}

/** `plan` is for an earlier state of it than the newest. */
export function quorumOf(database: Database, session: SessionRow, plan?: Plan): Quorum {
  const isMember = (userId: string): boolean => {
    const user = isDisabled(database, userId) ? undefined : findUser(database, userId);
    return user !== undefined && roleIn(database, user, session.projectId) !== undefined;
  };
  return {
    required: requiredApprovals(database, session.projectId),
    ownerIds: ownersOf(database, session, plan),
    isMember,
  };
}

/** Whoever takes a session over after its plan was decided had no part in it as an owner, so that decision stands. */
function ownersOf(database: Database, { id, ownerId }: SessionRow, plan?: Plan): string[] {
  const changes = eventsOfTypes(database, id, ['owner.changed']);
  if (!changes[0]) return [ownerId];
  const decidedAt = (plan ?? readPlan(database, id)).rounds.at(-1)?.decision?.seq ?? Infinity;
  return [changes[0].from.id, ...changes.filter(({ seq }) => seq < decidedAt).map(({ to }) => to.id)];
}

/**
 * All who have edited, or asked for wider paths, since the agent last wrote a text of its own. Sending an edit back
 * unchanged clears nobody.
 */
function editorsOf({ versions }: Plan, version: number): string[] {
  let editors: string[] = [];
  for (const [index, made] of versions.slice(0, version).entries()) {
    if (made.person) editors.push(made.person.id);
    else if (made.text !== versions[index - 1]?.text) editors = [];
  }
  return editors;
}

/** Why this person's approval of this version does not count, if it does not. */
export function discount(
  plan: Plan,
  { required, ownerIds }: Quorum,
  version: number,
  userId: string,
): 'owner' | 'editor' | undefined {
  if (required === 0) return undefined;
  if (ownerIds.includes(userId)) return 'owner';
  return editorsOf(plan, version).includes(userId) ? 'editor' : undefined;
}

/** The approval of someone who has since been disabled or has left starts no work. A decision that was made stands. */
export function hasLapsed({ rounds }: Plan, { isMember }: Quorum, userId: string): boolean {
  return !rounds.at(-1)?.decision && !isMember(userId);
}

/** The people whose approvals of the newest version count, each once. `next` is about to approve it. */
export function approvers(plan: Plan, quorum: Quorum, next?: Author): Author[] {
  const version = plan.versions.length;
  const people = plan.remarks.flatMap((remark) =>
    remark.type === 'plan.reviewed' && remark.planVersion === version && remark.decision === 'approve'
      ? [remark.person]
      : [],
  );
  const distinct = new Map([...people, ...(next ? [next] : [])].map((person) => [person.id, person]));
  return [...distinct.values()].filter(
    ({ id }) => !discount(plan, quorum, version, id) && !hasLapsed(plan, quorum, id),
  );
}

/** Whether the session may work outside plan mode, and publish. */
export function hasRequiredApprovals(database: Database, session: SessionRow): boolean {
  if (requiredApprovals(database, session.projectId) === 0) return true;
  const plan = withoutOpenWidening(readPlan(database, session.id));
  const quorum = quorumOf(database, session, plan);
  return isApproved(plan) && approvers(plan, quorum).length >= quorum.required;
}
