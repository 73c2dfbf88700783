import { queryOptions } from '@tanstack/react-query';
import { api } from '@/components/platform/api';
import { sharePolicy } from '@/lib/protocol/shares';

export const POLICY_PATH = '/installation/shares';

export const sharePolicyQuery = queryOptions({
  queryKey: ['share-policy'],
  queryFn: () => api.get(POLICY_PATH, sharePolicy),
});
