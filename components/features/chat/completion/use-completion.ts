import { type KeyboardEvent, type RefObject, useId, useState } from 'react';
import { type Prefix, prefixOf, type Suggestion, type Suggestions, useSuggestions } from './use-suggestions';

export type Completion = Suggestions & {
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
