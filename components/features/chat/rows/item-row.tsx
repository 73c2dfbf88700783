import { clsx } from 'clsx';
import { ChevronRight } from 'lucide-react';
import { type ComponentType, createContext, memo, type ReactNode, useMemo } from 'react';
import { type Feature, type RowItems, useFeatures } from '@/components/platform/feature';
import { useSession } from '@/components/platform/session/session';
import { type Item, seqOf } from '@/lib/transcript/items';
import { rewoundBy } from '@/lib/transcript/rewound';

export const ItemRow = memo(function ItemRow({ item }: { item: Item }): ReactNode {
  const features = useFeatures();
  return item.kind === 'tool' && item.subagent
    ? rowOf(features, 'subagent', { ...item, subagent: item.subagent })
    : rowOf(features, item.kind, item);
});

function rowOf<Kind extends keyof RowItems>(
  features: readonly Feature[],
  kind: Kind,
  item: RowItems[Kind],
): ReactNode {
  const Row: ComponentType<{ item: RowItems[Kind] }> | undefined = features.find(({ rows }) => rows?.[kind])
    ?.rows?.[kind];
  return Row && <Row item={item} />;
}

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

type Props = {
  /** Names the button that opens the row. */
  label: string;
  icon: ReactNode;
  open: boolean;
  onToggle: (() => void) | undefined;
  children: ReactNode;
};

/** A line that opens on a click anywhere. Its button lies underneath, so that the line can hold links too. */
export function RowHeader({ label, icon, open, onToggle, children }: Props): ReactNode {
  return (
    <div className="group/row relative -mx-1.5 flex h-6.5 items-center gap-2 px-1.5 text-muted">
      {onToggle && (
        <button
          type="button"
          aria-label={label}
          aria-expanded={open}
          className="absolute inset-0 rounded-md -outline-offset-2 group-hover/row:bg-hover"
          onClick={onToggle}
        />
      )}
      <div className="pointer-events-none relative flex min-w-0 flex-1 items-center gap-2 whitespace-nowrap [&_button]:pointer-events-auto">
        {icon}
        {children}
        <ChevronRight
          aria-hidden
          size={12}
          className={clsx(
            'ml-auto shrink-0 opacity-0 transition-transform',
            onToggle &&
              'group-focus-within/row:opacity-100 group-hover/row:opacity-100 pointer-coarse:opacity-100',
            open && 'rotate-90',
          )}
        />
      </div>
    </div>
  );
}
