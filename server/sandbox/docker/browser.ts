// Chromium for every sandbox on an engine, whatever its image: one volume, which is filled when an agent first browses.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type Docker from 'dockerode';
import { packageFile } from '@/server/platform/package-files';
import type { Settings } from '@/server/platform/settings';
import type { Preparation } from '@/server/sandbox/backend';
import { LABEL } from '@/server/sandbox/labels';
import { OutputTail } from '@/server/sandbox/output-tail';
import { SandboxError } from '@/server/sandbox/sandbox';
import { archive } from './archive';
import { buildNetwork } from './build-network';
import { type Engine, MISSING, unless } from './engine';
import { readLog } from './logs';
import { volumeMount } from './volumes';

const VOLUME = 'berth-browser';
const FOLDER = '/opt/berth-browser';

/** Sandboxes mount it while it is empty, and so have Chromium without a restart. */
export const BROWSER_MOUNT: Docker.MountSettings = { ...volumeMount(VOLUME, FOLDER), ReadOnly: true };

interface Site {
  engine: Engine;
  settings: Pick<Settings, 'sandbox' | 'network'>;
  installationId: string;
  /** The id of Berth's own image. A new one gets a new Chromium. */
  defaultImage: string;
}

/** Gives the program's path in a sandbox. One call at a time. */
export async function ensureBrowser(
  { engine: { docker }, settings, installationId, defaultImage: imageId }: Site,
  { report, signal }: Preparation,
): Promise<string> {
  const script = (await readFile(packageFile('docker', 'install-browser.sh'), 'utf8')).replaceAll(
    '\r\n',
    '\n',
  );
  const home = `${FOLDER}/${createHash('sha256')
    .update(imageId + script)
    .digest('hex')
    .slice(0, 16)}`;
  const program = `${home}/chromium-headless-shell`;
  const { authorities, proxyVariables } = await buildNetwork(settings);
  const name = `berth-${installationId}.browser`;
  // A server that was killed leaves it behind.
  await unless([MISSING], docker.getContainer(name).remove({ force: true, v: true }));
  const installer = await docker.createContainer({
    name,
    Image: imageId,
    Entrypoint: ['timeout', '15m', 'sh', '/incoming/install.sh', home],
    User: '0:0',
    // Not as a sandbox, which the search for orphans would remove half-way.
    Labels: { [LABEL.installation]: installationId },
    Env: Object.entries(proxyVariables).map(([name, value]) => `${name}=${value}`),
    // The network of the image's own build. Nothing of a project's or a session's runs here.
    HostConfig: { NetworkMode: 'host', Mounts: [volumeMount(VOLUME, FOLDER)] },
  });
  try {
    const found: NodeJS.ReadableStream | undefined = await unless(
      [MISSING],
      installer.infoArchive({ path: program }),
    );
    if (found?.resume()) return program;
    report('Installing Chromium, which takes a minute or two, once for all sessions');
    const files = [
      { name: 'incoming/install.sh', content: script },
      ...(authorities ? [{ name: 'incoming/authorities.pem', content: authorities }] : []),
    ];
    await installer.putArchive(archive(files), { path: '/' });
    await installer.start();
    const { StatusCode }: { StatusCode: number } = await installer.wait({ abortSignal: signal });
    if (StatusCode === 0) return program;
    const log = new OutputTail();
    await readLog(installer, log);
    throw new SandboxError(
      log.after(`Chromium could not be installed from Debian's packages (exit code ${StatusCode}).`),
    );
  } finally {
    await installer.remove({ force: true, v: true });
  }
}
