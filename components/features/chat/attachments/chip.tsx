import { clsx } from 'clsx';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { ignoreRepeat } from '@/components/ui/button';

export function Chip({ problem, children }: { problem?: boolean; children: ReactNode }): ReactNode {
  return (
    <li
      className={clsx(
        'flex min-h-6 max-w-full items-center gap-1.5 rounded-md border px-1.5 text-xs',
        problem ? 'border-warning/25 bg-warning-soft py-1' : 'bg-canvas',
      )}
    >
      {children}
    </li>
  );
}

export function Chips({ className, children }: { className: string; children: ReactNode }): ReactNode {
  return (
    <ul aria-label="Attachments" className={clsx('flex flex-wrap items-end gap-1.5 empty:hidden', className)}>
      {children}
    </ul>
  );
}

type RemoveProps = { what: string; className?: string; onRemove: () => void };

export function RemoveButton({ what, className, onRemove }: RemoveProps): ReactNode {
  return (
    <button
      type="button"
      aria-label={`Remove ${what}`}
      className={clsx('shrink-0 rounded-sm p-0.5 text-muted hover:text-ink pointer-coarse:p-1.5', className)}
      onClickCapture={ignoreRepeat}
      onClick={onRemove}
    >
      <X aria-hidden size={12} />
    </button>
  );
}
