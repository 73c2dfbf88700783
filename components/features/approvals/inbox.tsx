import { InboxIcon } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { create } from 'zustand';
import { api, apiUrl } from '@/components/platform/api';
import { stayConnected } from '@/components/platform/frame-socket';
import { Link } from '@/components/platform/link';
import { Tooltip } from '@/components/ui/tooltip';
import { type Inbox, type InboxEntry, inboxFrame } from '@/lib/protocol/approvals';
import { announce, retract } from './notifications';

type InboxView = {
  /** Undefined until the first answer. */
  entries: InboxEntry[] | undefined;
  handovers: Inbox['handovers'];
  /** Why they may be out of date. */
  error: Error | null;
};

export const useInbox = create<InboxView>(() => ({ entries: undefined, handovers: [], error: null }));

/** How many requests are addressed to this person. */
export function useInboxCount(): number {
  return useInbox(
    ({ entries = [], handovers }) => entries.filter(({ addressed }) => addressed).length + handovers.length,
  );
}

let following: Promise<void> | undefined;

function followInbox(): void {
  following ??= stayConnected(apiUrl('/approvals/live', {}), inboxFrame, refreshInbox, (frame) => {
    if (frame.type === 'approvals') show(frame);
  });
}

export async function refreshInbox(): Promise<void> {
  try {
    show(await api.get('/approvals'));
  } catch (error) {
    if (error instanceof Error) useInbox.setState({ error });
  }
}

function show({ approvals: entries, handovers }: Inbox): void {
  // What waited before the page opened is not news.
  const before = useInbox.getState().entries ?? entries;
  useInbox.setState({ entries, handovers, error: null });
  for (const { id } of before) if (!holds(entries, id)) retract(id);
  for (const entry of entries) {
    if (!entry.addressed || holds(before, entry.id)) continue;
    announce(entry, () => holds(useInbox.getState().entries ?? [], entry.id));
  }
}

function holds(entries: InboxEntry[], id: string): boolean {
  return entries.some((entry) => entry.id === id);
}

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
          <InboxIcon aria-hidden size={16} />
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
