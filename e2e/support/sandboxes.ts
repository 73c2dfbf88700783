import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Scope } from '@/lib/protocol/sandbox';
import { buildExecutor } from '@/scripts/build/bundles.mjs';
import { newId } from '@/server/platform/ids';
import { type KubernetesSettings, readSettings } from '@/server/platform/settings';
import type { Backend } from '@/server/sandbox/backend';
import { removeFiles } from '@/server/sandbox/bubblewrap/files';
import { dockerBackend } from '@/server/sandbox/docker/backend';
import type { Sandbox } from '@/server/sandbox/sandbox';
import { openSandboxes, type Sandboxes, type SandboxesOptions } from '@/server/sandbox/sandboxes';
import { clusterSettings } from './cluster';

export type BackendName = Backend['name'];
/** Kubernetes is tested only by `npm run test:kubernetes`, which starts a cluster. */
export const BACKENDS: BackendName[] = process.env.BERTH_TEST_CLUSTER
  ? ['kubernetes']
  : ['bubblewrap', 'docker'];

type Settings = SandboxesOptions['settings'];
type Changes = Partial<Omit<Settings['sandbox'], 'kubernetes'>> &
  Partial<Pick<SandboxesOptions, 'known' | 'onProgress' | 'specOf'>> & {
    kubernetes?: Partial<KubernetesSettings>;
  };

/** Real sandboxes of a throwaway installation. Unlike the server's, its `close` also removes them all. */
export interface TestSandboxes extends Sandboxes {
  readonly installationId: string;
  readonly settings: Settings;
  /** A sandbox with a new id. */
  create(): Sandbox;
  /** Closes as a server does, and opens as the next one would. Sandboxes must be fetched again with `get`. */
  restart(changes?: Changes): Promise<void>;
}

let built: Promise<void> | undefined;

export async function testSandboxes(backend: BackendName, changes: Changes = {}): Promise<TestSandboxes> {
  built ??= buildExecutor();
  await built;
  const installationId = newId();
  const ids = new Set<string>();
  const dataDir = await mkdtemp(join(tmpdir(), 'berth-sandboxes-'));
  const settings: Settings = {
    dataDir,
    sandbox: {
      ...readSettings(backend === 'kubernetes' ? clusterSettings() : {}, dataDir).sandbox,
      backend,
      dockerHost: process.env.DOCKER_HOST,
      baseImage: process.env.BERTH_BASE_IMAGE ?? 'debian-packages',
      aptMirror: process.env.BERTH_APT_MIRROR,
      warm: 0,
      idleSeconds: 600,
    },
    network: {
      httpsProxy: process.env.HTTPS_PROXY,
      noProxy: process.env.NO_PROXY,
      extraCaFile: process.env.NODE_EXTRA_CA_CERTS,
    },
  };

  function open({ known = () => ids, onProgress, specOf, ...sandbox }: Changes): Promise<Sandboxes> {
    const kubernetes = { ...settings.sandbox.kubernetes, ...sandbox.kubernetes };
    const changed = { ...settings, sandbox: { ...settings.sandbox, ...sandbox, kubernetes } };
    return openSandboxes({ settings: changed, installationId, known, onProgress, specOf });
  }

  let current = await open(changes);

  function get(id: string, scope?: Scope): Sandbox {
    const sandbox = current.get(id, scope);
    ids.add(id);
    return sandbox;
  }

  return {
    installationId,
    settings,
    get status() {
      return current.status;
    },
    get programs() {
      return current.programs;
    },
    get images() {
      return current.images;
    },
    get services() {
      return current.services;
    },
    get,
    allot: (...wanted) => current.allot(...wanted),
    lend(id, spec) {
      ids.add(id);
      return current.lend(id, spec);
    },
    imageOf: (spec) => current.imageOf(spec),
    layer(id, origin) {
      ids.add(id);
      return current.layer(id, origin);
    },
    hasLayers: (origin) => current.hasLayers(origin),
    active: () => current.active(),
    onChange: (listener) => current.onChange(listener),
    create: () => get(newId()),
    remove: (...what) => current.remove(...what),
    async restart(next = {}) {
      await current.close();
      current = await open(next);
    },
    async close() {
      await current.close();
      const remove = (id: string) =>
        backend === 'docker'
          ? dockerBackend(settings, installationId).remove(id, { keepFiles: false })
          : current.remove(id);
      // The engine keeps an origin's files until the sandboxes that are layered on it are gone.
      const removals = await Promise.allSettled([...ids].map(remove));
      await Promise.all([...ids].filter((_id, at) => removals[at]?.status === 'rejected').map(remove));
      await removeFiles(settings.dataDir);
    },
  };
}
