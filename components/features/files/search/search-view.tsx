import { keepPreviousData, useQuery, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { routeKey } from '@/components/platform/queries';
import { useFileChanges } from '@/components/platform/session/file-changes';
import { useCalled } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { countOf } from '@/components/ui/format';
import { Spinner } from '@/components/ui/spinner';
import { useSettled } from '@/components/ui/use-settled';
import { ViewFrame } from '@/components/ui/view-frame';
import type { FoundText, TextSearch } from '@/lib/protocol/text-search';
import { SearchFields } from './search-fields';
import { SearchResults } from './search-results';

const BLANK: TextSearch = {
  query: '',
  matchCase: false,
  wholeWord: false,
  regex: false,
  include: '',
  exclude: '',
};
const NO_FOLDERS: readonly string[] = [];

function summaryOf({ files, more }: FoundText): string {
  if (files.length === 0) return 'No results. Ignored and binary files are not searched.';
  const lines = files.reduce((sum, file) => sum + file.lines.length, 0);
  const counts = `${countOf(lines, 'line')} in ${countOf(files.length, 'file')}`;
  return more ? `Stopped at ${counts}. Narrow the search to see the rest.` : counts;
}

export function SearchView(): ReactNode {
  const { sessionId, files, editor, layout } = useWorkspace();
  const field = useRef<HTMLInputElement>(null);
  const results = useRef<HTMLDivElement>(null);
  const [typed, setTyped] = useState(BLANK);
  const search = useSettled(typed);
  const showing = useStore(layout.store, ({ shown }) => shown.side === 'search');
  const queries = useQueryClient();
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: routeKey('/sessions/{id}/find', { id: sessionId, body: search }),
    queryFn: ({ signal }) => files.search(search, signal),
    enabled: showing && search.query !== '',
    placeholderData: keepPreviousData,
    gcTime: 0,
    retry: false,
    refetchOnWindowFocus: false,
  });
  useFileChanges(NO_FOLDERS, () => {
    void queries.invalidateQueries(
      { queryKey: routeKey('/sessions/{id}/find', { id: sessionId }) },
      { cancelRefetch: false },
    );
  });

  const focusField = (): void => {
    field.current?.focus();
    field.current?.select();
  };
  useCalled('search', () => {
    const selected = editor.selection.getState().selection?.text;
    const fromEditor = document.activeElement?.closest('.monaco-editor');
    if (fromEditor && selected && !selected.includes('\n'))
      setTyped({ ...typed, query: selected.slice(0, 1000), regex: false });
    focusField();
  });

  const found = typed.query === '' || error ? undefined : data;
  return (
    <ViewFrame name="Search" actions={isFetching && <Spinner className="mr-1.5 text-muted" />}>
      <SearchFields
        ref={field}
        search={typed}
        onChange={setTyped}
        onEnter={() => typed === search && search.query !== '' && void refetch()}
        onDown={() => results.current?.focus()}
      />
      {error && typed.query !== '' ? (
        <Banner tone="danger" className="mx-2 text-xs">
          {error.message}
        </Banner>
      ) : (
        <output className="px-3 pb-1.5 text-xs text-muted">
          {found ? summaryOf(found) : typed.query ? 'Searching…' : 'Finds text in the saved files.'}
        </output>
      )}
      {found && found.files.length > 0 && (
        <SearchResults ref={results} files={found.files} onLeave={focusField} />
      )}
    </ViewFrame>
  );
}
