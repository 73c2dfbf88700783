import pLimit from 'p-limit';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { StopCause } from '@/server/agent/agent';
import { delivery } from '@/server/agent/inbox';
import { lossOfRights, obstacleToWork } from '@/server/auth/access';
import type { Database } from '@/server/db/database';
import { lastRequester, lastSeqOfTypes } from '@/server/db/events';
import type { SessionRow } from '@/server/db/sessions';
import type { Entry, SessionLog } from '@/server/log/session-log';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import type { Agents } from './agents';
import type { Workspace } from './workspace';

interface GovernedSession {
  readonly id: string;
  readonly row: SessionRow;
  readonly log: SessionLog;
  readonly agents: Agents;
  readonly workspace: Workspace;
  readonly closed: boolean;
  stop(by: StopCause): Promise<void>;
}

/**
 * For whom a session's agents work, and whether they still may. They work for the person whose message one of them
 * took last, also when a job, mail or a restart wakes them.
 */
export class Authority {
  readonly #enders: (() => Promise<unknown>)[] = [];
  #requesterId?: string;
  /** What the chat has been told since a person last wrote. */
  #told?: string;
  readonly #inTurn = pLimit(1);
  #orphaned = false;

  constructor(
    private readonly database: Database,
    private readonly session: GovernedSession,
  ) {
    const { id, log } = session;
    // Those who wrote the conversation that a fork has copied have asked for nothing in the fork.
    const forkedAt = lastSeqOfTypes(database, id, MAIN_AGENT, ['session.forked'], log.seq) ?? 0;
    this.#requesterId = lastRequester(database, id, forkedAt)?.id;
    log.subscribe((frame) => {
      if (frame.type === 'session.forked') this.#requesterId = undefined;
      if (frame.type === 'message.queued' && frame.author) this.#told = undefined;
      if (frame.type === 'message.delivered' && frame.author && !frame.withheld)
        this.#requesterId = frame.author.id;
    });
  }

  /** The person whom the work that is under way is for. */
  get requesterId(): string | undefined {
    return this.#requesterId;
  }

  /** Why nothing may run for this person. Without one, why nothing may run at all. */
  obstacle(personId?: string): string | undefined {
    return obstacleToWork(this.database, this.session.row, personId);
  }

  /** For what a request would do in the owner's name. */
  requireOwner(): void {
    const obstacle = this.obstacle();
    if (obstacle) throw new Refusal(409, 'no_authority', obstacle);
  }

  /** Why no agent may take a step. A message that waits is about to make its author the one whom they work for. */
  get obstacleToAgents(): string | undefined {
    const waiting = this.session.log.activity.queued.findLast(({ author }) => author);
    return this.obstacle(waiting?.author?.id ?? this.#requesterId);
  }

  /** Asked before each step of each agent. If the answer is no, the chat says why. */
  allowsStep(): boolean {
    this.withholdMessages();
    const obstacle = this.obstacleToAgents;
    if (obstacle) this.tell(obstacle);
    return obstacle === undefined;
  }

  /** Takes the messages of those who may no longer drive out of every inbox. They stay in the chat. */
  withholdMessages(): void {
    const { log, row } = this.session;
    const entries = log.activity.queued.flatMap((message): Entry[] => {
      const loss = message.author && lossOfRights(this.database, row, message.author.id);
      if (!loss) return [];
      const text = `${loss}, so the agent did not get their message.`;
      return [
        [message.agentId, { ...delivery(message), content: [], withheld: true }],
        [message.agentId, { type: 'notice.posted', level: 'warning', text }],
      ];
    });
    log.appendAll(entries);
  }

  /** Says in the chat why work has stopped, once for all that stops together. */
  tell(text: string): void {
    if (this.#told === text) return;
    this.session.log.notify('warning', text);
    this.#told = text;
  }

  /** For what runs outside a turn: `end` is to end whatever has met an obstacle. */
  onEnforce(end: () => Promise<unknown>): void {
    this.#enders.push(end);
  }

  /** Ends what runs for a person who has lost the right to it. Never rejects. */
  enforce(): Promise<void> {
    return this.#inTurn(() => this.#endForbidden()).catch((error: unknown) => {
      if (!this.session.closed)
        logger.error({ err: error, session: this.session.id }, 'Forbidden work could not be ended');
    });
  }

  async #endForbidden(): Promise<void> {
    const { session } = this;
    if (session.closed) return;
    const busy = session.agents.withWork().length > 0;
    this.withholdMessages();
    // A turn that has not taken its message yet is for that message's author.
    const { agentsInTurn } = session.log.activity;
    const stepping = agentsInTurn.some((id) => session.agents.viewOf(id).state.awaitsReply);
    const obstacle = stepping ? this.obstacle(this.#requesterId) : this.obstacleToAgents;
    if (busy && obstacle) {
      this.tell(obstacle);
      await session.stop('authority');
    }
    const ends = await Promise.allSettled(this.#enders.map((end) => end()));

    const wasOrphaned = this.#orphaned;
    this.#orphaned = this.obstacle() !== undefined;
    // Commands can leave processes behind that are no jobs.
    if (this.#orphaned && !wasOrphaned && session.workspace.state.phase === 'running')
      await session.workspace.stopAgents();
    for (const end of ends) if (end.status === 'rejected') throw end.reason;
  }
}
