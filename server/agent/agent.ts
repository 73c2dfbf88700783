import type { ToolCall, ToolSpec } from '@/lib/protocol/content';
import type { EventPayload, PayloadOf } from '@/lib/protocol/events';
import type { ReplyDelta } from '@/lib/protocol/frames';
import type { Model } from '@/server/model/model';
import type { AgentState } from './state';

export type Due = { kind: string; text: string };

/** Looks at the agent before each model call, and may have something to tell it. */
export type Reminder = (state: AgentState, signal: AbortSignal) => Promised<Due | Due[] | undefined>;

export type Promised<Value> = Value | Promise<Value>;

export type Delivery = PayloadOf<'message.delivered'>;

/** A message on its way into the history, and the events that are stored right after it. */
export interface Receipt {
  message: Delivery;
  events: EventPayload[];
}

/** The tools and the prompt that suit a window. */
export interface Offer {
  tools: ToolSpec[];
  /** What did not fit, by the names that people know. */
  leftOut: string[];
  /** The tools whose results are never trimmed away. */
  lasting: string[];
  /** The prompt is the short one, for a weak model. */
  small?: boolean;
  systemPrompt: () => Promise<string>;
}

/** All that the loop knows of the world. */
export interface Agent {
  /** Always current: `record` has folded its events in when it returns. */
  readonly state: AgentState;
  readonly reminders: Reminder[];
  /** Throws a `Stop` unless the agent may take its next step. It may take messages out of the inbox. */
  requireAuthority(): void;
  model(): Model;
  /** Asked before each model call. */
  offer(window: number): Promise<Offer>;
  receive(message: Delivery, signal: AbortSignal): Promise<Receipt>;
  /** Whether the message may join the history only through `receive`. */
  mustReceive(message: Delivery): Promise<boolean>;
  /** For a message that was still waiting at Stop. */
  receiveStopped(message: Delivery): Receipt;
  /** The model has nothing left to answer. A message that is queued here keeps the turn going. */
  beforeEnd(signal: AbortSignal): Promise<void>;
  /** Gives the reason, if something forbids the summary. */
  beforeSummary(wanted: PayloadOf<'summary.requested'>, signal: AbortSignal): Promise<string | undefined>;
  /** Stores the events together. */
  record(...events: EventPayload[]): void;
  /** The same, perhaps a moment later, which is cheaper. */
  recordSoon(events: EventPayload[]): Promise<void>;
  showReply(delta: ReplyDelta): void;
  /** Records a result for each call, unless the signal aborts first. */
  runCalls(calls: ToolCall[], signal: AbortSignal): Promise<void>;
}

/** The turn cannot go on. A person's next message starts a new one. */
export class TurnFailure extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** A person pressed Stop, or somebody whom the agent works for has lost the right to that. */
export type StopCause = 'person' | 'authority';

/** The reason of a turn's signal when it is stopped. Any other reason leaves the turn open, to be resumed. */
export class Stop extends Error {
  constructor(
    /** Messages that were already waiting. They join the history, but start no turn. */
    readonly waitingIds: string[],
    readonly by: StopCause,
  ) {
    super('Stopped');
  }
}
