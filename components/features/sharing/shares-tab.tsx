import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Checkbox } from '@/components/ui/checkbox';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { toastError } from '@/components/ui/toast';
import { refreshShares, ShareList } from './share-list';
import { sharePolicyQuery } from './share-policy';

export function SharesTab(): ReactNode {
  const queries = useQueryClient();
  const policy = useQuery(sharePolicyQuery);
  const save = useMutation({
    mutationFn: (allowPublic: boolean) => api.put('/installation/shares', { body: { allowPublic } }),
    onSuccess(saved) {
      queries.setQueryData(sharePolicyQuery.queryKey, saved);
      return refreshShares(queries);
    },
    onError: toastError,
  });
  return (
    <>
      <Section title="Public links">
        <Loaded query={policy} what="settings">
          {({ allowPublic }) => (
            <div className="p-3">
              <Checkbox
                label="Allow links that open without signing in"
                hint="While this is off, no such link can be made, and those that exist do not work."
                checked={save.isPending ? save.variables : allowPublic}
                onValue={save.mutate}
              />
            </div>
          )}
        </Loaded>
      </Section>
      <Section title="Shared transcripts" description="Everyone's links, in every project.">
        <ShareList source={apiQuery('/shares', { query: { of: 'everyone' } })} />
      </Section>
    </>
  );
}
