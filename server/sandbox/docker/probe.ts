import { USER_ID } from '@/server/sandbox/environment';
import { OutputTail } from '@/server/sandbox/output-tail';
import type { Engine } from './engine';
import { errandWalls, exitCodeOf } from './errand';
import { readLog } from './logs';
import { namesOf } from './names';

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
