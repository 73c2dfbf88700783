import type Docker from 'dockerode';
import type { Limits } from '@/lib/protocol/setup';
import type { Settings } from '@/server/platform/settings';
import { type Backend, NotPrepared, type Preparation } from '@/server/sandbox/backend';
import { SYSTEM_PATH } from '@/server/sandbox/environment';
import { LABEL } from '@/server/sandbox/labels';
import { PROBE, PROGRAMS, type Program, programsIn } from '@/server/sandbox/programs';
import { openChannel } from './channel';
import { containerOptions, missingLimits, type Template } from './container-options';
import { CONFLICT, connectEngine, type Engine, MISSING, nameAbsentEngine, UNCHANGED, unless } from './engine';
import { probeImage } from './errand';
import { ensureImage } from './image';
import { type Names, namesOf } from './names';
import { ensureProjectImage } from './project-image';
import { ensureRuntime } from './runtime';
import { createVolumes } from './volumes';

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

  return {
    name: 'docker',

    get lacks() {
      return engine ? missingLimits(engine.info) : [];
    },

    get programs() {
      return programs;
    },

    async prepare(preparation) {
      const connected = await connect();
      template = await templateOf(await ensureImage(connected, settings, preparation), preparation);
      if (settings.sandbox.image)
        programs = programsIn(await probeImage(connected, template.imageId, installationId, PROBE));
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
      return openChannel(await runningContainer(docker, chosen, names, limits).catch(nameAbsentEngine));
    },

    async stop(id, scope) {
      const container = (await connect()).docker.getContainer(namesOf(installationId, id, scope).container);
      await unless([UNCHANGED, MISSING], container.stop({ t: 1 }));
    },

    async remove(id, { keepFiles }) {
      const { docker } = await connect();
      const { labels, volumes } = namesOf(installationId, id);
      for (const { Id } of await listContainers(labels)) await removeContainer(docker.getContainer(Id));
      if (keepFiles) return;
      for (const { name } of volumes) await unless([MISSING], docker.getVolume(name).remove());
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
  if (found) await removeContainer(container);
  await createVolumes(docker, template.imageId, names);
  await docker.createContainer(options);
  await container.start();
  return container;
}

async function removeContainer(container: Docker.Container): Promise<void> {
  // `v` takes only the nameless volumes that an image declares.
  const removed = await unless([MISSING, CONFLICT], container.remove({ force: true, v: true }));
  // A conflict means that somebody else is removing it already.
  if (removed === undefined) await unless([MISSING], container.wait({ condition: 'removed' }));
}
