import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { forwardPort } from '@/lib/executor/services';
import { messageOf } from '@/lib/protocol/errors';
import { inTrouble, type Service, type ServicePhase } from '@/lib/protocol/services';
import type { Limits } from '@/lib/protocol/setup';
import { orAbort } from '@/server/platform/abort';
import type { RegistryAccess } from './image-source';
import { OutputTail } from './output-tail';
import { type Sandbox, SandboxError } from './sandbox';
import {
  type Healthcheck,
  hostNamesOf,
  type ImageFacts,
  type LogLine,
  limitsOfEach,
  type ServiceCommand,
  type ServiceHost,
  type ServiceSpec,
} from './services';
import { writerTo } from './streams';

const WATCH_MS = 3000;
/** Each check costs a tenth of a second, and files ask for one a second to get a quick start. */
const LEAST_INTERVAL_MS = 10_000;
/** A service may never open a port that it or its image names. */
const PORT_PATIENCE_MS = 30_000;

const CAUSES_IN_LOGS: [RegExp, string][] = [
  [/no space left on device|disk quota exceeded/i, 'The disk is full.'],
  [/address already in use/i, 'Its port is taken: services and the sandbox share one set of ports.'],
];

export interface WantedServices {
  services: ServiceSpec[];
  /** The sandbox's. */
  limits: Limits;
  /** For each service's data. */
  quotaMb?: number;
  registries?: RegistryAccess;
  /** Rejects if the image may not be asked for. */
  checkImage?(name: string): Promise<void>;
}

interface Entry {
  spec: ServiceSpec;
  phase: ServicePhase;
  detail?: string;
  /** The project has deleted it, or no longer trusts its file. */
  withdrawn?: boolean;
  /** Ends its present start, and the watch that follows it. */
  control: AbortController;
  inTurn: LimitFunction;
}

/** The services of one run of a sandbox. It starts them in order, and knows their health. */
export class ServiceSupervisor {
  readonly #entries = new Map<string, Entry>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #closing = new AbortController();
  readonly #declarations = pLimit(1);
  #declared?: string;
  #wanted: WantedServices;

  constructor(
    private readonly host: ServiceHost,
    private readonly id: string,
    private readonly sandbox: Sandbox,
    wanted: WantedServices,
  ) {
    this.#wanted = wanted;
    this.want(wanted);
  }

  get specs(): ServiceSpec[] {
    return this.#listed.map(({ spec }) => spec);
  }

