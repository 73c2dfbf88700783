import { queryOptions, useQuery } from '@tanstack/react-query';
import type { SessionModel } from '@/lib/protocol/models';
import type { Meter } from '@/lib/protocol/spending';
import { type ApiQuery, apiQuery, refresh } from './queries';
import { useWorkspace } from './workspace/workspace';

export const endpointsQuery = queryOptions({
  ...apiQuery('/model-endpoints'),
  select: ({ endpoints }) => endpoints,
});

export const providersQuery = queryOptions({
  ...apiQuery('/model-providers'),
  select: ({ providers }) => providers,
  staleTime: Infinity,
});

export const localServersQuery = queryOptions({
  ...apiQuery('/model-providers/local'),
  select: ({ servers }) => servers,
});

export function projectModelsQuery(id: string): ApiQuery<'/projects/{id}/models'> {
  return apiQuery('/projects/{id}/models', { id });
}

/** Reloads whatever shows an endpoint or a cap. */
export function refreshModels(): Promise<void> {
  return refresh(
    '/installation',
    '/model-endpoints',
    '/caps',
    '/projects/{id}/models',
    '/sessions/{id}/model',
    '/sessions/{id}/budget',
  );
}

export function useSessionModel(): SessionModel | undefined {
  return useQuery(apiQuery('/sessions/{id}/model', { id: useWorkspace().sessionId })).data;
}

export function useSessionMeters(): Meter[] {
  return useQuery(apiQuery('/sessions/{id}/budget', { id: useWorkspace().sessionId })).data?.meters ?? [];
}
