import { clsx } from 'clsx';
import { ArrowDown } from 'lucide-react';
import { Fragment, type ReactNode, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { Slot } from '@/components/platform/feature';
import { useOutbox, useSession, useSessionClient } from '@/components/platform/session/session';
import type { OutgoingMessage } from '@/components/platform/session/session-outbox';
import { isQueued, type SessionView, whyQueued } from '@/components/platform/session/session-view';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { countOf, formatDuration } from '@/components/ui/format';
import { Spinner } from '@/components/ui/spinner';
import { useNow } from '@/components/ui/use-now';
import type { EventOf } from '@/lib/protocol/events';
import type { Item } from '@/lib/transcript/items';
import { replyItems } from '@/lib/transcript/progress';
import { hasMessage } from '@/lib/transcript/transcript';
import { Follower } from './follower';
import { ItemRow, RewoundMark, useIsRewound } from './rows/item-row';
import { MessageRow } from './rows/message-row';
import { useLinkedRow } from './use-linked-row';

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

/** The line under the transcript that says what the agent is doing, for as long as it is in a turn. */
function Activity(): ReactNode {
  const running = useSession((view) => view.state?.status === 'running' && view.connection === 'live');
  const retry = useSession(({ transcript, progress }) => progress.reply.length === 0 && transcript.retry);
  if (!running) return null;
  return retry ? <Countdown key={retry.seq} retry={retry} /> : <Working />;
}

function doing({ state, transcript, progress, latest }: SessionView): string {
  if (state?.team && !state.atWork.includes(transcript.agentId))
    return `${countOf(state.atWork.length, 'teammate is', 'teammates are')} at work`;
  if (transcript.summarising) return 'Summarising';
  const last = transcript.items.at(-1);
  // The model is called without the sandbox; only a tool has to wait for it.
  const callOpen = last?.kind === 'tool' && !last.result && progress.reply.length === 0;
  if (callOpen && state?.sandbox.phase === 'starting') {
    return ['Waiting for the sandbox', state.sandbox.detail].filter(Boolean).join(': ');
  }
  const hook = latest['hook.delayed'];
  const overtaken = [latest['hook.ran'], latest['turn.ended'], latest['turn.recovered']];
  if (hook && !overtaken.some((event) => event && event.seq > hook.seq))
    return hook.status?.replace(/(…|\.+)$/, '') ?? `Waiting for the hook ${hook.hook}`;
  const todo = state?.todos.find(({ status }) => status === 'in_progress');
  const note = latest['status.noted'];
  const fresh =
    note?.agentId === transcript.agentId && note.at >= (transcript.turnStartedAt ?? '')
      ? note.text
      : undefined;
  return todo?.activeForm ?? fresh ?? 'Working';
}

function Working(): ReactNode {
  const label = useSession(doing);
  const startedAt = useSession((view) => view.transcript.turnStartedAt);
  const now = useNow();
  const [shownAt] = useState(now);
  const elapsed = now - (startedAt ? Math.min(shownAt, Date.parse(startedAt)) : shownAt);
  return (
    <div className="flex h-8 items-center gap-2 whitespace-nowrap text-muted">
      <span aria-hidden className="mx-0.75 size-2 shrink-0 animate-pulse rounded-full bg-accent" />
      <output className="truncate">{label}…</output>
      <span className={clsx('text-xs tabular-nums', elapsed < 2000 && 'invisible')}>
        {formatDuration(elapsed)}
      </span>
    </div>
  );
}

function Countdown({ retry }: { retry: EventOf<'model.retrying'> }): ReactNode {
  const seconds = Math.ceil((useSession((view) => view.retryAt) - useNow()) / 1000);
  return (
    <div className="py-2">
      <Banner tone="warning" busy>
        {retry.reason}
        <span role="timer" className="block text-xs text-muted tabular-nums">
          {seconds > 0 ? `Retrying in ${formatDuration(seconds * 1000)}` : 'Retrying now'} · attempt{' '}
          {retry.attempt + 1} of {retry.maxAttempts}
        </span>
      </Banner>
    </div>
  );
}

/** Messages that the agent has not read yet: those in its inbox, then those on their way there. */
function WaitingMessages(): ReactNode {
  const state = useSession((view) => view.state);
  const transcript = useSession((view) => view.transcript);
  const inInbox = useSession(whyQueued);
  const outgoing = useOutbox((outbox) => outbox.messages);
  const delayed = useOutbox((outbox) => outbox.delay !== undefined);

  const queued = (state?.queued ?? [])
    .filter(({ messageId }) => !hasMessage(transcript, messageId))
    .map((message) => <MessageRow key={message.messageId} item={message} waiting={inInbox} />);
  const unsent = outgoing
    .filter(({ id }) => !isQueued(state, id) && !hasMessage(transcript, id))
    .map((message) => {
      const { id, text, images, selection, failure, accepted } = message;
      const stuck = failure !== undefined || (delayed && !accepted);
      const waiting =
        failure === undefined ? (stuck ? 'Not sent yet. Trying again…' : 'Sending…') : 'Not sent';
      return (
        <Fragment key={id}>
          <MessageRow item={{ messageId: id, text, images, selection }} waiting={waiting} />
          {stuck && <Remedies message={message} />}
        </Fragment>
      );
    });
  return [...queued, ...unsent];
}

function Remedies({ message }: { message: OutgoingMessage }): ReactNode {
  const { outbox } = useSessionClient();
  const { editor } = useWorkspace();
  const { id, failure, selection } = message;
  const edit = (): void => {
    outbox.takeBack(message);
    if (selection) editor.selection.setState({ selection });
  };
  return (
    <div className="mt-3 flex flex-col gap-1.5">
      {failure !== undefined && <Banner tone="danger">{failure}</Banner>}
      <div className="flex justify-end gap-1.5">
        {failure !== undefined && (
          <Button size="sm" onClick={() => outbox.retry(id)}>
            Send again
          </Button>
        )}
        <Button size="sm" onClick={edit}>
          Edit
        </Button>
        <Button size="sm" onClick={() => outbox.discard(id)}>
          Discard
        </Button>
      </div>
    </div>
  );
}