  get services(): Service[] {
    return this.#listed.map(({ spec: { name, image, ports }, phase, detail }) => ({
      name,
      image,
      ports,
      phase,
      detail,
    }));
  }

  get #listed(): Entry[] {
    return [...this.#entries.values()].filter(({ withdrawn, phase }) => !withdrawn || phase !== 'stopped');
  }

  /** Whether one service can be stopped and started again while the sandbox runs. */
  get controlsEach(): boolean {
    return this.host.stop !== undefined;
  }

  onChange(listener: () => void): void {
    this.#changes.on('change', listener);
  }

  /**
   * New services start, and withdrawn ones stop. A change to another waits for its next start, so that no
   * database vanishes under a test.
   */
  want(wanted: WantedServices): void {
    this.#wanted = wanted;
    for (const [name, entry] of this.controlsEach ? this.#entries : []) {
      const withdrawn = !wanted.services.some((service) => service.name === name);
      if (withdrawn === (entry.withdrawn ?? false)) continue;
      entry.withdrawn = withdrawn;
      // A stop that fails says so in the service's state.
      if (withdrawn) this.#stop(entry).catch(() => {});
      else this.#launch(entry);
    }
    const added = wanted.services.filter(({ name }) => !this.#entries.has(name));
    for (const spec of added)
      this.#entries.set(spec.name, {
        spec,
        phase: 'starting',
        control: new AbortController(),
        inTurn: pLimit(1),
      });
    for (const { name } of added) this.#launch(this.#entry(name));
  }

  /** Starts those of them that do not run, and what they depend on. Gives the names of all these. */
  up(names: string[]): string[] {
    const all = new Set(names);
    for (const name of all) for (const needed of this.#entry(name).spec.dependsOn) all.add(needed.name);
    for (const name of all) {
      const entry = this.#entry(name);
      if (['stopped', 'failed', 'completed'].includes(entry.phase)) this.#launch(entry);
    }
    return [...all];
  }

  async stop(names: string[]): Promise<void> {
    await Promise.all(names.map((name) => this.#stop(this.#entry(name))));
  }

  /** Stops them and those that share a volume with them, and empties their data. Gives the names of all these. */
  async erase(names: string[]): Promise<string[]> {
    const all = new Set(names.map((name) => this.#entry(name)));
    for (const { spec } of all)
      for (const other of this.#entries.values())
        if (other.spec.volumes.some(({ name }) => spec.volumes.some((own) => own.name === name)))
          all.add(other);
    const specs = [...all].map(({ spec }) => spec);
    const stopped = this.stop(this.controlsEach ? specs.map(({ name }) => name) : []);
    const erased = stopped.then(() => this.host.erase(this.id, specs));
    // A start that comes meanwhile waits its turn.
    await Promise.all([...all].map((entry) => entry.inTurn(() => erased)));
    return specs.map(({ name }) => name);
  }

  /** Resolves when none of them is starting, with their states. */
  async settled(names = [...this.#entries.keys()], signal?: AbortSignal): Promise<Service[]> {
    const until = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
    while (names.some((name) => this.#entry(name).phase === 'starting')) await this.#change(until);
    return this.services.filter(({ name }) => names.includes(name));
  }

  logs(name: string, lines: number): Promise<LogLine[]> {
    return this.host.logs(this.id, this.#entry(name).spec, lines);
  }

  async exec(name: string, command: ServiceCommand): Promise<number> {
    const entry = this.#entry(name);
    const signal = AbortSignal.any([command.signal, this.#closing.signal]);
    while ((await this.host.state(this.id, entry.spec)).phase !== 'running') {
      if (entry.phase !== 'starting')
        throw new SandboxError(`The service ${name} is not running. ${entry.detail ?? ''}`.trim());
      await delay(250, undefined, { signal });
    }
    return this.host.exec(this.id, entry.spec, { ...command, signal });
  }

  /** Stops watching. The containers stay, and stop with the sandbox. */
  close(): void {
    this.#closing.abort(new SandboxError('The sandbox has stopped.'));
    for (const { control } of this.#entries.values()) control.abort(this.#closing.signal.reason);
  }

  #entry(name: string): Entry {
    const entry = this.#entries.get(name);
    if (!entry) throw new SandboxError(`There is no service ${name}.`);
    return entry;
  }

  #set(entry: Entry, phase: ServicePhase, detail?: string): void {
    if (entry.phase === phase && entry.detail === detail) return;
    Object.assign(entry, { phase, detail });
    this.#changes.emit('change');
  }

  async #change(signal: AbortSignal): Promise<void> {
    await once(this.#changes, 'change', { signal }).catch(() => signal.throwIfAborted());
  }

  #launch(entry: Entry): void {
    if (this.#closing.signal.aborted) return;
    entry.control.abort();
    entry.control = new AbortController();
    const { signal } = entry.control;
    const set: SetPhase = (phase, detail) => {
      if (!signal.aborted) this.#set(entry, phase, detail);
    };
    set('starting');
    entry
      .inTurn(() => this.#start(entry, set, signal))
      .then(({ facts, limits }) => {
        // It ends with the service, or finds no `du`.
        this.#guardDisk(entry, facts, signal).catch(() => {});
        return this.#watch(entry.spec, facts, limits, set, signal);
      })
      .catch((error: unknown) => set('failed', withCause(messageOf(error))));
  }

  async #stop(entry: Entry, fault?: string): Promise<void> {
    const { spec } = entry;
    const { host } = this;
    if (!host.stop) throw new SandboxError('Here a service runs for as long as its sandbox does.');
    entry.control.abort();
    const { signal } = (entry.control = new AbortController());
    try {
      await entry.inTurn(async () => {
        await host.stop?.(this.id, spec);
        for (const { published } of forwarded(spec)) await this.#forward(published);
      });
      if (!signal.aborted) this.#set(entry, fault ? 'failed' : 'stopped', fault);
    } catch (error) {
      if (!signal.aborted) this.#set(entry, 'failed', `It could not be stopped. ${messageOf(error)}`);
      throw error;
    }
  }

  async #start(
    entry: Entry,
    set: SetPhase,
    signal: AbortSignal,
  ): Promise<{ facts: ImageFacts; limits: Limits }> {
    signal.throwIfAborted();
    const { services, registries } = this.#wanted;
    const spec = services.find(({ name }) => name === entry.spec.name);
    if (!spec) throw new SandboxError('The project no longer has this service.');
    entry.spec = spec;
    await this.#declare();
    await this.#wanted.checkImage?.(spec.image);
    await this.#awaitDependencies(spec, set, signal);
    set('starting');

    // Some servers carry on with only a warning, and their clients would talk to the other program.
    if (this.controlsEach && (await this.host.state(this.id, spec)).phase !== 'running')
      for (const { target } of spec.ports)
        if (await this.#listens(target))
          throw new SandboxError(`Another program in the sandbox already listens on port ${target}.`);

    const limits = limitsOfEach(this.#wanted.limits, this.#entries.size);
    const log = (step: string): void => set('starting', step.trim());
    const facts = await this.host.start(this.id, spec, limits, { fresh: false, log, signal, registries });
    for (const { published, target } of forwarded(spec)) await this.#forward(published, target);
    set('starting');
    return { facts, limits };
  }

  #declare(): Promise<void> {
    return this.#declarations(async () => {
      const { specs } = this;
      const names = hostNamesOf(specs).join();
      if (names !== this.#declared) await this.host.declare(this.id, specs);
      this.#declared = names;
    });
  }

  async #awaitDependencies({ dependsOn }: ServiceSpec, set: SetPhase, signal: AbortSignal): Promise<void> {
    for (;;) {
      const unmet = dependsOn.filter(({ name, until }) => !MEETS[until].includes(this.#entry(name).phase));
      const needed = unmet.map(({ name }) => this.#entry(name));
      const [first] = needed;
      if (!first) return;
      const broken = needed.find(
        (entry) => inTrouble(entry) || ['stopped', 'completed'].includes(entry.phase),
      );
      if (broken) set('blocked', `It depends on ${broken.spec.name}, which ${STANDING[broken.phase]}.`);
      else set('starting', `Waiting for ${first.spec.name}`);
      await this.#change(signal);
    }
  }

  async #watch(
    spec: ServiceSpec,
    facts: ImageFacts,
    limits: Limits,
    set: SetPhase,
    signal: AbortSignal,
  ): Promise<void> {
    const check = spec.healthcheck === 'none' ? undefined : (spec.healthcheck ?? facts.healthcheck);
    const ports = spec.ports.length > 0 ? spec.ports.map(({ target }) => target) : facts.ports;
    const allowedMs = check ? check.startPeriodMs + check.retries * check.intervalMs : Infinity;
    let since = Date.now();
    let starting = true;
    let failures = 0;
    let checkAt = 0;

    for (let pause = 100; ; pause = starting ? Math.min(pause * 1.2, 1000) : WATCH_MS) {
      await delay(pause, undefined, { signal, ref: false });
      const state = await this.host.state(this.id, spec).catch((error: unknown) => {
        // An engine that misses one answer has not ended the service.
        if (starting) throw error;
      });
      if (!state) continue;
      if (state.phase === 'absent') return set('failed', 'Its container was removed.');
      if (state.phase === 'exited') {
        if (state.code === 0) return set('completed');
        const memory = state.outOfMemory ? `, out of memory at its limit of ${limits.memoryMb} MiB` : '';
        return set('failed', await this.#withLog(spec, `It exited with code ${state.code}${memory}.`));
      }
      if (state.phase === 'waiting') since = Date.now();
      if (state.phase === 'waiting' || Date.now() < checkAt) continue;

      // A database's first start passes its check while it listens only on a unix socket, and then restarts.
      const waitedMs = Date.now() - since;
      const open: boolean = !starting || waitedMs > PORT_PATIENCE_MS || (await this.#listensOnAny(ports));
      if (!check) {
        if (open) set('running');
        starting = !open;
        continue;
      }
      if (!open && waitedMs < allowedMs) continue;
      const fault = await this.#check(spec, check, signal);
      failures = fault === undefined ? 0 : failures + 1;
      if (fault === undefined && open) {
        set('healthy');
        starting = false;
      } else if (failures >= check.retries && waitedMs >= allowedMs) {
        // A check also fails when its service has just died, which the next look tells better.
        if ((await this.host.state(this.id, spec)).phase !== 'running') continue;
        if (failures === check.retries || starting) set('unhealthy', await this.#withLog(spec, fault ?? ''));
        starting = false;
      }
      if (!starting)
        checkAt =
          Date.now() + (failures > 0 ? check.intervalMs : Math.max(check.intervalMs, LEAST_INTERVAL_MS));
    }
  }

  /** Like the workspace's quota, it guards against accidents. */
  async #guardDisk(entry: Entry, { dataFolders = [] }: ImageFacts, signal: AbortSignal): Promise<void> {
    const { quotaMb } = this.#wanted;
    if (!quotaMb || dataFolders.length === 0) return;
    for (;;) {
      // Few disks take a gigabyte a second.
      await delay(Math.max(WATCH_MS, quotaMb), undefined, { signal, ref: false });
      let said = '';
      const output = writerTo((chunk) => (said = (said + chunk.toString()).slice(-300)));
      const command = ['du', '-skc', ...dataFolders];
      await this.host.exec(this.id, entry.spec, {
        command,
        user: '0',
        output,
        errors: writerTo(() => {}),
        signal,
      });
      const usedMb = Math.ceil(Number(/(\d+)\s+total\s*$/.exec(said)?.[1]) / 1024);
      if (Number.isNaN(usedMb)) return;
      if (usedMb <= quotaMb) continue;
      const cause = `It was stopped because its data takes ${usedMb} MB, over the quota of ${quotaMb} MB.`;
      return this.#stop(entry, `${cause} Reset it, or have an admin raise BERTH_WORKSPACE_MB.`);
    }
  }

  /** Gives what is wrong, if anything. */
  async #check(
    spec: ServiceSpec,
    { test, timeoutMs }: Healthcheck,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    let said = '';
    const output = writerTo((chunk) => (said = (said + chunk.toString()).slice(-300)));
    const late = AbortSignal.timeout(timeoutMs);
    const until = AbortSignal.any([signal, late]);
    const subject = `Its health check (${test.join(' ')})`;
    try {
      const running = this.host.exec(this.id, spec, { command: test, output, errors: output, signal: until });
      const code = await orAbort(running, until);
      return code === 0
        ? undefined
        : `${subject} exits with code ${code}${said.trim() && `: ${said.trim()}`}.`;
    } catch (error) {
      signal.throwIfAborted();
      return late.aborted
        ? `${subject} takes over ${timeoutMs / 1000} s.`
        : `${subject} cannot run (${messageOf(error)}).`;
    }
  }

  async #withLog(spec: ServiceSpec, sentence: string): Promise<string> {
    const log = (await this.host.logs(this.id, spec, 15)).map(({ text }) => text).join('\n');
    const tail = new OutputTail();
    tail.write(log);
    return tail.after(withCause(sentence, log));
  }

  async #forward(from: number, to?: number): Promise<void> {
    await this.sandbox.call(forwardPort, { from, to }, { passive: true });
  }

  async #listensOnAny(ports: number[]): Promise<boolean> {
    return ports.length === 0 || (await Promise.all(ports.map((port) => this.#listens(port)))).includes(true);
  }

  async #listens(port: number): Promise<boolean> {
    const connection = await this.sandbox.tunnel(`port/${port}`).catch(() => undefined);
    connection?.destroy();
    return connection !== undefined;
  }
}

type SetPhase = (phase: ServicePhase, detail?: string) => void;

/** `started` waits for the service's port as well, which is what its author usually hoped for. */
const MEETS: Record<ServiceSpec['dependsOn'][number]['until'], ServicePhase[]> = {
  started: ['running', 'healthy', 'unhealthy', 'completed'],
  healthy: ['running', 'healthy'],
  completed: ['completed'],
};

/** Completes "The service ...". */
export const STANDING: Record<ServicePhase, string> = {
  stopped: 'is stopped',
  starting: 'is starting',
  blocked: 'cannot start',
  running: 'is running',
  healthy: 'is healthy',
  unhealthy: 'is unhealthy',
  completed: 'has ended',
  failed: 'has failed',
};

export function describeService({ name, phase, detail }: Service): string {
  return `The service ${name} ${STANDING[phase]}.${detail ? ` ${detail}` : ''}`;
}

function forwarded({ ports }: ServiceSpec): ServiceSpec['ports'] {
  return ports.filter(({ target, published }) => target !== published);
}

function withCause(sentence: string, evidence = sentence): string {
  const cause = CAUSES_IN_LOGS.find(([sign]) => sign.test(evidence))?.[1];
  return cause ? `${sentence} ${cause}` : sentence;
}
