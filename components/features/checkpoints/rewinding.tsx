import { History } from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import { IconButton } from '@/components/ui/button';
import { OfferRewindContext, type RewindTarget } from './rewind-context';
import { RewindDialog } from './rewind-dialog';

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
