import { worktreeOf } from '@/lib/text/worktrees';
import { sessionIdsWithTeammates } from '@/server/db/team';
import type { Core } from '@/server/feature';
import { reachedCap } from '@/server/model/budget';
import { prompt } from '@/server/platform/prompts';
import { Refusal } from '@/server/platform/refusal';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import type { Sessions } from '@/server/session/sessions';
import { isInside } from '@/server/tools/locate';
import { ToolFailure, type ToolResult } from '@/server/tools/tool';
import { withNotes } from '@/server/tools/wording';
import type { Member } from './board';
import { BOARD_TOOLS, boardTools } from './board-tools';
import { briefing } from './briefing';
import { Dispatcher } from './dispatcher';
import { framed } from './mail';
import { leadTools, MAIL_TOOLS, sendMessage, teammateTools } from './mail-tools';
import { THE_LEAD } from './roster';
import { Team } from './team';

/** Serves the agents of team sessions. Other sessions get nothing from it. */
export class Teams implements Extension {
  readonly name = 'team';
  readonly stage = 'annotate';
  readonly tools = [...BOARD_TOOLS, ...MAIL_TOOLS];
  readonly #bySession = new WeakMap<Session, Team>();
  readonly #dispatchers = new WeakMap<Session, Dispatcher>();

  constructor(private readonly services: Pick<Core, 'database' | 'settings' | 'models'>) {}

  of(session: Session): Team {
    const team = this.#bySession.get(session);
    if (team) return team;
    throw new Refusal(
      409,
      'not_a_team',
      'This session has one agent. A team is chosen when a session starts.',
    );
  }

  attach(session: Session): (() => void) | undefined {
    if (!session.row.team) return undefined;
    const { database, settings, models } = this.services;
    const team = new Team(database, session);
    this.#bySession.set(session, team);
    const hasBudget = (): boolean => !reachedCap(database, session.row, models.unitOf(session.row));
    const dispatcher = new Dispatcher(team, settings.teammateIdleSeconds * 1000, hasBudget);
    this.#dispatchers.set(session, dispatcher);
    return () => dispatcher.close();
  }

  confines(session: Session, agentId: string): boolean {
    return this.#bySession.get(session)?.roster.byId(agentId)?.needsPlan ?? false;
  }

  contribute({ session, agentId, profile }: AgentPlace): Contribution {
    const team = this.#bySession.get(session);
    if (!team || profile?.role === 'subagent') return {};
    const me = profile ? { id: agentId, name: profile.type } : THE_LEAD;
    const tools = [
      ...boardTools(team, me),
      sendMessage(team, me),
      ...(profile ? teammateTools(team, me) : leadTools(team)),
    ];
    return {
      tools: () => tools,
      essential: () => true,
      prompt: () => (profile ? '' : prompt('team/lead')),
      reminders: [briefing(team, me)],
      receive: framed,
      receiveStopped: framed,
      beforeCall() {
        if (team.roster.byId(agentId)?.shutDown) throw new ToolFailure('You have shut down. End your turn.');
        return undefined;
      },
      afterCall: (_call, result) => withStrayNote(team, me, result),
    };
  }

  /** Has each team look for work: a cap may have been raised, or the last server stopped between two tasks. */
  resume(sessions: Sessions): void {
    for (const id of sessionIdsWithTeammates(this.services.database)) {
      const session = sessions.find(id);
      if (session) this.#dispatchers.get(session)?.soon();
    }
  }
}

/** Models write /workspace out of habit. */
function withStrayNote(team: Team, me: Member, result: ToolResult): ToolResult {
  const { content, details } = result;
  if (details?.kind !== 'diff' || typeof content !== 'string') return result;
  const task = team.board.heldBy(me.name);
  if (!task?.branch || isInside(worktreeOf(task.id), details.path)) return result;
  return {
    ...result,
    content: withNotes(
      content,
      `This file is outside your worktree, ${worktreeOf(task.id)}, so the change is no part of your task. If that was a slip, undo it and use a relative path.`,
    ),
  };
}
