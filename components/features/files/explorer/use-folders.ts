import { type QueryKey, useQueries } from '@tanstack/react-query';
import { useCallback, useEffect, useMemo, useState } from 'react';
import { z } from 'zod';
import { hasStatus } from '@/components/platform/api';
import type { BrowserStorage } from '@/components/platform/browser-storage';
import { queries, routeKey } from '@/components/platform/queries';
import { useFileChanges } from '@/components/platform/session/file-changes';
import type { OpenFiles } from '@/components/platform/workspace/open-files';
import type { WorkspaceFiles } from '@/components/platform/workspace/workspace-files';
import {
  afterMove,
  ancestorsOf,
  childOf,
  isWithin,
  parentOf,
} from '@/components/platform/workspace/workspace-paths';
import type { Entry, Listing, NewEntry } from './rows';

type Folders = {
  /** Of the root and every expanded folder; nothing else is fetched or watched. */
  listings: Map<string, Listing>;
  /** Expands the folders above it too. */
  expand: (folder: string) => void;
  collapse: (folder: string) => void;
  moved: (from: string, to: string) => void;
  /** Lists again the folders that a change to these paths can have touched. */
  refresh: (paths: readonly string[]) => Promise<void>;
};

const EXPANDED = 'expanded';

export function useFolders(sessionId: string, files: WorkspaceFiles, storage: BrowserStorage): Folders {
  const [expanded, setExpanded] = useState(() => storage.read(EXPANDED, z.array(z.string())) ?? []);
  useEffect(
    () => void storage.write(EXPANDED, expanded.length > 0 ? expanded : undefined),
    [storage, expanded],
  );
  const open = useMemo(() => [...new Set(['', ...expanded])], [expanded]);

  const keyOf = (path: string): QueryKey =>
    routeKey('/sessions/{id}/folder', { id: sessionId, query: { path } });
  const listings = useQueries({
    queries: open.map((folder) => ({
      queryKey: keyOf(folder),
      queryFn: () => files.list(folder),
      // Coming back to the window should not wake a sandbox that has gone to sleep.
      refetchOnWindowFocus: false,
    })),
    combine: useCallback(
      (results: Listing[]) =>
        new Map(results.map(({ data, error }, index) => [open[index] ?? '', { data, error }])),
      [open],
    ),
  });

  const refresh: Folders['refresh'] = async (paths) => {
    const touched = open.filter((folder) =>
      paths.some((path) => parentOf(path) === folder || isWithin(folder, path)),
    );
    await Promise.all(touched.map((folder) => queries.invalidateQueries({ queryKey: keyOf(folder) })));
  };
  useFileChanges(open, (paths) => void refresh(paths));

  const expand = useCallback((folder: string) => {
    setExpanded((before) => {
      const missing = [...ancestorsOf(folder), folder].filter(
        (path) => path !== '' && !before.includes(path),
      );
      return missing.length > 0 ? [...before, ...missing] : before;
    });
  }, []);

  return {
    listings,
    expand,
    refresh,
    collapse: (folder) => setExpanded((before) => before.filter((path) => !isWithin(path, folder))),
    moved: (from, to) => setExpanded((before) => before.map((path) => afterMove(path, from, to))),
  };
}

type EntryChanges = {
  /** These two give the entry's path. */
  create: (entry: NewEntry, name: string) => Promise<string>;
  rename: (entry: Entry, name: string) => Promise<string>;
  remove: (entry: Entry) => Promise<void>;
};

/** Slashes in a name are fine: they make folders on the way. */
function pathFor(folder: string, name: string): string {
  if (name.split('/').some((part) => ['', '.', '..'].includes(part))) {
    throw new Error(`“${name}” is not a usable name: no part of it may be empty, “.” or “..”.`);
  }
  return childOf(folder, name);
}

/** Changes the workspace, then brings the tree and the tabs along. */
export function entryChanges(files: WorkspaceFiles, folders: Folders, editor: OpenFiles): EntryChanges {
  return {
    async create({ folder, kind }, name) {
      const path = pathFor(folder, name);
      if (kind === 'file') editor.typeAhead.holdFor(path);
      try {
        await (kind === 'folder' ? files.makeFolder(path) : files.save(path, '', null));
      } catch (error) {
        editor.typeAhead.take(path);
        throw hasStatus(error, 412) ? new Error(`${path} already exists.`) : error;
      }
      folders.expand(parentOf(path));
      await folders.refresh([folder]);
      return path;
    },

    async rename(entry, name) {
      const path = pathFor(parentOf(entry.path), name);
      await files.move(entry.path, path);
      void editor.moved(entry.path, path);
      folders.moved(entry.path, path);
      folders.expand(parentOf(path));
      await folders.refresh([parentOf(entry.path)]);
      return path;
    },

    async remove({ path }) {
      await files.remove(path);
      void editor.removed(path);
      folders.collapse(path);
      await folders.refresh([path]);
    },
  };
}
