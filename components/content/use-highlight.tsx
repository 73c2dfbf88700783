import { type ReactNode, useEffect, useMemo } from 'react';
import { create } from 'zustand';
import type { highlight } from './highlight';

/** Beyond this, colouring would be felt while the text streams in. */
const MAX_COLOURED_CHARS = 30_000;

const useHighlighter = create<{ highlight?: typeof highlight }>(() => ({}));

/** The grammars are large, so they load with the first piece of code. Without them it stays plain. */
function loadHighlighter(): void {
  if (useHighlighter.getState().highlight) return;
  import('./highlight').then(
    ({ highlight }) => useHighlighter.setState({ highlight }),
    () => {},
  );
}

/** The lines of some code, in colour where that is possible. */
export function useHighlight(code: string, language: string): ReactNode[] {
  const { highlight } = useHighlighter();
  useEffect(loadHighlighter, []);
  return useMemo(() => {
    const lines = code.length <= MAX_COLOURED_CHARS ? highlight?.(code, language) : undefined;
    if (!lines) return code.split('\n');
    return lines.map((tokens) =>
      tokens.map(({ text, className }, index) => (
        <span key={index} className={className}>
          {text}
        </span>
      )),
    );
  }, [highlight, code, language]);
}

export function languageOf(path: string): string {
  return path.split(/[./]/).at(-1) ?? '';
}
