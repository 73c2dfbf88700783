import { create } from 'zustand';
import { api, apiUrl } from '@/components/platform/api';
import { backOff } from '@/components/platform/back-off';
import { FrameSocket } from '@/components/platform/frame-socket';
import { type Inbox, type InboxEntry, type InboxFrame, inboxFrame } from '@/lib/protocol/approvals';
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

/** Keeps the inbox live for as long as the page lives; signing out loads a new one. */
export function followInbox(): void {
  following ??= stayConnected();
}

/** Says whether it could. */
export async function refreshInbox(): Promise<boolean> {
  try {
    show(await api.get('/approvals'));
    return true;
  } catch (error) {
    if (error instanceof Error) useInbox.setState({ error });
    return false;
  }
}

async function stayConnected(): Promise<void> {
  const forever = new AbortController().signal;
  for (let failures = 0; ; failures++) {
    // The request comes first, because a browser never says why a socket was refused.
    if ((await refreshInbox()) && (await listen())) failures = 0;
    await backOff(failures, forever);
  }
}

/** Settles when the socket is lost, with whether it ever spoke. */
function listen(): Promise<boolean> {
  return new Promise((resolve) => {
    let heard = false;
    new FrameSocket<InboxFrame>(apiUrl('/approvals/live', {}), inboxFrame, {
      onFrames(frames) {
        heard = true;
        for (const frame of frames) if (frame.type === 'approvals') show(frame);
      },
      onLost() {
        resolve(heard);
      },
    });
  });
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
