import type { Database } from '@/server/db/database';
import { nearestAllowed, readPlan, type StancePolicy } from '@/server/features/plans';
import { type Command, say } from '@/server/session/command';

export function plan(stances: StancePolicy): Command {
  return {
    name: 'plan',
    argumentHint: '[task]',
    description: 'Switch to plan mode, and plan the task',
    takesImages: Boolean,
    answer({ session, person, args }) {
      const { mode } = session.stance;
      if (mode !== 'plan') {
        // Leaving plan mode must not land the session in a freer mode than it came from.
        stances.chooseNextMode(session, mode, person);
        stances.change(session, { mode: 'plan' }, person.id);
      }
      return args ? undefined : say('done', 'In plan mode. The agent changes nothing until it leaves it.');
    },
  };
}

export function go(database: Database, stances: StancePolicy): Command {
  return {
    name: 'go',
    argumentHint: '[message]',
    description: 'Leave plan mode, where the project allows it',
    takesImages: Boolean,
    answer({ session, person, args }) {
      const planning = session.stance.mode === 'plan';
      if (planning) {
        const mode = nearestAllowed(database, readPlan(database, session.id).nextMode);
        stances.change(session, { mode }, person.id);
      }
      return args
        ? undefined
        : say('done', planning ? 'Left plan mode.' : 'The session is not in plan mode.');
    },
  };
}
