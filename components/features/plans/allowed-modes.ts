import { queryOptions } from '@tanstack/react-query';
import { api } from '@/components/platform/api';
import { allowedModes } from '@/lib/protocol/modes';

export const allowedModesQuery = queryOptions({
  queryKey: ['allowed-modes'],
  queryFn: async () => (await api.get('/modes', allowedModes)).allowed,
});
