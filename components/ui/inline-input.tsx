import { clsx } from 'clsx';
import { type ReactNode, useEffect, useRef } from 'react';
import { isComposing } from './composing';

type Props = {
  label: string;
  initial: string;
  /** How much of the text starts selected; all of it by default. */
  selectTo?: number;
  maxLength?: number;
  className?: string;
  /** Called once: with the trimmed text, or with null if it was cancelled, empty or unchanged. */
  onDone: (value: string | null) => void;
};

/** Renames something in place. Enter or leaving the field accepts; Escape cancels. */
export function InlineInput({ label, initial, selectTo, maxLength, className, onDone }: Props): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const done = useRef(false);
  useEffect(() => {
    input.current?.focus();
    input.current?.setSelectionRange(0, selectTo ?? input.current.value.length);
  }, [selectTo]);

  const finish = (value: string): void => {
    if (done.current) return;
    done.current = true;
    onDone(value === initial ? null : value.trim() || null);
  };
  return (
    <input
      ref={input}
      aria-label={label}
      defaultValue={initial}
      maxLength={maxLength}
      spellCheck={false}
      autoCapitalize="none"
      className={clsx(
        'h-6 min-w-0 rounded border border-accent bg-canvas px-1 text-ink outline-none',
        className,
      )}
      onBlur={(event) => document.hasFocus() && finish(event.target.value)}
      onKeyDown={(event) => {
        event.stopPropagation();
        if (isComposing(event.nativeEvent)) return;
        if (event.key === 'Enter') finish(event.currentTarget.value);
        if (event.key === 'Escape') finish(initial);
      }}
    />
  );
}
