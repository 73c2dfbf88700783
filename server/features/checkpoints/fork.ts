import { z } from 'zod';
import { FORKED_REF, headsOf, type Position } from '@/lib/executor/checkpoints';
import type { User } from '@/lib/protocol/accounts';
import type { Attachments } from '@/lib/protocol/attachments';
import { type EventPayload, type EventType, MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import { systemReminder } from '@/server/agent/reminders';
import { rewoundAmong } from '@/server/agent/state';
import type { Database } from '@/server/db/database';
import { eventsBetween, insertEvent } from '@/server/db/events';
import { findImage, insertImage, markSent } from '@/server/db/images';
import { updateSession } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { approvedPaths, readPlan } from '@/server/features/plans';
import { envFilesForFork } from '@/server/features/sharing';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import { findCommit } from '@/server/projects/mirror-contents';
import { sendCommits } from '@/server/projects/send-commits';
import { runScript } from '@/server/projects/workspace-script';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';
import type { Intent } from '@/server/session/intents';
import type { Session } from '@/server/session/session';
import { requireCheckpoint, requireFiles } from './checkpoint-log';
import type { Checkpoints } from './checkpoints';
import { pushesOf } from './queries';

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

// Nobody has worked here yet. The checkpoint's files follow, so it does not matter how conflicts end.
const TAKE_OVER = `
rm -f .git/index.lock
git reset --quiet --hard "$SHARED"
git update-ref ${FORKED_REF} "$SHARED"
[ -z "$START" ] || git merge --quiet --no-edit --allow-unrelated-histories -X theirs -m 'Merge the base' "$START" ||
  { git add --all; git commit --quiet --no-edit; }
`;

const details = z.object({
  sourceId: z.string(),
  commit: z.string().describe("In the source's store, with the files alone"),
  shared: z.string().optional().describe("The last commit that others pushed to the source's branch"),
});
type Details = z.infer<typeof details>;

export interface ForkServices extends Pick<Core, 'database' | 'vault' | 'projects' | 'sessions' | 'intents'> {
  checkpoints: Checkpoints;
}

/** Starts a session with the conversation and the files of a checkpoint. A failure leaves none behind. */
export async function fork(
  services: ForkServices,
  source: Session,
  checkpointId: string,
  owner: User,
): Promise<Session> {
  const { database, sessions, intents, checkpoints } = services;
  if (!source.row.trusted) {
    throw new Refusal(
      409,
      'not_forkable',
      "A review cannot be forked: the fork would trust the pull request's files.",
    );
  }
  await source.workspace.ready();
  await source.workspace.settled();
  const checkpoint = requireCheckpoint(database, source.id, checkpointId);
  requireFiles(checkpoint);
  const files = checkpoints.filesOf(source);
  const { store } = files;
  const stored = await files.copy(source.workspace, checkpoint);
  if (!stored) throw new Refusal(409, 'files_lost', 'This checkpoint could not be copied to the server.');

  const { projectId, ref, baseCommit, title, endpointId, modelSize } = source.row;
  const position = await store.positionUpTo(checkpointId);
  // Only a commit of the project's own can be a session's first.
  const base = (await store.holdings()).bases.find((commit) => commit === position?.base) ?? baseCommit;
  const shared = position && (await othersOnBranch(services, source, position));
  const wanted = { sourceId: source.id, commit: await store.filesAlone(stored), shared };
  const inheritEnvFiles = await envFilesForFork(services, source.id, owner);
  const events = conversationBefore(database, source.id, checkpoint.seq);
  const news: EventPayload[] = [
    {
      type: 'session.forked',
      sessionId: source.id,
      title,
      paths: approvedPaths(readPlan(database, source.id), checkpoint.seq),
    },
    ...(events.some(({ type }) => type === 'model.replied')
      ? [
          systemReminder(
            'rewind',
            'From here on this is a new session, forked from the conversation above, in a new sandbox on a ' +
              'branch of its own. It has the files as they were at this point, with all changes uncommitted. ' +
              'Ignored files, such as installed dependencies, were not copied. No job or kernel is running, ' +
              'and no approval given above, of a plan or anything else, holds here.',
          ),
        ]
      : []),
  ];
  const envelope = {
    seq: 0,
    version: 1,
    at: new Date().toISOString(),
    agentId: MAIN_AGENT,
    userId: owner.id,
  };
  const intent = forkIntent(services);
  const fillLog = (id: string): void => {
    intents.store(intent, id, wanted);
    inheritEnvFiles(id);
    copyEvents(database, [...events, ...news.map((event) => ({ ...envelope, ...event }))], source.id, id);
    if (title !== null) updateSession(database, id, { title: `Fork of ${title}` });
  };
  const session = await sessions.create(
    { projectId, ...source.policy, model: { endpointId, size: modelSize } },
    owner,
    { ref, commit: base, fillLog },
  );
  const { workspace } = session;
  const copyFiles = (holder: Executor): Promise<void> =>
    intents.carryOut(intent, session.id, wanted, () => fill(services, session, wanted, holder));
  try {
    await workspace
      .claim('being forked', () => workspace.alone(copyFiles))
      .catch((error: unknown) => {
        if (!(error instanceof SandboxError)) throw error;
        // The repair tries once more.
        return workspace.settled();
      });
    return session;
  } catch (error) {
    // A server that is stopping leaves it to the next.
    if (!session.closed) await sessions.remove(session.id);
    throw error;
  }
}

export function forkIntent(services: ForkServices): Intent<Details> {
  return {
    kind: 'fork',
    details,
    async repair(sessionId, wanted, holder) {
      await fill(services, services.sessions.get(sessionId), wanted, holder);
      return 'An interrupted fork was finished. The session has the files of its checkpoint.';
    },
  };
}

async function fill(
  { projects, checkpoints }: ForkServices,
  session: Session,
  { sourceId, commit, shared }: Details,
  holder: Executor,
): Promise<void> {
  const { projectId, baseCommit: start } = session.row;
  const files = checkpoints.filesOf(session);
  if (shared) {
    await files.store.keepForked(shared);
    await sendCommits(holder, {
      folder: projects.mirrorOf(projectId).folder,
      commit: shared,
      has: start ? [start] : [],
    });
    const env = { SHARED: shared, START: start ?? '' };
    await runScript(holder, {
      text: TAKE_OVER,
      env,
      failure: "The branch's commits could not be taken over.",
    });
  }
  await files.restore(holder, files.newId(), {
    store: checkpoints.storeOf({ id: sourceId, projectId }),
    commit,
  });
  await (await files.take(holder, files.newId())).checked;
}

/**
 * What colleagues pushed to the source's branch would count as the fork's own work if it were uncommitted, so a fork
 * takes that branch over as far as their last commit. The remote has all of it, and any member may read it.
 */
async function othersOnBranch(
  { database, projects, checkpoints }: ForkServices,
  source: Session,
  position: Position,
): Promise<string | undefined> {
  const { row } = source;
  const store = checkpoints.storeOf(row);
  const pushes = pushesOf(database, source.id);
  const tip = await findCommit(projects.mirrorOf(row.projectId).folder, `refs/heads/${row.branch}`);
  const tips = [...pushes.map(({ before }) => before), tip];
  const beyond = async (
    commit: string | undefined,
    others: (string | null | undefined)[],
  ): Promise<string | undefined> => {
    const merged = commit && (await store.mergeBase(commit, headsOf(position)));
    const known = others.flatMap((other) => other ?? []);
    return merged && (await store.mergeBase(merged, known)) !== merged ? merged : undefined;
  };
  let last: string | undefined;
  for (const [at, found] of [...tips.entries()].reverse()) {
    const own = pushes[at - 1]?.commit;
    if (found !== own) last ??= await beyond(found, [own, position.base]);
  }
  // If the source is a fork too, no push of its own vouches for what it took over.
  return (await beyond(await store.forked(), [last, position.base])) ?? last;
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
  events.forEach(({ seq: _seq, version, at, agentId, userId = null, ...fields }, index) => {
    const payload =
      fields.type === 'message.delivered'
        ? { ...fields, checkpointId: undefined, images: copyImages(fields.images) }
        : fields;
    const row = { sessionId, seq: index + 1, type: fields.type, version, at, agentId, userId };
    insertEvent(database, { ...row, payload: JSON.stringify(payload) });
  });
}
