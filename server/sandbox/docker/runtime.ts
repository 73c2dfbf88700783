import { createHash } from 'node:crypto';
import type Docker from 'dockerode';
import { RUNTIME_FOLDER } from '@/lib/executor/runtime';
import { messageOf } from '@/lib/protocol/errors';
import type { Preparation } from '@/server/sandbox/backend';
import { LABEL } from '@/server/sandbox/labels';
import { OutputTail } from '@/server/sandbox/output-tail';
import { runtimeScripts, serverBinaries } from '@/server/sandbox/runtime-files';
import { SandboxError } from '@/server/sandbox/sandbox';
import { archive } from './archive';
import { CONFLICT, type Engine, engineArch, MISSING, unless } from './engine';
import { errandWalls, exitCodeOf } from './errand';
import { readLog } from './logs';
import { namesOf } from './names';
import { volumeMount } from './volumes';

/** Node under another name, so that an agent's `pkill -f node` does not match the container's init. */
export const LAUNCHER = `${RUNTIME_FOLDER}/launch`;
const KEEP_UNUSED_MS = 24 * 60 * 60_000;

/** Fills the volume for /opt/berth unless it is complete, and returns its name, which changes with its content. */
export async function ensureRuntime(
  engine: Engine,
  imageId: string,
  installationId: string,
  { report }: Preparation,
): Promise<string> {
  const files = await runtimeScripts();
  const binaries = serverBinaries(engineArch(engine.info));
  const hash = createHash('sha256').update([imageId, process.version, ...binaries.keys()].join());
  for (const { content } of files) hash.update(content);
  const volume = `berth-runtime-${hash.digest('hex').slice(0, 16)}`;

  const installer = await engine.docker.createContainer({
    Image: imageId,
    Entrypoint: ['/bin/sh', '/incoming/install.sh'],
    User: '0:0',
    // If a crash leaves it behind, it is reaped like any orphan.
    Labels: namesOf(installationId, 'installer').labels,
    HostConfig: {
      ...errandWalls(engine.info),
      Mounts: [volumeMount(volume, RUNTIME_FOLDER, { [LABEL.runtime]: 'true' })],
    },
  });
  try {
    if (await isComplete(installer)) return volume;
    report("Installing Berth's executor");
    const all = [...files, ...[...binaries].map(([name, file]) => ({ name, file }))];
    const entries = all.map((entry) => ({ ...entry, name: `incoming/${entry.name}`, mode: 0o755 }));
    const tar = archive(entries);
    await installer.putArchive(tar, { path: '/' }).finally(() => tar.destroy());
    await run(installer);
    await removeOldRuntimes(engine.docker);
    return volume;
  } finally {
    await installer.remove({ force: true, v: true });
  }
}

async function isComplete(installer: Docker.Container): Promise<boolean> {
  const answer: NodeJS.ReadableStream | undefined = await unless(
    [MISSING],
    installer.getArchive({ path: LAUNCHER }),
  );
  answer?.resume();
  return answer !== undefined;
}

async function run(installer: Docker.Container): Promise<void> {
  const failed = "Berth's executor could not be installed with this image";
  await installer.start().catch((error: unknown) => {
    throw new SandboxError(`${failed}: ${messageOf(error)}`);
  });
  const code = await exitCodeOf(installer);
  if (code === 0) return;
  const log = new OutputTail();
  await readLog(installer, log);
  throw new SandboxError(log.after(`${failed}: the installer exited with code ${code}.`));
}

/** The engine refuses those that a container uses, and a server that still wants one fills it again. */
async function removeOldRuntimes(docker: Docker): Promise<void> {
  const { Volumes } = await docker.listVolumes({ filters: { label: [LABEL.runtime], dangling: ['true'] } });
  for (const volume of Volumes ?? []) {
    const created = 'CreatedAt' in volume ? Date.parse(String(volume.CreatedAt)) : Date.now();
    if (Date.now() - created < KEEP_UNUSED_MS) continue;
    await unless([MISSING, CONFLICT], docker.getVolume(volume.Name).remove());
  }
}
