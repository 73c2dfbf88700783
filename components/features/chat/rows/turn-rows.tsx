import { CircleStop, Info, type LucideIcon, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Slot } from '@/components/platform/feature';
import { useOutbox, useSession, useSessionClient } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { type FailedItem, type InterruptedItem, isAside, type NoticeItem } from '@/lib/transcript/items';
import { carryOnText } from './carry-on';

export function Remark({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }): ReactNode {
  return (
    <div className="flex gap-2 py-1.5 text-muted">
      <Icon aria-hidden size={14} className="mt-1.25 shrink-0" />
      <div className="flex min-h-6 min-w-0 flex-wrap items-center gap-x-3 wrap-anywhere">{children}</div>
    </div>
  );
}

export function NoticeRow({ item: notice }: { item: NoticeItem }): ReactNode {
  if (notice.level === 'info') return <Remark icon={Info}>{notice.text}</Remark>;
  return (
    <div className="py-2">
      <Banner tone="warning">{notice.text}</Banner>
    </div>
  );
}

export function RecoveredRow(): ReactNode {
  return <Remark icon={RotateCw}>Berth restarted and picked the turn up again.</Remark>;
}

export function InterruptedRow({ item }: { item: InterruptedItem }): ReactNode {
  const carryOn = useCarryOn(item.key, 'Continue');
  return <Remark icon={CircleStop}>Stopped{carryOn}</Remark>;
}

export function FailedRow({ item }: { item: FailedItem }): ReactNode {
  const carryOn = useCarryOn(item.key, 'Try again');
  const actions = carryOn && (
    <>
      <Slot name="failureActions" props={{ code: item.code }} />
      {carryOn}
    </>
  );
  return (
    <div className="py-2">
      <Banner tone="danger" actions={actions}>
        {item.message}
      </Banner>
    </div>
  );
}

/** A button that resumes the work, for as long as this row is the last thing that happened. */
function useCarryOn(key: string, label: string): ReactNode {
  const { outbox, store } = useSessionClient();
  const last = useSession(
    ({ transcript, state }) =>
      transcript.items.findLast((item) => !isAside(item))?.key === key && state?.status !== 'running',
  );
  const sending = useOutbox(({ messages }) => messages.some(({ failure }) => failure === undefined));
  const drives = useSessionRights()?.drive;
  if (!last || sending || !drives) return null;
  return (
    <Button size="sm" onClick={() => outbox.send(carryOnText(store.getState().transcript.items))}>
      {label}
    </Button>
  );
}
