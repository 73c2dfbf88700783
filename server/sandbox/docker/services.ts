// Services as containers in the network namespace of their sandbox's container.
import { createHash } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type Docker from 'dockerode';
import { OOM_SCORE_ADJ } from '@/lib/executor/runtime';
import type { Limits } from '@/lib/protocol/setup';
import { orAbort } from '@/server/platform/abort';
import type { ImageWork } from '@/server/sandbox/image-source';
import { LABEL } from '@/server/sandbox/labels';
import { SandboxError } from '@/server/sandbox/sandbox';
import {
  type ContainerState,
  fingerprintOf,
  type Healthcheck,
  hostNamesOf,
  type ImageFacts,
  type LogLine,
  logLinesIn,
  pacedWriter,
  type ServiceCommand,
  type ServiceHost,
  type ServiceSpec,
  STOP_SECONDS,
  volumesOf,
} from '@/server/sandbox/services';
import { writerTo } from '@/server/sandbox/streams';
import { archive } from './archive';
import { CONFLICT, type Engine, MISSING, nameAbsentEngine, UNCHANGED, unless } from './engine';
import { errandWalls, exitCodeOf } from './errand';
import { namesOf } from './names';
import { fetchImage } from './project-image';
import { removeContainer } from './remove-container';

/** What an entry point needs to hand its data to its own user, become that user, and signal its workers. */
const CAPABILITIES = ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'SETUID', 'SETGID', 'KILL'];
const MAX_PROCESSES = 1024;
/** The label of the container that writes the services' names. No service can have it for a name. */
const NAMER = '(names)';

export class DockerServices implements ServiceHost {
  /** By sandbox: the containers that are being made, which its stop and its removal must not overtake. */
  readonly #making = new Map<string, Set<Promise<unknown>>>();

  constructor(
    private readonly connect: () => Promise<Engine>,
    private readonly installationId: string,
  ) {}

