import { awaitJob, type JobCondition, readJob, startJob, stopJob, watchJob } from '@/lib/executor/jobs';
import { OperationFailure } from '@/lib/executor/operation';
import { type EventOf, MAIN_AGENT } from '@/lib/protocol/events';
import { describeEnd, type JobEnd } from '@/lib/protocol/jobs';
import { cutLine, tailOf } from '@/lib/text/cut';
import type { StopCause } from '@/server/agent/agent';
import { findTeammate } from '@/server/db/team';
import type { Core } from '@/server/feature';
import { orAbort } from '@/server/platform/abort';
import { newId } from '@/server/platform/ids';
import { logger } from '@/server/platform/logger';
import type { Executor, Sandbox } from '@/server/sandbox/sandbox';
import type { Session } from '@/server/session/session';
import { type CommandPlace, type ToolContext, ToolFailure } from '@/server/tools/tool';
import { withNotes } from '@/server/tools/wording';
import { addToJobs, isHushed, type LoggedJob, readJobs } from './job-log';
import { markJobs } from './queries';

const MAX_RUNNING = 10;
const NOTICE_CHARS = 3000;
const STOP_LIMIT_MS = 15_000;

type Started = EventOf<'job.started'>;
type Ending = JobEnd & { output: string };

const LOST: Ending = { outcome: 'lost', exitCode: null, output: '' };

/** A process's output, masked. It wakes no sandbox: where the executor has no answer, it gives `kept`, the stored end. */
export async function readOutput(
  { log: { mask } }: Session,
  sandbox: Executor,
  { id, unread, kept }: { id: string; unread: boolean; kept?: string },
): Promise<string> {
  const options = { passive: true, signal: AbortSignal.timeout(STOP_LIMIT_MS) };
  const read = await sandbox.call(readJob, { id, unread }, options).catch(() => undefined);
  const output = read?.output ?? kept ?? '';
  if (unread) return mask.piece(id, output, { last: kept !== undefined });
  return mask.secrets().maskSoFar(output).shown;
}

/** Whether the condition came to hold before the process, or its sandbox, ended. */
export async function watchProcess(
  sandbox: Executor,
  id: string,
  condition: JobCondition,
  signal: AbortSignal,
): Promise<boolean> {
  const watching = sandbox.call(watchJob, { id, ...condition }, { signal, passive: true });
  const end = await watching.catch(() => signal.throwIfAborted());
  return end?.met ?? false;
}

/** One session's background jobs. It follows each to its end, and tells the agent that started it. */
export class SessionJobs {
  readonly all: Map<string, LoggedJob>;
  readonly #following = new Map<string, Promise<void>>();
  /** Jobs whose agent stopped them, and so needs no telling. */
  readonly #killed = new Set<string>();
  readonly #tracked = new Set<object>();
  readonly #closing = new AbortController();

