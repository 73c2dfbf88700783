import { clsx } from 'clsx';
import { type ReactNode, useState } from 'react';
import { useSession } from '@/components/platform/session/session';
import type { SessionView } from '@/components/platform/session/session-view';
import { Banner } from '@/components/ui/banner';
import { countOf, formatDuration } from '@/components/ui/format';
import { useNow } from '@/components/ui/use-now';
import type { EventOf } from '@/lib/protocol/events';

/** The line under the transcript that says what the agent is doing, for as long as it is in a turn. */
export function Activity(): ReactNode {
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
