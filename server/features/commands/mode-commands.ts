import type { Database } from '@/server/db/database';
import { nearestAllowed, readPlan, type SessionPolicies } from '@/server/features/plans';
import { type Command, say } from '@/server/session/command';

export function plan(policies: SessionPolicies): Command {
  return {
    name: 'plan',
    argumentHint: '[task]',
    description: 'Switch to plan mode, and plan the task',
    takesImages: Boolean,
    answer({ session, person, args }) {
      const { mode } = session.policy;
      if (mode !== 'plan') {
        // Leaving plan mode must not land the session in a freer mode than it came from.
        policies.chooseNextMode(session, mode, person);
        policies.change(session, { mode: 'plan' }, person.id);
      }
      return args ? undefined : say('done', 'In plan mode. The agent changes nothing until it leaves it.');
    },
  };
}

export function go(database: Database, policies: SessionPolicies): Command {
  return {
    name: 'go',
    argumentHint: '[message]',
    description: 'Leave plan mode, where the project allows it',
    takesImages: Boolean,
    answer({ session, person, args }) {
      const planning = session.policy.mode === 'plan';
      if (planning) {
        const mode = nearestAllowed(database, readPlan(database, session.id).nextMode);
        policies.change(session, { mode }, person.id);
      }
      return args
        ? undefined
        : say('done', planning ? 'Left plan mode.' : 'The session is not in plan mode.');
    },
  };
}
