import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { SearchX, TextSearch } from 'lucide-react';
import { useSearchParams } from 'next/navigation';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { api, withQuery } from '@/components/platform/api';
import { Link, navigate } from '@/components/platform/link';
import { routeKey } from '@/components/platform/queries';
import { titleOf, transcriptPath } from '@/components/platform/session/session-status';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Input } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import { TimeAgo } from '@/components/ui/time-ago';
import { useSettled } from '@/components/ui/use-settled';
import { MAX_QUERY_CHARS, type TranscriptHit } from '@/lib/protocol/transcript-search';
import { Page } from './page';

const WHILE_INDEXING_MS = 3000;

export function TranscriptSearchPage(): ReactNode {
  const [typed, setTyped] = useState(useSearchParams().get('q') ?? '');
  const q = useSettled(typed.trim());
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  // So that Back from a result returns to the list.
  useEffect(() => navigate(q ? withQuery('/search', { q }) : '/search', { replace: true }), [q]);

  return (
    <Page title="Search">
      <div className="flex flex-col gap-3">
        <h1 className="text-xl font-semibold">Search transcripts</h1>
        <Input
          ref={input}
          type="search"
          aria-label="Words to find"
          placeholder="Words from a message, a command or its output"
          maxLength={MAX_QUERY_CHARS}
          value={typed}
          onValue={setTyped}
        />
        <div className="overflow-hidden rounded-lg border">
          {q ? (
            <Results q={q} />
          ) : (
            <EmptyState icon={TextSearch} title="Find something that was said or done">
              This searches every session that you may see.
            </EmptyState>
          )}
        </div>
      </div>
    </Page>
  );
}

function Results({ q }: { q: string }): ReactNode {
  const query = useInfiniteQuery({
    queryKey: routeKey('/search', { query: { q } }),
    queryFn: ({ pageParam }) => api.get('/search', { query: { q, before: pageParam || undefined } }),
    initialPageParam: 0,
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => state.data?.pages[0]?.complete === false && WHILE_INDEXING_MS,
  });
  return (
    <Loaded query={query} what="results">
      {({ pages }) => (
        <>
          {pages[0]?.complete === false && (
            <Banner flush busy>
              Transcripts are still being indexed, so more may turn up.
            </Banner>
          )}
          {pages[0]?.hits.length === 0 ? (
            <EmptyState icon={SearchX} title="Nothing found">
              All the words must occur in one message, reply or output.
            </EmptyState>
          ) : (
            <ul aria-label="Results" className="divide-y">
              {pages.flatMap(({ hits }) =>
                hits.map((hit) => <Hit key={`${hit.session.id}.${hit.seq}`} hit={hit} />),
              )}
            </ul>
          )}
          {query.hasNextPage && (
            <div className="flex justify-center border-t p-2">
              <Button variant="ghost" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
                Show more
              </Button>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

function Hit({ hit: { session, projectName, seq, at, from, excerpt } }: { hit: TranscriptHit }): ReactNode {
  return (
    <li>
      <Link
        href={transcriptPath(session.id, seq)}
        className="block px-3 py-2.5 -outline-offset-2 hover:bg-hover"
      >
        <p className="flex items-baseline gap-2 text-xs text-muted">
          <span className="truncate text-sm font-medium text-ink">{titleOf(session)}</span>
          <span className="min-w-0 flex-1 truncate">{projectName}</span>
          <TimeAgo at={at} />
        </p>
        <p className="line-clamp-3 wrap-anywhere">
          <span className="text-muted">{from}: </span>
          {excerpt.map(({ text, matches }, index) =>
            matches ? (
              <mark key={index} className="rounded-sm bg-warning-soft font-medium text-ink">
                {text}
              </mark>
            ) : (
              text
            ),
          )}
        </p>
      </Link>
    </li>
  );
}
