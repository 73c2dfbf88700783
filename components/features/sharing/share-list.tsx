import { QueryClient, useQuery, useQueryClient } from '@tanstack/react-query';
import { Globe, Link2, Users } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { type ApiQuery, apiQuery, refreshRoutes } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { CopyButton } from '@/components/ui/copy-button';
import { ConfirmDialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { formatMoment } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import type { Share } from '@/lib/protocol/shares';
import { AUDIENCES } from './wording';

export function refreshShares(queries: QueryClient): Promise<void> {
  return refreshRoutes(queries, '/shares', '/sessions/{id}/shares');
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
    <Loaded query={query} what="links">
      {({ shares }) =>
        shares.length === 0 ? (
          <EmptyState icon={Link2} title="No links yet" />
        ) : (
          <ul aria-label="Links" className="divide-y">
            {shares.map((share) => (
              <ShareRow key={share.id} share={share} />
            ))}
          </ul>
        )
      }
    </Loaded>
  );
}

function standingOf({ state, expiresAt }: Share): string {
  if (state === 'forbidden') return 'closed by an admin';
  if (state === 'expired') return 'expired';
  return expiresAt ? `until ${formatMoment(expiresAt)}` : 'no expiry';
}

function ShareRow({ share }: { share: Share }): ReactNode {
  const { id, url, title, audience, state, creator, createdAt } = share;
  const queries = useQueryClient();
  const [revoking, setRevoking] = useState(false);
  const Icon = audience === 'public' ? Globe : Users;
  const revoke = async (): Promise<void> => {
    await api.delete('/shares/{id}', { id });
    await refreshShares(queries);
  };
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
      <Button size="sm" onClick={() => setRevoking(true)}>
        Revoke
      </Button>
      {revoking && (
        <ConfirmDialog
          title="Revoke this link?"
          description={`The link to “${title}” stops working and its snapshot is deleted. What people have exported stays with them.`}
          action="Revoke link"
          onConfirm={revoke}
          onClose={() => setRevoking(false)}
        />
      )}
    </li>
  );
}
