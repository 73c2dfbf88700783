import { type AgentProfile, TASK_SOURCE } from '@/lib/protocol/agents';
import { type EventPayload, MAIN_AGENT } from '@/lib/protocol/events';
import type { StopCause } from '@/server/agent/agent';
import { delivery } from '@/server/agent/inbox';
import type { Database } from '@/server/db/database';
import { findAgentStart, lastSeqOfTypes } from '@/server/db/events';
import type { Entry, SessionLog } from '@/server/log/session-log';
import { newId } from '@/server/platform/ids';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import { AgentRunner, type AgentSetup, type AgentView } from './agent-runner';

export type SetUpAgent = (agentId: string, profile?: AgentProfile) => AgentSetup;

interface NewAgent {
  starterId: string;
  /** The starter's call that waits for it. */
  callId?: string;
  profile: AgentProfile;
  task: string;
  /** Events of the new agent, which are stored with its start. */
  events?: (agentId: string) => EventPayload[];
}

/** A session's agents. Each is read from the log when it first has work. */
export class Agents {
  readonly #runners = new Map<string, AgentRunner>();
  #closed = false;
  #halt?: Promise<unknown>;

  constructor(
    private readonly database: Database,
    private readonly log: SessionLog,
    private readonly setUp: SetUpAgent,
  ) {}

  /** Stores a new agent and its task, and gives its id. */
  start({ starterId, callId, profile, task, events }: NewAgent): string {
    const startedId = newId();
    this.log.appendAll([
      [starterId, { type: 'agent.started', startedId, callId, profile }],
      ...(events?.(startedId) ?? []).map((event): Entry => [startedId, event]),
      [startedId, { type: 'message.queued', messageId: newId(), text: task, source: TASK_SOURCE }],
    ]);
    return startedId;
  }

  /** Runs an agent until it has no more work, and then lets it go. */
  async runToEnd(agentId: string): Promise<void> {
    if (this.#closed || this.hasEnded(agentId)) return;
    const runner = this.#runner(agentId);
    runner.wake();
    await runner.idle();
    await this.#dismiss(agentId);
  }

  /** Whether this agent worked for one call, and will never take another message. */
  hasEnded(agentId: string): boolean {
    if (this.#runners.has(agentId)) return false;
    const { database, log } = this;
    const start = findAgentStart(database, log.sessionId, agentId);
    if (start?.callId === undefined) return false;
    const hadTurn = lastSeqOfTypes(database, log.sessionId, agentId, ['turn.ended'], log.seq) !== undefined;
    return hadTurn || this.#runner(start.agentId).delegateOf(start.callId) !== agentId;
  }

  get main(): AgentView {
    return this.viewOf(MAIN_AGENT);
  }

  viewOf(agentId: string): AgentView {
    return this.#runner(agentId).agent;
  }

  /** Starts every agent that has a message to take or a turn to resume. */
  wake(): void {
    if (this.#halt) return;
    for (const agentId of this.withWork()) {
      if (this.hasEnded(agentId))
        this.#wrapUp(agentId).catch((error: unknown) =>
          logger.error({ err: error }, 'An agent could not be ended'),
        );
      else this.#runner(agentId).wake();
    }
  }

  /** Resolves once the end of every turn is stored. */
  async stop(by?: StopCause): Promise<void> {
    if (this.#halt) await this.#halt;
    const stopping = this.withWork().map((agentId) =>
      this.hasEnded(agentId) ? this.#wrapUp(agentId) : this.#runner(agentId).stop(by),
    );
    await Promise.all(stopping);
  }

  /** For a rewind: no turn runs during the work, and afterwards the main agent is read from the log anew. */
  async whileHalted<Result>(work: () => Promise<Result>): Promise<Result> {
    while (!this.#halt && this.withWork().length > 0) await this.stop();
    if (this.#halt) throw new Refusal(409, 'rewinding', 'The session is being rewound already.');
    const result = Promise.resolve().then(work);
    this.#halt = Promise.allSettled([result]).then(async () => {
      await this.#runners.get(MAIN_AGENT)?.dismiss();
      this.#runners.delete(MAIN_AGENT);
      this.#halt = undefined;
      this.wake();
    });
    await this.#halt;
    return result;
  }

  /** Whether it is in a turn, or has a message to take. */
  hasWork(agentId: string): boolean {
    return this.withWork().includes(agentId);
  }

  /** Stops one agent and ends what extensions keep for it. Another message would load it again. */
  async release(agentId: string): Promise<void> {
    while (this.hasWork(agentId)) await this.#runner(agentId).stop();
    await this.#dismiss(agentId);
  }

  /** Halts them without ending their turns. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#runners.values()].map((runner) => runner.close()));
  }

  withWork(): string[] {
    if (this.#closed) return [];
    const { agentsInTurn, queued } = this.log.activity;
    return [...new Set([...agentsInTurn, ...queued.map(({ agentId }) => agentId)])];
  }

  #runner(agentId: string): AgentRunner {
    const loaded = this.#runners.get(agentId);
    if (loaded) return loaded;
    const start = findAgentStart(this.database, this.log.sessionId, agentId);
    if (!start && agentId !== MAIN_AGENT) throw new Error(`The session has no agent ${agentId}.`);
    const runner = new AgentRunner(this.log, this.setUp(agentId, start?.profile));
    this.#runners.set(agentId, runner);
    return runner;
  }

  /** A turn or a message of an agent that nobody waits for would keep the session running for ever. */
  async #wrapUp(agentId: string): Promise<void> {
    if (this.log.activity.agentsInTurn.includes(agentId)) await this.#runner(agentId).stop();
    await this.#dismiss(agentId);
  }

  async #dismiss(agentId: string): Promise<void> {
    if (this.#closed) return;
    const runner = this.#runners.get(agentId);
    this.#runners.delete(agentId);
    const unread = this.log.activity.queued.filter((message) => message.agentId === agentId);
    this.log.append(
      agentId,
      unread.map((message) => ({ ...delivery(message), content: [] })),
    );
    await runner?.dismiss();
  }
}
