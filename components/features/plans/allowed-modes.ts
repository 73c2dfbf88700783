import { queryOptions } from '@tanstack/react-query';
import { apiQuery } from '@/components/platform/queries';

export const allowedModesQuery = queryOptions({
  ...apiQuery('/modes'),
  select: ({ allowed }) => allowed,
});
