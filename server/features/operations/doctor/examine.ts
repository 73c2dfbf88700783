import { existsSync, statfsSync, statSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { runCommand } from '@/lib/executor/commands';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { DEFAULT_LIMITS } from '@/lib/protocol/setup';
import { requireWritable } from '@/server/db/data-folder';
import {
  type Database,
  DATABASE_FILE,
  openDatabase,
  peekAtDatabase,
  requireKnownSchema,
} from '@/server/db/database';
import { sandboxIds } from '@/server/db/sessions';
import { requireFreePort } from '@/server/http/listen';
import type { EndpointModel } from '@/server/model/endpoint-model';
import { Endpoints } from '@/server/model/endpoints';
import { tryModel } from '@/server/model/trial';
import { newId } from '@/server/platform/ids';
import type { Settings } from '@/server/platform/settings';
import { KEY_FILE, openVault, type Vault } from '@/server/platform/vault';
import type { Backend, Preparation } from '@/server/sandbox/backend';
import { removeFiles } from '@/server/sandbox/bubblewrap/files';
import { backendName, chooseBackend } from '@/server/sandbox/choose-backend';
import { Connection } from '@/server/sandbox/connection';
import { sampleRequest } from '@/server/session/system-prompt';
import { upkeepOfServer } from '../control-socket';
import { type Finding, finding, type Verdict } from './finding';
import { checkPreviews } from './previews';

/** Checks an installation, running or not, and stores nothing in its data folder. `report` gets long work's steps. */
export async function* examine(
  settings: Settings,
  report: (step: string) => void,
  signal: AbortSignal,
): AsyncGenerator<Finding> {
  const { dataDir, host, port } = settings;
  yield await finding('Disk', () => checkDisk(dataDir));
  const stored = await finding('Database', () => checkDatabase(dataDir));
  yield stored;

  let isRunning = false;
  yield await finding('Server', async () => {
    isRunning = (await upkeepOfServer(dataDir)) !== undefined;
    if (isRunning) return 'It is running.';
    await requireFreePort(settings);
    return `It is not running, and can listen on ${host}:${port}.`;
  });

  const isReadable = stored.outcome !== 'FAIL' && requireKnownSchema(dataDir) !== 'empty';
  const { hasSandboxes, models } = readFrom(settings, isReadable);
  yield* checkSandboxes(settings, await backendName(settings, hasSandboxes), { report, signal });
  signal.throwIfAborted();
  yield await finding('Previews', () => checkPreviews(settings, isRunning));
  for (const model of models) {
    signal.throwIfAborted();
    yield await finding('Model', () => checkModel(model, signal));
  }
}

/** Where the database cannot be asked, the environment alone names the model. */
function readFrom(
  settings: Settings,
  isReadable: boolean,
): { hasSandboxes: boolean; models: EndpointModel[] } {
  const { dataDir } = settings;
  const stored = isReadable ? peekAtDatabase(dataDir) : undefined;
  try {
    const isCurrent = stored && requireKnownSchema(dataDir) === 'current';
    return {
      hasSandboxes: stored !== undefined && sandboxIds(stored).size > 0,
      models: modelsIn(isCurrent ? stored : openDatabase(), settings),
    };
  } finally {
    stored?.$client.close();
  }
}

/** The main model of the default endpoint, and of each other that has its key. */
function modelsIn(database: Database, settings: Settings): EndpointModel[] {
  // Opened only for a stored key, since opening it makes its file.
  const vault: Vault = {
    open: (sealed) => openVault(settings.dataDir).open(sealed),
    seal: (secret) => openVault(settings.dataDir).seal(secret),
    derive: (purpose) => openVault(settings.dataDir).derive(purpose),
  };
  const endpoints = new Endpoints(database, { vault, settings, readOnly: true });
  return endpoints
    .list()
    .filter(({ isDefault, ready, key }) => isDefault || ready || key === 'stored')
    .flatMap(({ id }) => endpoints.find(id)?.models.main ?? []);
}

async function checkModel(model: EndpointModel, signal: AbortSignal): Promise<Verdict> {
  const { problem, warnings, window, readsImages, ms } = await tryModel(model, sampleRequest, signal);
  if (problem) throw new Error(problem);
  const where = `${model.name} at ${model.endpoint}`;
  if (warnings.length > 0) return { warning: `${where} works. ${warnings.join(' ')}` };
  const takes = `${window.tokens.toLocaleString('en')} tokens and ${readsImages ? '' : 'no '}images`;
  return `${where} called a tool and read its result, in ${(ms / 1000).toFixed(1)} s. It takes ${takes}.`;
}

const MIB = 2 ** 20;
/** Below about this, the server makes agents wait. */
const FULL_BYTES = 100 * MIB;
const LOW_BYTES = 2048 * MIB;

const size = (bytes: number): string =>
  bytes < 1024 * MIB ? `${Math.ceil(bytes / MIB)} MiB` : `${(bytes / 1024 / MIB).toFixed(1)} GiB`;

function checkDisk(dataDir: string): Verdict {
  requireWritable(dataDir);
  let folder = dataDir;
  while (!existsSync(folder)) folder = dirname(folder);
  const { bavail, bsize } = statfsSync(folder);
  const free = bavail * bsize;
  if (free >= LOW_BYTES) return `${dataDir} is writable, with ${size(free)} free.`;
  const warning = `${dataDir} has only ${size(free)} free. Make room, delete old sessions, or set BERTH_RETENTION_DAYS.`;
  if (free < FULL_BYTES) throw new Error(warning);
  return { warning };
}

function checkDatabase(dataDir: string): Verdict {
  const file = join(dataDir, DATABASE_FILE);
  const age = requireKnownSchema(dataDir);
  if (age === 'empty')
    return { warning: `${dataDir} has none yet. berth serve makes it; if you have one, set BERTH_DATA_DIR.` };
  const damage = damageIn(dataDir);
  if (damage !== undefined)
    throw new Error(
      `${file} is damaged: ${damage}\nRestore a backup into an empty folder with berth restore.`,
    );
  const key = join(dataDir, KEY_FILE);
  if (!existsSync(key))
    throw new Error(`${key} is missing. Put it back from a backup, or enter every stored secret again.`);
  openVault(dataDir);
  const sound = `${file} is sound, and takes ${size(statSync(file).size)}.`;
  return age === 'older' ? { warning: `${sound} The next start copies and migrates it.` } : sound;
}

function damageIn(dataDir: string): string | undefined {
  const { $client } = peekAtDatabase(dataDir);
  try {
    const verdict = String($client.pragma('quick_check(1)', { simple: true }));
    return verdict === 'ok' ? undefined : verdict;
  } catch (error) {
    return messageOf(error);
  } finally {
    $client.close();
  }
}

const TRIAL = 'doctor';
const COMMAND = 'set -e; touch trial; tar --version >/dev/null; git --version';

/** Tries a back end as a throwaway installation, so that it meets no session's sandbox. */
async function* checkSandboxes(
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
