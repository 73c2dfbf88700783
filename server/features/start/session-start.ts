// One session's start commands. They are the executor's jobs, so it alone knows what runs, and nothing is stored.
import pLimit from 'p-limit';
import {
  awaitJob,
  findListener,
  type JobCondition,
  listStarted,
  startJob,
  stopJob,
} from '@/lib/executor/jobs';
import { messageOf } from '@/lib/protocol/errors';
import { describeEnd } from '@/lib/protocol/jobs';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { isUnderWay, type StartCommand, type StartState } from '@/lib/protocol/start';
import type { Core } from '@/server/feature';
import { type Jobs, readOutput, watchProcess } from '@/server/features/jobs';
import type { Services } from '@/server/features/services';
import type { ProjectSetups, SetupRuns } from '@/server/features/setup';
import { orAbort } from '@/server/platform/abort';
import { Listeners } from '@/server/platform/listeners';
import { logger } from '@/server/platform/logger';
import { notFound } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';
import { sessionGate } from '@/server/session/session-gate';
import type { CommandPlace } from '@/server/tools/tool';

const STOP_LIMIT_MS = 15_000;
const LEFT_FOREGROUND =
  'It exited with code 0. Berth follows a server only while it stays in the foreground.';

export interface StartServices extends Pick<Core, 'sessions' | 'ruleBook' | 'live'> {
  jobs: Jobs;
  setups: ProjectSetups;
  setupRuns: SetupRuns;
  services: Services;
}

export interface Run extends Pick<StartState, 'status' | 'detail'> {
  start: StartCommand;
  readonly stopping: AbortController;
  processId?: string;
  /** The end of its output, once it has ended. */
  output?: string;
  /** The log's seq when it ended. */
  endedAt?: number;
}

/** One connection's time in a running sandbox. */
interface Uptime {
  runs: Map<string, Run>;
  over: AbortController;
  link?: object;
  /** Every command has its run. Never rejects. */
  begun?: Promise<void>;
}

type Ending = Pick<Run, 'status' | 'detail'>;

export class SessionStart {
  /** As `commands` last gave them. Reading the set-up again at each of an agent's steps would slow it. */
  known: StartCommand[] = [];
  #uptime?: Uptime;
  readonly #changes = new Listeners();
  readonly #inTurn = pLimit(1);

  constructor(
    private readonly session: Session,
    private readonly services: StartServices,
    onChange: () => void,
  ) {
    this.#changes.subscribe(onChange);
  }

