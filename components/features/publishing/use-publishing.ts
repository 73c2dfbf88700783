import { useMutation, useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { api, type Body } from '@/components/platform/api';
import { apiQuery, routeKey } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useShownView } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import type { Publication } from '@/lib/protocol/publishing';

type ChangeName =
  'commit' | 'update' | 'update/abandon' | 'update/decide' | 'push' | 'pull-request' | 'fast-forward';
type BodyOf<Name extends ChangeName> = Body<'post', `/sessions/{id}/publish/${Name}`>;

export type ActionName = 'fetch' | ChangeName;

/** An action's name, and the body that its route takes. */
type Action =
  | [name: 'fetch']
  | {
      [Name in ChangeName]: [BodyOf<Name>] extends [never] ? [name: Name] : [name: Name, body: BodyOf<Name>];
    }[ChangeName];

export type Publishing = {
  query: UseQueryResult<Publication>;
  /** Rejects with the reason, which is also kept in `last`. */
  run: (...action: Action) => Promise<Publication>;
  /** The same, for a button. */
  start: (...action: Action) => void;
  pending?: ActionName;
  last: { name?: ActionName; error: Error | null; warning?: string };
};

const POLL_MS = 5000;

function fetchRemote(id: string): Promise<Publication> {
  return api.get('/sessions/{id}/publish', { id, query: { fetch: 'true' } });
}

/** The session's standing, which is followed while the view shows, and the actions that change it. */
export function usePublishing(): Publishing {
  const { sessionId } = useWorkspace();
  const queries = useQueryClient();
  const { queryKey, queryFn } = apiQuery('/sessions/{id}/publish', { id: sessionId });
  const shown = useShownView('side')?.id === 'publish';
  const status = useSession(({ state }) => state?.status);

  const action = useMutation({
    mutationFn: ([name, body = {}]: Action) =>
      name === 'fetch'
        ? fetchRemote(sessionId)
        : api.post(`/sessions/{id}/publish/${name}`, { id: sessionId, body }),
    async onSuccess(next) {
      await queries.cancelQueries({ queryKey });
      queries.setQueryData(queryKey, next);
    },
    onError: () => queries.invalidateQueries({ queryKey }),
  });
  // A terminal or a job changes files without a word. Polling stops with the focus, so the sandbox can sleep.
  const query = useQuery({
    queryKey,
    queryFn,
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
    fetchRemote(sessionId).then(
      () => refetch(),
      () => undefined,
    );
  }, [shown, refetch, sessionId]);

  const lastStatus = useRef(status);
  useEffect(() => {
    if (lastStatus.current === status) return;
    lastStatus.current = status;
    // An answer that is on its way may have been read before the turn's last change.
    const filter = { queryKey: routeKey('/sessions/{id}/publish', { id: sessionId }) };
    void queries.cancelQueries(filter).then(() => queries.invalidateQueries(filter));
  }, [status, queries, sessionId]);

  const name = action.variables?.[0];
  return {
    query,
    run: (...next) => action.mutateAsync(next),
    start: (...next) => action.mutate(next),
    pending: action.isPending ? name : undefined,
    last: { name, error: action.error, warning: action.data?.warning },
  };
}
