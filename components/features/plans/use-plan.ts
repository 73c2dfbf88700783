import {
  type QueryKey,
  useMutation,
  type UseMutationResult,
  useQuery,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useState } from 'react';
import { z, type ZodType } from 'zod';
import { useUser } from '@/components/platform/account';
import { api, hasStatus } from '@/components/platform/api';
import { workspaceStorage } from '@/components/platform/browser-storage';
import { queries, routeKey } from '@/components/platform/queries';
import { lineRange, type PlanState } from '@/lib/protocol/plans';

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
  return useMutation({
    mutationFn: send,
    onSuccess(plan) {
      queries.setQueryData(planKey(plan.session.id), plan);
      onDone(plan);
    },
  });
}

// Where a person is in a plan, and what they are writing there. The browser keeps that until it is sent or discarded.
const reading = z.object({
  version: z.number(),
  view: z.enum(['plan', 'source', 'changes']),
  /** The version that `changes` compares with, if not the one before. */
  since: z.number().optional(),
  /** An edit of the whole text, or a comment on these lines. */
  writing: z.union([z.literal('edit'), lineRange]).optional(),
  /** What has been typed for it. */
  draft: z.string().optional(),
  /** What has been typed for an edit's paths. */
  paths: z.string().optional(),
});
export type Reading = z.infer<typeof reading>;

type State<Value> = [Value, (value: Value) => void];

export function useReading(plan: PlanState): State<Reading> {
  const known = reading.refine(({ version }) => version <= plan.version);
  const newest: Reading = { version: plan.version, view: 'plan' };
  return useKept(plan, 'plan-draft', known, newest, ({ draft }) => draft !== undefined);
}

/** What goes with the person's decision. */
export function useNote(plan: PlanState): State<string> {
  return useKept(plan, 'plan-note', z.string(), '', (note) => note !== '');
}

function useKept<Value>(
  { session }: PlanState,
  key: string,
  schema: ZodType<Value>,
  initial: Value,
  isTyped: (value: Value) => boolean,
): State<Value> {
  const userId = useUser().id;
  // Each of these counts as a window of its own, so one must last through the renders.
  const [{ drafts }] = useState(() => workspaceStorage(userId, session.id));
  const [value, setValue] = useState(() => drafts.read(key, schema) ?? initial);
  const change = (next: Value): void => {
    // A window in which nothing is typed leaves another window's draft alone.
    if (isTyped(next)) drafts.write(key, next);
    else if (isTyped(value)) drafts.write(key, undefined);
    setValue(next);
  };
  return [value, change];
}
