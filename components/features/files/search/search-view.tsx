import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { CaseSensitive, Regex, WholeWord } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, type Ref, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { keysOf } from '@/components/platform/keys';
import { refreshInTurn, routeKey } from '@/components/platform/queries';
import { useFileChanges } from '@/components/platform/session/file-changes';
import { useCalled } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { IconButton } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import { Input } from '@/components/ui/field';
import { countOf } from '@/components/ui/format';
import { Spinner } from '@/components/ui/spinner';
import { useSettled } from '@/components/ui/use-settled';
import { ViewFrame } from '@/components/ui/view-frame';
import type { FoundText, TextSearch } from '@/lib/protocol/text-search';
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
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: routeKey('/sessions/{id}/find', { id: sessionId, body: search }),
    queryFn: ({ signal }) => files.search(search, signal),
    enabled: showing && search.query !== '',
    placeholderData: keepPreviousData,
    gcTime: 0,
    retry: false,
    refetchOnWindowFocus: false,
  });
  useFileChanges(NO_FOLDERS, () => void refreshInTurn(routeKey('/sessions/{id}/find', { id: sessionId })));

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

const SWITCHES = [
  { name: 'matchCase', label: 'Match case', icon: CaseSensitive, keys: 'Alt+C' },
  { name: 'wholeWord', label: 'Whole word', icon: WholeWord, keys: 'Alt+W' },
  { name: 'regex', label: 'Regular expression', icon: Regex, keys: 'Alt+R' },
] as const;

const GLOBS = [
  { name: 'include', label: 'Files to include', placeholder: 'Include: src, *.ts' },
  { name: 'exclude', label: 'Files to exclude', placeholder: 'Exclude: *.test.ts' },
] as const;

type Props = {
  ref: Ref<HTMLInputElement>;
  search: TextSearch;
  onChange: (search: TextSearch) => void;
  onEnter: () => void;
  onDown: () => void;
};

function SearchFields({ ref, search, onChange, onEnter, onDown }: Props): ReactNode {
  const flip = (name: (typeof SWITCHES)[number]['name']): void =>
    onChange({ ...search, [name]: !search[name] });
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event.nativeEvent)) return;
    const pressed = SWITCHES.find(({ keys }) => keys === keysOf(event));
    if (pressed) flip(pressed.name);
    else if (event.key === 'Enter') onEnter();
    else if (event.key === 'ArrowDown') onDown();
    else return;
    event.preventDefault();
  };
  return (
    <div className="flex shrink-0 flex-col gap-1.5 p-2">
      <div className="relative">
        <Input
          ref={ref}
          aria-label="Search the files"
          placeholder="Search"
          maxLength={1000}
          className="pr-20"
          value={search.query}
          onValue={(query) => onChange({ ...search, query })}
          onKeyDown={onKeyDown}
        />
        <div className="absolute top-1 right-1 flex">
          {SWITCHES.map(({ name, label, icon, keys }) => (
            <IconButton
              key={name}
              size="sm"
              label={label}
              icon={icon}
              aria-keyshortcuts={keys}
              aria-pressed={search[name]}
              className="aria-pressed:bg-accent-soft aria-pressed:text-accent"
              onClick={() => flip(name)}
            />
          ))}
        </div>
      </div>
      {GLOBS.map(({ name, label, placeholder }) => (
        <Input
          key={name}
          aria-label={label}
          placeholder={placeholder}
          maxLength={1000}
          className="h-7! text-xs"
          value={search[name]}
          onValue={(globs) => onChange({ ...search, [name]: globs })}
          onKeyDown={onKeyDown}
        />
      ))}
    </div>
  );
}
