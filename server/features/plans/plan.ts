// A session's plan, folded from its events.
import type { EventOf, EventType, SessionEvent } from '@/lib/protocol/events';
import type { NextMode } from '@/lib/protocol/plans';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';

export type Version = EventOf<'plan.proposed' | 'plan.edited'>;
/** What people have to tell the agent. */
export type Remark = EventOf<'plan.edited' | 'plan.commented' | 'plan.reviewed'>;

/** From the agent's call to the decision, if it came to one. Edits add versions within a round. */
export interface Round {
  proposal: EventOf<'plan.proposed'>;
  decision?: EventOf<'plan.decided'>;
}

export interface Plan {
  /** Version N is at N - 1. */
  versions: Version[];
  rounds: Round[];
  remarks: Remark[];
  /** For the next version that the agent sends. */
  nextMode: NextMode;
}

export const PLAN_EVENTS: EventType[] = [
  'plan.proposed',
  'plan.edited',
  'plan.commented',
  'plan.reviewed',
  'plan.decided',
  'plan.configured',
];

export function readPlan(database: Database, sessionId: string): Plan {
  const plan: Plan = { versions: [], rounds: [], remarks: [], nextMode: 'sandbox' };
  for (const event of eventsOfTypes(database, sessionId, PLAN_EVENTS)) apply(plan, event);
  return plan;
}

function apply(plan: Plan, event: SessionEvent): void {
  switch (event.type) {
    case 'plan.proposed':
      plan.versions.push(event);
      plan.rounds.push({ proposal: event });
      return;
    case 'plan.edited':
      plan.versions.push(event);
      if (!isModeChange(plan, event)) plan.remarks.push(event);
      return;
    case 'plan.commented':
    case 'plan.reviewed':
      plan.remarks.push(event);
      return;
    case 'plan.decided': {
      const round = plan.rounds.at(-1);
      if (round) round.decision = event;
      return;
    }
    case 'plan.configured':
      plan.nextMode = event.nextMode;
      return;
    default:
      return;
  }
}

export function textOf({ versions }: Plan, version: number): string | undefined {
  return versions[version - 1]?.text;
}

/** Whether a person made this version only to change the mode after approval. */
export function isModeChange(plan: Plan, { type, planVersion, text }: Version): boolean {
  return type === 'plan.edited' && text === textOf(plan, planVersion - 1);
}

/** Whether the newest version was approved. */
export function isApproved({ rounds }: Plan): boolean {
  return rounds.at(-1)?.decision?.outcome === 'approved';
}

/** Oldest first: a session can go back to plan mode, and have another plan approved. */
export function approvedTexts(plan: Plan): string[] {
  return plan.rounds.flatMap(({ decision }) =>
    decision?.outcome === 'approved' ? (textOf(plan, decision.planVersion) ?? []) : [],
  );
}

/** The plan that the agent works to, if one was approved. */
export function approvedPlanText(database: Database, sessionId: string): string | undefined {
  return approvedTexts(readPlan(database, sessionId)).at(-1);
}

/** For an agent whose history no longer holds its plan. */
export function planReminder(text: string): string {
  return `This is the plan that was approved. Some or all of it may be done already.\n\n${text}`;
}
