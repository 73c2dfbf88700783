import {
  useMutation,
  type UseMutationResult,
  useQuery,
  useQueryClient,
  type UseQueryResult,
} from '@tanstack/react-query';
import { api, hasStatus } from '@/components/platform/api';
import { type PlanState, planState, planVersion } from '@/lib/protocol/plans';

/** The reviewers of a private session have no socket to it. */
const POLL_MS = 2000;

/** Both a route and a page. */
export function planPath(sessionId: string): string {
  return `/sessions/${sessionId}/plan`;
}

/** Null until the agent has sent a plan. */
export function usePlan(sessionId: string): UseQueryResult<PlanState | null> {
  const path = planPath(sessionId);
  return useQuery({
    queryKey: [path],
    queryFn: () =>
      api.get(path, planState).catch((error: unknown) => {
        if (hasStatus(error, 404) && error.code === 'no_plan') return null;
        throw error;
      }),
    staleTime: 0,
    refetchInterval: ({ state }) => state.data?.rights.view === false && POLL_MS,
  });
}

export function useVersionText(plan: PlanState, version: number): UseQueryResult<string> {
  const path = `${planPath(plan.session.id)}/versions/${version}`;
  return useQuery({
    queryKey: [path],
    queryFn: async () => (await api.get(path, planVersion)).text,
    initialData: version === plan.version ? plan.text : undefined,
    staleTime: Number.POSITIVE_INFINITY,
  });
}

/** Adds to the plan, and shows the plan that results. */
export function usePlanChange<Body>(
  { session }: PlanState,
  part: 'comments' | 'versions' | 'reviews',
  onDone: (plan: PlanState) => void,
): UseMutationResult<PlanState, Error, Body> {
  const path = planPath(session.id);
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (body: Body) => api.exchange('POST', `${path}/${part}`, body, planState),
    onSuccess(plan) {
      queries.setQueryData([path], plan);
      onDone(plan);
    },
  });
}
