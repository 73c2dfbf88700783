import { clsx } from 'clsx';
import { CircleStop, ClipboardList, ListChecks } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { createDisclosures, DisclosuresContext } from '@/components/content/contexts';
import { FoldPanel } from '@/components/content/fold-panel';
import { Markdown } from '@/components/content/markdown';
import { ItemRow, Remark, TodoList } from '@/components/features/chat';
import { Banner } from '@/components/ui/banner';
import type { SharedItem } from '@/lib/protocol/shared-items';
import type { Snapshot } from '@/lib/protocol/shares';

const COLUMN = 'mx-auto w-full max-w-3xl pr-1 pl-4';
const ABOVE_LINKED_ROW_PX = 80;

type Props = {
  snapshot: Snapshot;
  /** Under the title. */
  byline: ReactNode;
  linkedKey?: string;
  /** Rows, `title`, `plan` and `todos` that are to be left out. */
  hidden?: ReadonlySet<string>;
  /** The button beside a part. */
  action: (key: string) => ReactNode;
  footer?: ReactNode;
};

/** A transcript that only reads, drawn with the chat's own rows. */
export function SnapshotView({ snapshot, byline, linkedKey, hidden, action, footer }: Props): ReactNode {
  const { title, plan, todos, items } = snapshot;
  const [disclosures] = useState(createDisclosures);
  const virtualizer = useRef<VirtualizerHandle>(null);
  const linked = items.findIndex(({ key }) => key === linkedKey);
  useEffect(() => {
    if (linked >= 0) virtualizer.current?.scrollToIndex(linked + 1, { offset: -ABOVE_LINKED_ROW_PX });
  }, [linked]);

  const part = (key: string, content: ReactNode, padding?: string): ReactNode => (
    <div className="group/part flex gap-1">
      <div
        className={clsx('flow-root min-w-0 flex-1', hidden?.has(key) && 'opacity-40')}
        inert={hidden?.has(key)}
      >
        {content}
      </div>
      <div
        className={clsx(
          'w-6 shrink-0 group-focus-within/part:opacity-100 group-hover/part:opacity-100 pointer-coarse:opacity-100',
          !hidden?.has(key) && 'opacity-0',
          padding,
        )}
      >
        {action(key)}
      </div>
    </div>
  );
  const done = todos.filter(({ status }) => status === 'completed').length;
  const head = (
    <div key="head" className={clsx(COLUMN, 'flex flex-col gap-2 pt-6 pb-2')}>
      <div className="pb-1">
        {part('title', <h2 className="text-xl font-semibold wrap-anywhere">{title}</h2>, 'pt-0.5')}
        <p className="mt-1 pr-7 text-muted">{byline}</p>
      </div>
      {plan &&
        part(
          'plan',
          <FoldPanel
            title="Plan"
            icon={ClipboardList}
            count={plan.approved ? 'approved' : 'not approved'}
            openAtFirst={false}
          >
            <Markdown text={plan.text} className="px-3 pb-3" />
          </FoldPanel>,
          'pt-1',
        )}
      {todos.length > 0 &&
        part(
          'todos',
          <FoldPanel title="Todos" icon={ListChecks} count={`${done} of ${todos.length} done`} openAtFirst>
            <TodoList todos={todos} className="px-3 pb-2" />
          </FoldPanel>,
          'pt-1',
        )}
      {items.length === 0 && <p className="py-4 text-muted">Nothing has been said in this session.</p>}
    </div>
  );

  return (
    <DisclosuresContext value={disclosures}>
      <div
        role="log"
        aria-label="Transcript"
        aria-live="off"
        className="h-full overflow-x-hidden overflow-y-auto [overflow-anchor:none] -outline-offset-2"
      >
        <Virtualizer ref={virtualizer} data={[undefined, ...items]} bufferSize={1600}>
          {(item) =>
            item ? (
              <div
                key={item.key}
                aria-current={item.key === linkedKey ? 'location' : undefined}
                className={clsx(COLUMN, item.key === linkedKey && 'bg-accent-soft')}
              >
                {part(item.key, <Row item={item} />, BESIDE_FIRST_LINE[item.kind])}
              </div>
            ) : (
              head
            )
          }
        </Virtualizer>
        <div className={clsx(COLUMN, 'pt-2 pb-10')}>{footer}</div>
      </div>
    </DisclosuresContext>
  );
}

const BESIDE_FIRST_LINE: Partial<Record<SharedItem['kind'], string>> = { message: 'pt-4', text: 'pt-1' };

/** In the chat, the end of a turn offers to carry on. */
function Row({ item }: { item: SharedItem }): ReactNode {
  if (item.kind === 'interrupted') return <Remark icon={CircleStop}>Stopped</Remark>;
  if (item.kind !== 'failed') return <ItemRow item={item} />;
  return (
    <Banner tone="danger" className="my-2">
      {item.message}
    </Banner>
  );
}