  /** From now on they come up whenever the sandbox does. Returns the function that ends this; they then run on. */
  attach(): () => void {
    const { workspace, authority, log } = this.session;
    const unsubscribe = workspace.onState(() => this.#followSandbox());
    authority.onEnforce(async () => {
      if (authority.obstacle()) await Promise.all(this.runs.map((run) => this.#stop(run)));
    });
    log.subscribe((frame) => {
      // Either may have mended what they failed of.
      if (frame.type === 'session.rewound' || (frame.type === 'setup.ended' && frame.exitCode === 0))
        void this.#inTurn(() => this.#retryFailed());
    });
    // The session's other extensions come first.
    queueMicrotask(() => this.#followSandbox());
    return () => {
      unsubscribe();
      this.#endUptime();
    };
  }

  get runs(): Run[] {
    return [...(this.#uptime?.runs.values() ?? [])];
  }

  async commands(): Promise<StartCommand[]> {
    // They would run a pull request's code with the project's secrets.
    if (!this.session.row.trusted) return [];
    this.known = (await this.services.setups.of(this.session.row.projectId)).inForce.start ?? [];
    return this.known;
  }

  /** A command that has left the project's set-up is listed for as long as it runs. */
  async describe(): Promise<StartState[]> {
    const states = new Map((await this.commands()).map((start) => [start.name, this.stateOf(start)]));
    for (const { start } of this.runs.filter(isUnderWay)) states.set(start.name, this.stateOf(start));
    return [...states.values()];
  }

  async find(name: string): Promise<StartCommand | undefined> {
    return (await this.commands()).find((start) => start.name === name) ?? this.#runOf(name)?.start;
  }

  stateOf(start: StartCommand): StartState {
    const run = this.#runOf(start.name);
    const detail = run?.detail && this.session.log.mask.secrets().mask(run.detail);
    return { ...start, status: run?.status ?? 'stopped', detail };
  }

  /** `unread` is for agents: what none of them has been given yet. */
  async read(name: string, unread: boolean): Promise<string> {
    const { processId: id, output: kept } = this.#runOf(name) ?? {};
    if (kept !== undefined && !unread) return this.session.log.mask.secrets().mask(kept);
    return id ? readOutput(this.session, this.session.workspace, { id, unread, kept }) : '';
  }

  /** Starts the sandbox if need be, and resolves when every command has its run. */
  async wake(signal?: AbortSignal): Promise<void> {
    await this.session.workspace.call(listStarted, {}, { signal });
    await orAbort(this.#uptime?.begun ?? Promise.resolve(), signal);
  }

  /** False if the command ends first. */
  async until(name: string, condition: JobCondition, signal: AbortSignal): Promise<boolean> {
    for (;;) {
      await this.#while(() => this.#runOf(name)?.status === 'waiting', signal);
      const run = this.#runOf(name);
      const id = run?.processId;
      if (!run || !id) return false;
      if (await watchProcess(this.session.workspace, id, condition, signal)) {
        // The run has a watch of its own, which may answer a moment later.
        if (condition.port && condition.port === run.start.port)
          await this.#while(() => run.status === 'starting', signal);
        return true;
      }
      await this.#while(() => run.processId === id && isUnderWay(run), signal);
      if (!isUnderWay(run)) return false;
    }
  }

  /** Resolves once the old process has ended. The new one does not wait for a service that has failed. */
  async restart(name: string): Promise<void> {
    const start = (await this.commands()).find((one) => one.name === name);
    if (!start) throw notFound('start command');
    this.session.authority.requireOwner();
    const before = this.#uptime;
    await this.wake();
    await this.#inTurn(async () => {
      const uptime = this.#uptime;
      // Waking the sandbox has started it.
      if (!uptime || uptime !== before) return;
      await this.#stop(uptime.runs.get(name));
      this.#begin(uptime, start, { despiteServices: true });
    });
  }

  /** It stays down until it is restarted, or the sandbox is. */
  stop(name: string): Promise<void> {
    return this.#inTurn(() => this.#stop(this.#runOf(name)));
  }

  #runOf(name: string): Run | undefined {
    return this.#uptime?.runs.get(name);
  }

  async #while(holds: () => boolean, signal: AbortSignal): Promise<void> {
    let changed = (): void => {};
    const unsubscribe = this.#changes.subscribe(() => changed());
    try {
      while (holds()) await orAbort(new Promise<void>((resolve) => (changed = resolve)), signal);
    } finally {
      unsubscribe();
    }
  }

  #change(run: Run, changes: Ending & Partial<Run>): void {
    Object.assign(run, { detail: undefined }, changes);
    this.#changes.announce();
  }

  async #stop(run: Run | undefined): Promise<void> {
    if (!run) return;
    run.stopping.abort();
    await this.#while(() => isUnderWay(run), AbortSignal.timeout(STOP_LIMIT_MS));
  }

  #retryFailed(): void {
    const uptime = this.#uptime;
    for (const { start, status } of this.runs) if (uptime && status === 'failed') this.#begin(uptime, start);
  }

