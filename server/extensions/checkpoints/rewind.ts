import type { Author } from '@/lib/protocol/accounts';
import type { ChangesSince, RewindOutcome, RewindPreview, RewindRequest } from '@/lib/protocol/checkpoints';
import { messageOf } from '@/lib/protocol/errors';
import { type EventPayload, MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { OperationFailure } from '@/lib/executor/operation';
import { requestSize } from '@/server/agent/compaction/compaction';
import { systemReminder } from '@/server/agent/reminders';
import { foldAgent, rewoundAmong } from '@/server/agent/state';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';
import type { Jobs } from '@/server/extensions/jobs/jobs';
import { approvedPlanText } from '@/server/plans/plan';
import { prompt } from '@/server/platform/prompts';
import { notFound, Refusal } from '@/server/platform/refusal';
import { type Executor, type Sandboxes, SandboxError } from '@/server/sandbox/sandbox';
import type { Session } from '@/server/session/session';
import { listCheckpoints, requireCheckpoint, requireFiles } from './checkpoint-log';
import type { Checkpoints } from './checkpoints';

const PATHS_TOLD = 50;

export interface RewindServices {
  database: Database;
  sandboxes: Sandboxes;
  checkpoints: Checkpoints;
  jobs: Jobs;
}

export async function previewRewind(
  { database, checkpoints }: RewindServices,
  session: Session,
  checkpointId: string,
  signal: AbortSignal,
): Promise<RewindPreview> {
  await session.workspace.settled(signal);
  const checkpoint = requireCheckpoint(database, session.id, checkpointId);
  const messages = listCheckpoints(database, session.id).filter(
    ({ seq, rewound }) => seq >= checkpoint.seq && !rewound,
  ).length;
  if (checkpoint.filesLost) return { checkpoint, messages };
  try {
    return {
      checkpoint,
      messages,
      changes: await checkpoints.filesOf(session).changesSince(checkpointId, signal),
    };
  } catch (error) {
    if (!(error instanceof OperationFailure || error instanceof SandboxError)) throw error;
    return { checkpoint: { ...checkpoint, filesLost: error.message }, messages };
  }
}

/** Stops the agents and their processes first. If the files cannot be restored, the conversation stays as it is too. */
export async function rewind(
  services: RewindServices,
  session: Session,
  { checkpointId, scope }: RewindRequest,
  person: Author,
): Promise<RewindOutcome> {
  const { database, checkpoints } = services;
  const { seq: to, undoes, ...checkpoint } = requireCheckpoint(database, session.id, checkpointId);
  if (scope !== 'conversation') requireFiles(checkpoint);
  const files = checkpoints.filesOf(session);

  async function carryOut(holder: Executor): Promise<RewindOutcome> {
    await endProcesses(services, session);
    const undoId = files.newId();
    const changes =
      scope === 'conversation' ? undefined : await files.restore(holder, checkpointId, undoId).catch(refuse);
    if (session.closed) throw notFound('session');

    const outcome = { undoId, files: changes?.total ?? 0 };
    const rewound = { type: 'session.rewound' as const, checkpointId, scope, to, undoes, person, ...outcome };
    const kept = session.log.eventsOf(MAIN_AGENT).filter(({ seq }) => scope === 'files' || seq < to);
    const reminders = newsFor(database, session, kept, scope, changes);
    const events: EventPayload[] = [];
    if (scope === 'files') events.push(rewound);
    else {
      const state = foldAgent(WORKSPACE, kept);
      events.push(
        { ...rewound, contextTokens: requestSize(state) },
        { type: 'todos.updated', todos: state.todos },
      );
    }
    session.log.append(MAIN_AGENT, [...events, ...reminders], person.id);
    return outcome;
  }

  // Watched, it stays in memory however long this takes.
  const release = session.hold();
  try {
    await session.stop();
    return await session.agents.whileHalted(() => session.workspace.alone(carryOut));
  } finally {
    release();
  }
}

function refuse(error: unknown): never {
  if (!(error instanceof OperationFailure)) throw error;
  throw new Refusal(
    error.code === 'no_space' ? 507 : 409,
    'restore_failed',
    `The rewind failed. ${messageOf(error)}`,
  );
}

/** A process that lived on could write to the files, or hold what the agent no longer remembers. */
async function endProcesses({ sandboxes, jobs }: RewindServices, session: Session): Promise<void> {
  await jobs.of(session).stopAllOf(MAIN_AGENT);
  const readOnly = sandboxes.get(session.row.sandboxId, 'read-only');
  await Promise.all([
    session.workspace.stopAgents(),
    readOnly.state.phase === 'running' && readOnly.stop('The session was rewound.'),
  ]);
}

/** What the agent cannot tell from the history that it keeps. */
function newsFor(
  database: Database,
  session: Session,
  earlier: SessionEvent[],
  scope: RewindRequest['scope'],
  changes?: Pick<ChangesSince, 'files' | 'total'>,
): EventPayload[] {
  const isRewound = rewoundAmong(earlier);
  const kept = earlier.filter(({ seq }) => !isRewound(seq));
  const news: string[] = [];
  if (scope === 'files' && changes?.total) {
    const paths = changes.files.slice(0, PATHS_TOLD).map(({ path }) => path);
    const more = changes.total > paths.length ? [`… ${changes.total} in all`] : [];
    news.push(prompt('checkpoints/files-rewound', { paths: [...paths, ...more].join('\n') }));
  }
  if (scope === 'conversation' && kept.some(({ type }) => type === 'model.replied'))
    news.push(prompt('checkpoints/conversation-rewound'));
  if (
    kept.some(
      (event) =>
        event.type === 'job.started' || (event.type === 'tool.started' && event.name === 'ExecuteCode'),
    )
  )
    news.push(prompt('checkpoints/processes-ended'));
  // People's approval of a plan outlasts the conversation that led to it.
  const plan = approvedPlanText(database, session.id);
  const lastApproval = (events: SessionEvent[]): number | undefined =>
    events.findLast((event) => event.type === 'plan.decided' && event.outcome === 'approved')?.seq;
  if (
    plan !== undefined &&
    scope !== 'files' &&
    lastApproval(kept) !== lastApproval(eventsOfTypes(database, session.id, ['plan.decided']))
  )
    news.push(prompt('reminders/approved-plan', { text: plan }));
  return news.map((text) => systemReminder('rewind', text));
}
