import type { Author } from '@/lib/protocol/accounts';
import { addUsage, NO_USAGE } from '@/lib/protocol/content';
import { isReadOnly } from '@/lib/protocol/permissions';
import type { NewTask, ShutdownCause, Task, Teammate, TeammateStatus, TeamState } from '@/lib/protocol/team';
import type { Database } from '@/server/db/database';
import { usageByAgent } from '@/server/db/model-calls';
import type { Entry } from '@/server/log/session-log';
import { newId } from '@/server/platform/ids';
import { archived } from '@/server/session/archived-workspace';
import type { Session } from '@/server/session/session';
import { Board, type Member } from './board';
import { note } from './mail';
import { isPaused } from './queries';
import { Roster, teammateChanged, THE_LEAD } from './roster';
import { Worktrees } from './worktree-script';

/** One session's team. All that it knows is in the log, so it is the same after a restart. */
export class Team {
  readonly board: Board;
  readonly roster: Roster;
  readonly worktrees: Worktrees;
  /** Teammates that a person is stopping, which must be given no more work. */
  readonly stopping = new Set<string>();
  readonly #finishing = new Map<string, Promise<unknown>>();

  constructor(
    readonly database: Database,
    readonly session: Session,
  ) {
    this.board = new Board(database, session.log);
    this.roster = new Roster(database, session);
    this.worktrees = new Worktrees(session);
  }

  /** By Stop, until a person's next message. */
  get stopped(): boolean {
    return isPaused(this.database, this.session.id);
  }

  /** Whether nobody is to be given work. */
  get paused(): boolean {
    return this.stopped || this.session.authority.obstacleToAgents !== undefined;
  }

  state(): TeamState {
    const spent = usageByAgent(this.database, this.session.id);
    const teammates = this.roster.all().map((teammate) => ({
      ...teammate,
      status: this.statusOf(teammate),
      taskId: this.board.heldBy(teammate.name)?.id ?? null,
      usage: spent.find(({ agentId }) => agentId === teammate.id)?.usage ?? NO_USAGE,
    }));
    const leadUsage = spent
      .filter(({ agentId }) => !teammates.some(({ id }) => id === agentId))
      .reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE);
    return { paused: this.paused, leadUsage, teammates };
  }

  statusOf({ id, shutDown }: Teammate): TeammateStatus {
    if (shutDown) return 'shut_down';
    if (this.session.log.activity.pending.some(({ agentId }) => agentId === id)) return 'waiting';
    return this.session.agents.hasWork(id) ? 'working' : 'idle';
  }

  /** Stores the entries together, and wakes whoever has mail among them. */
  post(entries: Entry[], userId?: string): void {
    this.session.log.appendAll(entries, userId);
    this.session.wake();
  }

  /** In a read-only session nothing can be changed, so a task needs no worktree. */
  claim(taskId: string, member: Member, more?: Entry[]): Task {
    const branch = isReadOnly(this.session.policy) ? null : this.worktrees.branchFor(taskId);
    return this.board.claim(taskId, member, branch, more);
  }

  /** The completion of a member's task. It outlasts a turn that is stopped, since Stop does not cut a merge short. */
  finish<Result>({ id }: Member, work: Promise<Result>): Promise<Result> {
    this.#finishing.set(id, Promise.allSettled([work]));
    return this.session.workspace.lock.finish(work);
  }

  async finished({ id }: Member): Promise<void> {
    await this.#finishing.get(id);
  }

  /** Makes sure of the worktree. A task that can have none goes back, or its holder could take no further step. */
  async enter(task: Task, member: Member): Promise<void> {
    if (!task.branch || isReadOnly(this.session.policy)) return;
    try {
      await this.worktrees.open(task);
    } catch (error) {
      const holds = !this.session.closed && this.board.heldBy(member.name)?.id === task.id;
      // A teammate's task goes back as it fails, or it would claim the same one again at once.
      if (holds && member.id === THE_LEAD.id) this.board.setBack(task.id, 'pending', member, member);
      throw error;
    }
  }

  /** A person's task. */
  addTask(task: NewTask, userId: string): Task {
    if (this.session.row.archivedAt) throw archived();
    return this.board.add(task, { id: THE_LEAD.id, userId });
  }

  /** What marks a teammate as shut down, and puts its tasks back on the board. */
  shutdownOf(teammate: Teammate, shutDown: ShutdownCause): Entry[] {
    const ended = { ...teammate, shutDown, planRequestId: null, shutdownRequestId: null };
    return [teammateChanged(ended), ...this.board.releaseOf(teammate)];
  }

  /** A person's message, which also brings back a teammate that has shut down. */
  tell(
    teammate: Teammate,
    { text, id: messageId = newId() }: { text: string; id?: string },
    author: Author,
  ): string {
    if (this.session.log.hasMessage(messageId)) return messageId;
    if (this.session.row.archivedAt) throw archived();
    if (teammate.shutDown) this.roster.requireRoom();
    const revival = teammate.shutDown ? [teammateChanged({ ...teammate, shutDown: null })] : [];
    this.post([...revival, [teammate.id, { type: 'message.queued', messageId, text, author }]], author.id);
    return messageId;
  }

  /** Its task goes back only once it has stopped, so that two agents never share a worktree. */
  async stop(teammate: Teammate, person: Author): Promise<void> {
    this.stopping.add(teammate.id);
    try {
      await this.session.agents.release(teammate.id);
      await this.finished(teammate);
      const now = this.roster.byId(teammate.id);
      if (!now || now.shutDown || this.session.closed) return;
      const news = this.paused
        ? []
        : [
            note(
              THE_LEAD,
              `A person stopped ${now.name}. Any task that it held is back on the board. Do not replace it unless you are asked to.`,
            ),
          ];
      this.session.log.appendAll(this.shutdownOf(now, 'stopped'), person.id);
      this.post(news);
    } finally {
      this.stopping.delete(teammate.id);
    }
  }
}
