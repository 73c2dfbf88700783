// What a session's events leave in the audit log.
import type { Author } from '@/lib/protocol/accounts';
import type { EventOf, PayloadOf } from '@/lib/protocol/events';
import { cutLine } from '@/lib/text/cut';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { findSession, type SessionRow } from '@/server/db/sessions';
import { findUser } from '@/server/db/users';
import { withoutKeys } from '@/server/secrets/scanner';

const MAX_TEXT_CHARS = 4000;
const NAMING_FIELDS = ['command', 'file_path', 'notebook_path', 'url', 'query', 'skill', 'pattern', 'path'];

type DecisionType = 'tool.started' | 'tool.refused' | 'network.decided';
export type Decided = PayloadOf<DecisionType>;

/** The command, path or host that a decision was about. */
export function subjectOf(event: Decided): string {
  if (event.type === 'network.decided') return `${event.host}:${event.port}`;
  const input = new Map(Object.entries(event.judged.input ?? {}));
  const named = NAMING_FIELDS.map((field) => input.get(field)).filter((value) => typeof value === 'string');
  return named.join(' in ') || (event.paths[0] ?? event.name);
}

export function auditDecision(database: Database, session: SessionRow, event: EventOf<DecisionType>): void {
  const { outcome, person, rule, layer, hook, by, mode, reason } = event.decision;
  const otherRules = event.decision.otherRules?.map((other) => `${other.rule} in the ${other.layer} layer`);
  const tool = event.type === 'network.decided' ? undefined : event.name;
  recordAudit(database, {
    ...placeOf(session, event),
    action: `${tool ? 'call' : 'connection'}.${outcome === 'allow' ? 'allowed' : 'denied'}`,
    subject: withoutKeys(cutLine(subjectOf(event), MAX_TEXT_CHARS)),
    outcome,
    person,
    rule,
    layer,
    details: {
      tool,
      by,
      hook,
      mode,
      otherRules,
      agent: event.agentId,
      reason: reason && withoutKeys(cutLine(reason, MAX_TEXT_CHARS)),
    },
  });
}

/** Comes before the session's row is updated, since that holds the policy until now. */
export function auditPolicy(database: Database, session: SessionRow, event: EventOf<'stance.changed'>): void {
  const before = findSession(database, session.id) ?? session;
  if (policyInWords(before) === policyInWords(event)) return;
  recordAudit(database, {
    ...placeOf(session, event),
    action: before.mode === event.mode ? 'switches.changed' : 'mode.changed',
    subject: policyInWords(event),
    person: event.person,
    details: { before: policyInWords(before) },
  });
}

export function auditNextMode(
  database: Database,
  session: SessionRow,
  event: EventOf<'plan.configured'>,
): void {
  recordAudit(database, {
    ...placeOf(session, event),
    action: 'mode.planned',
    subject: `${event.nextMode}, once the plan is approved`,
    person: personOf(database, event),
  });
}

function personOf(database: Database, { userId }: { userId?: string }): Author | undefined {
  return userId === undefined ? undefined : findUser(database, userId);
}

function policyInWords({
  mode,
  readOnly,
  offline,
}: Pick<SessionRow, 'mode' | 'readOnly' | 'offline'>): string {
  return [mode, readOnly && 'read-only', offline && 'offline'].filter(Boolean).join(', ');
}

function placeOf({ id, projectId, ownerId }: SessionRow, { at, seq }: { at: string; seq: number }) {
  return { category: 'decision', at, seq, sessionId: id, projectId, ownerId } as const;
}
