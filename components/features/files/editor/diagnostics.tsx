import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { type ReactNode, useEffect, useRef } from 'react';
import { api } from '@/components/platform/api';
import { refreshAnew, routeKey } from '@/components/platform/queries';
import { useFileChanges } from '@/components/platform/session/file-changes';
import type { Tab } from '@/components/platform/workspace/tab';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { countOf } from '@/components/ui/format';
import { type FileDiagnostics, languageOfFile } from '@/lib/protocol/diagnostics';

const SETTLE_MS = 400;
const NO_FOLDERS: readonly string[] = [];

/** The problems of a tab's file as it is saved. They are asked for again when any file changes, since it may be imported. */
export function useDiagnostics(tab: Tab | undefined): UseQueryResult<FileDiagnostics> {
  const sessionId = useWorkspace().sessionId;
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useFileChanges(NO_FOLDERS, () => {
    clearTimeout(timer.current);
    const key = routeKey('/sessions/{id}/diagnostics', { id: sessionId });
    timer.current = setTimeout(() => void refreshAnew(key), SETTLE_MS);
  });
  useEffect(() => () => clearTimeout(timer.current), []);

  const { path = '', document } = tab ?? {};
  const address = { id: sessionId, query: { path } };
  return useQuery({
    queryKey: routeKey('/sessions/{id}/diagnostics', address, document?.base.hash),
    queryFn: ({ signal }) => api.get('/sessions/{id}/diagnostics', { ...address, signal }),
    enabled: document !== undefined && !document.deleted && languageOfFile(path) !== undefined,
    retry: false,
    refetchOnWindowFocus: false,
  });
}

type Props = { diagnostics: UseQueryResult<FileDiagnostics>; onShow: (line: number) => void };

/** How the check of the open file stands, so that a file without marks is not taken for a clean one. */
export function ProblemCount({ diagnostics, onShow }: Props): ReactNode {
  const { data, error, isLoading } = diagnostics;
  if (isLoading) return <span>Checking…</span>;
  if (error) {
    return (
      <button
        type="button"
        title={error.message}
        className="hover:underline"
        onClick={() => void diagnostics.refetch()}
      >
        Not checked. Try again
      </button>
    );
  }
  if (!data?.hash) return null;
  const [first] = data.problems;
  if (!first) return <span>No problems</span>;
  return (
    <button
      type="button"
      title="Go to the first. F8 goes to the next"
      className={clsx('hover:underline', first.severity === 'error' ? 'text-danger' : 'text-warning')}
      onClick={() => onShow(first.line)}
    >
      {countOf(data.total, 'problem')}
    </button>
  );
}
