// Services as containers in their sandbox's pod. A pod's containers are fixed, so they live as long as it does.
import { once } from 'node:events';
import { PassThrough, Writable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { V1ContainerStatus, V1Status } from '@kubernetes/client-node';
import { orAbort } from '@/server/platform/abort';
import type { Preparation, Spec } from '@/server/sandbox/backend';
import type { ImageWork } from '@/server/sandbox/image-source';
import { SandboxError } from '@/server/sandbox/sandbox';
import {
  type ContainerState,
  type ImageFacts,
  type LogLine,
  logLinesIn,
  pacedWriter,
  type ServiceCommand,
  type ServiceHost,
  type ServiceSpec,
} from '@/server/sandbox/services';
import { type Cluster, explained, MISSING, unless } from './cluster';
import { runCommand } from './exec';
import { type ImageSurvey, surveyImage } from './image-survey';
import { digest, namesOf } from './names';
import { CONTAINER, type PodServices } from './pod-spec';
import { readPod } from './pods';
import { containerName, GATES, podServices, TO_ERASE } from './service-containers';
import { containersOf, pullFailureOf } from './trouble';

/** The answer for the log of a container that has not started. */
const NOT_STARTED = 400;
const MAX_UNSENT_BYTES = 1024 ** 2;

type OnCluster = <T>(work: (cluster: Cluster) => Promise<T>) => Promise<T>;

export class PodServiceHost implements ServiceHost {
  /** By project and image. One that failed stays to tell why, until the next start tries again. */
  readonly #surveys = new Map<string, Promise<ImageSurvey | SandboxError>>();

  constructor(
    private readonly onCluster: OnCluster,
    private readonly installationId: string,
  ) {}

  /** A service whose image cannot be had is left out, so that the sandbox starts. */
  async partsOf(
    cluster: Cluster,
    { services = [], limits, registries }: Spec,
    { report, signal }: Preparation,
  ): Promise<PodServices | undefined> {
    if (services.length === 0) return undefined;
    const surveys = new Map(
      await Promise.all(
        [...new Set(services.map(({ image }) => image))].map(async (image) => {
          const key = `${registries?.projectId} ${image}`;
          let survey = await orAbort(Promise.resolve(this.#surveys.get(key)), signal);
          if (!survey || survey instanceof SandboxError) {
            report(`Getting ${image}`);
            const surveying = surveyImage(cluster, this.installationId, image, { registries, signal }).catch(
              (error: unknown) => explained(cluster, error),
            );
            this.#surveys.set(key, surveying);
            survey = await surveying;
          }
          return [image, survey] as const;
        }),
      ),
    );
    signal.throwIfAborted();
    const usable = services.flatMap((service) => {
      const survey = surveys.get(service.image);
      return !survey || survey instanceof SandboxError ? [] : [{ service, survey }];
    });
    return usable.length > 0 ? podServices(cluster.settings, usable, limits) : undefined;
  }

  /** The pod was made with their names. */
  async declare(): Promise<void> {}

  start(
    id: string,
    service: ServiceSpec,
    _limits: unknown,
    { registries, signal }: ImageWork,
  ): Promise<ImageFacts> {
    return this.onCluster(async (cluster) => {
      const name = containerName(service);
      const pod = await readPod(cluster, this.#pod(id));
      if (!pod?.spec?.containers.some((each) => each.name === name)) {
        const survey = await this.#surveys.get(`${registries?.projectId} ${service.image}`);
        if (survey instanceof SandboxError) throw survey;
        throw new SandboxError(
          'It was added or changed after the sandbox started. Restart it in the Services panel.',
        );
      }
      if (service.dependsOn.length > 0)
        await this.#inSandbox(cluster, id, 'if [ -f "$1" ]; then rm "$1"; fi', [`${GATES}/${name}`], signal);
      return { ports: [] };
    });
  }

  state(id: string, service: ServiceSpec): Promise<ContainerState> {
    return this.onCluster(async (cluster): Promise<ContainerState> => {
      const status = await this.#statusOf(cluster, id, service);
      if (!status) return { phase: 'absent' };
      const { running, terminated, waiting } = status.state ?? {};
      if (running) return { phase: 'running' };
      if (terminated?.reason === 'StartError')
        throw new SandboxError(`It could not start (${terminated.message}).`);
      if (terminated)
        return { phase: 'exited', code: terminated.exitCode, outOfMemory: terminated.reason === 'OOMKilled' };
      const unpulled = pullFailureOf(status);
      if (unpulled) throw new SandboxError(unpulled);
      // Its gate shows as an error in the configuration.
      if (waiting?.reason?.endsWith('Error') && !waiting.message?.includes('"gates"'))
        throw new SandboxError(`It could not start (${waiting.message}).`);
      return { phase: 'waiting' };
    });
  }

  logs(id: string, service: ServiceSpec, lines: number): Promise<LogLine[]> {
    return this.onCluster(async ({ core, namespace }) => {
      const place = { namespace, name: this.#pod(id), container: containerName(service) };
      const request = core.readNamespacedPodLog({
        ...place,
        tailLines: lines,
        timestamps: true,
        limitBytes: 2 * 1024 ** 2,
      });
      return logLinesIn((await unless(NOT_STARTED, unless(MISSING, request))) ?? '');
    });
  }

  /** Always as the service's one user. */
  exec(id: string, service: ServiceSpec, given: ServiceCommand): Promise<number> {
    const { env = {}, workingDir, terminal, input, output, errors, signal } = given;
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const command = [
      ...(workingDir ? ['/bin/sh', '-c', 'cd "$0" && exec "$@"', workingDir] : []),
      ...(variables.length > 0 ? ['env', ...variables] : []),
      ...given.command,
    ];
    return this.onCluster(async (cluster) => {
      let status: V1Status | undefined;
      const source = { pause: (): void => socket.pause(), resume: (): void => socket.resume() };
      // The client ends both with the command's status, and takes a terminal's size from the first.
      const stdout = Object.assign(
        pacedWriter(source, output).on('error', () => {}),
        terminal,
      );
      const stderr = terminal ? null : pacedWriter(source, errors).on('error', () => {});
      const stdin = input ? new PassThrough() : null;
      const socket = await cluster.exec
        .exec(
          cluster.namespace,
          this.#pod(id),
          containerName(service),
          command,
          stdout,
          stderr,
          stdin,
          terminal !== undefined,
          (ended) => (status = ended),
        )
        .catch(() => {
          throw new SandboxError(`Berth could not run a command in the service ${service.name}.`);
        });
      // The client would take any amount of input.
      async function send(chunk: Buffer): Promise<void> {
        while (socket.bufferedAmount > MAX_UNSENT_BYTES && socket.readyState === socket.OPEN) await delay(20);
        stdin?.write(chunk);
      }
      input?.pipe(
        new Writable({
          write: (chunk: Buffer, _encoding, done) => void send(chunk).then(() => done()),
          final: (done) => void stdin?.end(done),
        }),
      );
      await orAbort(once(socket, 'close'), signal).finally(() => socket.terminate());
      if (status?.status === 'Success') return 0;
      const code = status?.details?.causes?.find(({ reason }) => reason === 'ExitCode')?.message;
      if (code === undefined)
        throw new SandboxError(status?.message ?? 'The connection to the service was lost.');
      return Number(code);
    });
  }

  erase(id: string, services: ServiceSpec[]): Promise<void> {
    return this.onCluster(async (cluster) => {
      const names = services.map(containerName);
      const containers = (await readPod(cluster, this.#pod(id)))?.spec?.containers ?? [];
      const mounts = containers
        .filter(({ name }) => names.includes(name))
        .flatMap(({ volumeMounts = [] }) => volumeMounts);
      const folders = [
        ...mounts.flatMap(({ name, subPath = '' }) => (name === 'files' ? subPath.split('/').slice(1) : [])),
        ...services.flatMap(({ volumes }) => volumes.map(({ name }) => digest(name))),
      ];
      const script = `mkdir -p ${TO_ERASE} && for folder; do : > ${TO_ERASE}/$folder; done`;
      await this.#inSandbox(cluster, id, script, folders, new AbortController().signal);
    });
  }

  async #statusOf(
    cluster: Cluster,
    id: string,
    service: ServiceSpec,
  ): Promise<V1ContainerStatus | undefined> {
    const pod = await readPod(cluster, this.#pod(id));
    const name = containerName(service);
    return containersOf(pod ?? {}).find((each) => each.name === name);
  }

  #inSandbox(
    cluster: Cluster,
    id: string,
    script: string,
    args: string[],
    signal: AbortSignal,
  ): Promise<string> {
    const place = { cluster, pod: this.#pod(id), container: CONTAINER };
    return runCommand(place, ['/bin/sh', '-c', script, 'services', ...args], signal);
  }

  #pod(id: string): string {
    return namesOf(this.installationId, id).pod;
  }
}
