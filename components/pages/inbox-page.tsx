import { Bell, BellOff, Inbox, Lock } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  ApprovalCard,
  notificationPermission,
  refreshInbox,
  useInbox,
} from '@/components/features/approvals';
import { HandoverOffers } from '@/components/features/members';
import { useUser } from '@/components/platform/account';
import { Link } from '@/components/platform/link';
import { titleOf } from '@/components/platform/session/session-status';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { TimeAgo } from '@/components/ui/time-ago';
import type { InboxEntry } from '@/lib/protocol/approvals';
import { Page } from './page';

export function InboxPage(): ReactNode {
  const { entries, handovers, error } = useInbox();
  return (
    <Page title="Inbox">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <h1 className="text-xl font-semibold">Inbox</h1>
        <NotificationSwitch />
      </div>
      {entries && error && <Banner tone="warning">This list may be out of date. {error.message}</Banner>}
      <HandoverOffers offers={handovers} />
      <Loaded query={{ data: entries, error, refetch: refreshInbox }} what="requests">
        {(loaded) => (loaded.length > 0 || handovers.length === 0) && <Lists entries={loaded} />}
      </Loaded>
    </Page>
  );
}

function Lists({ entries }: { entries: InboxEntry[] }): ReactNode {
  const own = entries.filter(({ addressed }) => addressed);
  const others = entries.filter(({ addressed }) => !addressed);
  return (
    <>
      {own.length > 0 ? (
        <List title="Waiting for you" entries={own} />
      ) : others.length > 0 ? (
        <p className="text-muted">Nothing is waiting for you.</p>
      ) : (
        <div className="rounded-lg border">
          <EmptyState icon={Inbox} title="Nothing is waiting for you">
            Approvals, questions and plans from all your sessions gather here.
          </EmptyState>
        </div>
      )}
      {others.length > 0 && <List title="Waiting for others, which you may answer too" entries={others} />}
    </>
  );
}

function List({ title, entries }: { title: string; entries: InboxEntry[] }): ReactNode {
  return (
    <section aria-label={title}>
      <h2 className="mb-2.5 text-base font-semibold">{title}</h2>
      <ul className="flex flex-col gap-5">
        {entries.map((entry) => (
          <li key={entry.id} className="flex flex-col gap-1.5">
            <Origin entry={entry} />
            <ApprovalCard approval={entry} sessionId={entry.session.id} rights={entry.rights} />
          </li>
        ))}
      </ul>
    </section>
  );
}

function Origin({ entry: { project, session, rights, at } }: { entry: InboxEntry }): ReactNode {
  const reader = useUser();
  return (
    <div className="flex items-center gap-1.5 px-0.5 whitespace-nowrap text-muted">
      <span className="max-w-1/4 shrink-0 truncate">{project.name}</span>/
      {rights.view ? (
        <Link
          href={`/sessions/${session.id}`}
          className="truncate rounded font-medium text-ink hover:underline"
        >
          {titleOf(session)}
        </Link>
      ) : (
        <>
          <Lock aria-hidden size={12} className="shrink-0" />
          <span className="truncate">A private session</span>
        </>
      )}
      <span className="ml-auto flex max-w-2/5 shrink-0 gap-2 pl-2 text-xs">
        {session.owner.id !== reader.id && <span className="truncate">{session.owner.name}</span>}
        <TimeAgo at={at} />
      </span>
    </div>
  );
}

const PERMISSIONS = {
  granted: 'Notifications are on',
  denied: 'Notifications are blocked in this browser’s site settings',
  unavailable: 'Notifications need HTTPS and a browser that offers them',
};

function NotificationSwitch(): ReactNode {
  const [permission, setPermission] = useState(notificationPermission);
  if (permission === 'default') {
    return (
      <Button icon={Bell} onClick={() => Notification.requestPermission().then(setPermission)}>
        Notify me
      </Button>
    );
  }
  const Icon = permission === 'granted' ? Bell : BellOff;
  return (
    <p className="flex items-center gap-1.5 text-xs text-muted">
      <Icon aria-hidden size={13} className="shrink-0" />
      {PERMISSIONS[permission]}
    </p>
  );
}
