import { useMutation, useQuery } from '@tanstack/react-query';
import { Globe, Link2, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, type ApiQuery, queries, refresh } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { CopyButton } from '@/components/ui/copy-button';
import { Confirm } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { formatMoment } from '@/components/ui/format';
import { Loaded, LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import { toastError } from '@/components/ui/toast';
import type { Audience, Share } from '@/lib/protocol/shares';

export const sharePolicyQuery = apiQuery('/installation/shares');

export const AUDIENCES: Record<Audience, { label: string; meaning: string }> = {
  team: { label: 'Team', meaning: 'Anyone who has the link and is signed in to this Berth.' },
  public: { label: 'Public', meaning: 'Anyone who has the link, without signing in.' },
};

export function refreshShares(): Promise<void> {
  return refresh('/shares', '/sessions/{id}/shares');
}

export function OwnShares(): ReactNode {
  return (
    <Section title="Shared transcripts" description="Links that you made, and links to your sessions.">
      <ShareList source={apiQuery('/shares')} />
    </Section>
  );
}

type Source = ApiQuery<'/shares' | '/sessions/{id}/shares'>;

export function ShareList({ source }: { source: Source }): ReactNode {
  const query = useQuery(source);
  return (
    <LoadedList
      query={query}
      what="links"
      label="Links"
      empty={<EmptyState icon={Link2} title="No links yet" />}
    >
      {({ shares }) => shares.map((share) => <ShareRow key={share.id} share={share} />)}
    </LoadedList>
  );
}

function standingOf({ state, expiresAt }: Share): string {
  if (state === 'forbidden') return 'closed by an admin';
  if (state === 'expired') return 'expired';
  return expiresAt ? `until ${formatMoment(expiresAt)}` : 'no expiry';
}

function ShareRow({ share }: { share: Share }): ReactNode {
  const { id, url, title, audience, state, creator, createdAt } = share;
  const Icon = audience === 'public' ? Globe : Users;
  return (
    <li className="flex items-center gap-2 px-3 py-2.5">
      <Icon aria-hidden size={16} className="mr-1 shrink-0 text-muted" />
      <div className="min-w-0 flex-1">
        <a href={url} target="_blank" rel="noreferrer" className="block truncate font-medium hover:underline">
          {title}
        </a>
        <p className="text-xs text-muted">
          {AUDIENCES[audience].label} · {creator.name}, <TimeAgo at={createdAt} /> ·{' '}
          <span className={state === 'open' ? undefined : 'text-warning'}>{standingOf(share)}</span>
        </p>
      </div>
      {state === 'open' && <CopyButton text={url} label="Copy the link" />}
      <Confirm
        title="Revoke this link?"
        description={`The link to “${title}” stops working and its snapshot is deleted. What people have exported stays with them.`}
        action="Revoke link"
        onConfirm={() => api.delete('/shares/{id}', { id }).then(refreshShares)}
      >
        <Button size="sm">Revoke</Button>
      </Confirm>
    </li>
  );
}

export function SharesTab(): ReactNode {
  const policy = useQuery(sharePolicyQuery);
  const save = useMutation({
    mutationFn: (allowPublic: boolean) => api.put('/installation/shares', { body: { allowPublic } }),
    onSuccess(saved) {
      queries.setQueryData(sharePolicyQuery.queryKey, saved);
      return refreshShares();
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
