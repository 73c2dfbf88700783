import { useQueries, useQueryClient } from '@tanstack/react-query';
import { useCallback, useEffect, useMemo, useState } from 'react';
import { z } from 'zod';
import type { BrowserStorage } from '@/components/platform/browser-storage';
import { routeKey } from '@/components/platform/queries';
import { useFileChanges } from '@/components/platform/session/file-changes';
import type { WorkspaceFiles } from '@/components/platform/workspace/workspace-files';
import { afterMove, ancestorsOf, isWithin, parentOf } from '@/components/platform/workspace/workspace-paths';
import type { Listing } from './rows';

export type Folders = {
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
  const queries = useQueryClient();
  const [expanded, setExpanded] = useState(() => storage.read(EXPANDED, z.array(z.string())) ?? []);
  useEffect(
    () => void storage.write(EXPANDED, expanded.length > 0 ? expanded : undefined),
    [storage, expanded],
  );
  const open = useMemo(() => [...new Set(['', ...expanded])], [expanded]);

  const listings = useQueries({
    queries: open.map((folder) => ({
      queryKey: routeKey('/sessions/{id}/folder', { id: sessionId, query: { path: folder } }),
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
    await Promise.all(
      touched.map((folder) =>
        queries.invalidateQueries({
          queryKey: routeKey('/sessions/{id}/folder', { id: sessionId, query: { path: folder } }),
        }),
      ),
    );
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
