import type { Core, SharedFeature } from '@/server/feature';
import { modeRoutes } from './mode-routes';
import { planning } from './planning';
import { planRoutes } from './routes';
import { SessionPolicies } from './session-policies';

export { nearestAllowed } from './allowed-modes';
export { requirePlanApprovals } from './session-policies';
export { approvedPlanText, planReminder, readPlan } from './plan';
export type { SessionPolicies } from './session-policies';
export { approvers, discount, hasRequiredApprovals, quorumOf, requiredApprovals } from './tally';

/** Plans and their review, and the modes that a session may be in. */
export function plansFeature(core: Core): SharedFeature<SessionPolicies> {
  const policies = new SessionPolicies(core.database, core.ruleBook);
  return {
    service: policies,
    extensions: [planning(core.database)],
    routes: [...modeRoutes({ ...core, policies }), ...planRoutes(core)],
    // The last server may have stopped between a change of policy and its last session.
    start: () => policies.enforce(core.sessions),
  };
}
