import type { User } from '@/lib/protocol/accounts';
import type { Attachments } from '@/lib/protocol/attachments';
import { type EventPayload, type EventType, MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import { systemReminder } from '@/server/agent/reminders';
import { rewoundAmong } from '@/server/agent/state';
import type { Database } from '@/server/db/database';
import { eventsBetween, insertEvent } from '@/server/db/events';
import { findImage, insertImage, markSent } from '@/server/db/images';
import { newId } from '@/server/platform/ids';
import { prompt } from '@/server/platform/prompts';
import { Refusal } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';
import type { Sessions } from '@/server/session/sessions';
import { requireCheckpoint, requireFiles } from './checkpoint-log';
import type { Checkpoints } from './checkpoints';

/** The conversation alone. Approvals, grants, plan reviews and jobs stay with the session that they belong to. */
const CONVERSATION: EventType[] = [
  'message.delivered',
  'agent.configured',
  'agent.started',
  'instructions.loaded',
  'reminder.added',
  'history.reset',
  'model.replied',
  'tool.started',
  'tool.refused',
  'tool.finished',
  'todos.updated',
  'session.forked',
];

export interface ForkServices {
  database: Database;
  sessions: Sessions;
  checkpoints: Checkpoints;
}

/** Starts a session with the conversation and the files of a checkpoint. A failure leaves none behind. */
export async function fork(
  { database, sessions, checkpoints }: ForkServices,
  source: Session,
  checkpointId: string,
  owner: User,
): Promise<Session> {
  if (source.row.review) {
    throw new Refusal(
      409,
      'not_forkable',
      "A review cannot be forked: the fork would trust the pull request's files.",
    );
  }
  await source.workspace.settled();
  const checkpoint = requireCheckpoint(database, source.id, checkpointId);
  requireFiles(checkpoint);
  const { projectId, ref, baseCommit, title, endpointId, modelSize } = source.row;
  const events = conversationBefore(database, source.id, checkpoint.seq);
  const session = await sessions.create(
    { projectId, ...source.stance, model: { endpointId, size: modelSize } },
    owner,
    { ref, commit: baseCommit, fillLog: (id) => copyEvents(database, events, source.id, id) },
  );
  try {
    const news: EventPayload[] = events.some(({ type }) => type === 'model.replied')
      ? [systemReminder('rewind', prompt('checkpoints/forked'))]
      : [];
    session.log.append(
      MAIN_AGENT,
      [{ type: 'session.forked', sessionId: source.id, title }, ...news],
      owner.id,
    );
    if (title !== null) session.rename(`Fork of ${title}`);
    await session.workspace.alone((holder) =>
      checkpoints.filesOf(source).copyTo(checkpoints.filesOf(session), holder, checkpointId),
    );
    return session;
  } catch (error) {
    await sessions.remove(session.id);
    throw error;
  }
}

function conversationBefore(database: Database, sessionId: string, seq: number): SessionEvent[] {
  const events = eventsBetween(database, sessionId, 1, seq - 1);
  const isRewound = rewoundAmong(events);
  // A checkpoint can lie within a turn of the main agent, but never within a subagent's.
  const endsSubagent = ({ type, agentId }: SessionEvent): boolean =>
    type === 'turn.ended' && agentId !== MAIN_AGENT;
  return events.filter(
    (event) => !isRewound(event.seq) && (CONVERSATION.includes(event.type) || endsSubagent(event)),
  );
}

/** Past the log's projections, so that nothing is billed or audited twice. */
function copyEvents(database: Database, events: SessionEvent[], sourceId: string, sessionId: string): void {
  const copyImages = (images: Attachments['images']): Attachments['images'] =>
    images?.map((image) => {
      const copy = { ...image, id: newId() };
      const stored = findImage(database, sourceId, image.id);
      if (stored) insertImage(database, { ...stored, id: copy.id, sessionId });
      markSent(database, [copy]);
      return copy;
    });
  database.transaction(() => {
    events.forEach(({ seq: _seq, version, at, agentId, userId = null, ...fields }, index) => {
      const payload =
        fields.type === 'message.delivered'
          ? { ...fields, checkpointId: undefined, images: copyImages(fields.images) }
          : fields;
      const row = { sessionId, seq: index + 1, type: fields.type, version, at, agentId, userId };
      insertEvent(database, { ...row, payload: JSON.stringify(payload) });
    });
  });
}
