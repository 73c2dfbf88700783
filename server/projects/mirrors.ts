// The folder of mirrors, and the fetches into them.
import { mkdirSync, rmSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '@/lib/protocol/errors';
import type { Database } from '@/server/db/database';
import { findProject, setDefaultBranch } from '@/server/db/projects';
import { orAbort } from '@/server/platform/abort';
import type { Settings } from '@/server/platform/settings';
import type { Vault } from '@/server/platform/vault';
import { askForHead, FIRST_BRANCH, fetchMirror, initMirror } from './fetch-mirror';
import { Refreshes } from './refreshes';
import type { Source } from './transport';
import { type Origin, type Upstream, upstreamOf } from './upstream';

export interface Mirrors {
  readonly scratchFolder: string;
  folderOf(projectId: string): string;
  upstreamOf(origin: Origin): Upstream;
  /** Gives the default branch. A mirror appears whole or not at all. */
  create(projectId: string, origin: Origin, signal?: AbortSignal): Promise<string>;
  /** Refuses unless the remote answers to it. */
  tryOrigin(projectId: string, origin: Origin): Promise<void>;
  /** Resolves when the mirror is fresh, however long that takes. */
  fetch(projectId: string): Promise<void>;
  /** Gives the reason if the mirror is not fresh after a short wait. A slow fetch goes on. */
  refresh(projectId: string): Promise<string | undefined>;
  remove(projectId: string): Promise<void>;
  close(): Promise<void>;
}

export interface Dependencies {
  database: Database;
  vault: Vault;
  settings: Pick<Settings, 'dataDir' | 'network'>;
}

const REFRESH_WAIT_MS = 5000;

/** `onFetched` is called after each refresh, also one that failed, since it may have moved some branches. */
export function openMirrors(
  { database, vault, settings }: Dependencies,
  onFetched: (projectId: string) => void,
): Mirrors {
  const root = join(settings.dataDir, 'mirrors');
  const scratchFolder = join(root, 'scratch');
  // A crash may have left half a mirror or a key here.
  rmSync(scratchFolder, { recursive: true, force: true, maxRetries: 3 });
  mkdirSync(scratchFolder, { recursive: true, mode: 0o700 });

  const closing = new AbortController();
  const around = { scratchFolder, network: settings.network, signal: closing.signal };
  const folderOf = (projectId: string): string => join(root, `${projectId}.git`);
  const refreshes = new Map<string, Refreshes>();

  async function sourceOf(origin: Origin): Promise<Source | undefined> {
    const upstream = upstreamOf(origin, { database, vault }, around);
    return upstream.remote && upstream.sourceOf(upstream.remote);
  }

  async function fetchAgain(projectId: string, signal: AbortSignal): Promise<void> {
    const project = findProject(database, projectId);
    if (!project) return;
    const folder = folderOf(projectId);
    // A mirror that was deleted from the disk is made again.
    if (await mkdir(folder, { recursive: true })) await initMirror(folder);
    const source = await sourceOf(project);
    if (!source) return;
    const defaultBranch = await fetchMirror({ folder, source, current: project, signal }, around);
    const now = findProject(database, projectId);
    // A maintainer may have chosen meanwhile.
    if (
      now?.defaultBranch !== project.defaultBranch ||
      now.defaultBranchChosen !== project.defaultBranchChosen
    )
      return;
    if (defaultBranch !== now.defaultBranch)
      setDefaultBranch(database, now, { defaultBranch, defaultBranchChosen: false });
  }

  function fetch(projectId: string): Promise<void> {
    const queue =
      refreshes.get(projectId) ??
      new Refreshes((signal) => fetchAgain(projectId, signal).finally(() => onFetched(projectId)));
    refreshes.set(projectId, queue);
    return queue.request();
  }

  return {
    scratchFolder,
    folderOf,
    fetch,
    upstreamOf: (origin) => upstreamOf(origin, { database, vault }, around),

    async create(projectId, origin, cancelled) {
      const source = await sourceOf(origin);
      const signal = cancelled ? AbortSignal.any([cancelled, closing.signal]) : closing.signal;
      const folder = await mkdtemp(join(scratchFolder, 'mirror-'));
      try {
        await initMirror(folder);
        const defaultBranch = source ? await fetchMirror({ folder, source, signal }, around) : FIRST_BRANCH;
        await rename(folder, folderOf(projectId));
        return defaultBranch;
      } finally {
        await rm(folder, { recursive: true, force: true, maxRetries: 3 });
      }
    },

    async tryOrigin(projectId, origin) {
      const source = await sourceOf(origin);
      if (source) await askForHead(folderOf(projectId), source, around);
    },

    async refresh(projectId) {
      const patience = AbortSignal.timeout(REFRESH_WAIT_MS);
      try {
        await orAbort(fetch(projectId), patience);
        return undefined;
      } catch (error) {
        return patience.aborted
          ? `Fetching takes more than ${REFRESH_WAIT_MS / 1000} seconds.`
          : messageOf(error);
      }
    },

    async remove(projectId) {
      await refreshes.get(projectId)?.stop();
      refreshes.delete(projectId);
      await rm(folderOf(projectId), { recursive: true, force: true, maxRetries: 3 });
    },

    async close() {
      closing.abort();
      await Promise.all([...refreshes.values()].map((queue) => queue.stop()));
    },
  };
}
