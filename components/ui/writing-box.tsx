import { clsx } from 'clsx';
import { type ReactNode, useEffect, useRef } from 'react';

type Props = {
  label: string;
  value: string;
  onValue: (value: string) => void;
  /** On Ctrl+Enter. */
  onSubmit?: () => void;
  placeholder?: string;
  takesFocus?: boolean;
  spellCheck?: boolean;
  className?: string;
};

/** A text area that grows with its text. */
export function WritingBox({ label, onValue, onSubmit, takesFocus, className, ...rest }: Props): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (takesFocus) box.current?.focus();
  }, [takesFocus]);
  return (
    <textarea
      ref={box}
      aria-label={label}
      className={clsx(
        'field-sizing-content block w-full rounded-md border border-line-strong bg-canvas px-2.5 py-1.5 -outline-offset-1',
        className ?? 'min-h-16',
      )}
      onChange={(event) => onValue(event.target.value)}
      onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && onSubmit?.()}
      {...rest}
    />
  );
}