  #followSandbox(): void {
    if (this.session.closed) return;
    const { state, link } = this.session.workspace;
    if (state.phase === 'starting') return;
    // A sandbox that the last server left running has no link until the first call.
    const relinked = this.#uptime?.link !== undefined && this.#uptime.link !== link;
    if (state.phase !== 'running' || relinked) this.#endUptime();
    if (state.phase !== 'running') return;
    const uptime: Uptime = (this.#uptime ??= { runs: new Map(), over: new AbortController() });
    uptime.link = link;
    uptime.begun ??= this.#beginAll(uptime).catch((error: unknown) => {
      if (!uptime.over.signal.aborted)
        logger.warn({ err: error, session: this.session.id }, 'The start commands could not be run');
    });
  }

  #endUptime(): void {
    this.#uptime?.over.abort();
    this.#uptime = undefined;
    this.#changes.announce();
  }

  async #beginAll(uptime: Uptime): Promise<void> {
    const commands = await this.commands();
    const options = { passive: true, signal: uptime.over.signal };
    const { jobs } = await this.session.workspace.call(listStarted, {}, options);
    for (const { start, ...job } of jobs) this.#begin(uptime, start, { found: job });
    for (const start of commands) if (!uptime.runs.has(start.name)) this.#begin(uptime, start);
  }

  #begin(uptime: Uptime, start: StartCommand, how: How = {}): void {
    const over = uptime.over.signal;
    if (over.aborted) return;
    const untrack = this.services.jobs.of(this.session).track();
    const run: Run = { start, status: 'waiting', stopping: new AbortController() };
    uptime.runs.set(start.name, run);
    this.#changes.announce();
    void this.#keepUp(run, over, how)
      .catch((error: unknown): Ending => {
        const wanted = over.aborted || run.stopping.signal.aborted;
        return wanted ? { status: 'stopped' } : { status: 'failed', detail: messageOf(error) };
      })
      .then((ending) => this.#change(run, { ...ending, endedAt: this.session.log.seq }))
      .finally(untrack)
      .catch((error: unknown) => logger.error({ err: error }, "A start command's end could not be recorded"));
  }

  /** A rewind and plan mode end all that runs the agent's code. It then starts again, on the files as they are. */
  async #keepUp(run: Run, over: AbortSignal, { found, despiteServices = false }: How): Promise<Ending> {
    if (found) {
      // Its connections need the proxy again.
      const place = found.running ? await this.#place(over) : undefined;
      if (this.session.authority.obstacle()) run.stopping.abort();
      const ending = await this.#follow(run, found.id, place, over);
      if (ending.status !== 'stopped' || !found.running) return ending;
    }
    while (!run.stopping.signal.aborted) {
      const signal = AbortSignal.any([over, run.stopping.signal]);
      await this.#waitForTurn(run, despiteServices, signal);
      // A maintainer may have changed it, removed it or withdrawn their trust since the run began.
      const start = (await this.commands()).find(({ name }) => name === run.start.name);
      if (!start) break;
      run.start = start;
      await this.#requireFreePort(start, signal);
      const place = await this.#place(signal);
      const env = { ...(await this.services.sessions.environmentOf(this.session)), ...place.env };
      const obstacle = this.session.authority.obstacle();
      if (obstacle) return { status: 'stopped', detail: obstacle };
      const job = { id: place.id, command: run.start.command, cwd: WORKSPACE, env, start: run.start };
      await this.session.workspace.call(startJob, job, { passive: true, signal: over });
      const ending = await this.#follow(run, place.id, place, over);
      if (ending.status !== 'stopped') return ending;
    }
    return { status: 'stopped' };
  }

  /** Throws what keeps it from starting. */
  async #waitForTurn(run: Run, despiteServices: boolean, signal: AbortSignal): Promise<void> {
    const { session, services } = this;
    const waitFor = (what: string): void =>
      this.#change(run, { status: 'waiting', detail: `It waits for ${what}.`, output: undefined });
    waitFor('set-up');
    await orAbort(services.setupRuns.of(session).ensure(), signal);
    waitFor('the services');
    const fault = await orAbort(services.services.ready(session), signal);
    if (fault && !despiteServices) throw new Error(`It was not started. ${fault}`);
    waitFor('the workspace');
    await session.workspace.settled(signal);
  }

  async #requireFreePort({ port }: StartCommand, signal: AbortSignal): Promise<void> {
    if (port === undefined) return;
    const { listener } = await this.session.workspace.call(findListener, { port }, { passive: true, signal });
    if (!listener) return;
    const holder = listener.berth ? 'Berth, for its proxy or a service' : listener.program || 'a service';
    throw new Error(`It was not started, because port ${port} is taken by ${holder}.`);
  }

  /** Writable in every mode, since the command is a maintainer's. Its connections are judged like the agent's. */
  async #place(signal: AbortSignal): Promise<CommandPlace> {
    signal.throwIfAborted();
    const gate = sessionGate(this.services.ruleBook, this.session);
    const place = await this.session.network.placeCommand(gate, () => {}, signal);
    place.leave();
    return place;
  }

  /** Every call is passive, so that the sandbox can go idle. */
  async #follow(run: Run, id: string, place: CommandPlace | undefined, over: AbortSignal): Promise<Ending> {
    const { workspace } = this.session;
    const { port } = run.start;
    const options = { passive: true, signal: over };
    // If it fails, so does the wait for the end.
    const stop = (): void => void workspace.call(stopJob, { id }, options).catch(() => {});
    if (run.stopping.signal.aborted) stop();
    run.stopping.signal.addEventListener('abort', stop);
    try {
      this.#change(run, { status: port ? 'starting' : 'running', processId: id });
      if (port && (await watchProcess(workspace, id, { port }, over)))
        this.#change(run, { status: 'running' });
      const { stopped, exitCode, output } = await workspace.call(awaitJob, { id }, options);
      run.output = output;
      if (stopped) return { status: 'stopped' };
      if (exitCode === 0) return { status: 'done', detail: port ? LEFT_FOREGROUND : undefined };
      const end = describeEnd({ outcome: 'exited', exitCode });
      const causes = [
        `It ${end}${run.status === 'starting' ? ` before port ${port} opened` : ''}.`,
        exitCode === 137 && 'It was killed, perhaps because the sandbox ran out of memory.',
        ...(place?.notes() ?? []),
      ];
      return { status: 'failed', detail: causes.filter(Boolean).join(' ') };
    } finally {
      run.stopping.signal.removeEventListener('abort', stop);
    }
  }
}

interface How {
  /** The job that an earlier server or connection started. */
  found?: { id: string; running: boolean };
  despiteServices?: boolean;
}
