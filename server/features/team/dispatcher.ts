// Keeps a team at work. Whenever the log changes it compares how things stand with how they should, so that a
// restart needs no path of its own.
import { textOf } from '@/lib/protocol/content';
import { type EventOf, type EventType, MAIN_AGENT } from '@/lib/protocol/events';
import { isCapCode } from '@/lib/protocol/spending';
import type { Teammate } from '@/lib/protocol/team';
import { cutMiddle } from '@/lib/text/cut';
import { asMaterial } from '@/lib/text/material';
import { logger } from '@/server/platform/logger';
import type { Member } from './board';
import { note } from './mail';
import { lastEventOf } from './queries';
import { THE_LEAD } from './roster';
import type { Team } from './team';
import { boardSummary, taskInFull } from './wording';

const OCCASIONS: EventType[] = [
  'turn.ended',
  'message.queued',
  'task.changed',
  'teammate.changed',
  'stance.changed',
  'owner.changed',
];
const BOARD_TOOLS = ['TaskCreate', 'TaskUpdate'];
const LAST_WORDS_CHARS = 2000;
/** A timer cannot span a month, and stands still while the machine sleeps. */
const LONGEST_WAIT_MS = 60 * 60_000;
const CAP_RAISED = 'A spending cap interrupted the team, and allows more now. Carry on with your work.';

function untilNextMonthMs(): number {
  const now = new Date();
  return Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1) - now.getTime();
}

export class Dispatcher {
  readonly #unsubscribe: () => void;
  /** Those whose jobs and the like are yet to be ended. */
  readonly #inService = new Set<string>();
  #due = false;
  #timer?: NodeJS.Timeout;
  #letGo?: () => void;
  /** Time that the team has waited at a cap does not count as idle. */
  #resumedAt = 0;

