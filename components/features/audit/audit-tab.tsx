import { keepPreviousData, useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { Download, ScrollText, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { api, apiUrl } from '@/components/platform/api';
import { projectsQuery } from '@/components/platform/projects';
import { apiQuery, routeKey } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { SelectField, TextField } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import { Spinner } from '@/components/ui/spinner';
import { useSettled } from '@/components/ui/use-settled';
import { type AuditFilter, auditFilter, auditFormat } from '@/lib/protocol/audit';
import { ruleLayer } from '@/lib/protocol/permissions';
import { AuditRow, type ChangeFilter, CATEGORY_NAMES, inWords } from './audit-row';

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

/** Leaves out what is empty or unusable, such as a date that is half typed. */
function filterOf(fields: Record<string, string | undefined>): AuditFilter {
  const usable = Object.entries(fields).filter(
    ([name, value]) => value && auditFilter.safeParse({ [name]: value }).success,
  );
  return auditFilter.parse(Object.fromEntries(usable));
}

/** The filter lives in the address too, so that a search can be shared and is still there after a transcript. */
function useAuditFilter(): { filter: AuditFilter; change: ChangeFilter; clear: () => void } {
  const [filter, setFilter] = useState(() =>
    filterOf(Object.fromEntries(new URLSearchParams(location.search))),
  );
  useEffect(() => {
    const search = new URLSearchParams(filter).toString();
    if (search !== location.search.slice(1))
      history.replaceState(null, '', location.pathname + (search && `?${search}`));
  }, [filter]);
  return {
    filter,
    change: (changes) => setFilter((current) => filterOf({ ...current, ...changes })),
    clear: () => setFilter({}),
  };
}

/** The API reads a date as a day in UTC, but people mean their own. */
function inLocalDays({ from, to, ...rest }: AuditFilter): AuditFilter {
  const moment = (day: string | undefined, time: string): string | undefined =>
    day && !day.includes('T') ? new Date(`${day}T${time}`).toISOString() : day;
  return { ...rest, from: moment(from, '00:00:00'), to: moment(to, '23:59:59.999') };
}

type Named = { id: string; name: string };

const CATEGORIES = Object.entries(CATEGORY_NAMES).map(([id, name]) => ({ id, name }));
const LAYERS = ruleLayer.options.map((id) => ({ id, name: inWords(id) }));
const OUTCOMES = [
  { id: 'allow', name: 'Allowed' },
  { id: 'deny', name: 'Denied' },
];

function AuditFilters({ filter, change }: { filter: AuditFilter; change: ChangeFilter }): ReactNode {
  const projects = useQuery(projectsQuery).data;
  const users = useQuery(apiQuery('/users')).data?.users;

  const choice = (name: keyof AuditFilter, label: string, known: Named[] = []): ReactNode => {
    const value = filter[name] ?? '';
    const listed = [{ id: '', name: 'Any' }, ...known];
    // A link may name a project that has been deleted since.
    const all = listed.some(({ id }) => id === value) ? listed : [...listed, { id: value, name: value }];
    const options = all.map((option) => ({ value: option.id, label: option.name }));
    return (
      <SelectField
        label={label}
        value={value}
        options={options}
        onValue={(chosen) => change({ [name]: chosen })}
      />
    );
  };
  const typed = (name: keyof AuditFilter, label: string, placeholder: string): ReactNode => (
    <TextField
      label={label}
      type="search"
      placeholder={placeholder}
      value={filter[name] ?? ''}
      onValue={(text) => change({ [name]: text })}
    />
  );
  const day = (name: 'from' | 'to', label: string): ReactNode => (
    <TextField
      label={label}
      type="date"
      value={filter[name]?.slice(0, 10) ?? ''}
      onValue={(date) => change({ [name]: date })}
    />
  );

  return (
    <search className="grid grid-cols-2 gap-x-2 gap-y-2.5 md:grid-cols-5">
      <div className="col-span-2">{typed('text', 'Search', 'A command, path, host or name')}</div>
      {choice('category', 'Category', CATEGORIES)}
      {choice('outcome', 'Outcome', OUTCOMES)}
      {choice('personId', 'Person', users)}
      {choice('projectId', 'Project', projects)}
      {typed('rule', 'Rule', 'Any')}
      {choice('layer', 'Layer', LAYERS)}
      {day('from', 'From')}
      {day('to', 'To')}
    </search>
  );
}
