import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import type { TunnelTarget } from '@/lib/executor/tunnels';
import type { Operation } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import type { SandboxState, Scope } from '@/lib/protocol/sandbox';
import { orAbort } from '@/server/platform/abort';
import { logger } from '@/server/platform/logger';
import { type Backend, NotPrepared, type Spec } from './backend';
import type { Capacity, Tenant } from './capacity';
import { Connection } from './connection';
import type { Images, WantedImage } from './images';
import type { Readiness } from './readiness';
import { type CallOptions, type Sandbox, SandboxError, type WaitingSince } from './sandbox';
import type { StartQueue } from './start-queue';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const LEFT_QUEUE = 'It left the queue.';

/** A spec whose image may have yet to be pulled or built. */
export type WantedSpec = Omit<Spec, 'image'> & { image?: WantedImage };

interface Host {
  backend: Backend;
  readiness: Readiness;
  images?: Images;
  capacity: Capacity;
  starts: StartQueue;
  idleMs: number;
  specOf(id: string): Promise<WantedSpec>;
  /** The session's place is free, and its read-only scope came with that. */
  onEvicted(id: string): void;
}

/** One sandbox's life cycle: it starts for a call, stops when idle, and starts again after it died. */
export class OnDemandSandbox implements Sandbox, Tenant {
  state: SandboxState = { phase: 'stopped' };
  /** When it entered its phase. */
  since = new Date().toISOString();
  idleSince?: number;
  private readonly listeners = new Set<(state: SandboxState) => void>();
  private connection?: Connection;
  private connecting?: Promise<Connection>;
  /** Starts, stops and the removal take turns. */
  private readonly inTurn = pLimit(1);
  /** Takes the latest start out of the queue of starts. */
  private leaving?: AbortController;
  private readonly holds = new Set<{ waitingSince?: WaitingSince }>();
  private releasedAt = 0;
  private idleTimer?: NodeJS.Timeout;
  /** Why it takes no more calls. */
  private retired?: string;
  private readonly retiring = new AbortController();

  constructor(
    readonly id: string,
    readonly scope: Scope,
    private readonly host: Host,
  ) {}

  get link(): object | undefined {
    return this.connection?.isOpen ? this.connection : undefined;
  }

  get unusedSince(): number | undefined {
    if (this.holds.size === 0) return this.idleSince;
    const times = [...this.holds].map(({ waitingSince }) => waitingSince?.());
    return times.every((time) => time !== undefined) ? Math.max(this.releasedAt, ...times) : undefined;
  }

  async call<Input, Output, Progress>(
    operation: Operation<Input, Output, Progress>,
    input: Input,
    options: CallOptions<Progress> = {},
  ): Promise<Output> {
    options.signal?.throwIfAborted();
    this.checkUsable(options.passive);
    const release = options.passive ? undefined : this.hold();
    try {
      const connection = this.connection?.isOpen
        ? this.connection
        : await orAbort(this.connect(), options.signal);
      return await connection.call(operation, input, options);
    } finally {
      release?.();
    }
  }

  async tunnel(target: TunnelTarget): Promise<Duplex> {
    this.checkUsable(true);
    return (this.connection?.isOpen ? this.connection : await this.connect()).tunnel(target);
  }

