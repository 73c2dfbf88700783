import type { ReactNode } from 'react';

type Props = { name: string; title?: string; actions?: ReactNode; children: ReactNode };

/** A view's region, with its title bar. */
export function ViewFrame({ name, title = name, actions, children }: Props): ReactNode {
  return (
    <section aria-label={name} className="flex h-full flex-col bg-panel">
      <div className="flex h-9 shrink-0 items-center gap-0.5 border-b pr-1.5 pl-3">
        <h2 className="flex-1 truncate text-xs font-medium text-muted">{title}</h2>
        {actions}
      </div>
      {children}
    </section>
  );
}
