import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runCommand } from '@/lib/executor/commands';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { DEFAULT_LIMITS } from '@/lib/protocol/setup';
import { newId } from '@/server/platform/ids';
import type { Settings } from '@/server/platform/settings';
import type { Backend, Preparation } from '@/server/sandbox/backend';
import { removeFiles } from '@/server/sandbox/bubblewrap/files';
import { chooseBackend } from '@/server/sandbox/choose-backend';
import { Connection } from '@/server/sandbox/connection';
import { type Finding, finding, type Verdict } from './finding';

const TRIAL = 'doctor';
const COMMAND = 'set -e; touch trial; tar --version >/dev/null; git --version';

/** Tries a back end as a throwaway installation, so that it meets no session's sandbox. */
export async function* checkSandboxes(
  settings: Settings,
  name: Backend['name'],
  preparation: Preparation,
): AsyncGenerator<Finding> {
  const dataDir = await mkdtemp(join(tmpdir(), 'berth-doctor-'));
  try {
    const sandbox = { ...settings.sandbox, backend: name };
    const backend = await chooseBackend({ ...settings, dataDir, sandbox }, newId(), false);
    const engine = await finding('Engine', () => checkEngine(backend, preparation));
    yield engine;
    yield await finding('Image', () =>
      engine.outcome === 'FAIL'
        ? { warning: 'Not checked, since the engine failed.' }
        : tryImage(backend, preparation),
    );
  } finally {
    await removeFiles(dataDir);
  }
}

async function checkEngine(backend: Backend, preparation: Preparation): Promise<Verdict> {
  // bubblewrap has no engine to ask, and shows itself only by making a sandbox.
  await (backend.name === 'bubblewrap' ? backend.prepare(preparation) : backend.list());
  const works = `The ${backend.name} back end answers.`;
  return backend.lacks.length > 0 ? { warning: [works, ...backend.lacks].join('\n') } : works;
}

async function tryImage(backend: Backend, preparation: Preparation): Promise<Verdict> {
  await backend.prepare(preparation);
  try {
    const channel = await backend.start(TRIAL, 'writable', { limits: DEFAULT_LIMITS }, preparation);
    const connection = await Connection.open(channel);
    const { exitCode, output } = await connection
      .call(runCommand, { id: TRIAL, command: COMMAND, cwd: WORKSPACE }, { signal: preparation.signal })
      .finally(() => connection.close('The trial is over.'));
    if (exitCode === 0) return `A sandbox started, wrote a file and ran ${output.trim()}.`;
    const where = backend.prepareImage ? 'in the image that BERTH_IMAGE names' : 'on this machine';
    throw new Error(
      `A sandbox started, but its trial failed: ${output.trim()}\nInstall git and GNU tar ${where}.`,
    );
  } finally {
    await backend.remove(TRIAL, { keepFiles: false });
  }
}
