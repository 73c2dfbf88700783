import { type EventOf, type EventType, MAIN_AGENT } from '@/lib/protocol/events';
import type { TransientFrame } from '@/lib/protocol/frames';
import type { SessionRights } from '@/lib/protocol/members';
import type { SessionState } from '@/lib/protocol/sessions';
import {
  addDelta,
  addOutput,
  NO_PROGRESS,
  outputKey,
  type Progress,
  settle,
} from '@/lib/transcript/progress';
import { EMPTY_TRANSCRIPT, foldEvent, type LoggedEvent, type Transcript } from '@/lib/transcript/transcript';

export type Connection = 'connecting' | 'live' | 'reconnecting' | 'gone';

/** What lies before the part of the transcript that is loaded. */
export type Earlier = 'none' | 'available' | 'loading' | 'failed';

/** Everything that the browser knows of a session. */
export type SessionView = {
  /** Undefined until the session has been opened. */
  state: SessionState | undefined;
  /** Undefined until the socket has said. */
  rights?: SessionRights;
  connection: Connection;
  /** Why the last attempt to connect failed, when the cause is known. */
  problem: string | undefined;
  transcript: Transcript;
  earlier: Earlier;
  /** The last event of each type since the session was opened, or in its last page. */
  latest: { [Type in EventType]?: EventOf<Type> };
  progress: Progress;
  /** When the pending retry is due, by this browser's clock. */
  retryAt: number;
};

export const UNOPENED: SessionView = {
  state: undefined,
  connection: 'connecting',
  problem: undefined,
  transcript: EMPTY_TRANSCRIPT,
  earlier: 'none',
  latest: {},
  progress: NO_PROGRESS,
  retryAt: 0,
};

export type Frame = LoggedEvent | TransientFrame;

export function applyFrame(view: SessionView, frame: Frame, now: number): SessionView {
  if ('seq' in frame) return applyEvent(view, frame, now);
  switch (frame.type) {
    case 'reply.delta':
      return frame.agentId === view.transcript.agentId
        ? { ...view, progress: addDelta(view.progress, frame) }
        : view;
    case 'tool.output':
      return {
        ...view,
        progress: addOutput(view.progress, outputKey(frame.agentId, frame.callId), frame.text),
      };
    case 'session.state':
      return { ...view, state: stateOf(view.transcript.agentId, frame.state), rights: frame.rights };
    case 'caught-up':
      return { ...view, connection: 'live', problem: undefined };
    case 'error':
      return { ...view, problem: frame.message };
    case 'files.changed':
    case 'heartbeat':
      return view;
  }
}

export function applyEvent(view: SessionView, event: LoggedEvent, now: number): SessionView {
  const transcript = foldEvent(view.transcript, event);
  if (transcript === view.transcript) return view;
  if (event.type === 'unknown') return { ...view, transcript };
  const next = {
    ...view,
    transcript,
    latest: { ...view.latest, [event.type]: event },
    progress: settle(view.progress, event, transcript.agentId),
  };
  if (event !== transcript.retry) return next;
  // The two clocks may disagree, so the server's time is used only for an event that was missed.
  const since = view.connection === 'live' ? now : Math.min(now, Date.parse(event.at));
  return { ...next, retryAt: since + event.delayMs };
}

/** To a teammate's transcript, the session is that teammate alone. */
export function stateOf(agentId: string, state: SessionState): SessionState {
  if (agentId === MAIN_AGENT) return state;
  const isOwn = (each: { agentId: string }): boolean => each.agentId === agentId;
  const pending = state.pending.filter(isOwn);
  const status = pending.length > 0 ? 'waiting' : state.atWork.includes(agentId) ? 'running' : 'idle';
  return { ...state, status, pending, queued: state.queuedForTeammates.filter(isOwn), todos: [] };
}

export function isQueued(state: SessionState | undefined, messageId: string): boolean {
  return state?.queued.some((message) => message.messageId === messageId) ?? false;
}

/** What the messages in the agent's inbox are waiting for. */
export function whyQueued({ state, transcript }: SessionView): string {
  if (
    state?.pending.some(
      ({ agentId, request }) => agentId === transcript.agentId && request.kind !== 'network',
    )
  )
    return 'Queued until the agent has its answer';
  return state?.status === 'running' || state?.status === 'waiting'
    ? 'Queued'
    : 'Goes with your next message';
}
