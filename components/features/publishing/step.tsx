import type { ReactNode } from 'react';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import type { Publication } from '@/lib/protocol/publishing';
import type { ActionName, Publishing } from './use-publishing';

export type StepProps = { state: Publication; publishing: Publishing };

export function Step({
  title,
  note,
  children,
}: {
  title: string;
  note?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <section aria-label={title} className="flex flex-col gap-2 border-b p-3 last:border-b-0">
      <div className="flex items-baseline justify-between gap-2 text-xs">
        <h3 className="font-medium">{title}</h3>
        <output className="truncate text-muted">{note}</output>
      </div>
      {children}
    </section>
  );
}

/** What went wrong with the last action, if it was one of these. */
export function Outcome({
  publishing: { last },
  of,
}: {
  publishing: Publishing;
  of: ActionName[];
}): ReactNode {
  if (!last.name || !of.includes(last.name)) return null;
  return last.warning ? <Banner tone="warning">{last.warning}</Banner> : <ErrorBanner error={last.error} />;
}

export function Remark({ children }: { children: ReactNode }): ReactNode {
  return <p className="text-xs text-muted wrap-anywhere">{children}</p>;
}
