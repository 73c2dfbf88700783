import type { ReactNode } from 'react';
import { useInboxCount } from '@/components/features/approvals';

/** The tab's title, after the number of requests that wait for this person. */
export function PageTitle({ title }: { title: string | undefined }): ReactNode {
  const count = useInboxCount();
  return <title>{`${count > 0 ? `(${count}) ` : ''}${title ? `${title} · ` : ''}Berth`}</title>;
}
