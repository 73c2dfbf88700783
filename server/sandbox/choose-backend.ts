import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { messageOf } from '@/lib/protocol/errors';
import type { Settings } from '@/server/platform/settings';
import type { Backend } from './backend';
import { bubblewrapBackend } from './bubblewrap/backend';
import { dockerBackend } from './docker/backend';
import { connectEngine, NoEngine } from './docker/engine';
import { kubernetesBackend } from './kubernetes/backend';

type SandboxSettings = Pick<Settings, 'dataDir' | 'sandbox' | 'network'>;

interface Choice {
  name: Backend['name'];
  /** Why the engine that `auto` found cannot be used. */
  refusal?: string;
}

const recordIn = ({ dataDir }: SandboxSettings): string => join(dataDir, 'sandboxes', 'backend.txt');

export async function chooseBackend(
  settings: SandboxSettings,
  installationId: string,
  hasSandboxes: boolean,
  remember = true,
): Promise<Backend> {
  const folder = join(settings.dataDir, 'sandboxes');
  const { name, refusal } = await choose(settings, hasSandboxes);
  // Whoever has Docker counts on its limits, and the first session makes the choice last.
  if (refusal && remember)
    throw new Error(
      `${refusal}\nTo run without Docker, and so without limits on memory and CPU, set BERTH_SANDBOX=bubblewrap.`,
    );
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if (remember) await writeFile(recordIn(settings), `${name}\n`);
  if (name === 'kubernetes') return kubernetesBackend(settings, installationId);
  return name === 'docker'
    ? dockerBackend(settings, installationId)
    : bubblewrapBackend(folder, [settings.dataDir, resolve('.env')]);
}

export async function backendName(
  settings: SandboxSettings,
  hasSandboxes: boolean,
): Promise<Backend['name']> {
  return (await choose(settings, hasSandboxes)).name;
}

async function choose(settings: SandboxSettings, hasSandboxes: boolean): Promise<Choice> {
  let name: string = settings.sandbox.backend;
  // Each back end keeps its own files. If `auto` changed its mind, say because Docker was slow to
  // start after a reboot, every session would open on an empty workspace.
  if (name === 'auto' && hasSandboxes)
    name = (await readFile(recordIn(settings), 'utf8').catch(() => 'auto')).trim();
  return name === 'docker' || name === 'bubblewrap' || name === 'kubernetes' ? { name } : detect(settings);
}

async function detect(settings: SandboxSettings): Promise<Choice> {
  // Only Linux has bubblewrap. Elsewhere, the Docker back end says what is missing.
  if (process.platform !== 'linux') return { name: 'docker' };
  try {
    await connectEngine(settings.sandbox.dockerHost);
    return { name: 'docker' };
  } catch (error) {
    return error instanceof NoEngine ? { name: 'bubblewrap' } : { name: 'docker', refusal: messageOf(error) };
  }
}
