import { clsx } from 'clsx';
import type { ReactNode } from 'react';

/** Decoration: the name itself must stand near it. */
export function Avatar({ name, className }: { name: string; className: string }): ReactNode {
  return (
    <span
      aria-hidden
      className={clsx(
        'flex shrink-0 items-center justify-center rounded-full border bg-panel text-xs font-medium text-muted uppercase',
        className,
      )}
    >
      {Array.from(name)[0]}
    </span>
  );
}
