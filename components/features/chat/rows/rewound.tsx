import { clsx } from 'clsx';
import { createContext, type ReactNode, useMemo } from 'react';
import { useSession } from '@/components/platform/session/session';
import { type Item, seqOf } from '@/lib/transcript/items';
import { rewoundBy } from '@/lib/transcript/rewound';

/** Whether a rewind has taken this row out of the conversation. */
export const RewoundContext = createContext(false);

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