  async declare(id: string, services: ServiceSpec[]): Promise<void> {
    const { docker, info } = await this.connect();
    for (const { Id, Labels } of await this.#containersOf(id))
      if (!services.some(({ name }) => name === Labels[LABEL.service]))
        await removeContainer(docker.getContainer(Id));

    // The sandbox cannot write its /etc/hosts, but a container that joins its network has the same file.
    await this.#beside(id, async (sandbox) => {
      const namer = await docker.createContainer({
        Image: sandbox.Image,
        Entrypoint: ['/bin/sh', '-c', 'printf "127.0.0.1 %s\\n" "$@" >> /etc/hosts', 'names'],
        Cmd: hostNamesOf(services),
        User: '0:0',
        Labels: this.#labels(id, NAMER),
        HostConfig: { ...errandWalls(info), NetworkMode: `container:${sandbox.Id}` },
      });
      try {
        await namer.start();
        if ((await exitCodeOf(namer)) !== 0)
          throw new SandboxError("The services' names could not be written to the sandbox's /etc/hosts.");
      } finally {
        await removeContainer(namer);
      }
    });
  }

  async start(id: string, service: ServiceSpec, limits: Limits, work: ImageWork): Promise<ImageFacts> {
    const engine = await this.connect();
    const image = await engine.docker.getImage(await fetchImage(engine, service.image, work)).inspect();
    const container = await this.#container(id, service);
    await this.#beside(id, async (sandbox) => {
      work.signal.throwIfAborted();
      const options = this.#options(id, service, { engine, image, limits, sandbox });
      const found = await unless([MISSING], container.inspect());
      // One that has never started may lack its files.
      const usable =
        found?.Config.Labels[LABEL.version] === options.Labels?.[LABEL.version] &&
        ['running', 'exited'].includes(found?.State.Status ?? '');
      if (found?.State.Running) {
        // A sandbox that has started again since has another network namespace.
        if (usable && Date.parse(found.State.StartedAt) > Date.parse(sandbox.State.StartedAt)) return;
        await stop(container);
      }
      if (!usable) {
        if (found) await removeContainer(container);
        await engine.docker.createContainer(options);
        if (service.files.length > 0) await container.putArchive(filesOf(service), { path: '/' });
      }
      await unless([UNCHANGED], container.start());
    });
    const ports = Object.keys(image.Config.ExposedPorts ?? {}).filter((port) => !port.endsWith('/udp'));
    const dataFolders = volumesOf(service, Object.keys(image.Config.Volumes ?? {})).map(
      ({ target }) => target,
    );
    return {
      ports: ports.map((port) => Number.parseInt(port)),
      healthcheck: healthcheckOf(image),
      dataFolders,
    };
  }

  async state(id: string, service: ServiceSpec): Promise<ContainerState> {
    const container = await this.#container(id, service);
    const state = (await unless([MISSING], container.inspect()).catch(nameAbsentEngine))?.State;
    if (!state) return { phase: 'absent' };
    if (state.Running) return { phase: 'running' };
    return { phase: 'exited', code: state.ExitCode, outOfMemory: state.OOMKilled };
  }

  async logs(id: string, service: ServiceSpec, lines: number): Promise<LogLine[]> {
    const container = await this.#container(id, service);
    const request = container.logs({ stdout: true, stderr: true, timestamps: true, tail: lines });
    const log = await unless([MISSING, CONFLICT], request).catch(nameAbsentEngine);
    const chunks: Buffer[] = [];
    const source = new PassThrough();
    const sink = writerTo((chunk) => chunks.push(chunk));
    container.modem.demuxStream(source, sink, sink);
    await finished(source.end(log));
    return logLinesIn(Buffer.concat(chunks).toString());
  }

  async exec(id: string, service: ServiceSpec, given: ServiceCommand): Promise<number> {
    const { command, env = {}, user, workingDir, terminal, input, output, errors, signal } = given;
    const container = await this.#container(id, service);
    const exec = await container.exec({
      Cmd: command,
      Env: variablesOf(env),
      User: user,
      WorkingDir: workingDir,
      Tty: terminal !== undefined,
      AttachStdin: input !== undefined,
      AttachStdout: true,
      AttachStderr: true,
    });
    const socket = await exec.start({ hijack: true, stdin: true, Tty: terminal !== undefined });
    try {
      // A command that ends without reading all of its input breaks the pipe.
      const ended = new Promise((resolve) =>
        socket.on('error', resolve).on('end', resolve).on('close', resolve),
      );
      if (terminal) socket.pipe(output, { end: false });
      else container.modem.demuxStream(socket, pacedWriter(socket, output), pacedWriter(socket, errors));
      input?.pipe(socket);
      // It may have ended already.
      if (terminal) await exec.resize({ h: terminal.rows, w: terminal.columns }).catch(() => {});
      await orAbort(ended, signal);
    } finally {
      socket.destroy();
    }
    for (;;) {
      const { Running, ExitCode } = await exec.inspect();
      if (!Running && ExitCode !== null) return ExitCode;
      await delay(20, undefined, { signal });
    }
  }

  async stop(id: string, service: ServiceSpec): Promise<void> {
    await stop(await this.#container(id, service)).catch(nameAbsentEngine);
  }

  async erase(id: string, services: ServiceSpec[]): Promise<void> {
    const { docker } = await this.connect();
    for (const service of services) await removeContainer(await this.#container(id, service));
    const named = services.flatMap(({ volumes }) => volumes.map(({ name }) => this.#volumeName(id, name)));
    for (const { Name, Labels } of await this.#volumesOf(id))
      if (named.includes(Name) || services.some(({ name }) => name === Labels[LABEL.service]))
        await unless([MISSING], docker.getVolume(Name).remove());
  }

  /** Call it once the sandbox has stopped, so that none starts afterwards. */
  async stopAll(id: string): Promise<void> {
    const { docker } = await this.connect();
    await Promise.allSettled(Array.from(this.#making.get(id) ?? []));
    const running = (await this.#containersOf(id)).filter(({ State }) => State === 'running');
    await Promise.all(running.map(({ Id }) => stop(docker.getContainer(Id))));
  }

  async removeAll(id: string, { keepFiles }: { keepFiles: boolean }): Promise<void> {
    const { docker } = await this.connect();
    await Promise.allSettled(Array.from(this.#making.get(id) ?? []));
    await Promise.all(
      (await this.#containersOf(id)).map(({ Id }) => removeContainer(docker.getContainer(Id))),
    );
    if (keepFiles) return;
    for (const { Name } of await this.#volumesOf(id))
      await unless([MISSING], docker.getVolume(Name).remove());
  }

  async #beside(id: string, make: (sandbox: Docker.ContainerInspectInfo) => Promise<void>): Promise<void> {
    const making = this.connect().then(async ({ docker }) => {
      const container = docker.getContainer(namesOf(this.installationId, id).container);
      const sandbox = await unless([MISSING], container.inspect());
      if (!sandbox?.State.Running) throw new SandboxError('The sandbox has stopped.');
      await make(sandbox);
    });
    const all = this.#making.get(id) ?? new Set();
    this.#making.set(id, all.add(making));
    await making.catch(nameAbsentEngine).finally(() => {
      all.delete(making);
      if (all.size === 0) this.#making.delete(id);
    });
  }

  #options(
    id: string,
    service: ServiceSpec,
    { engine, image, limits, sandbox }: Site,
  ): Docker.ContainerCreateOptions {
    const { info } = engine;
    const memory = limits.memoryMb * 1024 ** 2;
    const mounts = volumesOf(service, Object.keys(image.Config.Volumes ?? {})).map(
      (volume): Docker.MountSettings => {
        const Labels = this.#labels(id, service.volumes.includes(volume) ? '' : service.name);
        return {
          Type: 'volume',
          Source: this.#volumeName(id, volume.name),
          Target: volume.target,
          ReadOnly: volume.readOnly,
          VolumeOptions: { NoCopy: false, Labels, DriverConfig: { Name: 'local', Options: {} } },
        };
      },
    );
    const options = {
      name: this.#containerName(id, service),
      Image: image.Id,
      // The engine takes an empty list for none given.
      Entrypoint: service.entrypoint?.length === 0 ? [''] : service.entrypoint,
      Cmd: service.command,
      Env: variablesOf(service.env),
      User: service.user,
      WorkingDir: service.workingDir,
      // The server runs it: an engine's first check comes only after a whole interval.
      Healthcheck: { Test: ['NONE'] },
      HostConfig: {
        NetworkMode: `container:${sandbox.Id}`,
        CapDrop: ['ALL'],
        CapAdd: CAPABILITIES,
        SecurityOpt: ['no-new-privileges'],
        OomScoreAdj: OOM_SCORE_ADJ,
        ...(info.MemoryLimit && { Memory: memory, MemorySwap: memory }),
        ...(info.CpuCfsQuota && { NanoCpus: Math.round(Math.min(limits.cpus, info.NCPU) * 1e9) }),
        ...(info.PidsLimit && { PidsLimit: MAX_PROCESSES }),
        Tmpfs: Object.fromEntries(service.tmpfs.map((path) => [path, 'rw,exec,nosuid,nodev'])),
        ShmSize: 256 * 1024 ** 2,
        Mounts: mounts,
        LogConfig: { Type: 'json-file', Config: { 'max-size': '1m', 'max-file': '2' } },
      },
    };
    const version = digest(JSON.stringify(options) + fingerprintOf(service));
    return { ...options, Labels: { ...this.#labels(id, service.name), [LABEL.version]: version } };
  }

  #labels(id: string, service: string): Record<string, string> {
    return { ...namesOf(this.installationId, id).labels, [LABEL.service]: service };
  }

  #filters(id: string): { label: string[] } {
    const { labels } = namesOf(this.installationId, id);
    return { label: [...variablesOf(labels), LABEL.service] };
  }

  async #containersOf(id: string): Promise<Docker.ContainerInfo[]> {
    const { docker } = await this.connect();
    return docker.listContainers({ all: true, filters: this.#filters(id) }).catch(nameAbsentEngine);
  }

  async #volumesOf(id: string): Promise<Docker.VolumeInspectInfo[]> {
    const { docker } = await this.connect();
    return (await docker.listVolumes({ filters: this.#filters(id) })).Volumes ?? [];
  }

  async #container(id: string, service: ServiceSpec): Promise<Docker.Container> {
    return (await this.connect()).docker.getContainer(this.#containerName(id, service));
  }

  #containerName(id: string, { name }: ServiceSpec): string {
    return `${namesOf(this.installationId, id).container}.service.${name}`;
  }

  #volumeName(id: string, name: string): string {
    return `${namesOf(this.installationId, id).container}.data.${digest(name)}`;
  }
}

interface Site {
  engine: Engine;
  image: Docker.ImageInspectInfo;
  limits: Limits;
  sandbox: Docker.ContainerInspectInfo;
}

async function stop(container: Docker.Container): Promise<void> {
  await unless([UNCHANGED, MISSING], container.stop({ t: STOP_SECONDS }));
}

function variablesOf(values: Record<string, string>): string[] {
  return Object.entries(values).map(([name, value]) => `${name}=${value}`);
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

function filesOf({ files }: ServiceSpec): NodeJS.ReadableStream {
  return archive(
    files.map(({ target, content, executable }) => ({
      name: target.slice(1),
      content: Buffer.from(content),
      mode: executable ? 0o755 : 0o644,
    })),
  );
}

/** Its times are nanoseconds, and 0 stands for the default. */
function healthcheckOf({ Config }: Docker.ImageInspectInfo): Healthcheck | undefined {
  const {
    Test: [kind, ...test] = [],
    Interval,
    Timeout,
    Retries,
    StartPeriod = 0,
  } = Config.Healthcheck ?? {};
  if (kind !== 'CMD' && kind !== 'CMD-SHELL') return undefined;
  return {
    test: kind === 'CMD' ? test : ['/bin/sh', '-c', ...test],
    intervalMs: Interval ? Interval / 1e6 : 30_000,
    timeoutMs: Timeout ? Timeout / 1e6 : 30_000,
    retries: Retries || 3,
    startPeriodMs: StartPeriod / 1e6,
  };
}
