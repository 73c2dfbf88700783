import type { EventOf } from '@/lib/protocol/events';
import { type NewAuditEntry, recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import type { SessionRow } from '@/server/db/sessions';

type PlanEvent = EventOf<'plan.proposed' | 'plan.edited' | 'plan.reviewed' | 'plan.decided'>;

/** Audits a review's steps. An entry outlives its session, so it leaves out the title. */
export function projectPlanEvent(database: Database, session: SessionRow, event: PlanEvent): void {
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
      return audit({ action: 'plan.proposed', details: { version } });
    case 'plan.edited':
      return audit({ action: 'plan.edited', person: event.person, details: { version } });
    case 'plan.reviewed': {
      const { person, decision, comment } = event;
      return audit({ action: 'plan.reviewed', person, details: { version, decision, comment } });
    }
    case 'plan.decided':
      return audit({ action: `plan.${event.outcome}`, person: event.person, details: { version } });
  }
}
