import { DOCKER_COMMAND_PORT } from '@/lib/executor/runtime';
import { acceptConnections, openPort } from '@/lib/executor/tunnels';
import { messageOf } from '@/lib/protocol/errors';
import { inTrouble, type ServiceList, withoutOutput } from '@/lib/protocol/services';
import type { Core } from '@/server/feature';
import { warnOnce } from '@/server/log/warn-once';
import { logger } from '@/server/platform/logger';
import { notFound, Refusal } from '@/server/platform/refusal';
import { type Sandbox, SandboxError } from '@/server/sandbox/sandbox';
import { describeService, ServiceSupervisor, type WantedServices } from '@/server/sandbox/service-supervisor';
import { hostNamesOf, type ServiceHost, type ServiceSpec } from '@/server/sandbox/services';
import type { Session } from '@/server/session/session';
import { answerDocker, type DockerCall } from './docker-command';
import { serveDockerCommand } from './docker-connection';

export const MAX_DOCKER_COMMANDS = 32;
const LOG_LINES = 500;
/** From the sandbox's start. A first pull may take much longer, and commands that need no service should not. */
const COMMAND_WAIT_MS = 60_000;

const NEEDS_ENGINE =
  'Images need Docker or Kubernetes, and this server runs its sandboxes on bubblewrap. A start command, on the project’s Set-up tab, can run a database or another program that the server has.';

export interface ServicesContext extends Pick<Core, 'database' | 'sandboxes'> {
  /** What the project declares, whether or not it can run. */
  declaredBy(projectId: string): Promise<WantedServices & Pick<DockerCall, 'files'>>;
  announce(sessionId: string): void;
  /** Keeps the session in memory, also for the next server, so that a loss of access reaches its services. */
  track(session: Session): () => void;
}

/** One connection to the sandbox, with services. */
interface Run {
  link: object;
  supervisor: ServiceSupervisor;
  over: AbortController;
  /** The `docker` command is being answered. Never rejects. */
  answering: Promise<void>;
  patience: AbortSignal;
  untrack(): void;
}

/** Keeps a session's services in step with its sandbox. */
export class SessionServices {
  /** As the project last declared them. */
  declared: ServiceSpec[] = [];
  readonly #sandbox: Sandbox;
  readonly #id: string;
  #files?: string[];
  #run?: Run;
  #syncing: Promise<void> = Promise.resolve();
  #dockerCommands = 0;

