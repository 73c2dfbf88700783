// Short-lived containers that look at an image or install from it. The image may be anybody's.
import type Docker from 'dockerode';
import { USER_ID } from '@/server/sandbox/environment';
import { OutputTail } from '@/server/sandbox/output-tail';
import { SandboxError } from '@/server/sandbox/sandbox';
import type { Engine, EngineInfo } from './engine';
import { readLog } from './logs';
import { namesOf } from './names';

const MEMORY_BYTES = 1024 ** 3;
const MAX_PROCESSES = 256;
const LIMIT_MS = 120_000;

export function errandWalls(info: EngineInfo): Docker.HostConfig {
  return {
    NetworkMode: 'none',
    CapDrop: ['ALL'],
    SecurityOpt: ['no-new-privileges'],
    ...(info.MemoryLimit && { Memory: MEMORY_BYTES }),
    ...(info.PidsLimit && { PidsLimit: MAX_PROCESSES }),
    LogConfig: { Type: 'json-file', Config: { 'max-size': '1m' } },
  };
}

export async function exitCodeOf(container: Docker.Container): Promise<number> {
  const abortSignal = AbortSignal.timeout(LIMIT_MS);
  try {
    const { StatusCode }: { StatusCode: number } = await container.wait({ abortSignal });
    return StatusCode;
  } catch (error) {
    throw abortSignal.aborted ? new SandboxError("The image's shell did not finish in two minutes.") : error;
  }
}

/** Runs a script that looks around in an image whose recipe is not Berth's, and gives what it printed. */
export async function probeImage(
  { docker, info }: Engine,
  imageId: string,
  installationId: string,
  script: string,
): Promise<string> {
  const container = await docker.createContainer({
    Image: imageId,
    Entrypoint: ['/bin/sh', '-c', script],
    User: `${USER_ID}:${USER_ID}`,
    // If a crash leaves it behind, it is reaped like any orphan.
    Labels: namesOf(installationId, 'probe').labels,
    HostConfig: {
      ...errandWalls(info),
      ReadonlyRootfs: true,
    },
  });
  try {
    await container.start();
    await exitCodeOf(container);
    const log = new OutputTail();
    await readLog(container, log);
    return log.after('');
  } finally {
    await container.remove({ force: true, v: true });
  }
}
