import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { useUser } from '@/components/platform/account';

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

type Props = { person: { id: string; name: string; email?: string; disabled?: boolean }; note?: string };

/** The start of a row about a person. */
export function PersonLabel({ person: { id, name, email, disabled }, note }: Props): ReactNode {
  const isMe = useUser().id === id;
  return (
    <div className="flex min-w-0 flex-1 items-center gap-2.5">
      <Avatar name={name} className="size-7 max-sm:hidden" />
      <div className="min-w-0">
        <p className={clsx('truncate font-medium', disabled && 'text-muted')}>
          {name}
          {isMe && <span className="font-normal text-muted"> (you)</span>}
        </p>
        <p className="text-xs text-muted wrap-anywhere">
          {[email, disabled ? 'Disabled' : note].filter(Boolean).join(' · ')}
        </p>
      </div>
    </div>
  );
}
