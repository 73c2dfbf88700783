import type Docker from 'dockerode';
import { USER_ID } from '@/server/sandbox/environment';
import { archive } from './archive';
import type { Names } from './names';

/** The engine creates the volume, empty and with these labels, if it is not there. */
export function volumeMount(
  name: string,
  target: string,
  labels: Record<string, string> = {},
): Docker.MountSettings {
  const options = { NoCopy: true, Labels: labels, DriverConfig: { Name: 'local', Options: {} } };
  return { Type: 'volume', Source: name, Target: target, VolumeOptions: options };
}

/** Creates the volumes and gives them to the sandbox's user, whatever folders and programs the image has. */
export function createVolumes(docker: Docker, imageId: string, { volumes, labels }: Names): Promise<void> {
  const names = volumes.map(({ name }) => name);
  return createFolders(docker, imageId, { volumes: names, folders: names, labels });
}

/** A folder's path begins with the name of its volume. It belongs to the sandbox's user. */
export async function createFolders(
  docker: Docker,
  imageId: string,
  { volumes, folders, labels }: { volumes: string[]; folders: string[]; labels: Record<string, string> },
): Promise<void> {
  // Never started: unpacking folders over its mount points is enough to set their owner.
  const holder = await docker.createContainer({
    Image: imageId,
    Entrypoint: ['true'],
    Labels: labels,
    HostConfig: {
      NetworkMode: 'none',
      Mounts: volumes.map((name) => volumeMount(name, `/volumes/${name}`, labels)),
    },
  });
  try {
    const folder = { type: 'directory', mode: 0o755, uid: USER_ID, gid: USER_ID } as const;
    await holder.putArchive(archive(folders.map((name) => ({ ...folder, name }))), { path: '/volumes' });
  } finally {
    await holder.remove({ force: true, v: true });
  }
}
