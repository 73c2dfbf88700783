import { queryOptions } from '@tanstack/react-query';
import { type ApiQuery, apiQuery, refresh } from './queries';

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
