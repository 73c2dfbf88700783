import { queryOptions, useQueryClient } from '@tanstack/react-query';
import { type ApiQuery, apiQuery, refreshRoutes } from './queries';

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

/** Gives a function that reloads whatever shows an endpoint or a cap. */
export function useRefreshModels(): () => Promise<unknown> {
  const queries = useQueryClient();
  return () =>
    refreshRoutes(
      queries,
      '/installation',
      '/model-endpoints',
      '/caps',
      '/projects/{id}/models',
      '/sessions/{id}/model',
      '/sessions/{id}/budget',
    );
}
