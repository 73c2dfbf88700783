import { useMutation, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef } from 'react';
import { api, type Body } from '@/components/platform/api';
import { apiQuery, queries, refreshAnew, routeKey } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useShownView } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import type { Publication } from '@/lib/protocol/publishing';

type ChangeName =
  'commit' | 'update' | 'update/abandon' | 'update/decide' | 'push' | 'pull-request' | 'fast-forward';
type BodyOf<Name extends ChangeName> = Body<'post', `/sessions/{id}/publish/${Name}`>;

type ActionName = 'fetch' | ChangeName;

/** An action's name, and the body that its route takes. */
type Action =
  | [name: 'fetch']
  | {
      [Name in ChangeName]: [BodyOf<Name>] extends [never] ? [name: Name] : [name: Name, body: BodyOf<Name>];
    }[ChangeName];

type Publishing = {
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
  // Only the sandbox knows what a terminal or a job has changed. Polling stops with the focus, so the sandbox can sleep.
  const query = useQuery({
    queryKey,
    queryFn,
    enabled: shown,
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
    void refreshAnew(routeKey('/sessions/{id}/publish', { id: sessionId }));
  }, [status, sessionId]);

  const name = action.variables?.[0];
  return {
    query,
    run: (...next) => action.mutateAsync(next),
    start: (...next) => action.mutate(next),
    pending: action.isPending ? name : undefined,
    last: { name, error: action.error, warning: action.data?.warning },
  };
}

export type StepProps = { state: Publication; publishing: Publishing };

export function Step({
  title,
  note,
  children,
}: {
  title: string;
  note?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <section aria-label={title} className="flex flex-col gap-2 border-b p-3 last:border-b-0">
      <div className="flex items-baseline justify-between gap-2 text-xs">
        <h3 className="font-medium">{title}</h3>
        <output className="truncate text-muted">{note}</output>
      </div>
      {children}
    </section>
  );
}

/** What went wrong with the last action, if it was one of these. */
export function Outcome({
  publishing: { last },
  of,
}: {
  publishing: Publishing;
  of: ActionName[];
}): ReactNode {
  if (!last.name || !of.includes(last.name)) return null;
  return last.warning ? <Banner tone="warning">{last.warning}</Banner> : <ErrorBanner error={last.error} />;
}

export function Remark({ children }: { children: ReactNode }): ReactNode {
  return <p className="text-xs text-muted wrap-anywhere">{children}</p>;
}
