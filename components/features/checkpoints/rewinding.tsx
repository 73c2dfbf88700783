import { clsx } from 'clsx';
import { type ReactNode, useMemo, useState } from 'react';
import { useSession } from '@/components/platform/session/session';
import { type Item, seqOf } from '@/lib/transcript/items';
import { rewoundBy } from '@/lib/transcript/rewound';
import { OfferRewindContext, type RewindTarget, RewoundContext } from './rewind-context';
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

/** A rewind comes after the rows that it takes out, so it is loaded whenever they are. */
export function useIsRewound(): (item: Item) => boolean {
  const items = useSession((view) => view.transcript.items);
  return useMemo(() => {
    const isRewound = rewoundBy(items.filter((item) => item.kind === 'rewind'));
    return (item) => isRewound(seqOf(item));
  }, [items]);
}

export function RewoundMark({ rewound, children }: { rewound: boolean; children: ReactNode }): ReactNode {
  return (
    <RewoundContext value={rewound}>
      <div className={clsx('flow-root', rewound && 'border-l-2 border-line-strong pl-3 text-muted')}>
        {children}
      </div>
    </RewoundContext>
  );
}
