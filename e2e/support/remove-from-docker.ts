import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type Docker from 'dockerode';
import { openDatabase } from '@/server/db/database';
import { installationId } from '@/server/db/installation';
import { connectEngine } from '@/server/sandbox/docker/engine';
import { LABEL } from '@/server/sandbox/labels';

export function installationOf(dataDir: string): string {
  const database = openDatabase(dataDir);
  const id = installationId(database);
  database.$client.close();
  return id;
}

/** The containers and volumes of the installation in a data folder, and no others. */
export async function partsInDocker(
  dataDir: string,
  dockerHost: string | undefined,
): Promise<{ containers: Docker.Container[]; volumes: Docker.Volume[] }> {
  const { docker } = await connectEngine(dockerHost);
  const filters = { label: [`${LABEL.installation}=${installationOf(dataDir)}`] };
  const containers = await docker.listContainers({ all: true, filters });
  const { Volumes } = await docker.listVolumes({ filters });
  return {
    containers: containers.map(({ Id }) => docker.getContainer(Id)),
    volumes: (Volumes ?? []).map(({ Name }) => docker.getVolume(Name)),
  };
}

/** Removes the containers, volumes and project images of the installation in a data folder, and no others. Its server has stopped. */
export async function removeFromDocker(dataDir: string, dockerHost: string | undefined): Promise<void> {
  if (!existsSync(join(dataDir, 'berth.db'))) return;
  // An engine that does not answer was given nothing.
  const engine = await connectEngine(dockerHost).catch(() => undefined);
  if (!engine) return;

  const { containers, volumes } = await partsInDocker(dataDir, dockerHost);
  await Promise.all(containers.map((container) => container.remove({ force: true })));
  await Promise.all(volumes.map((volume) => volume.remove()));
  const label = [`${LABEL.projectImage}=${installationOf(dataDir)}`];
  // Podman refuses a prune of tagged images.
  for (const { Id } of await engine.docker.listImages({ filters: { label } }))
    await engine.docker.getImage(Id).remove({ force: true });
}