  constructor(
    private readonly session: Session,
    private readonly context: ServicesContext,
  ) {
    this.#id = session.row.sandboxId;
    // Not the workspace, which runs only once the repository is cloned.
    this.#sandbox = context.sandboxes.get(this.#id);
    session.onClose(
      this.#sandbox.onState(({ phase }) => {
        if (phase === 'running') void this.sync();
        else this.#endRun();
      }),
    );
    session.onClose(() => this.#endRun());
    session.authority.onEnforce(() => this.#enforce());
    void this.sync();
  }

  get supervisor(): ServiceSupervisor | undefined {
    return this.#run?.supervisor;
  }

  get specs(): ServiceSpec[] {
    return this.supervisor?.specs ?? this.declared;
  }

  /** Reads what the project declares, and starts what is new if the sandbox runs. Never rejects. */
  sync(): Promise<void> {
    this.#syncing = this.#syncing
      .then(() => this.#sync())
      .catch((error: unknown) => {
        // A sandbox that cannot start says so itself.
        if (!(error instanceof SandboxError) && !this.session.closed)
          logger.error({ err: error, session: this.session.id }, 'Services could not be started');
      });
    return this.#syncing;
  }

  /** Resolves once their names are known and the `docker` command works. */
  async current(): Promise<ServiceSpec[]> {
    await this.#syncing;
    await this.#run?.answering;
    return this.specs;
  }

  async hostNames(): Promise<string[]> {
    await this.current();
    return hostNamesOf(this.supervisor?.specs ?? []);
  }

  /** Resolves when none is starting, with the first trouble. It does not wake the sandbox. */
  async ready(signal?: AbortSignal): Promise<string | undefined> {
    await this.current();
    try {
      const troubled = (await this.supervisor?.settled(undefined, signal))?.filter(inTrouble) ?? [];
      const first = troubled.find(({ phase }) => phase !== 'blocked') ?? troubled[0];
      return first && this.masked(describeService(first));
    } catch (error) {
      return messageOf(error);
    }
  }

  /** For a command that is about to run. It goes ahead whatever becomes of them. */
  async awaitStart(signal: AbortSignal): Promise<void> {
    if ((await this.current()).length === 0 || !this.context.sandboxes.services) return;
    if (!this.#run) await this.#wake(signal).catch(() => {});
    if (this.#run) await this.ready(AbortSignal.any([signal, this.#run.patience]));
  }

  async describe(): Promise<ServiceList> {
    await this.sync();
    const host = this.context.sandboxes.services;
    const services =
      this.supervisor?.services.map((one) => ({ ...one, detail: one.detail && this.masked(one.detail) })) ??
      this.declared.map(({ name, image, ports }) => ({ name, image, ports, phase: 'stopped' as const }));
    return { services, unavailable: this.#hindrance(), restartsSandbox: host !== undefined && !host.stop };
  }

  async log(name: string): Promise<string> {
    const spec = await this.#find(name);
    const lines = (await this.context.sandboxes.services?.logs(this.#id, spec, LOG_LINES)) ?? [];
    return this.masked(lines.map(({ text }) => text).join('\n'));
  }

  /** Resolves once it is starting again. */
  async restart(name: string, { erase }: { erase: boolean }): Promise<void> {
    await this.#find(name);
    const hindrance = this.#hindrance();
    if (hindrance) throw new Refusal(409, 'no_services', hindrance);
    const wasRunning = this.#run !== undefined;
    const supervisor = await this.#wake();
    if (!erase && !wasRunning) return;

    const names = erase ? await supervisor.erase([name]) : [name];
    if (supervisor.controlsEach) {
      await supervisor.stop(names);
      supervisor.up(names);
      if (this.#run) this.#run.patience = AbortSignal.timeout(COMMAND_WAIT_MS);
    } else {
      await this.#sandbox.stop(`It was stopped to ${erase ? 'reset' : 'restart'} the service ${name}.`);
      await this.#wake();
    }
  }

  async #find(name: string): Promise<ServiceSpec> {
    await this.sync();
    const spec = this.specs.find((each) => each.name === name);
    if (!spec) throw notFound('service');
    return spec;
  }

  masked(text: string): string {
    return this.session.log.mask.secrets().mask(text);
  }

  #hindrance(): string | undefined {
    const { trusted, archivedAt } = this.session.row;
    if (!trusted)
      return 'A review of a pull request from outside gets no services, since they may hold the project’s secrets.';
    if (!this.context.sandboxes.services) return NEEDS_ENGINE;
    if (archivedAt) return 'The session is archived. Its services start empty when it is restored.';
    return this.session.authority.obstacle();
  }

  async #wake(signal?: AbortSignal): Promise<ServiceSupervisor> {
    await this.session.workspace.call(openPort, { port: DOCKER_COMMAND_PORT }, { signal });
    await this.sync();
    if (!this.supervisor) throw new SandboxError('The sandbox has stopped.');
    return this.supervisor;
  }

  async #sync(): Promise<void> {
    const { session, context } = this;
    if (session.closed || !session.row.trusted) return;
    const wanted = await context.declaredBy(session.row.projectId);
    this.declared = wanted.services;
    this.#files = wanted.files;
    const host = context.sandboxes.services;
    if (session.closed || !host || this.#hindrance()) return;
    if (this.#run?.link !== this.#sandbox.link) this.#endRun();
    if (this.#run) return this.#run.supervisor.want(wanted);
    if (this.declared.length === 0 || this.#sandbox.state.phase !== 'running') return;

    // It also connects to a sandbox that an earlier server left running.
    await this.#sandbox.call(openPort, { port: DOCKER_COMMAND_PORT }, { passive: true });
    const { link } = this.#sandbox;
    if (link && !session.closed) this.#beginRun(link, host, wanted);
  }

  #beginRun(link: object, host: ServiceHost, wanted: WantedServices): void {
    const { session, context } = this;
    const supervisor = new ServiceSupervisor(host, this.#id, this.#sandbox, wanted);
    supervisor.onChange(() => {
      if (session.closed) return;
      context.announce(session.id);
      const troubles = supervisor.services
        .filter(inTrouble)
        .map((one) => withoutOutput(describeService(one)));
      warnOnce(
        context.database,
        session.log,
        troubles.map((text) => `${text} See Services.`),
      );
    });
    const over = new AbortController();
    const answering = new Promise<void>((resolve) => {
      const onProgress = ({ connection }: { connection?: number }): void =>
        connection === undefined ? resolve() : void this.#answer(connection, supervisor);
      const options = { passive: true, signal: over.signal, onProgress };
      this.#sandbox.call(acceptConnections, { port: DOCKER_COMMAND_PORT }, options).then(
        () => resolve(),
        () => resolve(),
      );
    });
    const patience = AbortSignal.timeout(COMMAND_WAIT_MS);
    this.#run = { link, supervisor, over, answering, patience, untrack: context.track(session) };
    context.announce(session.id);
  }

  #endRun(): void {
    if (!this.#run) return;
    this.#run.supervisor.close();
    this.#run.over.abort();
    this.#run.untrack();
    this.#run = undefined;
    this.context.announce(this.session.id);
  }

  async #answer(accepted: number, services: ServiceSupervisor): Promise<void> {
    const connection = await this.#sandbox.tunnel(`accepted/${accepted}`).catch(() => undefined);
    if (!connection) return;
    const tooMany = ++this.#dockerCommands > MAX_DOCKER_COMMANDS;
    const release = this.session.hold();
    await serveDockerCommand(connection, async (call) => {
      if (tooMany) throw new Error(`At most ${MAX_DOCKER_COMMANDS} docker commands run at a time.`);
      await this.sync();
      return answerDocker({ ...call, services, files: this.#files });
    });
    release();
    this.#dockerCommands--;
  }

  /** A service may be running what its owner started in it. */
  async #enforce(): Promise<void> {
    const obstacle = this.session.authority.obstacle();
    await this.sync();
    if (obstacle && (this.#run || (await this.#anyLeftRunning()))) await this.#sandbox.stop(obstacle);
  }

  /** By an earlier server. */
  async #anyLeftRunning(): Promise<boolean> {
    const host = this.context.sandboxes.services;
    const states = await Promise.allSettled(this.declared.map(async (spec) => host?.state(this.#id, spec)));
    return states.some((state) => state.status === 'fulfilled' && state.value?.phase === 'running');
  }
}
