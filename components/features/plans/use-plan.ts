import {
  type QueryKey,
  useMutation,
  type UseMutationResult,
  useQuery,
  useQueryClient,
  type UseQueryResult,
} from '@tanstack/react-query';
import { api, hasStatus } from '@/components/platform/api';
import { routeKey } from '@/components/platform/queries';
import type { PlanState } from '@/lib/protocol/plans';

function planKey(id: string): QueryKey {
  return routeKey('/sessions/{id}/plan', { id });
}

/** Null until the agent has sent a plan. */
export function usePlan(sessionId: string): UseQueryResult<PlanState | null> {
  return useQuery({
    queryKey: planKey(sessionId),
    queryFn: () =>
      api.get('/sessions/{id}/plan', { id: sessionId }).catch((error: unknown) => {
        if (hasStatus(error, 404) && error.code === 'no_plan') return null;
        throw error;
      }),
  });
}

export function useVersionText(plan: PlanState, version: number): UseQueryResult<string> {
  const address = { id: plan.session.id, version };
  return useQuery({
    queryKey: routeKey('/sessions/{id}/plan/versions/{version}', address),
    queryFn: async () => (await api.get('/sessions/{id}/plan/versions/{version}', address)).text,
    initialData: version === plan.version ? plan.text : undefined,
    staleTime: Number.POSITIVE_INFINITY,
  });
}

/** Adds to the plan, and shows the plan that results. */
export function usePlanChange<Body>(
  send: (body: Body) => Promise<PlanState>,
  onDone: (plan: PlanState) => void,
): UseMutationResult<PlanState, Error, Body> {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: send,
    onSuccess(plan) {
      queries.setQueryData(planKey(plan.session.id), plan);
      onDone(plan);
    },
  });
}
