import { availableParallelism, totalmem } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { BackendStatus, SandboxState, Scope } from '@/lib/protocol/sandbox';
import { DEFAULT_LIMITS } from '@/lib/protocol/setup';
import { newId } from '@/server/platform/ids';
import { Listeners } from '@/server/platform/listeners';
import { logger } from '@/server/platform/logger';
import type { Settings } from '@/server/platform/settings';
import type { Backend } from './backend';
import { Capacity } from './capacity';
import { chooseBackend } from './choose-backend';
import { Images } from './images';
import { OnDemandSandbox, type WantedSpec } from './on-demand-sandbox';
import { type Program, rememberedPrograms } from './programs';
import { Readiness } from './readiness';
import { type Sandbox, SandboxError } from './sandbox';
import type { ServiceHost } from './services';
import { StartQueue } from './start-queue';
import { WarmPool } from './warm-pool';

export interface ActiveSandbox {
  id: string;
  scope: Scope;
  state: SandboxState;
  since: string;
}

export interface Sandboxes {
  readonly status: BackendStatus;
  /** The optional programs that sandboxes have, as far as is known without waiting. */
  readonly programs: readonly Program[];
  /** The ids of those that an earlier server left running, once the back end has been asked. */
  readonly survivors?: ReadonlySet<string>;
  /** Projects' own images. A back end that takes none has none. */
  readonly images?: Images;
  readonly services?: ServiceHost;
  /** As the back end's, which must be ready. */
  readonly prepareBrowser?: Backend['prepareBrowser'];
  /** The same object for the same id and scope. Nothing is created until its first call. */
  get(id: string, scope?: Scope): Sandbox;
  /** An id for a new session's sandbox: that of a warm one, if one fits. */
  allot(spec: WantedSpec, options?: { toBeLayered: boolean }): string;
  /** A sandbox that is no session's. It starts with this spec until it is removed. */
  lend(id: string, spec: WantedSpec): Sandbox;
  /** What the back end calls the image that such a sandbox would start from. Waits until that is ready. */
  imageOf(spec: WantedSpec): Promise<string>;
  /** Gives a sandbox that has never run the files of another, copy-on-write. Says whether that was possible. */
  layer(id: string, origin: string): Promise<boolean>;
  /** Whether a sandbox is layered on this one. */
  hasLayers(origin: string): Promise<boolean>;
  /** Those that are starting or running. */
  active(): ActiveSandbox[];
  /** Tells of each change in any sandbox's state. */
  onChange(listener: () => void): void;
  /** Removes both scopes of the sandbox, and its files unless they are to be kept. */
  remove(id: string, options?: { keepFiles: boolean }): Promise<void>;
  /** Drops connections. Containers stay, for the next server to find. */
  close(): Promise<void>;
}

const SWEEP_MS = 10 * 60_000;
/** What a sandbox is reckoned to take, between the many that are idle and the few that build. */
const USUAL_BYTES = 192 * 1024 ** 2;

export interface SandboxesOptions {
  /** Not the server, so its settings must not decide what `auto` means from now on. */
  visiting?: boolean;
  settings: Pick<Settings, 'dataDir' | 'sandbox' | 'network'>;
  installationId: string;
  /** The ids of the sandboxes in use. Any other of this installation's is an orphan. */
  known: () => Set<string>;
  /** Asked each time that a sandbox starts. */
  specOf?: (id: string) => Promise<WantedSpec>;
  /** The registries at private addresses that images may come from. */
  privateHosts?: () => string[];
  /** Told of each step of the preparation, and of its outcome. */
  onProgress?: (status: BackendStatus) => void;
}

