import { useQuery } from '@tanstack/react-query';
import { api } from '@/components/platform/api';
import { setupStatus } from '@/lib/protocol/accounts';

/** Whether the installation still lacks its first admin; undefined until that is known. */
export function useSetupNeeded(): boolean | undefined {
  return useQuery({ queryKey: ['setup'], queryFn: () => api.get('/setup', setupStatus) }).data?.needed;
}
