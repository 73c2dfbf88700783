import type { Reminder } from '@/server/agent/agent';
import { stillTold } from '@/server/agent/reminders';
import type { Database } from '@/server/db/database';
import type { Extension } from '@/server/session/extension';
import { exitPlanMode } from './exit-plan-mode';
import { feedbackReminder } from './feedback';
import { approvedPlanText, planReminder } from './plan';

const APPROVED = 'approved-plan';

/** The main agent's part in plan review. */
export function planning(database: Database): Extension {
  const tools = [exitPlanMode(database)];
  return {
    name: 'plans',
    stage: 'brief',
    tools,
    contribute: ({ session, profile }) =>
      profile
        ? {}
        : {
            tools: () => tools,
            essential: () => session.policy.mode === 'plan',
            reminders: [feedbackReminder(database, session.id), approvedPlanReminder(database, session.id)],
          },
  };
}

/** Brings the plan back after a summary. */
function approvedPlanReminder(database: Database, sessionId: string): Reminder {
  return (state) => {
    const { replaced, replies } = state.compaction;
    if (replaced?.reason !== 'summarised' || replies > 0 || stillTold(state, APPROVED)) return undefined;
    const text = approvedPlanText(database, sessionId);
    return text === undefined ? undefined : { kind: APPROVED, text: planReminder(text) };
  };
}
