import type { Author } from '@/lib/protocol/accounts';
import { agentLabel } from '@/lib/protocol/agents';
import type {
  ApprovalAnswer,
  ApprovalKind,
  ApprovalRequest,
  PendingApproval,
} from '@/lib/protocol/approvals';
import type { EventOf, EventPayload, SessionEvent } from '@/lib/protocol/events';
import { findApproval, findApprovalOfCall } from '@/server/db/approvals';
import type { Database } from '@/server/db/database';
import { eventsBetween, findAgentStart } from '@/server/db/events';
import { orAbort } from '@/server/platform/abort';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import type { SessionLog } from './session-log';

export type Answered = EventOf<'approval.answered'>;

/** What a call puts to a person. `events` is asked for, and stored with the request, only the first time. */
export interface Asking {
  request: Extract<ApprovalRequest, { callId: string }>;
  events?: () => EventPayload[];
}

export function toPending({
  approvalId,
  agentId,
  asker,
  at,
  request,
}: EventOf<'approval.requested'>): PendingApproval {
  return { id: approvalId, kind: request.kind, agentId, asker, at, request };
}

/** A session's waits for a person. They live in the log, so they outlast reloads and restarts. */
export class Waits {
  constructor(
    private readonly database: Database,
    private readonly log: SessionLog,
  ) {}

  /** Gives the approval's id. */
  request(agentId: string, request: ApprovalRequest, before: EventPayload[] = []): string {
    const approvalId = newId();
    const start = findAgentStart(this.database, this.log.sessionId, agentId);
    const asker = start && agentLabel.parse(start.profile);
    this.log.append(agentId, [...before, { type: 'approval.requested', approvalId, request, asker }]);
    return approvalId;
  }

  /** The approval that a call asked for earlier, perhaps before a restart. */
  ofCall(agentId: string, callId: string, kind: ApprovalKind): string | undefined {
    return findApprovalOfCall(this.database, { sessionId: this.log.sessionId, agentId, callId, kind })?.id;
  }

  pending(approvalId: string): EventOf<'approval.requested'> | undefined {
    return this.log.activity.pending.find((event) => event.approvalId === approvalId);
  }

  /** Refuses with 409 unless it still waits. */
  requirePending(approvalId: string): EventOf<'approval.requested'> {
    const pending = this.pending(approvalId);
    if (pending) return pending;
    const answered = this.answerTo(approvalId);
    const message = answered
      ? `${answered.person.name} has already answered this.`
      : 'This needs no answer any more.';
    throw new Refusal(409, 'already_answered', message);
  }

  /** `before` is stored in the same transaction. */
  answer(
    approvalId: string,
    answer: ApprovalAnswer,
    { id, name }: Author,
    before: EventPayload[] = [],
  ): void {
    const { agentId } = this.requirePending(approvalId);
    this.log.append(
      agentId,
      [...before, { type: 'approval.answered', approvalId, answer, person: { id, name } }],
      id,
    );
  }

  answerTo(approvalId: string): Answered | undefined {
    const event = this.#eventAt(findApproval(this.database, approvalId)?.settledSeq);
    return event?.type === 'approval.answered' ? event : undefined;
  }

  /** What the card showed, whether or not it still waits. */
  requestOf(approvalId: string): ApprovalRequest | undefined {
    const event = this.#eventAt(findApproval(this.database, approvalId)?.seq);
    return event?.type === 'approval.requested' ? event.request : undefined;
  }

  withdraw(approvalId: string): void {
    const pending = this.pending(approvalId);
    if (pending) this.log.append(pending.agentId, [{ type: 'approval.withdrawn', approvalId }]);
  }

  withdrawAll(kind: ApprovalKind): void {
    for (const { approvalId, request } of this.log.activity.pending) {
      if (request.kind === kind) this.withdraw(approvalId);
    }
  }

  /** Resolves with the answer, or with nothing if the request is withdrawn. */
  async settled(approvalId: string, signal: AbortSignal): Promise<Answered | undefined> {
    if (this.pending(approvalId)) {
      let unsubscribe = (): void => {};
      const done = new Promise<void>((resolve) => {
        unsubscribe = this.log.subscribe(() => this.pending(approvalId) ?? resolve());
      });
      await orAbort(done, signal).finally(unsubscribe);
    }
    return this.answerTo(approvalId);
  }

  #eventAt(seq: number | null | undefined): SessionEvent | undefined {
    return seq ? eventsBetween(this.database, this.log.sessionId, seq, seq)[0] : undefined;
  }
}