/** Picks the back end and returns. The image is prepared in the background, and calls wait for it. */
export async function openSandboxes(options: SandboxesOptions): Promise<Sandboxes> {
  const { settings, installationId, known, onProgress } = options;
  const { privateHosts = () => [] } = options;
  const lent = new Map<string, WantedSpec>();
  const specOf = async (id: string): Promise<WantedSpec> =>
    lent.get(id) ?? options.specOf?.(id) ?? { limits: DEFAULT_LIMITS };
  const backend = await chooseBackend(settings, checkId(installationId), known().size > 0, !options.visiting);
  const sandboxes = new Map<string, Record<Scope, OnDemandSandbox>>();
  const changes = new Listeners();
  let closed = false;
  const sweeps = pLimit(1);

  const remembered = rememberedPrograms(settings.dataDir);
  const readiness = new Readiness(backend, (status) => {
    if (backend.programs) remembered.keep(backend.programs);
    onProgress?.(status);
    if (status.phase !== 'ready') return;
    startSweep();
    pool.fill();
  });
  const prepare = backend.prepareImage?.bind(backend);
  const images = prepare && new Images({ prepare, readiness, privateHosts, dataDir: settings.dataDir });
  // A cluster's room has nothing to do with this machine's, and its scheduler keeps the queue.
  const room = backend.name === 'kubernetes' ? Infinity : Math.max(2, Math.floor(totalmem() / USUAL_BYTES));
  const capacity = new Capacity(settings.sandbox.max ?? room);
  const starts = new StartQueue(
    backend.name === 'kubernetes' ? Infinity : Math.ceil(availableParallelism() / 2),
  );
  // Only a container is slow to start.
  const size = settings.sandbox.warm ?? (backend.name === 'bubblewrap' ? 0 : 2);
  const pool = new WarmPool({
    size,
    dataDir: settings.dataDir,
    capacity,
    known,
    get: (id) => scopesOf(id).writable,
    remove,
  });
  const idleMs = settings.sandbox.idleSeconds * 1000;
  const host = { backend, readiness, images, capacity, starts, specOf, idleMs, onEvicted };

  function onEvicted(id: string): void {
    const readOnly = scopesOf(id)['read-only'];
    if (readOnly.state.phase === 'running' && readOnly.unusedSince !== undefined) readOnly.evict();
  }

  function create(id: string, scope: Scope): OnDemandSandbox {
    const sandbox = new OnDemandSandbox(checkId(id), scope, host);
    sandbox.onState(() => changes.announce());
    if (closed) void sandbox.retire('The server is shutting down.');
    return sandbox;
  }

  function scopesOf(id: string): Record<Scope, OnDemandSandbox> {
    const scopes = sandboxes.get(id) ?? {
      writable: create(id, 'writable'),
      'read-only': create(id, 'read-only'),
    };
    sandboxes.set(id, scopes);
    return scopes;
  }

  const all = (): OnDemandSandbox[] => [...sandboxes.values()].flatMap((scopes) => Object.values(scopes));

  async function remove(id: string, { keepFiles } = { keepFiles: false }): Promise<void> {
    await Promise.all(
      Object.values(scopesOf(id)).map((sandbox) => sandbox.retire('The sandbox has been removed.')),
    );
    try {
      await backend.remove(id, { keepFiles });
    } finally {
      lent.delete(id);
      sandboxes.delete(id);
    }
  }

  let survivors: Set<string> | undefined;

  async function sweep(): Promise<void> {
    const found = await backend.list();
    survivors ??= new Set(found.flatMap(({ id, running }) => (running ? [id] : [])));
    // A session that starts during the sweep is in `sandboxes`.
    const inUse = found.length > 0 ? known() : new Set();
    for (const { id, scope, running } of found) {
      if (closed) return;
      if (inUse.has(id)) {
        if (running) scopesOf(id)[scope].adopt();
      } else if (!sandboxes.has(id)) {
        // The database may be an older backup, in which case these files are somebody's only copy.
        await backend.remove(id, { keepFiles: true });
        logger.info({ sandbox: id }, 'Removed an orphaned sandbox and kept its files');
      }
    }
  }

  function startSweep(): void {
    if (readiness.status.phase !== 'ready') return;
    sweeps(sweep).catch((error: unknown) => {
      logger.warn({ err: error }, 'Could not look for orphaned sandboxes');
    });
  }

  // A failure shows in `status`, and the next call tries again.
  readiness.wait().catch(() => {});
  const sweepTimer = setInterval(startSweep, SWEEP_MS).unref();

  return {
    get survivors() {
      return survivors;
    },
    get status() {
      return readiness.status;
    },
    get programs() {
      return backend.programs ?? remembered.last;
    },
    images,
    services: backend.services,
    prepareBrowser: backend.prepareBrowser?.bind(backend),
    onChange: (listener) => void changes.subscribe(listener),
    get: (id, scope = 'writable') => scopesOf(id)[scope],
    active: () => all().filter(({ state }) => ['starting', 'running'].includes(state.phase)),
    allot({ image, limits, services = [] }, { toBeLayered } = { toBeLayered: false }) {
      const plain = !image && services.length === 0 && isDeepStrictEqual(limits, DEFAULT_LIMITS);
      return (plain && !(toBeLayered && backend.layers) && pool.take()) || newId();
    },
    lend(id, spec) {
      lent.set(id, spec);
      return scopesOf(id).writable;
    },
    async imageOf({ image }) {
      await readiness.wait();
      return (image && (await images?.wait(image, () => {}))) ?? `${backend.name} ${backend.defaultImage}`;
    },
    async layer(id, origin) {
      await readiness.wait();
      return scopesOf(id).writable.betweenSteps(async () => (await backend.layers?.add(id, origin)) ?? false);
    },
    hasLayers: async (origin) => (await backend.layers?.restOn(origin)) ?? false,
    remove,
    async close() {
      closed = true;
      clearInterval(sweepTimer);
      const retiring = all().map((sandbox) => sandbox.retire('The server is shutting down.'));
      await Promise.all([...retiring, readiness.close(), images?.close(), sweeps(() => {}), pool.close()]);
    },
  };
}

/** Ids become the names of folders, containers and volumes. */
function checkId(id: string): string {
  if (!/^[a-z0-9][\w-]{0,63}$/i.test(id))
    throw new SandboxError(`${JSON.stringify(id)} cannot name a sandbox.`);
  return id;
}
