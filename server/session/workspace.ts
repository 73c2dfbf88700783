import type { Duplex } from 'node:stream';
import type { TunnelTarget } from '@/lib/executor/tunnels';
import { stopAgentProcesses } from '@/lib/executor/commands';
import type { Operation } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import type { SandboxState } from '@/lib/protocol/sandbox';
import { orAbort } from '@/server/platform/abort';
import {
  type CallOptions,
  type Executor,
  type Sandbox,
  SandboxError,
  type WaitingSince,
} from '@/server/sandbox/sandbox';
import type { WorkspaceLock } from './workspace-lock';

const STOP_LIMIT_MS = 15_000;

/** What stays the same when a session is read from its row again. */
export interface WorkspacePlace {
  lock: WorkspaceLock;
  /** Throws if the session is archived or gone. */
  requireVolume(): void;
}

/** A sandbox whose calls wait until the session's clone is in it. A failed checkout is tried again on the next call. */
export class Workspace implements Sandbox {
  readonly #listeners = new Set<(state: SandboxState) => void>();
  #checkOut?: () => Promise<void>;
  #attempt?: Promise<void>;
  #failure?: string;
  readonly #looks: ((sandbox: Executor) => Promise<void>)[] = [];
  #inspecting?: Promise<void>;
  #inspectedLink?: object;
  readonly #holder: Executor = {
    call: async (operation, input, options) => {
      if (this.#checkOut) await orAbort(this.ready(), options?.signal);
      return this.#send(operation, input, options);
    },
  };

  /** `checkOut` is left out where the clone is already there. */
  constructor(
    private readonly sandbox: Sandbox,
    private readonly place: WorkspacePlace,
    checkOut?: () => Promise<void>,
  ) {
    this.#checkOut = checkOut;
  }

  get state(): SandboxState {
    const { state } = this.sandbox;
    if (this.#failure !== undefined) return { phase: 'failed', detail: this.#failure };
    const cloning = this.#checkOut && state.phase === 'running';
    return cloning ? { phase: 'starting', detail: 'Cloning the repository' } : state;
  }

  get link(): object | undefined {
    return this.sandbox.link;
  }

  onState(listener: (state: SandboxState) => void): () => void {
    this.#listeners.add(listener);
    const unsubscribe = this.sandbox.onState(() => listener(this.state));
    return () => {
      this.#listeners.delete(listener);
      unsubscribe();
    };
  }

  hold(waitingSince?: WaitingSince): () => void {
    return this.sandbox.hold(waitingSince);
  }

  tunnel(target: TunnelTarget): Promise<Duplex> {
    return this.sandbox.tunnel(target);
  }

  stop(cause: string): Promise<void> {
    return this.sandbox.stop(cause);
  }

  /** Ends whatever agents have running here. If the executor cannot vouch for that, the whole sandbox stops. */
  async stopAgents(): Promise<void> {
    // No agent has run anything before the checkout.
    if (this.#checkOut) return;
    const options = { passive: true, signal: AbortSignal.timeout(STOP_LIMIT_MS) };
    const outcome = await this.sandbox.call(stopAgentProcesses, {}, options).catch(() => undefined);
    if (outcome?.survivors !== 0) await this.stop("It was stopped to end the agent's processes.");
  }

  async call<Input, Output, Progress>(
    operation: Operation<Input, Output, Progress>,
    input: Input,
    options?: CallOptions<Progress>,
  ): Promise<Output> {
    if (this.#checkOut) await orAbort(this.ready(), options?.signal);
    const send = (): Promise<Output> => this.#send(operation, input, options);
    return this.place.lock.admit(operation.effect, send, options?.signal);
  }

  /**
   * `look` has the sandbox to itself before the first call on each connection, since its volume may be a new one.
   * Several take turns, in the order in which they were added.
   */
  inspect(look: (sandbox: Executor) => Promise<void>): void {
    this.#looks.push(look);
  }

  /** See `WorkspaceLock.claim`. */
  claim<Result>(doing: string, work: () => Promise<Result>): Promise<Result> {
    return this.place.lock.claim(doing, work);
  }

  /** Takes the lock. `work` must use the executor that it is given: this workspace's own calls would wait for it. */
  alone<Result>(work: (holder: Executor) => Promise<Result>): Promise<Result> {
    return this.place.lock.alone(() => work(this.#holder));
  }

  /** See `WorkspaceLock.owe`. */
  owe(repair: (holder: Executor) => Promise<void>): void {
    this.place.lock.owe(() => repair(this.#holder));
  }

  /** Resolves when nobody holds the lock. */
  settled(signal?: AbortSignal): Promise<void> {
    return this.place.lock.settled(signal);
  }

  get lock(): WorkspaceLock {
    return this.place.lock;
  }

  async ready(): Promise<void> {
    if (this.#checkOut) await (this.#attempt ??= this.#try(this.#checkOut));
  }

  async #send<Input, Output, Progress>(
    operation: Operation<Input, Output, Progress>,
    input: Input,
    options?: CallOptions<Progress>,
  ): Promise<Output> {
    // The session may have been archived or deleted during a wait, and a call would make its volume again.
    if (!options?.passive) this.place.requireVolume();
    if (!options?.passive && !(this.link && this.link === this.#inspectedLink)) {
      this.#inspecting ??= this.#inspect()
        .then(() => void (this.#inspectedLink = this.link))
        .finally(() => (this.#inspecting = undefined));
      await orAbort(this.#inspecting, options?.signal);
      this.place.requireVolume();
    }
    try {
      return await this.sandbox.call(operation, input, options);
    } catch (error) {
      // Archiving and deleting do not wait for reads. One that they cut short is refused like any later call.
      if (error instanceof SandboxError && !options?.passive) this.place.requireVolume();
      throw error;
    }
  }

  async #inspect(): Promise<void> {
    for (const look of this.#looks) await look(this.sandbox);
  }

  async #try(checkOut: () => Promise<void>): Promise<void> {
    this.#failure = undefined;
    this.#announce();
    try {
      await checkOut();
      this.#checkOut = undefined;
    } catch (error) {
      this.#failure =
        error instanceof SandboxError
          ? error.message
          : `The repository could not be cloned: ${messageOf(error)}`;
      throw new SandboxError(this.#failure, { cause: error });
    } finally {
      this.#attempt = undefined;
      this.#announce();
    }
  }

  #announce(): void {
    for (const listener of this.#listeners) listener(this.state);
  }
}
