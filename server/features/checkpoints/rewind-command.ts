import type { Database } from '@/server/db/database';
import { type Command, say } from '@/server/session/command';
import { listCheckpoints } from './checkpoint-log';

const OFFERED = 10;

/** It only lists them. A rewind takes a look at its preview first. */
export function rewindCommand(database: Database): Command {
  return {
    name: 'rewind',
    description: 'Choose a message to rewind or fork from',
    answer({ session }) {
      const current = listCheckpoints(database, session.id).filter(({ rewound }) => !rewound);
      if (current.length === 0) return say('refused', 'There is no message to go back to.');
      const checkpoints = current.slice(-OFFERED).map(({ id, text }) => ({ id, text }));
      return { output: { kind: 'checkpoints', checkpoints } };
    },
  };
}
