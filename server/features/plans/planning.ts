import { planText } from '@/lib/protocol/plans';
import type { Reminder } from '@/server/agent/agent';
import { stillTold } from '@/server/agent/reminders';
import type { Database } from '@/server/db/database';
import { findSession } from '@/server/db/sessions';
import { prompt } from '@/server/platform/prompts';
import type { Extension } from '@/server/session/extension';
import { lenientObject } from '@/server/tools/lenient';
import { type Tool, ToolFailure } from '@/server/tools/tool';
import { nearestAllowed } from './allowed-modes';
import { feedbackReminder, outcomeText } from './feedback';
import { approvedPlanText, planReminder, readPlan } from './plan';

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

function exitPlanMode(database: Database): Tool<{ plan: string }> {
  return {
    name: 'ExitPlanMode',
    description: prompt('plans/exit-plan-mode-tool'),
    input: lenientObject({ plan: planText.describe('The whole plan, in Markdown') }),
    readOnly: false,
    lasting: true,
    touches: () => ({ reaches: 'session' }),
    // The result can hold a whole edited plan beside the comments.
    maxChars: 200_000,
    ask: ({ plan: text }, { sessionId, callId }) => ({
      request: { kind: 'plan', callId },
      // Checked here, once: a call that is resumed after its approval finds another mode.
      events() {
        if (findSession(database, sessionId)?.mode !== 'plan')
          throw new ToolFailure(
            'This session is not in plan mode, so there is no review to ask for. Go on with the task.',
          );
        const plan = readPlan(database, sessionId);
        const nextMode = nearestAllowed(database, plan.nextMode);
        return [{ type: 'plan.proposed', planVersion: plan.versions.length + 1, text, nextMode, callId }];
      },
    }),
    async run(_input, { sessionId }) {
      const plan = readPlan(database, sessionId);
      return { content: outcomeText(plan, plan.rounds.at(-1)) };
    },
  };
}
