import { createHash } from 'node:crypto';
import { messageOf } from '@/lib/protocol/errors';
import type { Settings } from '@/server/platform/settings';
import { baseImages } from '@/server/sandbox/dockerfile';
import { BUILT_IMAGES, imageNameFault } from '@/server/sandbox/image-name';
import { FIND_REQUIRED, IMAGE_NEEDS, refuseUnfitImage } from '@/server/sandbox/image-needs';
import type { ContextFile, DockerfileSource, ImageSource, ImageWork } from '@/server/sandbox/image-source';
import { LABEL } from '@/server/sandbox/labels';
import { SandboxError } from '@/server/sandbox/sandbox';
import { archive, type Entry } from './archive';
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
  if (failure === undefined && id && registries?.isPrivate(name)) registries.notePulled(name, id);
  // A pull that was cut off may have left its image all the same.
  if (failure === undefined || id === before) unmark?.();
  if (failure === undefined) return name;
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
  { dockerfile, args, target, context, network, limits }: DockerfileSource,
  work: ImageWork,
): Promise<string> {
  const { fresh, log, signal, registries } = work;
  // An upgrade of Berth's image makes only those stale that build on it.
  const base = { ...args, ...(dockerfile.includes('BERTH_IMAGE') && { BERTH_IMAGE: defaultImage }) };
  const bases = baseImages(dockerfile, base).filter((image) => image !== defaultImage);
  const isPrivate = bases.some((image) => registries?.loginFor(image) ?? registries?.isPrivate(image));
  // What is built from a project's files or private images serves no other.
  const more = (context ?? target ?? isPrivate) ? [registries?.projectId, target, context?.key] : [];
  const content = JSON.stringify([installationId, dockerfile, base, ...more]);
  const tag = `${BUILT_IMAGES}:${createHash('sha256').update(content).digest('hex').slice(0, 32)}`;
  if (!fresh && (await has(engine, tag))) return tag;

  // The builder would take any copy that the engine has, whoever pulled it. It never sees a login.
  for (const name of bases) {
    const fault = imageNameFault(name);
    if (fault) throw new SandboxError(`The Dockerfile's image ${JSON.stringify(name)} ${fault}.`);
    await fetchImage(engine, name, { ...work, fresh: false });
  }
  const { docker, info } = engine;
  const { authorities, proxyVariables } = await buildNetwork(settings);
  const own: Entry[] = [
    { name: 'Dockerfile', content: dockerfile },
    ...(authorities ? [{ name: 'authorities.pem', content: authorities }] : []),
  ];
  const memory = limits.memoryMb * 1024 ** 2;
  try {
    const copied = ((await context?.load()) ?? []).filter(
      ({ path }) => !own.some(({ name }) => name === path),
    );
    const output = await docker.buildImage(archive([...copied.map(entryOf), ...own]), {
      t: tag,
      ...(target && { target }),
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
    const advice =
      !context && /(COPY|ADD) failed/.test(cause) ? " The build has none of the repository's files." : '';
    throw new SandboxError(`The Dockerfile could not be built (${cause}).${advice}`);
  }
}

function entryOf({ path: name, kind, content }: ContextFile): Entry {
  if (kind === 'link') return { name, type: 'symlink', linkname: content.toString() };
  return { name, content, mode: kind === 'executable' ? 0o755 : 0o644 };
}
