// A hard limit on an agent's steps in one turn, after which it gets one more reply to say what it has.
import { isToolCall } from '@/lib/protocol/content';
import type { Model } from '@/server/model/model';
import { type Reminder, TurnFailure } from './agent';
import { stillTold } from './reminders';
import type { AgentState } from './state';
import { endingOf, OUT_OF_STEPS } from './stop-reasons';

export const STEP_LIMIT = 'step-limit';

export function stepLimitReminder(maxSteps: number): Reminder {
  return (state) =>
    state.steps === maxSteps && (stillTold(state, STEP_LIMIT)?.seq ?? 0) <= (state.turn?.seq ?? 0)
      ? {
          kind: STEP_LIMIT,
          text: 'You have used all your steps, and no further call will run. Write your report now: what you found or changed, and what is still to do.',
        }
      : undefined;
}

/** The tools stay in the last request, so that it reads from the cache. Its calls are dropped instead. */
export function withinSteps(model: Model, { steps }: AgentState, maxSteps: number): Model {
  if (steps < maxSteps) return model;
  if (steps > maxSteps) throw new TurnFailure('step_limit', `It has used all of its ${maxSteps} steps.`);
  return {
    ...model,
    async reply(request, options) {
      const reply = await model.reply(request, options);
      const firstCall = reply.content.findIndex(isToolCall);
      const content = firstCall === -1 ? reply.content : reply.content.slice(0, firstCall);
      // No step is left in which to correct it.
      const stopReason = endingOf(reply.stopReason) === 'complete' ? OUT_OF_STEPS : reply.stopReason;
      return { ...reply, content, stopReason };
    },
  };
}
