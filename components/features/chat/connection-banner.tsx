import type { ReactNode } from 'react';
import { useSession } from '@/components/platform/session/session';
import { Banner } from '@/components/ui/banner';

export function ConnectionBanner(): ReactNode {
  const connection = useSession((view) => view.connection);
  const problem = useSession((view) => view.problem);
  if (connection === 'gone') {
    return <Banner tone="danger">This session was deleted, or you no longer have access to it.</Banner>;
  }
  if (connection === 'live' || (connection === 'connecting' && !problem)) return null;
  return (
    <Banner tone="warning" busy>
      {connection === 'connecting' ? 'Connecting…' : 'Reconnecting…'}{' '}
      <span className="text-muted">{problem}</span>
    </Banner>
  );
}
