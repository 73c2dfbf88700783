import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import type { FileChange } from '@/lib/protocol/changes';

const STATUS_TONES: Record<FileChange['status'], string> = {
  added: 'text-success',
  modified: 'text-warning',
  deleted: 'text-danger',
  renamed: 'text-accent',
};

/** A status as git's letter. */
export function StatusMark({ status }: Pick<FileChange, 'status'>): ReactNode {
  return (
    <span
      className={clsx(
        'relative w-3 shrink-0 text-center font-mono text-xs font-semibold',
        STATUS_TONES[status],
      )}
    >
      <span aria-hidden>{status.charAt(0).toUpperCase()}</span>
      <span className="sr-only">{status}</span>
    </span>
  );
}
