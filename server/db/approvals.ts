import { and, asc, desc, eq, ne, sql } from 'drizzle-orm';
import type { Author } from '@/lib/protocol/accounts';
import type { ApprovalKind } from '@/lib/protocol/approvals';
import type { EventOf } from '@/lib/protocol/events';
import type { Database } from './database';
import { prepared } from './prepared';
import { toEvent } from './events';
import { users } from './schema/accounts';
import { approvals } from './schema/permissions';
import { projects } from './schema/projects';
import { events, sessions } from './schema/sessions';
import type { SessionRow } from './sessions';
import { onStatement } from './writes';

export type ApprovalRow = typeof approvals.$inferSelect;

export function insertApproval(
  database: Database,
  sessionId: string,
  event: EventOf<'approval.requested'>,
): void {
  const { approvalId: id, agentId, seq, request } = event;
  const callId = 'callId' in request ? request.callId : null;
  const maintainerOnly = 'maintainerOnly' in request && request.maintainerOnly;
  database
    .insert(approvals)
    .values({ id, sessionId, agentId, callId, kind: request.kind, maintainerOnly, status: 'pending', seq })
    .run();
}

export function settleApproval(
  database: Database,
  id: string,
  status: ApprovalRow['status'],
  settledSeq: number,
): void {
  database.update(approvals).set({ status, settledSeq }).where(eq(approvals.id, id)).run();
}

export function findApproval(database: Database, id: string): ApprovalRow | undefined {
  return database.select().from(approvals).where(eq(approvals.id, id)).get();
}

const ofCall = prepared((database) => {
  const where = and(
    eq(approvals.sessionId, sql.placeholder('sessionId')),
    eq(approvals.callId, sql.placeholder('callId')),
    eq(approvals.agentId, sql.placeholder('agentId')),
    eq(approvals.kind, sql.placeholder('kind')),
    ne(approvals.status, 'withdrawn'),
  );
  return database.select().from(approvals).where(where).orderBy(desc(approvals.seq)).prepare();
});

/** The latest that was not withdrawn. */
export function findApprovalOfCall(
  database: Database,
  call: { sessionId: string; agentId: string; callId: string; kind: ApprovalKind },
): ApprovalRow | undefined {
  return ofCall(database).get(call);
}

export interface WaitingApproval {
  event: EventOf<'approval.requested'>;
  session: SessionRow;
  project: { id: string; name: string };
  owner: Author;
}

/** Those of every session, oldest first. */
export function waitingApprovals(database: Database): WaitingApproval[] {
  const rows = database
    .select({
      row: events,
      session: sessions,
      project: { id: projects.id, name: projects.name },
      owner: { id: users.id, name: users.name },
    })
    .from(approvals)
    .innerJoin(events, and(eq(events.sessionId, approvals.sessionId), eq(events.seq, approvals.seq)))
    .innerJoin(sessions, eq(sessions.id, approvals.sessionId))
    .innerJoin(projects, eq(projects.id, sessions.projectId))
    .innerJoin(users, eq(users.id, sessions.ownerId))
    .where(eq(approvals.status, 'pending'))
    .orderBy(asc(events.at), asc(events.seq))
    .all();
  return rows.flatMap(({ row, ...place }) => {
    const event = toEvent(row);
    return event.type === 'approval.requested' ? { event, ...place } : [];
  });
}

/** The writes that can change what waits, or whose review a plan needs. */
const INBOX_WRITES = [
  'INSERT ON approvals',
  'UPDATE ON approvals',
  'DELETE ON approvals',
  "INSERT ON events WHEN new.type IN ('plan.edited', 'plan.reviewed')",
  "UPDATE ON sessions WHEN new.status = 'waiting'",
  'UPDATE ON projects',
];

/** The listener must not use the database. */
export function onApprovalsChange(database: Database, listener: () => void): void {
  for (const write of INBOX_WRITES) onStatement(database, write, 'NULL', listener);
}
