import type { UseQueryOptions } from '@tanstack/react-query';
import { api } from '@/components/platform/api';
import { type ProjectSetup, projectSetup } from '@/lib/protocol/setup';

export const LOG_REFRESH_MS = 500;

export function setupQuery(projectId: string): UseQueryOptions<ProjectSetup> {
  const path = `/projects/${projectId}/setup`;
  return {
    // Trust bears on it, so it is refreshed with the rules.
    queryKey: ['rules', path],
    queryFn: () => api.get(path, projectSetup),
    refetchInterval: ({ state }) => state.data?.build?.phase === 'building' && LOG_REFRESH_MS,
  };
}
