import type { Author } from '@/lib/protocol/accounts';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { findProject, setPlanApprovals } from '@/server/db/projects';
import { findSession, sessionIdsWithStatus } from '@/server/db/sessions';
import type { Sessions } from '@/server/session/sessions';
import { Review } from './review';
import type { SessionPolicies } from './session-policies';

interface Dependencies {
  database: Database;
  sessions: Sessions;
  policies: SessionPolicies;
}

/** Sets how many approvals a project's plans need. It holds at once, for the sessions that exist too. */
export function requirePlanApprovals(
  { database, sessions, policies }: Dependencies,
  projectId: string,
  required: number,
  person: Author,
): void {
  const project = findProject(database, projectId);
  if (!project || project.planApprovals === required) return;
  database.transaction(() => {
    setPlanApprovals(database, projectId, required);
    recordAudit(database, {
      category: 'settings',
      action: 'plan-approvals.changed',
      subject: `Approvals that a plan needs: ${required}`,
      person,
      projectId,
      details: { before: project.planApprovals, after: required },
    });
  });
  policies.enforce(sessions, person.id);

  for (const id of sessionIdsWithStatus(database, ['waiting'])) {
    const session = findSession(database, id)?.projectId === projectId ? sessions.find(id) : undefined;
    if (!session?.log.activity.pending.some(({ request }) => request.kind === 'plan')) continue;
    const text = `${person.name} changed the number of approvals that a plan needs to ${required}.`;
    session.log.append(MAIN_AGENT, [{ type: 'notice.posted', level: 'info', text }], person.id);
    new Review(database, session).recount();
  }
}
