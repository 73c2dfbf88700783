import { GitFork, History } from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import { Remark, RewoundContext } from '@/components/features/chat';
import { Link } from '@/components/platform/link';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Button, IconButton } from '@/components/ui/button';
import type { OutputOf } from '@/lib/protocol/commands';
import { describeRewind, type ForkItem, type RewindItem } from '@/lib/transcript/rewind-items';
import { OfferRewindContext, RewindDialog, type RewindTarget } from './rewind-dialog';

/** Lets the rows inside it open the dialog. */
export function Rewinding({ children }: { children: ReactNode }): ReactNode {
  const [target, setTarget] = useState<RewindTarget>();
  return (
    <OfferRewindContext value={setTarget}>
      {children}
      {target && <RewindDialog {...target} onClose={() => setTarget(undefined)} />}
    </OfferRewindContext>
  );
}

export function RewindButton({ checkpointId }: { checkpointId: string | undefined }): ReactNode {
  const offerRewind = use(OfferRewindContext);
  if (!checkpointId || !offerRewind) return null;
  return (
    <IconButton
      size="sm"
      label="Rewind or fork"
      icon={History}
      className="absolute top-1.5 right-1.5 opacity-0 group-hover:opacity-100 focus:opacity-100 pointer-coarse:opacity-100"
      onClick={() => offerRewind({ checkpointId })}
    />
  );
}

export function RewindRow({ item }: { item: RewindItem }): ReactNode {
  const offer = use(OfferRewindContext);
  const rewound = use(RewoundContext);
  return (
    <Remark icon={History}>
      {describeRewind(item)}
      {offer && !rewound && (
        <UndoButton onClick={() => offer({ checkpointId: item.undoId, undoing: item.scope })} />
      )}
    </Remark>
  );
}

function UndoButton({ onClick }: { onClick: () => void }): ReactNode {
  if (!useSessionRights()?.drive) return null;
  return (
    <Button size="sm" onClick={onClick}>
      Undo
    </Button>
  );
}

export function ForkRow({ item: { sessionId, title } }: { item: ForkItem }): ReactNode {
  return (
    <Remark icon={GitFork}>
      <span>
        Forked from{' '}
        <Link href={`/sessions/${sessionId}`} className="text-accent underline">
          {title ?? 'another session'}
        </Link>
        . Ignored files were not copied.
      </span>
    </Remark>
  );
}

/** The answer to /rewind. */
export function CheckpointChoices({ checkpoints }: OutputOf<'checkpoints'>): ReactNode {
  const offer = use(OfferRewindContext);
  return (
    <ul aria-label="Go back to before" className="-mx-1.5">
      {checkpoints.map(({ id, text }) => (
        <li key={id}>
          <button
            type="button"
            disabled={!offer}
            className="flex h-7 w-full items-center gap-2 rounded-md px-1.5 text-left enabled:hover:bg-hover"
            onClick={() => offer?.({ checkpointId: id })}
          >
            <History aria-hidden size={14} className="shrink-0 text-muted" />
            <span className="truncate">{text.trim() || 'A message without text'}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}
