import type { ReactNode } from 'react';
import { Logo } from '@/components/ui/logo';

type Props = { title: string; description?: string; children: ReactNode };

/** The frame of the pages that come before sign-in. */
export function AccountCard({ title, description, children }: Props): ReactNode {
  return (
    <main className="flex min-h-dvh flex-col items-center bg-panel px-4 pt-[14vh] pb-8">
      <title>{title}</title>
      <Logo size={36} />
      <h1 className="mt-4 text-xl font-semibold">{title}</h1>
      {description && <p className="mt-1 max-w-sm text-center text-muted">{description}</p>}
      <div className="mt-6 w-full max-w-sm rounded-lg border bg-canvas p-5">{children}</div>
    </main>
  );
}
