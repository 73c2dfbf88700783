import { approvals } from '@/server/db/schema/permissions';
import { projectMembers, projects } from '@/server/db/schema/projects';
import { sessions } from '@/server/db/schema/sessions';
import { onEvents, onWrite } from '@/server/db/writes';
import type { Core, SharedFeature } from '@/server/feature';
import { modeRoutes } from './mode-routes';
import { PLAN_EVENTS } from './plan';
import { planning } from './planning';
import { planRoutes } from './routes';
import { SessionPolicies } from './session-policies';
import { rememberedBounds, straying } from './straying';
import { stoppingWidenings } from './widening';

export { nearestAllowed } from './allowed-modes';
export { requirePlanApprovals } from './session-policies';
export { planContract } from './contract';
export { approvedPaths, approvedPlanText, planReminder, readPlan } from './plan';
export type { SessionPolicies } from './session-policies';
export { approvers, discount, hasRequiredApprovals, quorumOf, requiredApprovals } from './tally';

/** Plans and their review, and the modes that a session may be in. */
export function plansFeature(core: Core): SharedFeature<SessionPolicies> {
  const policies = new SessionPolicies(core.database, core.ruleBook);
  const boundsOf = rememberedBounds(core.database);
  announceChanges(core);
  return {
    service: policies,
    extensions: [planning(core.database, boundsOf), straying(boundsOf), stoppingWidenings(core.database)],
    routes: [...modeRoutes({ ...core, policies }), ...planRoutes(core)],
    // The last server may have stopped between a change of policy and its last session.
    start: () => policies.enforce(core.sessions),
  };
}

function announceChanges({ database, live }: Core): void {
  const ofSession = live.announcer('/sessions/{id}/plan');
  onEvents(database, PLAN_EVENTS, ofSession);
  onWrite(database, sessions.id, ofSession);
  onWrite(database, approvals.sessionId, ofSession);
  // A project says how many approvals a plan needs, and whose count.
  const ofProject = live.announcer('/sessions/{id}/plan', 'project:view');
  onWrite(database, projects.id, ofProject);
  onWrite(database, projectMembers.projectId, ofProject);
}
