import { apiQuery } from '@/components/platform/queries';

export const sharePolicyQuery = apiQuery('/installation/shares');
