import { CircleStop, Info, type LucideIcon, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { navigate } from '@/components/platform/link';
import { RaiseCap } from '@/components/features/spending/raise-cap';
import { useUser } from '@/components/platform/account';
import { useOutbox, useSession, useSessionClient } from '@/components/platform/session/session';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { isCapCode } from '@/lib/protocol/spending';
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

export function NoticeRow({ notice }: { notice: NoticeItem }): ReactNode {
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

/** Faults that trying again does not mend until an endpoint, or the session's model, is changed. */
const ENDPOINT_FAULTS = new Set([
  'model_key_rejected',
  'model_unreachable',
  'model_not_found',
  'no_tool_calls',
  'window_too_small',
]);

export function FailedRow({ item }: { item: FailedItem }): ReactNode {
  const carryOn = useCarryOn(item.key, 'Try again');
  const isAdmin = useUser().role === 'admin';
  const actions = carryOn && (
    <>
      {isAdmin && ENDPOINT_FAULTS.has(item.code) && (
        <Button size="sm" onClick={() => navigate('/admin/models')}>
          Model settings
        </Button>
      )}
      {isCapCode(item.code) && <RaiseCap />}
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
