import { useQuery } from '@tanstack/react-query';
import { apiQuery } from '@/components/platform/queries';

/** Whether the installation still lacks its first admin; undefined until that is known. */
export function useSetupNeeded(): boolean | undefined {
  return useQuery(apiQuery('/setup')).data?.needed;
}
