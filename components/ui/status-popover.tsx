import { clsx } from 'clsx';
import { Popover } from 'radix-ui';
import type { ReactNode } from 'react';

type Props = { label: string; className: string; children: ReactNode };

/** What an item of the status bar opens to. It goes inside the item's `Popover.Root`. */
export function StatusPopover({ label, className, children }: Props): ReactNode {
  return (
    <Popover.Portal>
      <Popover.Content
        side="top"
        align="start"
        sideOffset={4}
        collisionPadding={8}
        aria-label={label}
        className={clsx(
          'z-50 max-h-[70vh] max-w-[calc(100vw-1rem)] animate-appear overflow-y-auto rounded-lg border bg-raised shadow-float outline-none',
          className,
        )}
      >
        {children}
      </Popover.Content>
    </Popover.Portal>
  );
}
