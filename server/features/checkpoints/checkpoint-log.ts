// What the log says of a session's checkpoints.
import type { Checkpoint, CheckpointList } from '@/lib/protocol/checkpoints';
import { cutLine } from '@/lib/text/cut';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';
import { rewoundIn } from '@/server/db/rewinds';
import { notFound, Refusal } from '@/server/platform/refusal';
import { type Command, say } from '@/server/session/command';
import { turnCheckpointsOf } from './queries';

const TEXT_CHARS = 300;

/** Oldest first. Those from before a rewind have no message, and serve to undo it. */
export function readCheckpoints(
  database: Database,
  sessionId: string,
): CheckpointList & { ofRewinds: Checkpoint[] } {
  const events = eventsOfTypes(database, sessionId, [
    'message.delivered',
    'session.rewound',
    'checkpoint.lost',
  ]);
  const isRewound = rewoundIn(database, sessionId);
  const lost = new Map(
    events.flatMap((event) =>
      event.type === 'checkpoint.lost' ? event.checkpointIds.map((id) => [id, event.reason] as const) : [],
    ),
  );
  for (const event of events) {
    if (event.type === 'session.rewound' && event.scope === 'conversation')
      lost.set(event.undoId, 'That rewind left the files alone.');
  }
  const one = (id: string, { seq, at }: { seq: number; at: string }, text: string): Checkpoint => ({
    id,
    seq,
    at,
    text: cutLine(text, TEXT_CHARS),
    rewound: isRewound(seq),
    filesLost: lost.get(id),
  });
  const checkpoints = events.flatMap((event) =>
    event.type === 'message.delivered' && event.checkpointId
      ? one(event.checkpointId, event, event.text)
      : [],
  );
  let passed = 0;
  const turnEnds = turnCheckpointsOf(database, sessionId).map((end) => {
    while ((checkpoints[passed]?.seq ?? Infinity) < end.seq) passed++;
    return { ...one(end.id, end, checkpoints[passed - 1]?.text ?? ''), seq: end.seq + 1 };
  });
  return {
    checkpoints,
    turnEnds,
    ofRewinds: events.flatMap((event) =>
      event.type === 'session.rewound' ? one(event.undoId, event, '') : [],
    ),
  };
}

/** One from just before each message of a person, oldest first. */
export function listCheckpoints(database: Database, sessionId: string): Checkpoint[] {
  return readCheckpoints(database, sessionId).checkpoints;
}

export function requireCheckpoint(
  database: Database,
  sessionId: string,
  checkpointId: string,
): Checkpoint & { undoes: boolean } {
  const { checkpoints, turnEnds, ofRewinds } = readCheckpoints(database, sessionId);
  const found = [...checkpoints, ...turnEnds, ...ofRewinds].find(({ id }) => id === checkpointId);
  if (!found) throw notFound('checkpoint');
  return { ...found, undoes: ofRewinds.includes(found) };
}

export function requireFiles({ filesLost }: Pick<Checkpoint, 'filesLost'>): void {
  if (filesLost) throw new Refusal(409, 'files_lost', `This checkpoint holds no files. ${filesLost}`);
}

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
