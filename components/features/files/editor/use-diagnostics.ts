import { useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { api, withQuery } from '@/components/platform/api';
import { useFileChanges } from '@/components/platform/session/file-changes';
import { useSession } from '@/components/platform/session/session';
import type { Tab } from '@/components/platform/workspace/tab';
import { type FileDiagnostics, fileDiagnostics, languageOfFile } from '@/lib/protocol/diagnostics';

const SETTLE_MS = 400;
const NO_FOLDERS: readonly string[] = [];

/** The problems of a tab's file as it is saved. They are asked for again when any file changes, since it may be imported. */
export function useDiagnostics(tab: Tab | undefined): UseQueryResult<FileDiagnostics> {
  const sessionId = useSession((view) => view.state?.id);
  const queries = useQueryClient();
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useFileChanges(NO_FOLDERS, () => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      // A first answer that is still on its way would otherwise be taken for the new one.
      const filter = { queryKey: ['diagnostics', sessionId] };
      void queries.cancelQueries(filter).then(() => queries.invalidateQueries(filter));
    }, SETTLE_MS);
  });
  useEffect(() => () => clearTimeout(timer.current), []);

  const { path = '', document } = tab ?? {};
  const url = withQuery(`/sessions/${sessionId}/diagnostics`, { path });
  return useQuery({
    queryKey: ['diagnostics', sessionId, path, document?.base.hash],
    queryFn: ({ signal }) => api.get(url, fileDiagnostics, signal),
    enabled: document !== undefined && !document.deleted && languageOfFile(path) !== undefined,
    staleTime: 0,
    retry: false,
    refetchOnWindowFocus: false,
  });
}