  constructor(
    private readonly team: Team,
    private readonly idleMs: number,
    private readonly hasBudget: () => boolean,
  ) {
    const { log } = team.session;
    team.session.onStop(() => team.stopped || log.append(MAIN_AGENT, [{ type: 'team.paused' }]));
    this.#unsubscribe = log.subscribe((frame) => {
      const editedBoard = frame.type === 'tool.finished' && BOARD_TOOLS.includes(frame.name);
      if (editedBoard || OCCASIONS.some((type) => type === frame.type)) this.soon();
    });
    this.soon();
  }

  close(): void {
    this.#unsubscribe();
    clearTimeout(this.#timer);
  }

  /** A microtask comes before any request is answered, so nobody sees the session idle between two tasks. */
  soon(): void {
    if (this.#due) return;
    this.#due = true;
    queueMicrotask(() => {
      this.#due = false;
      try {
        if (!this.team.session.closed) this.#dispatch();
      } catch (error) {
        logger.error({ err: error, session: this.team.session.id }, 'A team could not be given its work');
      }
    });
  }

  #dispatch(): void {
    const { team } = this;
    const { paused } = team;
    const capped = this.#stoppedByCap();
    if (capped.length > 0 && !paused && this.hasBudget()) {
      this.#resumedAt = Date.now();
      return team.post(capped.map((member) => note(member, CAP_RAISED)));
    }
    for (const teammate of team.roster.all()) {
      if (!teammate.shutDown) this.#inService.add(teammate.id);
      if (team.session.agents.hasWork(teammate.id) || team.stopping.has(teammate.id)) continue;
      if (teammate.shutDown) this.#putAway(teammate);
      else if (capped.length === 0) this.#occupy(teammate, paused);
    }
    // A teammate that is being stopped still holds its task, which another may be about to claim.
    if (!paused && team.stopping.size === 0) this.#reportIfQuiet();
    this.#keepWatch(this.#dueInMs(capped));
  }

  /** While there are any, the team waits as it is: each keeps its task, and nobody shuts down. */
  #stoppedByCap(): Member[] {
    const { roster, session, stopping } = this.team;
    const active = roster.active();
    if (active.length === 0) return [];
    return [THE_LEAD, ...active].filter(
      (member) =>
        !session.agents.hasWork(member.id) &&
        !stopping.has(member.id) &&
        isCapCode(this.#lastEnd(member)?.error?.code),
    );
  }

  #occupy(teammate: Teammate, paused: boolean): void {
    const { team } = this;
    const end = this.#lastEnd(teammate);
    // A request that is tried again can be the first to find that a person has lost access.
    const interrupted = end?.outcome === 'interrupted' || end?.error?.code === 'no_authority';
    if (end?.error && !interrupted && end.error.code !== 'step_limit') {
      const news = note(
        THE_LEAD,
        `${teammate.name} failed and has shut down: ${end.error.message}\n\nAny task that it held is back on the board, with the work so far in its worktree.`,
      );
      return team.post([...team.shutdownOf(teammate, 'failed'), ...(paused ? [] : [news])]);
    }
    if (!paused && interrupted)
      return team.post([
        note(
          teammate,
          'A person stopped the team, and has now let it go on. Carry on with your work, if you had any.',
        ),
      ]);
    const next = paused || !this.#mayClaim(teammate) ? undefined : team.board.nextFor(teammate.name);
    if (next) {
      team.claim(next.id, teammate, [
        note(teammate, `You have claimed a task. Do it now.\n\n${taskInFull(next)}`),
      ]);
      team.session.wake();
    } else if (this.#idleLeftMs(teammate) <= 0) team.post(team.shutdownOf(teammate, 'idle'));
  }

  #mayClaim({ name, needsPlan }: Teammate): boolean {
    const { session, board } = this.team;
    // The rest of the lead's reply may be what gives the new tasks their order.
    const drafting = (): boolean =>
      session.agents.hasWork(MAIN_AGENT) &&
      [...session.agents.main.state.openCalls.values()].some(({ call }) => BOARD_TOOLS.includes(call.name));
    return !needsPlan && session.policy.mode !== 'plan' && !board.heldBy(name) && !drafting();
  }

  /** The lead is woken once when all have come to rest, and not for each task. */
  #reportIfQuiet(): void {
    const { team } = this;
    const { database, session } = team;
    const active = team.roster.active();
    if (active.length === 0 || active.some(({ id }) => session.agents.hasWork(id))) return;
    const latest = Math.max(...active.map((teammate) => this.#lastEnd(teammate)?.seq ?? 0));
    const heard = lastEventOf(database, session.id, MAIN_AGENT, 'team.rested')?.seq ?? 0;
    if (latest <= heard) return;

    const words = active.map(({ id, name }) => {
      const reply = lastEventOf(database, session.id, id, 'model.replied');
      const text = reply && reply.seq > heard && cutMiddle(textOf(reply.content).trim(), LAST_WORDS_CHARS);
      return text ? `${name} last said:\n${asMaterial(text)}` : '';
    });
    const text = `Every teammate is idle.\n\n${boardSummary(team.board.all())}\n\n${words.filter(Boolean).join('\n')}`;
    team.post([[MAIN_AGENT, { type: 'team.rested' }], note(THE_LEAD, text.trimEnd())]);
  }

  /** How long until time alone can change anything: a monthly cap starts afresh, or a teammate has idled enough. */
  #dueInMs(capped: Member[]): number | undefined {
    const { roster, session } = this.team;
    if (capped.length > 0) {
      const monthly = capped.some((member) => this.#lastEnd(member)?.error?.code === 'monthly_cap');
      return monthly && !this.team.stopped ? untilNextMonthMs() : undefined;
    }
    const active = roster.active();
    const idle = active.filter(({ id }) => !session.agents.hasWork(id));
    return active.length > 0 ? Math.min(...idle.map((each) => this.#idleLeftMs(each))) : undefined;
  }

  /** While anything is due the session stays in memory, so that it happens on time. */
  #keepWatch(dueInMs: number | undefined): void {
    clearTimeout(this.#timer);
    if (dueInMs === undefined) {
      this.#letGo?.();
      this.#letGo = undefined;
      return;
    }
    this.#letGo ??= this.team.session.hold();
    this.#timer = setTimeout(() => this.soon(), Math.min(Math.max(dueInMs, 10), LONGEST_WAIT_MS)).unref();
  }

  #putAway({ id }: Teammate): void {
    if (!this.#inService.delete(id)) return;
    this.team.session.agents
      .release(id)
      .catch((error: unknown) => logger.error({ err: error }, 'A teammate could not be put away'));
  }

  #idleLeftMs(teammate: Teammate): number {
    const end = this.#lastEnd(teammate);
    return this.idleMs - (end ? Date.now() - Math.max(Date.parse(end.at), this.#resumedAt) : 0);
  }

  #lastEnd({ id }: Member): EventOf<'turn.ended'> | undefined {
    return lastEventOf(this.team.database, this.team.session.id, id, 'turn.ended');
  }
}
