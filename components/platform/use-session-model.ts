import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ZodType } from 'zod';
import { totalTokens } from '@/lib/protocol/content';
import { type SessionModel, sessionModel } from '@/lib/protocol/models';
import { budget, type Meter } from '@/lib/protocol/spending';
import { api } from './api';
import { useSession } from './session/session';

/** Admins and other sessions change these without a word on this session's socket. */
const REFRESH_MS = 30_000;

/** Asked again when the model is changed, a turn begins or ends, or `version` changes. */
function useFact<Fact>(topic: string, schema: ZodType<Fact>, version?: number): Fact | undefined {
  const id = useSession(({ state }) => state?.id);
  const moment = useSession(
    ({ state }) => `${state?.model.endpointId} ${state?.model.size} ${state?.status}`,
  );
  return useQuery({
    queryKey: ['models', 'session', id, topic, moment, version],
    queryFn: () => api.get(`/sessions/${id}/${topic}`, schema),
    enabled: id !== undefined,
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
    gcTime: 0,
  }).data;
}

export function useSessionModel(): SessionModel | undefined {
  return useFact('model', sessionModel);
}

export function useSessionMeters(): Meter[] {
  const tokens = useSession(({ state }) => state && totalTokens(state.usage));
  return useFact('budget', budget, tokens)?.meters ?? [];
}
