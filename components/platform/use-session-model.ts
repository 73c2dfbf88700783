import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { totalTokens } from '@/lib/protocol/content';
import type { SessionModel } from '@/lib/protocol/models';
import type { Meter } from '@/lib/protocol/spending';
import { apiQuery } from './queries';
import { useSession } from './session/session';
import { useWorkspace } from './workspace/workspace';

/** Admins and other sessions change these without a word on this session's socket. */
const REFRESH_MS = 30_000;

const REFRESHED = { placeholderData: keepPreviousData, refetchInterval: REFRESH_MS, gcTime: 0 };

/** It changes when the model is changed, and when a turn begins or ends. */
function useMoment(): string {
  return useSession(({ state }) => `${state?.model.endpointId} ${state?.model.size} ${state?.status}`);
}

export function useSessionModel(): SessionModel | undefined {
  const id = useWorkspace().sessionId;
  return useQuery({ ...apiQuery('/sessions/{id}/model', { id }, useMoment()), ...REFRESHED }).data;
}

export function useSessionMeters(): Meter[] {
  const id = useWorkspace().sessionId;
  const tokens = useSession(({ state }) => state && totalTokens(state.usage));
  return (
    useQuery({ ...apiQuery('/sessions/{id}/budget', { id }, useMoment(), tokens), ...REFRESHED }).data
      ?.meters ?? []
  );
}
