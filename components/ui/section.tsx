import type { ReactNode } from 'react';

type Props = { title: string; description?: string; action?: ReactNode; children: ReactNode };

export function Section({ title, description, action, children }: Props): ReactNode {
  return (
    <section aria-label={title}>
      <div className="mb-2.5 flex min-h-8 items-center justify-between gap-4">
        <div>
          <h2 className="text-base font-semibold">{title}</h2>
          {description && <p className="text-muted">{description}</p>}
        </div>
        {action}
      </div>
      <div className="overflow-hidden rounded-lg border">{children}</div>
    </section>
  );
}
