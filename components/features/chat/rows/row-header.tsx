import { clsx } from 'clsx';
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';

type Props = {
  /** Names the button that opens the row. */
  label: string;
  icon: ReactNode;
  open: boolean;
  onToggle: (() => void) | undefined;
  children: ReactNode;
};

/** A line that opens on a click anywhere. Its button lies underneath, so that the line can hold links too. */
export function RowHeader({ label, icon, open, onToggle, children }: Props): ReactNode {
  return (
    <div className="group/row relative -mx-1.5 flex h-6.5 items-center gap-2 px-1.5 text-muted">
      {onToggle && (
        <button
          type="button"
          aria-label={label}
          aria-expanded={open}
          className="absolute inset-0 rounded-md -outline-offset-2 group-hover/row:bg-hover"
          onClick={onToggle}
        />
      )}
      <div className="pointer-events-none relative flex min-w-0 flex-1 items-center gap-2 whitespace-nowrap [&_button]:pointer-events-auto">
        {icon}
        {children}
        <ChevronRight
          aria-hidden
          size={12}
          className={clsx(
            'ml-auto shrink-0 opacity-0 transition-transform',
            onToggle &&
              'group-focus-within/row:opacity-100 group-hover/row:opacity-100 pointer-coarse:opacity-100',
            open && 'rotate-90',
          )}
        />
      </div>
    </div>
  );
}
