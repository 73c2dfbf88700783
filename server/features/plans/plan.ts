// A session's plan, folded from its events.
import { isDeepStrictEqual } from 'node:util';
import type { EventOf, EventType, SessionEvent } from '@/lib/protocol/events';
import type { NextMode } from '@/lib/protocol/plans';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';

export type Version = EventOf<'plan.proposed' | 'plan.edited'>;
/** What people have to tell the agent. */
export type Remark = EventOf<'plan.edited' | 'plan.commented' | 'plan.reviewed'>;

/** From the proposal to the decision, if it came to one. Edits add versions within a round. */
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
  /** The paths that bound the session from which this one was forked. */
  inherited?: string[];
}

export const PLAN_EVENTS: EventType[] = [
  'plan.proposed',
  'plan.edited',
  'plan.commented',
  'plan.reviewed',
  'plan.decided',
  'plan.configured',
  'session.forked',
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
    case 'session.forked':
      plan.inherited = event.paths;
      return;
    default:
      return;
  }
}

export function textOf({ versions }: Plan, version: number): string | undefined {
  return versions[version - 1]?.text;
}

/** Whether a person made this version only to change the mode after approval. */
export function isModeChange(plan: Plan, { type, planVersion, text, paths }: Version): boolean {
  const before = plan.versions[planVersion - 2];
  return type === 'plan.edited' && text === before?.text && isDeepStrictEqual(paths, before.paths);
}

/** Whether the newest version was approved. */
export function isApproved({ rounds }: Plan): boolean {
  return rounds.at(-1)?.decision?.outcome === 'approved';
}

const endedInApproval = ({ decision }: Round): boolean => decision?.outcome === 'approved';

/** The plan as it was after the last round that fits. */
function after(plan: Plan, fits: (round: Round) => boolean): Plan {
  const kept = plan.rounds.findLastIndex(fits) + 1;
  const end = plan.rounds[kept]?.proposal.seq ?? Infinity;
  return {
    ...plan,
    versions: plan.versions.filter(({ seq }) => seq < end),
    rounds: plan.rounds.slice(0, kept),
    remarks: plan.remarks.filter(({ seq }) => seq < end),
  };
}

/** Asking for wider paths takes no approval away, whatever the answer. */
export function withoutOpenWidening(plan: Plan): Plan {
  return after(plan, (round) => !round.proposal.widens || endedInApproval(round));
}

/** It has no version if none was approved. */
export function asLastApproved(plan: Plan): Plan {
  return after(plan, endedInApproval);
}

/** What a push is held to, or was before that event. Only another approval changes it. Without any, all may change. */
export function approvedPaths(
  { rounds, versions, inherited }: Plan,
  before = Infinity,
): string[] | undefined {
  const { decision } =
    rounds.findLast((round) => endedInApproval(round) && Number(round.decision?.seq) < before) ?? {};
  return decision ? versions[decision.planVersion - 1]?.paths : inherited;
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
