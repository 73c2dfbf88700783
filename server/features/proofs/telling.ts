// Tells the session of a proof's end, and hands its failures to the agent.
import { MAIN_AGENT } from '@/lib/protocol/events';
import {
  type CheckResult,
  failureOf,
  ON_BASE,
  PROOF_SOURCE,
  shortCommit,
  summaryOf,
} from '@/lib/protocol/proofs';
import { TRIGGER_SOURCE } from '@/lib/protocol/triggers';
import { tailOf } from '@/lib/text/cut';
import { asMaterial } from '@/lib/text/material';
import { systemReminder } from '@/server/agent/reminders';
import { eventsOfTypes } from '@/server/db/events';
import type { Core } from '@/server/feature';
import { prompt } from '@/server/platform/prompts';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import { type ProofRow, proofsOfSession, toProof, updateProof } from './queries';

const MAX_WAKES = 3;
/** For all of a proof's logs together. */
const LOG_CHARS = 8000;

function failedIn({ result: { setup, checks } }: ProofRow): CheckResult[] {
  return [...(setup ? [setup] : []), ...checks].filter(({ status }) => status === 'failed');
}

function failuresOf(row: ProofRow): string {
  const failed = failedIn(row);
  const { problem, notes } = row.result;
  const parts = failed.map((check) => {
    const { name, command, log, onBase } = check;
    const output = tailOf(log.trimEnd(), Math.floor(LOG_CHARS / failed.length));
    const standing = [failureOf(check), ...(onBase ? [ON_BASE[onBase]] : [])].join(' ');
    return `## ${name}\n${standing}\n${asMaterial(`$ ${command}\n${output}`)}`;
  });
  const more = tailOf([...notes, ...(problem ? [problem] : [])].join('\n'), LOG_CHARS / 4);
  const failures = [...parts, ...(more ? [`## Notes\n${asMaterial(more)}`] : [])].join('\n\n');
  return prompt('proofs/failed', { commit: shortCommit(row.commit), failures }).trimEnd();
}

export class Telling implements Extension {
  readonly name = 'proof-failures';
  readonly stage = 'project';
  /** The failures that did not wake the agent. In memory, since every step asks. */
  readonly #held = new WeakMap<Session, { seq: number; text: string }>();

  constructor(private readonly context: Pick<Core, 'database' | 'sessions'>) {}

  attach(session: Session): undefined {
    const [last] = proofsOfSession(this.context.database, session.id, 1);
    if (last?.heldAtSeq) this.#held.set(session, { seq: last.heldAtSeq, text: failuresOf(last) });
  }

  contribute({ session, agentId }: AgentPlace): Contribution {
    if (agentId !== MAIN_AGENT) return {};
    return {
      reminders: [
        ({ reminders, rewoundAt }) => {
          const held = this.#held.get(session);
          const told = Math.max(reminders.get(PROOF_SOURCE)?.seq ?? 0, rewoundAt);
          return held && held.seq > told ? { kind: PROOF_SOURCE, text: held.text } : undefined;
        },
      ],
      receive(receipt) {
        const { message } = receipt;
        if (message.source !== PROOF_SOURCE) return receipt;
        const { text } = systemReminder(PROOF_SOURCE, message.text);
        return { ...receipt, message: { ...message, content: [{ type: 'text', text }] } };
      },
    };
  }

  tell(row: ProofRow, stopped: boolean): void {
    const { database, sessions } = this.context;
    const session = sessions.find(row.sessionId);
    const messageId = `proof-${row.id}`;
    if (!session || session.row.archivedAt || session.log.hasMessage(messageId)) return;
    this.#held.delete(session);
    const { log } = session;
    const news = `Proof of ${shortCommit(row.commit)}. ${summaryOf(toProof(row)).replace(/\.?$/, '.')}`;
    if (row.status === 'passed') return log.notify('info', news);

    const failed = failedIn(row);
    const isLast = proofsOfSession(database, session.id, 1)[0]?.id === row.id;
    const { wakes, mayWake, rewound } = this.#since(row);
    if (stopped || failed.length === 0 || !isLast || rewound) return log.notify('warning', news);
    const text = failuresOf(row);
    const isNew = failed.some(({ onBase }) => onBase !== 'failed');
    if (mayWake && isNew && wakes < MAX_WAKES && !session.authority.obstacleToAgents) {
      log.append(MAIN_AGENT, [{ type: 'message.queued', messageId, text, source: PROOF_SOURCE }]);
      return session.wake();
    }
    const spent = wakes >= MAX_WAKES ? ` The agent has had ${MAX_WAKES} tries, so this needs a person.` : '';
    log.notify('warning', `${news}${spent} The agent gets the failures with its next step.`);
    this.#held.set(session, { seq: log.seq, text });
    updateProof(database, row.id, { heldAtSeq: log.seq });
  }

  /** An agent is woken only for work that a person gave it and did not stop. */
  #since({ sessionId, createdAt }: ProofRow): { wakes: number; mayWake: boolean; rewound: boolean } {
    const events = eventsOfTypes(this.context.database, sessionId, [
      'message.queued',
      'turn.ended',
      'session.forked',
      'session.rewound',
    ]).filter(({ agentId }) => agentId === MAIN_AGENT);
    const asked = events.findLastIndex(
      (event) => event.type === 'message.queued' && (!event.source || event.source === TRIGGER_SOURCE),
    );
    const later = events.slice(asked + 1);
    const calledOff = later.some((event) =>
      event.type === 'turn.ended' ? event.outcome === 'interrupted' : event.type !== 'message.queued',
    );
    return {
      wakes: later.filter((event) => event.type === 'message.queued' && event.source === PROOF_SOURCE).length,
      mayWake: asked >= 0 && !calledOff,
      rewound: events.some(({ type, at }) => type === 'session.rewound' && at >= createdAt),
    };
  }
}
