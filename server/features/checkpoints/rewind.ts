import { z } from 'zod';
import { OperationFailure } from '@/lib/executor/operation';
import type { Author } from '@/lib/protocol/accounts';
import type { ChangesSince, RewindOutcome, RewindPreview, RewindRequest } from '@/lib/protocol/checkpoints';
import { messageOf } from '@/lib/protocol/errors';
import { type EventPayload, MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { requestSize } from '@/server/agent/compaction/compaction';
import { systemReminder } from '@/server/agent/reminders';
import { foldAgent, rewoundAmong } from '@/server/agent/state';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';
import type { Core } from '@/server/feature';
import type { Jobs } from '@/server/features/jobs';
import { approvedPlanText, planReminder } from '@/server/features/plans';
import { logger } from '@/server/platform/logger';
import { prompt } from '@/server/platform/prompts';
import { notFound, Refusal } from '@/server/platform/refusal';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';
import { archived } from '@/server/session/archived-workspace';
import type { Intent } from '@/server/session/intents';
import type { Session } from '@/server/session/session';
import { type CheckpointFiles, type CheckpointServices, failedAs } from './checkpoint-files';
import { listCheckpoints, requireCheckpoint, requireFiles } from './checkpoint-log';
import type { Checkpoints } from './checkpoints';
import { mendRepository } from './rebuild';

const PATHS_TOLD = 50;

export interface RewindServices extends CheckpointServices, Pick<Core, 'sessions' | 'intents' | 'sandboxes'> {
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
  const files = checkpoints.filesOf(session);
  try {
    const changes = await files.preview(checkpoint, signal);
    void files.catchUp();
    return { checkpoint, messages, changes };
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
  const { database, checkpoints, intents } = services;
  const { seq: to, undoes, ...checkpoint } = requireCheckpoint(database, session.id, checkpointId);
  if (scope !== 'conversation') requireFiles(checkpoint);
  const files = checkpoints.filesOf(session);

  function record(undoId: string, changes?: ChangesSince): RewindOutcome {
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
    const conflicts = changes?.conflicts ?? [];
    if (conflicts.length > 0) {
      const text =
        'The checkpoint conflicts with work that was merged since. These files have conflict markers, or ' +
        `else the other side's version; a fork of the checkpoint has yours.\n${listed(conflicts)}`;
      events.push({ type: 'notice.posted', level: 'warning', text });
    }
    session.log.append(MAIN_AGENT, [...events, ...reminders], person.id);
    return { ...outcome, conflicts };
  }

  async function carryOut(holder: Executor): Promise<RewindOutcome> {
    await endProcesses(services, session);
    const undoId = files.newId();
    if (scope === 'conversation') return record(undoId);
    return intents.carryOut(rewindIntent(services), session.id, { undoId }, async () => {
      await mendRepository(services, session, files, holder);
      const changes = await files.rewind(holder, checkpoint, undoId).catch(refuse);
      let outcome: RewindOutcome;
      try {
        outcome = record(undoId, changes);
      } catch (error) {
        // Without the event there would be no Undo.
        await files.restore(holder, undoId);
        throw error;
      }
      await keepBothSides(files, holder, undoId);
      return outcome;
    });
  }

  const { workspace, agents } = session;
  if (session.row.archivedAt) throw archived();
  // Watched, it stays in memory however long this takes.
  const release = session.hold();
  try {
    return await workspace.claim('being rewound', async () => {
      if (scope !== 'conversation') requireNoSetUp(database, session);
      await session.stop();
      return agents.whileHalted(async () => {
        await workspace.lock.finished();
        // It may have begun meanwhile. One that begins from here on waits for the lock.
        if (scope !== 'conversation') requireNoSetUp(database, session);
        return workspace.alone(carryOut);
      });
    });
  } finally {
    release();
    if (scope !== 'conversation') void files.catchUp();
  }
}

/** One that was not recorded is undone. Agents may have gone on by then, so the conversation could not follow. */
export function rewindIntent(services: RewindServices): Intent<{ undoId: string }> {
  const { database, sessions, checkpoints } = services;
  return {
    kind: 'rewind',
    details: z.object({ undoId: z.string() }),
    async repair(sessionId, { undoId }, holder) {
      const session = sessions.get(sessionId);
      const files = checkpoints.filesOf(session);
      const rewinds = eventsOfTypes(database, sessionId, ['session.rewound']);
      if (rewinds.some((event) => event.undoId === undoId)) {
        await keepBothSides(files, holder, undoId);
        return undefined;
      }
      await mendRepository(services, session, files, holder);
      // No file changes before that checkpoint is taken.
      await files.restore(holder, undoId).catch((error: unknown) => {
        if (!failedAs('not_found', error)) throw error;
      });
      return 'An interrupted rewind was undone. The files and the conversation are as they were before it.';
    },
  };
}

/** The server gets the files from before the rewind, for Undo, and those from after it, in case the volume is lost. */
async function keepBothSides(files: CheckpointFiles, holder: Executor, undoId: string): Promise<void> {
  try {
    await files.copy(holder, { id: undoId });
    await (await files.take(holder, `${undoId}-after`)).checked;
  } catch (error) {
    logger.warn({ err: error }, 'The checkpoints around a rewind could not be copied');
  }
}

function listed(paths: string[], total = paths.length): string {
  return [...paths.slice(0, PATHS_TOLD), ...(total > PATHS_TOLD ? [`… ${total} in all`] : [])].join('\n');
}

function refuse(error: unknown): never {
  if (!(error instanceof OperationFailure)) throw error;
  throw new Refusal(
    error.code === 'no_space' ? 507 : 409,
    'restore_failed',
    `The rewind failed. ${messageOf(error)}`,
  );
}

/** It would lose the files that it has made so far, and go on as if it had them. */
function requireNoSetUp(database: Database, { id }: Session): void {
  if (eventsOfTypes(database, id, ['setup.started', 'setup.ended']).at(-1)?.type === 'setup.started')
    throw new Refusal(409, 'setup_running', 'The set-up command is running. Wait for it, or stop it.');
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
  changes?: ChangesSince,
): EventPayload[] {
  const isRewound = rewoundAmong(earlier);
  const kept = earlier.filter(({ seq }) => !isRewound(seq));
  const news: string[] = [];
  if (scope === 'files' && changes?.total) {
    const paths = changes.files.map(({ path }) => path);
    news.push(prompt('checkpoints/files-rewound', { paths: listed(paths, changes.total) }));
  }
  if (changes?.keepsMerged)
    news.push("Other people's work that was merged since that point is still in the files. Leave it there.");
  if (changes?.conflicts.length)
    news.push(
      `The rewind left conflicts, with markers where a file can take them:\n${listed(changes.conflicts)}`,
    );
  if (changes?.merge === 'closes') news.push('The merge that was open has been abandoned.');
  if (changes?.merge === 'reopens') news.push('The merge that was open at that point is open again.');
  if (scope === 'conversation' && kept.some(({ type }) => type === 'model.replied'))
    news.push(
      'The user has rewound the conversation to this point and left the files as they were, so they may ' +
        'hold work that you do not remember. Read a file again before you rely on it.',
    );
  if (
    kept.some(
      (event) =>
        event.type === 'job.started' || (event.type === 'tool.started' && event.name === 'ExecuteCode'),
    )
  )
    news.push(
      'The user has rewound the session. No background job is running any more, and the kernel has lost its variables.',
    );
  // People's approval of a plan outlasts the conversation that led to it.
  const plan = approvedPlanText(database, session.id);
  const lastApproval = (events: SessionEvent[]): number | undefined =>
    events.findLast((event) => event.type === 'plan.decided' && event.outcome === 'approved')?.seq;
  if (
    plan !== undefined &&
    scope !== 'files' &&
    lastApproval(kept) !== lastApproval(eventsOfTypes(database, session.id, ['plan.decided']))
  )
    news.push(planReminder(plan));
  return news.map((text) => systemReminder('rewind', text));
}
