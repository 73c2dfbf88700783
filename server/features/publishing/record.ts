import type { Author } from '@/lib/protocol/accounts';
import { type NewAuditEntry, recordAudit } from '@/server/db/audit';
import type { SessionRow } from '@/server/db/sessions';
import type { Core } from '@/server/feature';

export interface RecordedAction extends Pick<NewAuditEntry, 'action' | 'subject' | 'details'> {
  /** Follows the person's name in the transcript. */
  told?: string;
  /** A tool of the agent did it for the person. */
  byAgent?: boolean;
}

/** Puts what a person did with a session's work in the audit log, and in its transcript. */
export function recordAction(
  { database, sessions }: Pick<Core, 'database' | 'sessions'>,
  { id, projectId }: SessionRow,
  person: Author,
  { told, byAgent, ...entry }: RecordedAction,
): void {
  const details = byAgent ? { ...entry.details, byAgent } : entry.details;
  recordAudit(database, { category: 'publish', ...entry, details, person, projectId, sessionId: id });
  if (!told) return;
  const text = `${byAgent ? `For ${person.name}, the agent` : person.name} ${told}`;
  sessions.find(id)?.log.notify('info', text, person.id);
}
