import { queryOptions, useQueryClient, type UseQueryOptions } from '@tanstack/react-query';
import {
  localServerList,
  modelEndpointList,
  type ProjectModels,
  projectModels,
  providerPresetList,
} from '@/lib/protocol/models';
import { api } from './api';
import { installationQuery } from './installation';

export const endpointsQuery = queryOptions({
  queryKey: ['models', 'endpoints'],
  queryFn: async () => (await api.get('/model-endpoints', modelEndpointList)).endpoints,
});

export const providersQuery = queryOptions({
  queryKey: ['model-providers'],
  queryFn: async () => (await api.get('/model-providers', providerPresetList)).providers,
  staleTime: Infinity,
});

export const localServersQuery = queryOptions({
  queryKey: ['local-model-servers'],
  queryFn: async () => (await api.get('/model-providers/local', localServerList)).servers,
});

export function projectModelsQuery(projectId: string): UseQueryOptions<ProjectModels> {
  return {
    queryKey: ['models', 'project', projectId],
    queryFn: () => api.get(`/projects/${projectId}/models`, projectModels),
  };
}

/** Gives a function that reloads whatever shows an endpoint or a cap. */
export function useRefreshModels(): () => Promise<unknown> {
  const queries = useQueryClient();
  return () =>
    Promise.all([
      queries.invalidateQueries({ queryKey: ['models'] }),
      queries.invalidateQueries(installationQuery),
    ]);
}
