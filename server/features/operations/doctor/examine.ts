import { type Database, openDatabase, peekAtDatabase, requireKnownSchema } from '@/server/db/database';
import { sandboxIds } from '@/server/db/sessions';
import { requireFreePort } from '@/server/http/listen';
import type { EndpointModel } from '@/server/model/endpoint-model';
import { Endpoints } from '@/server/model/endpoints';
import type { Settings } from '@/server/platform/settings';
import { openVault, type Vault } from '@/server/platform/vault';
import { backendName } from '@/server/sandbox/choose-backend';
import { upkeepOfServer } from '../control-socket';
import { type Finding, finding } from './finding';
import { checkModel } from './model';
import { checkPreviews } from './previews';
import { checkSandboxes } from './sandbox';
import { checkDatabase, checkDisk } from './storage';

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