  onState(listener: (state: SandboxState) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  hold(waitingSince?: WaitingSince): () => void {
    const hold = { waitingSince };
    this.holds.add(hold);
    this.idleSince = undefined;
    clearTimeout(this.idleTimer);
    return () => {
      if (!this.holds.delete(hold)) return;
      this.releasedAt = Date.now();
      this.restartIdleTimer();
    };
  }

  async stop(cause: string): Promise<void> {
    // It may be in either queue.
    this.leaving?.abort(new SandboxError(LEFT_QUEUE));
    if (this.connecting) this.host.capacity.cancel(this);
    await this.connecting?.catch(() => {});
    await this.halt(cause, { phase: 'stopped', detail: cause });
  }

  /** An earlier server left it running, so it too must stop when idle. */
  adopt(): void {
    if (this.state.phase !== 'stopped' || this.connecting) return;
    if (this.scope === 'writable') this.host.capacity.count(this);
    this.setState({ phase: 'running' });
    this.restartIdleTimer();
  }

  evict(): void {
    if (this.connecting) return;
    const cause = `It was ${this.holds.size > 0 ? 'waiting for a person' : 'idle'}, and was stopped to make room for another session.`;
    void this.halt(cause, { phase: 'stopped', detail: cause });
    if (this.scope === 'writable') this.host.onEvicted(this.id);
  }

  /** Runs `step` while it neither starts nor stops. */
  betweenSteps<Result>(step: () => Promise<Result>): Promise<Result> {
    return this.inTurn(() => {
      this.checkUsable();
      return step();
    });
  }

  /** Refuses further calls, and resolves when no step is under way. */
  async retire(cause: string): Promise<void> {
    this.retired = cause;
    this.host.capacity.leave(this);
    this.leaving?.abort(new SandboxError(cause));
    this.retiring.abort(new SandboxError(cause));
    clearTimeout(this.idleTimer);
    this.disconnect(cause);
    await this.inTurn(() => {});
    this.setState({ phase: 'stopped' });
  }

  private checkUsable(passive = false): void {
    if (this.retired) throw new SandboxError(this.retired);
    if (passive && !this.connecting && this.state.phase !== 'running') {
      throw new SandboxError('The sandbox is not running.');
    }
  }

  private connect(): Promise<Connection> {
    this.connecting ??= this.start().finally(() => {
      this.connecting = undefined;
      this.restartIdleTimer();
    });
    return this.connecting;
  }

  private async start(): Promise<Connection> {
    const { readiness, images, starts } = this.host;
    // A container that was thought to run may be dying just now, which a second try gets past.
    const mayBeDying = this.state.phase === 'running';
    const leaving = (this.leaving = new AbortController());
    const attempt = async () => {
      await readiness.wait((step) =>
        this.setState({ phase: 'starting', detail: `Waiting for set-up. ${step}` }),
      );
      const { image: wanted, ...spec } = await this.host.specOf(this.id);
      const image =
        wanted &&
        (await images?.wait(wanted, () =>
          this.setState({ phase: 'starting', detail: "Waiting for the project's image" }),
        ));
      await this.waitForRoom();
      return starts.run(
        () => {
          this.setState({ phase: 'starting' });
          return this.inTurn(() => this.open({ ...spec, image }));
        },
        () => this.setState({ phase: 'starting', detail: 'Waiting for other sandboxes to start' }),
        leaving.signal,
      );
    };
    try {
      this.connection = undefined;
      this.setState({ phase: 'starting' });
      return await attempt().catch((error: unknown) => {
        if (error instanceof NotPrepared) {
          readiness.expire();
          images?.expire();
        } else if (!mayBeDying || readiness.status.phase !== 'ready') throw error;
        return attempt();
      });
    } catch (error) {
      const detail = this.retired ?? `The sandbox could not start. ${messageOf(error)}`;
      this.setState(this.retired ? { phase: 'stopped' } : { phase: 'failed', detail });
      throw new SandboxError(detail, { cause: error });
    }
  }

  /** A read-only scope comes with its session's place, so that a session never waits for itself. */
  private async waitForRoom(): Promise<void> {
    if (this.scope !== 'writable' || this.retired) return;
    const admitted = await this.host.capacity.admit(this, (ahead) => {
      const place = ahead === 0 ? 'This session is next' : `${ahead} ahead of this session`;
      this.setState({ phase: 'starting', detail: `The server is full. ${place} in the queue` });
    });
    if (!admitted) throw new SandboxError(LEFT_QUEUE);
  }

  private async open(spec: Spec): Promise<Connection> {
    if (this.retired) throw new SandboxError(this.retired);
    const channel = await this.host.backend.start(this.id, this.scope, spec, {
      report: (detail) => this.setState({ phase: 'starting', detail }),
      signal: this.retiring.signal,
    });
    const connection = await Connection.open(channel).catch(async (error: unknown) => {
      await this.stopBackend();
      throw error;
    });
    if (this.retired) {
      connection.close(this.retired);
      throw new SandboxError(this.retired);
    }
    this.connection = connection;
    void connection.ended.then((cause) => this.onLost(connection, cause));
    this.setState({ phase: 'running' });
    return connection;
  }

  private onLost(connection: Connection, cause: string): void {
    if (this.connection !== connection) return;
    this.connection = undefined;
    // The later lines are the sandbox's own output, which may hold a secret.
    logger.warn({ sandbox: this.id, cause: cause.split('\n')[0] }, 'Lost a sandbox');
    this.setState({ phase: 'stopped', detail: cause });
    // Its container may have outlived the connection.
    this.restartIdleTimer();
  }

  private restartIdleTimer(): void {
    clearTimeout(this.idleTimer);
    if (this.holds.size > 0 || this.retired) return;
    this.idleSince = Date.now();
    this.idleTimer = setTimeout(() => this.stopIdle(), Math.min(this.host.idleMs, LONGEST_TIMER_MS)).unref();
  }

  private stopIdle(): void {
    if (!this.connecting) void this.halt('It was stopped because it was idle.', { phase: 'stopped' });
  }

  private halt(cause: string, state: SandboxState): Promise<void> {
    this.disconnect(cause);
    const stopped = this.inTurn(() => this.stopBackend());
    if (this.state.phase === 'running') this.setState(state);
    return stopped;
  }

  private disconnect(cause: string): void {
    this.connection?.close(cause);
    this.connection = undefined;
  }

  private async stopBackend(): Promise<void> {
    await this.host.backend.stop(this.id, this.scope).catch((error: unknown) => {
      logger.warn({ sandbox: this.id, err: error }, 'Could not stop a sandbox');
    });
  }

  private setState(state: SandboxState): void {
    if (state.phase === this.state.phase && state.detail === this.state.detail) return;
    if (state.phase !== this.state.phase) this.since = new Date().toISOString();
    this.state = state;
    if (state.phase === 'stopped' || state.phase === 'failed') this.host.capacity.leave(this);
    for (const listener of this.listeners) listener(state);
  }
}
