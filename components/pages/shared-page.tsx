import { useInfiniteQuery } from '@tanstack/react-query';
import { Check, Download, Link2, Link2Off } from 'lucide-react';
import { useSearchParams } from 'next/navigation';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { sharedExportItems, SnapshotView } from '@/components/features/sharing';
import { api, hasStatus, withQuery } from '@/components/platform/api';
import { FeaturesContext } from '@/components/platform/feature';
import { routeKey } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { copyText } from '@/components/ui/copy-button';
import { EmptyState, ErrorState } from '@/components/ui/empty-state';
import { formatMoment } from '@/components/ui/format';
import { Logo } from '@/components/ui/logo';
import { Menu } from '@/components/ui/menu';
import { Loading } from '@/components/ui/spinner';
import { FEATURES } from './features';

/** What a share's link opens. Its reader may have no account, so it has none of the app's frame. */
export function SharedPage({ token }: { token: string }): ReactNode {
  const linkedKey = useSearchParams().get('row') ?? undefined;
  const [copiedKey, setCopiedKey] = useState<string>();
  const { data, error, hasNextPage, isFetching, fetchNextPage, refetch } = useInfiniteQuery({
    queryKey: routeKey('/shared/{token}', { token }),
    queryFn: ({ pageParam: page }) => api.get('/shared/{token}', { token, query: { page } }),
    initialPageParam: 1,
    getNextPageParam: ({ pages }, loaded) => (loaded.length < pages ? loaded.length + 1 : undefined),
    staleTime: Infinity,
  });
  // The first page shows at once, and the others follow by themselves.
  useEffect(() => {
    if (hasNextPage && !isFetching && !error) void fetchNextPage();
  }, [hasNextPage, isFetching, error, fetchNextPage, data]);
  const gone = hasStatus(error, 404);
  const shared = useMemo(() => {
    const [first] = data?.pages ?? [];
    return data && first && !gone ? { ...first, items: data.pages.flatMap(({ items }) => items) } : undefined;
  }, [data, gone]);

  const copyLink = async (row: string): Promise<void> => {
    if (await copyText(location.origin + withQuery(`/shared/${token}`, { row }))) setCopiedKey(row);
  };
  const linkButton = (key: string): ReactNode =>
    /^\d/.test(key) && (
      <IconButton
        size="sm"
        label={key === copiedKey ? 'Copied' : 'Copy a link to this row'}
        icon={key === copiedKey ? Check : Link2}
        onClick={() => copyLink(key)}
        onBlur={() => setCopiedKey(undefined)}
      />
    );
  const retry = (
    <Button size="sm" onClick={() => fetchNextPage()}>
      Try again
    </Button>
  );

  return (
    <div className="flex h-dvh flex-col">
      <title>{`${shared?.title ?? 'Shared transcript'} · Berth`}</title>
      <header className="flex h-11 shrink-0 items-center gap-2 border-b bg-panel px-4">
        <Logo size={20} />
        <h1 className="flex-1 font-semibold">Shared transcript</h1>
        {shared && (
          <Menu items={sharedExportItems(token)}>
            <Button variant="ghost" icon={Download}>
              Export
            </Button>
          </Menu>
        )}
      </header>
      <main className="min-h-0 flex-1">
        {shared ? (
          <FeaturesContext value={FEATURES}>
            <SnapshotView
              snapshot={shared}
              byline={`Shared ${formatMoment(shared.createdAt)}${shared.expiresAt ? ` · until ${formatMoment(shared.expiresAt)}` : ''}`}
              linkedKey={linkedKey}
              action={linkButton}
              footer={
                error ? (
                  <Banner tone="danger" actions={retry}>
                    The rest did not load. {error.message}
                  </Banner>
                ) : (
                  hasNextPage && <Loading label="Loading the rest…" />
                )
              }
            />
          </FeaturesContext>
        ) : gone ? (
          <EmptyState icon={Link2Off} title="This link does not work">
            It has expired or was revoked, or a part of it is missing. Ask for a new one.
          </EmptyState>
        ) : error && !hasStatus(error, 401) ? (
          <ErrorState title="The transcript could not be loaded" error={error} onRetry={refetch} />
        ) : (
          <Loading label="Opening the transcript…" />
        )}
      </main>
    </div>
  );
}
