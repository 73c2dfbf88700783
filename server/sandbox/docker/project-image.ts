import { createHash } from 'node:crypto';
import { messageOf } from '@/lib/protocol/errors';
import type { Settings } from '@/server/platform/settings';
import { BUILT_IMAGES } from '@/server/sandbox/image-name';
import { FIND_REQUIRED, IMAGE_NEEDS, refuseUnfitImage } from '@/server/sandbox/image-needs';
import type { ImageSource, ImageWork } from '@/server/sandbox/image-source';
import { LABEL } from '@/server/sandbox/labels';
import { SandboxError } from '@/server/sandbox/sandbox';
import { archive } from './archive';
import { buildNetwork } from './build-network';
import { type Engine, follow, MISSING, unless } from './engine';
import { probeImage } from './errand';
import { has, pull } from './image';

const CPU_PERIOD = 100_000;

interface Site {
  engine: Engine;
  settings: Pick<Settings, 'sandbox' | 'network'>;
  installationId: string;
  defaultImage: string;
}

/** Pulls or builds a project's image unless the engine has it, and returns its name. */
export async function ensureProjectImage(site: Site, source: ImageSource, work: ImageWork): Promise<string> {
  const name =
    'name' in source ? await fetchImage(site.engine, source.name, work) : await built(site, source, work);
  const found = await probeImage(site.engine, name, site.installationId, FIND_REQUIRED).catch(
    (error: unknown) => {
      throw new SandboxError(`The image cannot run /bin/sh (${messageOf(error)}). ${IMAGE_NEEDS}`);
    },
  );
  refuseUnfitImage(found);
  return name;
}

/** Pulls an image unless the engine has a copy that this project may use, and returns its name. */
export async function fetchImage(
  engine: Engine,
  name: string,
  { fresh, log, signal, registries }: ImageWork,
): Promise<string> {
  const idOf = async (): Promise<string | undefined> =>
    (await unless([MISSING], engine.docker.getImage(name).inspect()))?.Id;
  const usable = (id?: string): boolean =>
    id !== undefined && (!registries?.isPrivate(name) || registries.hasPulled(id));
  const before = await idOf();
  if (!fresh && usable(before)) return name;

  const login = registries?.loginFor(name);
  const unmark = login && registries?.markPrivate(name);
  const failure = await pull(engine, name, { report: (step) => log(`${step}\n`), signal }, true, login);
  const id = await idOf();
  if (failure === undefined) {
    if (id && registries?.isPrivate(name)) registries.notePulled(name, id);
    return name;
  }
  if (id === before) unmark?.();
  if (!usable(id)) {
    const advice = login
      ? `Check its name, and the login of ${login.username} for ${login.registry}.`
      : 'Check its name. A private image needs a registry login, on the Set-up tab.';
    throw new SandboxError(`${failure} ${advice}`);
  }
  log(`${failure} The engine's copy is used.\n`);
  return name;
}

async function built(
  { engine, settings, installationId, defaultImage }: Site,
  { dockerfile, network, limits }: Extract<ImageSource, { dockerfile: string }>,
  { fresh, log, signal }: ImageWork,
): Promise<string> {
  // An upgrade of Berth's image makes only those stale that build on it.
  const base: Record<string, string> = dockerfile.includes('BERTH_IMAGE')
    ? { BERTH_IMAGE: defaultImage }
    : {};
  const content = JSON.stringify([installationId, dockerfile, base]);
  const tag = `${BUILT_IMAGES}:${createHash('sha256').update(content).digest('hex').slice(0, 32)}`;
  if (!fresh && (await has(engine, tag))) return tag;

  const { docker, info } = engine;
  const { authorities, proxyVariables } = await buildNetwork(settings);
  const files = [
    { name: 'Dockerfile', content: dockerfile },
    ...(authorities ? [{ name: 'authorities.pem', content: authorities }] : []),
  ];
  const memory = limits.memoryMb * 1024 ** 2;
  try {
    const output = await docker.buildImage(archive(files), {
      t: tag,
      labels: { [LABEL.projectImage]: installationId },
      buildargs: { ...base, ...proxyVariables },
      networkmode: network,
      ...(info.MemoryLimit && { memory, memswap: memory }),
      ...(info.CpuCfsQuota && { cpuperiod: CPU_PERIOD, cpuquota: Math.round(limits.cpus * CPU_PERIOD) }),
      nocache: fresh,
      forcerm: true,
      abortSignal: signal,
    });
    await follow(output, ({ stream = '' }) => log(stream));
    // A stream that was cut ends like one that is complete.
    signal.throwIfAborted();
    return tag;
  } catch (error) {
    const cause = messageOf(error);
    const advice = /(COPY|ADD) failed/.test(cause) ? " The build has none of the repository's files." : '';
    throw new SandboxError(`The Dockerfile could not be built (${cause}).${advice}`);
  }
}
