import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { apiQuery, routeKey } from '@/components/platform/queries';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import type { CommandSummary } from '@/lib/protocol/commands';
import { bestMatches } from '@/lib/text/best-matches';
import { unfinishedMention, writeMention } from '@/lib/text/mentions';

const SHOWN = 30;

/** The word before the caret that can be completed. */
export type Prefix = { kind: 'command' | 'path'; start: number; query: string };

export type Suggestion = {
  /** Takes the prefix's place. */
  text: string;
  /** It is what was typed already. */
  exact: boolean;
} & ({ command: CommandSummary } | { path: string });

export type Suggestions = { items: Suggestion[]; loading: boolean; error: Error | null };

export function prefixOf(beforeCaret: string): Prefix | undefined {
  const query = /^\/([^\s/]{0,200})$/.exec(beforeCaret)?.[1];
  if (query !== undefined) return { kind: 'command', start: 0, query };
  const mention = unfinishedMention(beforeCaret);
  return mention && !/#L?\d*(-L?\d*)?$/.test(mention.query) ? { kind: 'path', ...mention } : undefined;
}

export function useSuggestions(prefix: Prefix | undefined): Suggestions {
  const { sessionId: id, files } = useWorkspace();
  const query = prefix?.query ?? '';
  const commands = useQuery({
    ...apiQuery('/sessions/{id}/commands', { id }),
    enabled: prefix?.kind === 'command',
  });
  const paths = useQuery({
    queryKey: routeKey('/sessions/{id}/paths', { id, query: { query, limit: SHOWN } }),
    queryFn: ({ signal }) => files.match(query, SHOWN, signal),
    enabled: prefix?.kind === 'path',
    placeholderData: keepPreviousData,
    staleTime: 0,
    gcTime: 0,
    retry: false,
  });

  if (prefix?.kind === 'command') {
    return {
      items: commandsFor(query, commands.data?.commands ?? []),
      loading: commands.isPending,
      error: commands.error,
    };
  }
  // The answer to an earlier keystroke stands in meanwhile, as far as it fits what is typed now.
  const fitting = prefix ? bestMatches(paths.data ?? [], query, SHOWN) : [];
  return {
    items: fitting.map((path) => ({ path, text: completed(path, query), exact: path === query })),
    loading: paths.isFetching,
    error: paths.error,
  };
}

function commandsFor(query: string, commands: CommandSummary[]): Suggestion[] {
  const names = commands.map(({ name }) => name);
  return (query === '' ? names : bestMatches(names, query, SHOWN))
    .flatMap((name) => commands.find((command) => command.name === name) ?? [])
    .map((command) => ({ command, text: `/${command.name} `, exact: command.name === query }));
}

/** A folder stays open, so that its entries are offered next. Choosing it a second time takes the folder itself. */
function completed(path: string, query: string): string {
  const mention = writeMention(path);
  if (!path.endsWith('/') || path === query) return `${mention} `;
  return `@${path.replaceAll(' ', '\\ ')}`;
}
