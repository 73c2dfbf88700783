import { clsx } from 'clsx';
import { ArrowDown } from 'lucide-react';
import { type ReactNode, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { Slot } from '@/components/platform/feature';
import { useSession, useSessionClient } from '@/components/platform/session/session';
import { Button } from '@/components/ui/button';
import { Spinner } from '@/components/ui/spinner';
import type { Item } from '@/lib/transcript/items';
import { replyItems } from '@/lib/transcript/progress';
import { Activity } from './activity';
import { Follower } from './follower';
import { ItemRow } from './rows/item-row';
import { RewoundMark, useIsRewound } from './rows/rewound';
import { useLinkedRow } from './use-linked-row';
import { WaitingMessages } from './waiting-messages';

const LOAD_EARLIER_WITHIN_PX = 800;
const ABOVE_LINKED_ROW_PX = 120;
const COLUMN = 'mx-auto w-full max-w-3xl px-4';
const FLOATING = 'absolute left-1/2 -translate-x-1/2 animate-appear shadow-float';

export function TranscriptList({ onAnswered }: { onAnswered: () => void }): ReactNode {
  const client = useSessionClient();
  const earlier = useSession((view) => view.earlier);
  const { rows, prepended } = useRows();
  const isRewound = useIsRewound();
  const [following, setFollowing] = useState(true);
  const scroller = useRef<HTMLDivElement>(null);
  const follower = useRef<Follower>(null);
  const virtualizer = useRef<VirtualizerHandle>(null);
  const waiting = useSession((view) => view.state?.status === 'waiting');
  const { key: linkedKey, index: linkedIndex } = useLinkedRow() ?? {};

  useLayoutEffect(() => {
    const [list, ...others] = scroller.current?.children ?? [];
    if (!scroller.current || !list) return;
    follower.current = new Follower(scroller.current, setFollowing);
    return follower.current.watch(list, others);
  }, []);

  useEffect(() => {
    if (linkedKey) follower.current?.hold();
  }, [linkedKey]);
  // An earlier page moves the row down the list, perhaps while it is still being scrolled to.
  useEffect(() => {
    if (linkedIndex === undefined || !follower.current?.held) return;
    virtualizer.current?.scrollToIndex(linkedIndex, { align: 'start', offset: -ABOVE_LINKED_ROW_PX });
  }, [linkedIndex]);

  // Whoever sends a message wants to see it, and the answer.
  useEffect(
    () =>
      client.outbox.store.subscribe((now, before) => {
        if (now.messages.length > before.messages.length) follower.current?.toEnd();
      }),
    [client],
  );

  const loadIfNearStart = (): void => {
    const { scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
    if (earlier === 'available' && clientHeight > 0 && scrollTop < LOAD_EARLIER_WITHIN_PX) {
      void client.loadEarlier();
    }
  };
  // A page too short to scroll would never ask for the one before it. The wait lets rows be measured first.
  useEffect(() => {
    if (earlier !== 'available') return;
    const timer = setTimeout(loadIfNearStart, 100);
    return () => clearTimeout(timer);
  });

  return (
    <div className="relative min-h-0 flex-1">
      <div
        ref={scroller}
        role="log"
        aria-label="Transcript"
        // Rows come and go with scrolling, which a screen reader must not read out as news.
        aria-live="off"
        className="h-full overflow-x-hidden overflow-y-auto pt-2 [overflow-anchor:none] -outline-offset-2"
        onScroll={loadIfNearStart}
      >
        <Virtualizer ref={virtualizer} data={rows} shift={prepended} startMargin={8} bufferSize={800}>
          {(item) => (
            <div
              key={item.key}
              aria-current={item.key === linkedKey ? 'location' : undefined}
              className={clsx(COLUMN, 'flow-root', item.key === linkedKey && 'bg-accent-soft')}
            >
              <RewoundMark rewound={isRewound(item)}>
                <ItemRow item={item} />
              </RewoundMark>
            </div>
          )}
        </Virtualizer>
        <div className={`${COLUMN} relative pb-4`}>
          <Activity />
          <Slot name="afterRows" props={{ onAnswered }} />
          <WaitingMessages />
        </div>
      </div>
      <div className="pointer-events-none absolute inset-x-3 bottom-0 h-3 bg-linear-to-t from-canvas" />
      {earlier === 'loading' && (
        <output
          className={`${FLOATING} top-2 flex items-center gap-1.5 rounded-md border bg-raised px-2 py-1 text-xs`}
        >
          <Spinner /> Loading earlier messages
        </output>
      )}
      {earlier === 'failed' && (
        <Button size="sm" className={`${FLOATING} top-2`} onClick={() => client.loadEarlier()}>
          Earlier messages did not load. Try again
        </Button>
      )}
      {!following && (
        <Button
          size="sm"
          variant={waiting ? 'primary' : 'secondary'}
          icon={ArrowDown}
          className={`${FLOATING} bottom-2`}
          onClick={() => follower.current?.toEnd()}
        >
          {waiting ? 'Waiting for an answer' : 'Jump to latest'}
        </Button>
      )}
    </div>
  );
}

/** The stored items and the reply in progress, and whether they last changed by gaining an earlier page. */
function useRows(): { rows: readonly Item[]; prepended: boolean } {
  const { items, lastSeq } = useSession((view) => view.transcript);
  const reply = useSession((view) => view.progress.reply);
  const rows = useMemo(() => [...items, ...replyItems(reply, lastSeq)], [items, reply, lastSeq]);
  const [shown, setShown] = useState({ rows, prepended: false });
  if (shown.rows === rows) return shown;
  const [first] = shown.rows;
  const next = { rows, prepended: first !== undefined && rows[0] !== first && rows.includes(first) };
  setShown(next);
  return next;
}
