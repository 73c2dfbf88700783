import type Docker from 'dockerode';
import type { Limits } from '@/lib/protocol/setup';
import type { Settings } from '@/server/platform/settings';
import { type Backend, NotPrepared, type Preparation } from '@/server/sandbox/backend';
import { SYSTEM_PATH } from '@/server/sandbox/environment';
import { LABEL } from '@/server/sandbox/labels';
import { PROBE, PROGRAMS, type Program, programsIn } from '@/server/sandbox/programs';
import { ensureBrowser } from './browser';
import { openChannel } from './channel';
import { containerOptions, missingLimits, type Template } from './container-options';
import { connectEngine, type Engine, MISSING, nameAbsentEngine, UNCHANGED, unless } from './engine';
import { probeImage } from './errand';
import { ensureImage } from './image';
import { dockerLayers, readyVolumes, removeLayers } from './layers';
import { type Names, namesOf } from './names';
import { ensureProjectImage } from './project-image';
import { removeContainer } from './remove-container';
import { ensureRuntime } from './runtime';
import { DockerServices } from './services';

export function dockerBackend(
  settings: Pick<Settings, 'sandbox' | 'network'>,
  installationId: string,
): Backend {
  let engine: Engine | undefined;
  let template: Template | undefined;
  const projectTemplates = new Map<string, Template>();
  // Berth's own recipe installs them all.
  let programs: readonly Program[] | undefined = settings.sandbox.image ? undefined : PROGRAMS;

  // Stopping and removing must work even while the image is not ready.
  async function connect(): Promise<Engine> {
    engine ??= await connectEngine(settings.sandbox.dockerHost);
    return engine;
  }

  async function templateOf(name: string, preparation: Preparation): Promise<Template> {
    const connected = await connect();
    const { Id, Config } = await connected.docker.getImage(name).inspect();
    return {
      info: connected.info,
      imageId: Id,
      path: Config.Env?.find((entry) => entry.startsWith('PATH='))?.slice('PATH='.length) ?? SYSTEM_PATH,
      runtimeVolume: await ensureRuntime(connected, Id, installationId, preparation),
    };
  }

  async function listContainers(labels: Record<string, string>): Promise<Docker.ContainerInfo[]> {
    const label = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
    return (await connect()).docker.listContainers({ all: true, filters: { label } }).catch(nameAbsentEngine);
  }

  const services = new DockerServices(connect, installationId);

  return {
    name: 'docker',
    services,

    get lacks() {
      return engine ? missingLimits(engine.info) : [];
    },

    get programs() {
      return programs;
    },

    get defaultImage() {
      return template?.imageId;
    },

    layers: dockerLayers(connect, installationId, () => template?.imageId),

    async prepare(preparation) {
      const connected = await connect();
      template = await templateOf(await ensureImage(connected, settings, preparation), preparation);
      if (settings.sandbox.image)
        programs = programsIn(await probeImage(connected, template.imageId, installationId, PROBE));
    },

    async prepareBrowser(preparation) {
      if (!template || settings.sandbox.image) return undefined;
      const site = { engine: await connect(), settings, installationId, defaultImage: template.imageId };
      return ensureBrowser(site, preparation);
    },

    async prepareImage(source, work) {
      if (!template) throw new NotPrepared();
      const site = { engine: await connect(), settings, installationId, defaultImage: template.imageId };
      const preparation = { report: (step: string) => work.log(`${step}\n`), signal: work.signal };
      const made = await templateOf(await ensureProjectImage(site, source, work), preparation);
      projectTemplates.set(made.imageId, made);
      return made.imageId;
    },

    async start(id, scope, { image, limits }) {
      const chosen = image === undefined ? template : projectTemplates.get(image);
      if (!chosen) throw new NotPrepared();
      const { docker } = await connect();
      const names = namesOf(installationId, id, scope);
      // Podman keeps a container whose network another has.
      const makeWay = async (): Promise<void> => {
        if (scope === 'writable') await services.removeAll(id, { keepFiles: true });
      };
      return openChannel(
        await runningContainer(docker, chosen, names, limits, makeWay).catch(nameAbsentEngine),
      );
    },

    async stop(id, scope) {
      const container = (await connect()).docker.getContainer(namesOf(installationId, id, scope).container);
      await unless([UNCHANGED, MISSING], container.stop({ t: 1 }));
      if (scope === 'writable') await services.stopAll(id);
    },

    async remove(id, { keepFiles }) {
      const { docker } = await connect();
      const { labels, volumes } = namesOf(installationId, id);
      await services.removeAll(id, { keepFiles });
      for (const { Id } of await listContainers(labels)) await removeContainer(docker.getContainer(Id));
      if (keepFiles) return;
      for (const { name } of volumes) await unless([MISSING], docker.getVolume(name).remove());
      await removeLayers(docker, namesOf(installationId, id));
    },

    async list() {
      const containers = await listContainers({ [LABEL.installation]: installationId });
      return containers.flatMap(({ Labels, State }) => {
        const id = Labels[LABEL.sandbox];
        const scope = Labels[LABEL.scope] === 'read-only' ? 'read-only' : 'writable';
        return id ? [{ id, scope, running: State === 'running' }] : [];
      });
    },
  };
}

async function runningContainer(
  docker: Docker,
  template: Template,
  names: Names,
  limits: Limits,
  makeWay: () => Promise<void>,
): Promise<Docker.Container> {
  const options = containerOptions(template, names, limits);
  const container = docker.getContainer(names.container);
  const found = await unless([MISSING], container.inspect());
  const current = found?.Config.Labels[LABEL.version] === options.Labels?.[LABEL.version];
  if (found && current && ['created', 'running', 'exited'].includes(found.State.Status)) {
    if (!found.State.Running) await unless([UNCHANGED], container.start());
    return container;
  }

  const parts = [
    docker.getImage(template.imageId).inspect(),
    docker.getVolume(template.runtimeVolume).inspect(),
  ];
  if (!(await unless([MISSING], Promise.all(parts))))
    throw new NotPrepared("The image or Berth's executor was deleted.");
  if (found) await makeWay().then(() => removeContainer(container));
  options.HostConfig?.Mounts?.push(...(await readyVolumes(docker, template.imageId, names)));
  await docker.createContainer(options);
  await container.start();
  return container;
}
