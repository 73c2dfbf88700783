import { useQuery } from '@tanstack/react-query';
import { Folder } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, type RefObject, useId, useState } from 'react';
import { apiQuery } from '@/components/platform/queries';
import { usePathMatches, useWorkspace } from '@/components/platform/workspace/workspace';
import { nameOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import { FileIcon } from '@/components/ui/file-icon';
import { countOf } from '@/components/ui/format';
import { Listbox, optionId } from '@/components/ui/listbox';
import { Spinner } from '@/components/ui/spinner';
import type { CommandSummary } from '@/lib/protocol/commands';
import { bestMatches } from '@/lib/text/best-matches';
import { unfinishedMention, writeMention } from '@/lib/text/mentions';

const SHOWN = 30;

/** The word before the caret that can be completed. */
type Prefix = { kind: 'command' | 'path'; start: number; query: string };

type Suggestion = {
  /** Takes the prefix's place. */
  text: string;
  /** It is what was typed already. */
  exact: boolean;
} & ({ command: CommandSummary } | { path: string });

type Suggestions = { items: Suggestion[]; loading: boolean; error: Error | null };

function prefixOf(beforeCaret: string): Prefix | undefined {
  const query = /^\/([^\s/]{0,200})$/.exec(beforeCaret)?.[1];
  if (query !== undefined) return { kind: 'command', start: 0, query };
  const mention = unfinishedMention(beforeCaret);
  return mention && !/#L?\d*(-L?\d*)?$/.test(mention.query) ? { kind: 'path', ...mention } : undefined;
}

function useSuggestions(prefix: Prefix | undefined): Suggestions {
  const id = useWorkspace().sessionId;
  const query = prefix?.query ?? '';
  const commands = useQuery({
    ...apiQuery('/sessions/{id}/commands', { id }),
    enabled: prefix?.kind === 'command',
  });
  const paths = usePathMatches(query, SHOWN, prefix?.kind === 'path');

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

type Completion = Suggestions & {
  /** Undefined while nothing is offered. */
  kind: Prefix['kind'] | undefined;
  listId: string;
  active: number;
  accept: (suggestion: Suggestion) => void;
  /** Says whether the key was spent. */
  onKeyDown: (event: KeyboardEvent) => boolean;
  /** Call it when the text, the caret or the focus may have moved. */
  follow: () => void;
};

/** Completes `/commands` and `@paths` in a text box, which keeps the focus throughout. */
export function useCompletion(input: RefObject<HTMLTextAreaElement | null>, text: string): Completion {
  const listId = useId();
  const [caret, setCaret] = useState<number>();
  const [dismissedAt, setDismissedAt] = useState<number>();
  const [moved, setMoved] = useState({ query: '', to: 0 });

  const typed = caret === undefined || caret > text.length ? undefined : prefixOf(text.slice(0, caret));
  if (dismissedAt !== undefined && typed?.start !== dismissedAt) setDismissedAt(undefined);
  const prefix = dismissedAt === undefined ? typed : undefined;
  const suggestions = useSuggestions(prefix);
  const { items, loading, error } = suggestions;
  const active = prefix?.query === moved.query ? Math.min(moved.to, items.length - 1) : 0;
  if (moved.to !== 0 && prefix?.query !== moved.query) setMoved({ query: '', to: 0 });
  const shown = prefix && (items.length > 0 || loading || error) ? prefix : undefined;

  const follow = (): void => {
    const box = input.current;
    const typing = box && box === document.activeElement && box.selectionStart === box.selectionEnd;
    setCaret(typing ? box.selectionStart : undefined);
  };

  const accept = ({ text: word }: Suggestion): void => {
    const box = input.current;
    if (!box || !prefix || caret === undefined) return;
    const spaced = word.endsWith(' ') && text.startsWith(' ', caret);
    box.setSelectionRange(prefix.start, caret + (spaced ? 1 : 0));
    // The only way to change a text box that Undo can take back.
    document.execCommand('insertText', false, word);
  };

  const onKeyDown = (event: KeyboardEvent): boolean => {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
    const chosen = items[active];
    if (!shown || shiftKey || ctrlKey || metaKey || altKey) return false;
    if (key === 'Escape') setDismissedAt(shown.start);
    else if (!chosen) return false;
    else if (key === 'ArrowDown' || key === 'ArrowUp') {
      const step = key === 'ArrowDown' ? 1 : items.length - 1;
      setMoved({ query: shown.query, to: (active + step) % items.length });
    } else if (key === 'Tab' || (key === 'Enter' && !(chosen.exact && isComplete(chosen)))) accept(chosen);
    else return false;
    event.preventDefault();
    return true;
  };

  return { ...suggestions, kind: shown?.kind, listId, active, accept, onKeyDown, follow };
}

/** Enter sends what is typed in full, but first closes a folder that completion left open. */
function isComplete(suggestion: Suggestion): boolean {
  return 'command' in suggestion || !suggestion.path.endsWith('/');
}

/** The text box keeps the focus, and names the active option by this id. */
export function activeOptionId({ kind, items, listId, active }: Completion): string | undefined {
  return kind && items[active] ? optionId(listId, active) : undefined;
}

export function SuggestionList({ completion }: { completion: Completion }): ReactNode {
  const { kind, items, error, listId, active, accept } = completion;
  return (
    <>
      <span aria-live="polite" className="sr-only">
        {activeOptionId(completion) && countOf(items.length, 'suggestion')}
      </span>
      {kind && (
        <div className="absolute inset-x-0 bottom-full z-10 mb-1.5 animate-appear overflow-hidden rounded-lg border bg-raised shadow-float">
          {items.length === 0 ? (
            <output className="flex items-center gap-2 px-3 py-2 text-muted">
              {!error && <Spinner />}
              {error?.message ?? 'Looking…'}
            </output>
          ) : (
            <Listbox
              id={listId}
              tabIndex={0}
              aria-label={kind === 'command' ? 'Commands' : 'Files and folders'}
              className="max-h-[min(18rem,40vh)]"
              items={items}
              keyOf={(item) => item.text}
              active={active}
              onChoose={accept}
            >
              {(item) => <Label item={item} />}
            </Listbox>
          )}
        </div>
      )}
    </>
  );
}

function Label({ item }: { item: Suggestion }): ReactNode {
  if ('command' in item) {
    return (
      <>
        <CommandName command={item.command} className="max-w-3/4 min-w-38 shrink-0 truncate" />
        <span className="truncate text-xs text-muted">{item.command.description}</span>
      </>
    );
  }
  const path = item.path.replace(/\/$/, '');
  const folder = path !== item.path;
  return (
    <>
      {folder ? <Folder aria-hidden size={14} className="shrink-0 text-muted" /> : <FileIcon name={path} />}
      <span className="max-w-3/4 shrink-0 truncate">{nameOf(path) + (folder ? '/' : '')}</span>
      <span className="truncate text-xs text-muted">{parentOf(path)}</span>
    </>
  );
}

export function CommandName({
  command,
  className,
}: {
  command: CommandSummary;
  className?: string;
}): ReactNode {
  return (
    <span className={className}>
      <code className="text-xs">/{command.name}</code>
      {command.argumentHint && <span className="text-xs text-muted"> {command.argumentHint}</span>}
    </span>
  );
}
