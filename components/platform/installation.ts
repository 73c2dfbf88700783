import { queryOptions, useQuery } from '@tanstack/react-query';
import type { Installation } from '@/lib/protocol/installation';
import { apiQuery } from './queries';

export const installationQuery = queryOptions({
  ...apiQuery('/installation'),
  staleTime: 1000,
});

/** The version, sandbox back end and model endpoint; undefined until they have arrived. */
export function useInstallation(): Installation | undefined {
  return useQuery(installationQuery).data;
}
