import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { Download, ScrollText, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, apiUrl } from '@/components/platform/api';
import { routeKey } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { Spinner } from '@/components/ui/spinner';
import { useSettled } from '@/components/ui/use-settled';
import { auditFormat } from '@/lib/protocol/audit';
import { AuditFilters } from './audit-filters';
import { AuditRow } from './audit-row';
import { inLocalDays, useAuditFilter } from './use-audit-filter';

export function AuditTab(): ReactNode {
  const { filter, change, clear } = useAuditFilter();
  const sought = inLocalDays(useSettled(filter));
  const query = useInfiniteQuery({
    queryKey: routeKey('/audit', { query: sought }),
    initialPageParam: 0,
    queryFn: ({ pageParam, signal }) =>
      api.get('/audit', { query: { ...sought, before: pageParam || undefined }, signal }),
    getNextPageParam: ({ entries, more }) => (more ? entries.at(-1)?.id : undefined),
    select: ({ pages }) => pages.flatMap(({ entries }) => entries),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const isFiltered = Object.keys(filter).length > 0;

  return (
    <section aria-label="Audit log" className="flex flex-col gap-3">
      <AuditFilters filter={filter} change={change} />
      <div className="flex min-h-6 flex-wrap items-center gap-2">
        {filter.sessionId && (
          <Button size="sm" icon={X} onClick={() => change({ sessionId: undefined })}>
            One session only
          </Button>
        )}
        {isFiltered && (
          <Button size="sm" onClick={clear}>
            Clear filters
          </Button>
        )}
        {query.isPlaceholderData && <Spinner />}
        <span className="flex-1" />
        {auditFormat.options.map((format) => (
          <a
            key={format}
            download
            href={apiUrl('/audit/export', { query: { ...inLocalDays(filter), format } })}
            className="inline-flex h-6 items-center gap-1.5 rounded-md px-2 text-xs font-medium text-muted hover:bg-hover hover:text-ink"
          >
            <Download aria-hidden size={14} />
            Export {format.toUpperCase()}
          </a>
        ))}
      </div>
      <div className="overflow-hidden rounded-lg border">
        <Loaded query={query} what="entries">
          {(entries) =>
            entries.length === 0 ? (
              <EmptyState
                icon={ScrollText}
                title={isFiltered ? 'No entry fits these filters' : 'Nothing is recorded yet'}
              >
                Decisions on calls, sign-ins, and changes to rules, people and settings appear here.
              </EmptyState>
            ) : (
              <ul aria-label="Entries" className="divide-y">
                {entries.map((entry) => (
                  <AuditRow key={entry.id} entry={entry} change={change} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </div>
      {query.isFetchNextPageError && <ErrorBanner error={query.error} />}
      {query.hasNextPage && (
        <Button className="self-center" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
          Show older entries
        </Button>
      )}
    </section>
  );
}
