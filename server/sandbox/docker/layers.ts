// Copy-on-write on Docker. A layered sandbox's two volumes are overlay mounts, which the engine makes once for both
// scopes. The origin's volumes lie below, and a third volume of the sandbox takes what it writes.
import { posix } from 'node:path';
import type Docker from 'dockerode';
import { type Layers, NotPrepared } from '@/server/sandbox/backend';
import { LABEL } from '@/server/sandbox/labels';
import { logger } from '@/server/platform/logger';
import { type Engine, MISSING, unless } from './engine';
import { type Names, namesOf } from './names';
import { createFolders, createVolumes, volumeMount } from './volumes';

const ORIGIN = 'berth.origin';
/** The volumes that an overlay is made of. */
const PARTS = 'berth.parts';
const HELD = '/opt/berth-layers';

const changesOf = ({ volumes }: Names): string => `${volumes[0]?.name}.changes`;

function inspect(docker: Docker, name: string): Promise<Docker.VolumeInspectInfo | undefined> {
  return unless([MISSING], docker.getVolume(name).inspect());
}

export function dockerLayers(
  connect: () => Promise<Engine>,
  installationId: string,
  defaultImage: () => string | undefined,
): Layers {
  /** A rootless engine may refuse the mount, and so do some file systems. */
  let proven = false;

  return {
    async add(id, origin) {
      const imageId = defaultImage();
      if (!imageId) throw new NotPrepared();
      const { docker } = await connect();
      const names = namesOf(installationId, id);
      const find = ({ volumes }: Names) => Promise.all(volumes.map(({ name }) => inspect(docker, name)));
      const [own, found] = await Promise.all([find(names), find(namesOf(installationId, origin))]);
      const lower = found.filter((volume) => volume !== undefined);
      if (own.some(Boolean) || lower.length < found.length) return false;
      try {
        await createOverlays(docker, imageId, names, origin, lower);
        // This mounts them. Unmounting flushes the whole disk, so it is not done for each sandbox.
        if (!proven) await createVolumes(docker, imageId, names);
        proven = true;
        return true;
      } catch (error) {
        logger.warn({ err: error }, 'The engine made no overlay volume, so the files are copied');
        for (const { name } of names.volumes) await unless([MISSING], docker.getVolume(name).remove());
        await removeLayers(docker, names);
        return false;
      }
    },

    async restOn(origin) {
      const label = [`${LABEL.installation}=${installationId}`, `${ORIGIN}=${origin}`];
      const { Volumes } = await (await connect()).docker.listVolumes({ filters: { label } });
      // Podman lists those that have either label.
      return (Volumes ?? []).some(({ Labels }) => Labels[ORIGIN] === origin);
    },
  };
}

async function createOverlays(
  docker: Docker,
  imageId: string,
  names: Names,
  origin: string,
  lower: Docker.VolumeInspectInfo[],
): Promise<void> {
  const changes = changesOf(names);
  const folders = lower.flatMap((_volume, at) => [`${changes}/upper-${at}`, `${changes}/work-${at}`]);
  await createFolders(docker, imageId, { volumes: [changes], folders, labels: names.labels });
  const { Mountpoint } = await docker.getVolume(changes).inspect();
  for (const [at, below] of lower.entries()) {
    const options = [
      `lowerdir=${below.Mountpoint}`,
      `upperdir=${posix.join(Mountpoint, `upper-${at}`)}`,
      `workdir=${posix.join(Mountpoint, `work-${at}`)}`,
      // Without it, a folder of the origin's cannot be renamed.
      'redirect_dir=on',
    ];
    await docker.createVolume({
      Name: names.volumes[at]?.name,
      DriverOpts: { type: 'overlay', device: 'overlay', o: options.join() },
      Labels: { ...names.labels, [ORIGIN]: origin, [PARTS]: [below.Name, changes].join() },
    });
  }
}

/**
 * Creates what is missing of a sandbox's volumes, and gives the further mounts that its container needs. The engine
 * does not know what an overlay is made of, and would prune those volumes as unused.
 */
export async function readyVolumes(
  docker: Docker,
  imageId: string,
  names: Names,
): Promise<Docker.MountSettings[]> {
  const found = await Promise.all(names.volumes.map(({ name }) => inspect(docker, name)));
  const parts = found.map((volume) => volume?.Labels?.[PARTS]?.split(',') ?? []);
  // A prune takes the changes and spares the overlays. Empty volumes bring the session back from its checkpoint.
  if (parts.flat().length > 0 && !(await inspect(docker, changesOf(names)))) {
    for (const { name } of names.volumes) await unless([MISSING], docker.getVolume(name).remove());
    return readyVolumes(docker, imageId, names);
  }
  const plain = names.volumes.filter((_volume, at) => parts[at]?.length === 0);
  if (plain.length > 0) await createVolumes(docker, imageId, { ...names, volumes: plain });
  return [...new Set(parts.flat())].map((name, at) => ({
    ...volumeMount(name, `${HELD}/${at}`),
    ReadOnly: true,
  }));
}

/** After the sandbox's own volumes. */
export async function removeLayers(docker: Docker, names: Names): Promise<void> {
  await unless([MISSING], docker.getVolume(changesOf(names)).remove());
}
