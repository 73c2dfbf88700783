import { useMutation, useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { api, withQuery } from '@/components/platform/api';
import { useSession } from '@/components/platform/session/session';
import { useShownView } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { type Publication, publication } from '@/lib/protocol/publishing';

export type ActionName =
  | 'fetch'
  | 'commit'
  | 'update'
  | 'update/abandon'
  | 'update/decide'
  | 'push'
  | 'pull-request'
  | 'fast-forward';

export type Publishing = {
  query: UseQueryResult<Publication>;
  /** Rejects with the reason, which is also kept in `last`. */
  run: (name: ActionName, body?: object) => Promise<Publication>;
  /** The same, for a button. */
  start: (name: ActionName, body?: object) => void;
  pending?: ActionName;
  last: { name?: ActionName; error: Error | null; warning?: string };
};

const POLL_MS = 5000;

/** The session's standing, which is followed while the view shows, and the actions that change it. */
export function usePublishing(): Publishing {
  const { sessionId } = useWorkspace();
  const queries = useQueryClient();
  const path = `/sessions/${sessionId}/publish`;
  const queryKey = ['publication', sessionId];
  const shown = useShownView('side')?.id === 'publish';
  const status = useSession(({ state }) => state?.status);

  const action = useMutation({
    mutationFn: ({ name, body = {} }: { name: ActionName; body?: object }) =>
      name === 'fetch'
        ? api.get(withQuery(path, { fetch: 'true' }), publication)
        : api.exchange('POST', `${path}/${name}`, body, publication),
    async onSuccess(next) {
      await queries.cancelQueries({ queryKey });
      queries.setQueryData(queryKey, next);
    },
    onError: () => queries.invalidateQueries({ queryKey }),
  });
  // A terminal or a job changes files without a word. Polling stops with the focus, so the sandbox can sleep.
  const query = useQuery({
    queryKey,
    queryFn: () => api.get(path, publication),
    enabled: shown,
    staleTime: 0,
    refetchInterval: () => document.hasFocus() && POLL_MS,
  });

  const { refetch } = query;
  const asked = useRef(false);
  useEffect(() => {
    if (!shown) return;
    void refetch({ cancelRefetch: false });
    if (asked.current) return;
    asked.current = true;
    // The remote is asked once by itself, quietly; the button says why if that fails.
    api.get(withQuery(path, { fetch: 'true' }), publication).then(
      () => refetch(),
      () => undefined,
    );
  }, [shown, refetch, path]);

  const lastStatus = useRef(status);
  useEffect(() => {
    if (lastStatus.current === status) return;
    lastStatus.current = status;
    // An answer that is on its way may have been read before the turn's last change.
    const filter = { queryKey: ['publication', sessionId] };
    void queries.cancelQueries(filter).then(() => queries.invalidateQueries(filter));
  }, [status, queries, sessionId]);

  const name = action.variables?.name;
  return {
    query,
    run: (next, body) => action.mutateAsync({ name: next, body }),
    start: (next, body) => action.mutate({ name: next, body }),
    pending: action.isPending ? name : undefined,
    last: { name, error: action.error, warning: action.data?.warning },
  };
}
