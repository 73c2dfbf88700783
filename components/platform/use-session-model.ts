import { useQuery } from '@tanstack/react-query';
import type { SessionModel } from '@/lib/protocol/models';
import type { Meter } from '@/lib/protocol/spending';
import { apiQuery } from './queries';
import { useWorkspace } from './workspace/workspace';

export function useSessionModel(): SessionModel | undefined {
  return useQuery(apiQuery('/sessions/{id}/model', { id: useWorkspace().sessionId })).data;
}

export function useSessionMeters(): Meter[] {
  return useQuery(apiQuery('/sessions/{id}/budget', { id: useWorkspace().sessionId })).data?.meters ?? [];
}
