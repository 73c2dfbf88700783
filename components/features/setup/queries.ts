import type { UseQueryOptions } from '@tanstack/react-query';
import { apiQuery } from '@/components/platform/queries';
import type { ProjectSetup } from '@/lib/protocol/setup';

export const LOG_REFRESH_MS = 500;

export function setupQuery(id: string): UseQueryOptions<ProjectSetup> {
  return {
    ...apiQuery('/projects/{id}/setup', { id }),
    refetchInterval: ({ state }) => state.data?.build?.phase === 'building' && LOG_REFRESH_MS,
  };
}
