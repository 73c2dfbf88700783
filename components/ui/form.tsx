import { type ReactNode, useEffect, useRef } from 'react';

type Props = { onSubmit: () => void; focusFirst?: boolean; children: ReactNode };

/** A column of fields. */
export function Form({ onSubmit, focusFirst, children }: Props): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (focusFirst) form.current?.querySelector<HTMLElement>('input:not([aria-hidden]), select')?.focus();
  }, [focusFirst]);
  return (
    <form
      ref={form}
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}
