import { useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { api } from '@/components/platform/api';
import { routeKey } from '@/components/platform/queries';
import { useFileChanges } from '@/components/platform/session/file-changes';
import type { Tab } from '@/components/platform/workspace/tab';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { type FileDiagnostics, languageOfFile } from '@/lib/protocol/diagnostics';

const SETTLE_MS = 400;
const NO_FOLDERS: readonly string[] = [];

/** The problems of a tab's file as it is saved. They are asked for again when any file changes, since it may be imported. */
export function useDiagnostics(tab: Tab | undefined): UseQueryResult<FileDiagnostics> {
  const sessionId = useWorkspace().sessionId;
  const queries = useQueryClient();
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useFileChanges(NO_FOLDERS, () => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      // A first answer that is still on its way would otherwise be taken for the new one.
      const filter = { queryKey: routeKey('/sessions/{id}/diagnostics', { id: sessionId }) };
      void queries.cancelQueries(filter).then(() => queries.invalidateQueries(filter));
    }, SETTLE_MS);
  });
  useEffect(() => () => clearTimeout(timer.current), []);

  const { path = '', document } = tab ?? {};
  const address = { id: sessionId, query: { path } };
  return useQuery({
    queryKey: routeKey('/sessions/{id}/diagnostics', address, document?.base.hash),
    queryFn: ({ signal }) => api.get('/sessions/{id}/diagnostics', { ...address, signal }),
    enabled: document !== undefined && !document.deleted && languageOfFile(path) !== undefined,
    staleTime: 0,
    retry: false,
    refetchOnWindowFocus: false,
  });
}
