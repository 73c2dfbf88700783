import { MAIN_AGENT } from '@/lib/protocol/events';
import { EVERYONE, LEAD, type ShutdownCause, type Teammate } from '@/lib/protocol/team';
import { cutLine } from '@/lib/text/cut';
import type { Database } from '@/server/db/database';
import { findTeammate, listTeammates } from '@/server/db/team';
import type { Entry } from '@/server/log/session-log';
import { prompt } from '@/server/platform/prompts';
import { Refusal } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';
import type { Member } from './board';

const MAX_ACTIVE = 8;
const MAX_EVER = 40;
/** With the reply in which it says where it stands. */
const STEPS_PER_SPELL = 50;

export const THE_LEAD: Member = { id: MAIN_AGENT, name: LEAD };

const CAUSES: Record<ShutdownCause, string> = {
  agreed: 'as the lead asked',
  idle: 'after a long idle',
  failed: 'after a failure',
  stopped: 'when a person stopped it',
};

export interface NewTeammate {
  name: string;
  role: string;
  prompt: string;
  planRequired?: boolean;
}

export function teammateChanged(teammate: Teammate): Entry {
  return [teammate.id, { type: 'teammate.changed', teammate }];
}

/** Who is in a session's team. A name is given once, so that the board and the mail never mean two agents by it. */
export class Roster {
  constructor(
    private readonly database: Database,
    private readonly session: Session,
  ) {}

  all(): Teammate[] {
    return listTeammates(this.database, this.session.id);
  }

  active(): Teammate[] {
    return this.all().filter(({ shutDown }) => !shutDown);
  }

  byId(agentId: string): Teammate | undefined {
    return findTeammate(this.database, this.session.id, agentId);
  }

  byName(name: string): Teammate | undefined {
    return this.all().find((teammate) => teammate.name.toLowerCase() === spelling(name));
  }

  /** Refuses, with the names that would do, unless this teammate is there to hear. */
  requireActive(name: string): Teammate {
    const teammate = this.byName(name);
    if (teammate && !teammate.shutDown) return teammate;
    const problem = teammate?.shutDown
      ? `${teammate.name} shut down ${CAUSES[teammate.shutDown]}.`
      : `There is no teammate named "${cutLine(name, 60)}".`;
    const names = [THE_LEAD, ...this.active()].map((member) => member.name).join(', ');
    throw new Refusal(409, 'no_teammate', `${problem} The team is: ${names}.`);
  }

  requireMember(name: string): Member {
    return [LEAD, 'team-lead', MAIN_AGENT].includes(spelling(name)) ? THE_LEAD : this.requireActive(name);
  }

  requireRoom(): void {
    if (this.active().length >= MAX_ACTIVE)
      throw new Refusal(409, 'team_full', `A team has at most ${MAX_ACTIVE} teammates at a time.`);
  }

  spawn({ name, role, prompt: task, planRequired: needsPlan = false }: NewTeammate): void {
    if ([LEAD, 'team-lead', MAIN_AGENT, EVERYONE].includes(spelling(name)) || this.byName(name))
      throw new Refusal(409, 'name_taken', `The name "${name}" is taken. Choose another.`);
    this.requireRoom();
    if (this.all().length >= MAX_EVER)
      throw new Refusal(409, 'team_full', `This session has had ${MAX_EVER} teammates, which is the limit.`);

    const instructions = prompt('team/teammate', { name, role, steps: STEPS_PER_SPELL });
    const fresh = { planRequestId: null, shutdownRequestId: null, shutDown: null };
    this.session.agents.start({
      starterId: MAIN_AGENT,
      task,
      profile: {
        role: 'teammate',
        type: name,
        description: role,
        instructions,
        deny: [],
        readOnly: false,
        maxSteps: STEPS_PER_SPELL - 1,
      },
      events: (id) => [{ type: 'teammate.changed', teammate: { id, name, role, needsPlan, ...fresh } }],
    });
    this.session.wake();
  }
}

function spelling(name: string): string {
  return name.trim().replace(/^@/, '').toLowerCase();
}
