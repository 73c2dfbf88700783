import type { EventOf, SessionEvent } from '@/lib/protocol/events';
import { insertApproval, settleApproval } from '@/server/db/approvals';
import { type NewAuditEntry, recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { markSent } from '@/server/db/images';
import { insertMessage, markDelivered } from '@/server/db/inbox';
import { insertModelCall } from '@/server/db/model-calls';
import { type SessionRow, updateSession } from '@/server/db/sessions';
import { saveTask, saveTeammate } from '@/server/db/team';
import { auditDecision, auditNextMode, auditPolicy } from './audit-entries';

/** Keeps the tables that exist to be queried in step with the log. Runs in the event's transaction. */
export function project(database: Database, session: SessionRow, event: SessionEvent): void {
  switch (event.type) {
    case 'command.answered':
      insertMessage(database, session.id, event.messageId, event.seq);
      return markDelivered(database, session.id, event.messageId);
    case 'message.queued':
      if (event.images) markSent(database, event.images);
      return insertMessage(database, session.id, event.messageId, event.seq);
    case 'message.delivered':
      return markDelivered(database, session.id, event.messageId);
    case 'approval.requested':
      return insertApproval(database, session.id, event);
    case 'approval.answered':
      return settleApproval(database, event.approvalId, 'answered', event.seq);
    case 'approval.withdrawn':
      return settleApproval(database, event.approvalId, 'withdrawn', event.seq);
    case 'stance.changed': {
      const { mode, readOnly, offline } = event;
      auditPolicy(database, session, event);
      return updateSession(database, session.id, { mode, readOnly, offline });
    }
    case 'task.changed':
      return saveTask(database, session.id, event.task);
    case 'teammate.changed':
      return saveTeammate(database, session.id, event.teammate);
    case 'owner.changed':
      return updateSession(database, session.id, { ownerId: event.to.id });
    case 'plan.configured':
      return auditNextMode(database, session, event);
    case 'model.chosen':
      return updateSession(database, session.id, { endpointId: event.endpointId, modelSize: event.size });
    case 'tool.started':
    case 'tool.refused':
    case 'network.decided':
      return auditDecision(database, session, event);
    case 'plan.proposed':
    case 'plan.edited':
    case 'plan.reviewed':
    case 'plan.decided':
      return projectPlanEvent(database, session, event);
    case 'model.replied':
    case 'usage.metered':
      return insertModelCall(database, {
        sessionId: session.id,
        projectId: session.projectId,
        userId: session.ownerId,
        agentId: event.agentId,
        endpointId: event.endpointId,
        model: event.model,
        at: event.at,
        ...event.usage,
      });
    default:
      return;
  }
}

type PlanEvent = EventOf<'plan.proposed' | 'plan.edited' | 'plan.reviewed' | 'plan.decided'>;

/** Audits a review's steps. An entry outlives its session, so it leaves out the title. */
function projectPlanEvent(database: Database, session: SessionRow, event: PlanEvent): void {
  const { at, seq, planVersion: version } = event;
  const audit = (entry: Partial<NewAuditEntry> & { action: string }): void =>
    recordAudit(database, {
      category: 'plan',
      subject: `Version ${version} of the plan`,
      at,
      seq,
      projectId: session.projectId,
      sessionId: session.id,
      ...entry,
    });

  switch (event.type) {
    case 'plan.proposed':
      return audit({
        action: 'plan.proposed',
        person: event.person,
        details: { version, paths: event.paths },
      });
    case 'plan.edited':
      return audit({ action: 'plan.edited', person: event.person, details: { version, paths: event.paths } });
    case 'plan.reviewed': {
      const { person, decision, comment } = event;
      return audit({ action: 'plan.reviewed', person, details: { version, decision, comment } });
    }
    case 'plan.decided':
      return audit({ action: `plan.${event.outcome}`, person: event.person, details: { version } });
  }
}