  constructor(
    private readonly session: Session,
    private readonly services: Pick<Core, 'database' | 'sandboxes'>,
  ) {
    this.all = readJobs(services.database, session.id);
    session.log.subscribe((frame) => 'seq' in frame && addToJobs(this.all, frame));
    session.onStop(() => {
      if (this.#following.size > 0) session.log.append(MAIN_AGENT, [{ type: 'jobs.hushed' }]);
    });
    session.authority.onEnforce(() => this.#stopForbidden());
    for (const { started, ended } of this.all.values()) if (!ended) this.#follow(started, Promise.resolve());
  }

  /** Gives the job's id. It is recorded before it starts, so that a crash leaves no process unaccounted for. */
  async start(what: { command: string; description?: string }, context: ToolContext): Promise<string> {
    const { agentId, sandbox, cwd, signal } = context;
    const place = await sandbox.placeCommand(() => {}, signal);
    const { id, executor, env } = place;
    if (this.#following.size >= MAX_RUNNING) {
      place.leave();
      throw new ToolFailure(`${MAX_RUNNING} jobs are running already. Stop one with KillShell first.`);
    }
    const jobId = String(this.all.size + 1);
    const scope = executor === this.#sandbox('read-only') ? 'read-only' : 'writable';
    markJobs(this.services.database, this.session.id, true);
    const { log, authority } = this.session;
    log.append(
      agentId,
      [{ type: 'job.started', jobId, ...what, scope, processId: id }],
      authority.requesterId,
    );

    const starting = executor.call(
      startJob,
      { id, command: what.command, cwd, env },
      { signal: this.#closing.signal },
    );
    const started = this.all.get(jobId)?.started;
    if (started) this.#follow(started, starting, place);
    await starting;
    return jobId;
  }

  async read({ started, ended }: LoggedJob, unread: boolean): Promise<string> {
    if (ended && !unread) return ended.output;
    const wanted = { id: started.processId, unread, kept: ended?.output };
    return readOutput(this.session, this.#sandbox(started.scope), wanted);
  }

  /** False if the job ends first, and then its end is stored. */
  async until({ started }: LoggedJob, condition: JobCondition, signal: AbortSignal): Promise<boolean> {
    const met = await watchProcess(this.#sandbox(started.scope), started.processId, condition, signal);
    if (!met) await orAbort(this.#following.get(started.jobId) ?? Promise.resolve(), signal);
    return met;
  }

  /**
   * For a process that outlives the server without being an agent's job. Until the returned function is called,
   * the session stays in memory, and the next server loads it at boot. Its sandbox may still go idle.
   */
  track(): () => void {
    const release = this.session.hold();
    markJobs(this.services.database, this.session.id, true);
    this.#tracked.add(release);
    return () => {
      this.#tracked.delete(release);
      release();
      this.unmarkIfIdle();
    };
  }

  unmarkIfIdle(): void {
    if (this.#following.size + this.#tracked.size === 0 && !this.session.closed)
      markJobs(this.services.database, this.session.id, false);
  }

  /** Resolves once its end is stored. */
  async stop({ started, ended }: LoggedJob, by: 'agent' | StopCause): Promise<void> {
    if (ended) return;
    if (by === 'agent') this.#killed.add(started.jobId);
    const signal = AbortSignal.timeout(STOP_LIMIT_MS);
    await this.#sandbox(started.scope).call(stopJob, { id: started.processId }, { signal });
    await orAbort(this.#following.get(started.jobId) ?? Promise.resolve(), signal);
  }

  async stopAllOf(agentId: string): Promise<void> {
    const own = [...this.all.values()].filter(({ started }) => started.agentId === agentId);
    await Promise.allSettled(own.map((job) => this.stop(job, 'agent')));
  }

  /** Jobs run on, for the next server to find. */
  close(): void {
    this.#closing.abort();
  }

  async #stopForbidden(): Promise<void> {
    const { authority } = this.session;
    const stopping = [...this.all.values()].map(async (job) => {
      const obstacle = !job.ended && authority.obstacle(job.started.userId);
      if (!obstacle) return;
      authority.tell(obstacle);
      await this.stop(job, 'authority');
    });
    await Promise.all(stopping);
  }

  #sandbox(scope: Started['scope']): Sandbox {
    return this.services.sandboxes.get(this.session.row.sandboxId, scope);
  }

  /** While it does, the session stays in memory and the sandbox stays up. */
  #follow(started: Started, starting: Promise<unknown>, place?: CommandPlace): void {
    const sandbox = this.#sandbox(started.scope);
    const releases = [sandbox.hold(), this.session.hold(), () => place?.leave()];
    const following = starting
      .then(() => this.#endOf(sandbox, started.processId))
      .catch(() => LOST)
      .then((ending) => {
        this.#following.delete(started.jobId);
        if (!this.#closing.signal.aborted) this.#record(started, ending, place?.notes() ?? []);
      })
      .catch((error: unknown) => logger.error({ err: error }, "A job's end could not be recorded"))
      .finally(() => releases.forEach((release) => release()));
    this.#following.set(started.jobId, following);
  }

  async #endOf(sandbox: Sandbox, id: string): Promise<Ending> {
    const { signal } = this.#closing;
    const { stopped, ...end } = await sandbox.call(awaitJob, { id }, { signal }).catch((error: unknown) => {
      if (error instanceof OperationFailure) throw error;
      // Perhaps only the connection was lost. A sandbox that was stopped is not started to find out.
      return sandbox.call(awaitJob, { id }, { signal, passive: true });
    });
    return { outcome: stopped ? 'stopped' : 'exited', ...end };
  }

  #record({ jobId, agentId, command }: Started, ending: Ending, notes: string[]): void {
    const { session, services } = this;
    const notice = `Job ${jobId} ${describeEnd(ending)}: ${cutLine(command, 200)}\n\nThe end of its output:\n\n${
      withNotes(tailOf(session.log.mask.secrets().mask(ending.output).trimEnd(), NOTICE_CHARS), ...notes) ||
      '(none)'
    }`;
    const ended = { type: 'job.ended' as const, jobId, ...ending };
    const lasts =
      agentId === MAIN_AGENT || findTeammate(services.database, session.id, agentId)?.shutDown === null;
    const wakes = lasts && ending.outcome !== 'stopped' && !isHushed(services.database, session.id);
    if (wakes) {
      session.log.append(agentId, [
        ended,
        { type: 'message.queued', messageId: newId(), text: notice, source: 'job' },
      ]);
      session.wake();
    } else {
      session.log.append(agentId, [{ ...ended, notice: this.#killed.has(jobId) ? undefined : notice }]);
    }
    this.unmarkIfIdle();
  }
}
