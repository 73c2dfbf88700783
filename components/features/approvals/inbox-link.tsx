import { Inbox } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link } from '@/components/platform/link';
import { Tooltip } from '@/components/ui/tooltip';
import { followInbox, useInboxCount } from './inbox-client';

export function InboxLink(): ReactNode {
  useEffect(followInbox, []);
  const count = useInboxCount();
  const label = count > 0 ? `Inbox, ${count} waiting` : 'Inbox';
  return (
    <Tooltip content={label}>
      <span className="shrink-0">
        <Link
          href="/inbox"
          aria-label={label}
          className="flex h-8 items-center gap-1.5 rounded-md px-2 text-muted hover:bg-hover hover:text-ink"
        >
          <Inbox aria-hidden size={16} />
          {count > 0 && (
            <span className="min-w-4.5 rounded-full bg-accent px-1 text-center text-xs/4.5 font-semibold text-on-accent">
              {count}
            </span>
          )}
        </Link>
      </span>
    </Tooltip>
  );
}
