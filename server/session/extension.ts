// How a feature takes part in sessions without the loop or the runner knowing of it.
import type { AgentProfile } from '@/lib/protocol/agents';
import type { PayloadOf } from '@/lib/protocol/events';
import type { Delivery, Promised, Receipt, Reminder } from '@/server/agent/agent';
import type { AgentState } from '@/server/agent/state';
import type { SessionRow } from '@/server/db/sessions';
import type { Model } from '@/server/model/model';
import type { Gate } from '@/server/permissions/gate';
import type { AgentSandbox, Tool, ToolResult } from '@/server/tools/tool';
import type { Review, ValidCall } from '@/server/tools/workbench';
import type { Session } from './session';
import type { Fit } from './window';

export interface Extension {
  /** Called when a session enters memory. What it returns is called when the session leaves. */
  attach?(session: Session): (() => void) | undefined;
  /** The session is being deleted. If this fails, it stays listed and can be deleted again. */
  forget?(row: SessionRow): Promise<void>;
  /** Variables for all that the session's agents run. Asked for each command; a later extension's win. */
  environment?(session: Session): Promised<Record<string, string>>;
  /** Whether this agent is kept in the read-only scope for now, whatever the mode. Asked often. */
  confines?(session: Session, agentId: string): boolean;
  /** Narrows the main agent, as a subagent is narrowed. */
  profileOfMain?(session: Session): AgentProfile | undefined;
  /** Stands between an agent and its model. A later extension's wraps an earlier one's. */
  wrapModel?(model: Model, session: Session): Model;
  /** Called once for each agent that a session loads. */
  equip?(place: AgentPlace): Equipment;
}

/** Where one agent works. */
export interface AgentPlace {
  session: Session;
  agentId: string;
  /** The main agent usually has none. A subagent's has its `role` and `type`. */
  profile?: AgentProfile;
  sandbox: AgentSandbox;
  /** Its `stance` is this agent's, which may be narrower than the session's. */
  gate: Gate;
  model: () => Model;
  /** What its equipment's `beforeCall` makes of a call that no reply holds, which runs from the workspace's root. */
  reviewSideCall: (call: ValidCall, signal: AbortSignal) => Promise<Review>;
}

/** What a feature gives one agent. Where several give the same thing, they take turns in the order of `main.ts`. */
export interface Equipment {
  /** Asked at every step, so it must be cheap. A change of names or schemas resets the history and loses the cache. */
  tools?(): Promised<readonly Tool[]>;
  /** Whether the agent's role or mode needs these tools now, so that they stay in a small window. */
  essential?(state: AgentState): boolean;
  /** A section of the system prompt. It is frozen until the history is replaced, and must not wait for the sandbox. */
  prompt?(fit: Fit): Promised<string>;
  reminders?: Reminder[];
  /** May change what the model gets of a message. Once its `content` is empty, nobody else is asked. */
  receive?(receipt: Receipt, turn: Turn): Promised<Receipt>;
  /** Whether the message must pass `receive`. If Stop comes first, such a message is dropped and not delivered. */
  mustReceive?(message: Delivery): Promised<boolean>;
  /** In place of `receive`, for the other messages that Stop finds waiting. */
  receiveStopped?(receipt: Receipt): Receipt;
  /** Sees each valid call before it is judged. A call that waits through a restart comes here again. */
  beforeCall?(call: ValidCall, turn: Turn): Promised<Review | undefined>;
  /** May change the result of a call that ran. If it throws or Stop comes, the result stays as it was. */
  afterCall?(call: ValidCall, result: ToolResult, turn: Turn): Promised<ToolResult>;
  /** The model has nothing left to answer. A message that is queued here keeps the turn going. */
  beforeEnd?(turn: Turn): Promise<void>;
  /** The agent has ended for good, as a subagent does with its report. Not called when a session leaves memory. */
  dismiss?(): Promised<void>;
  /** Gives the reason, to forbid the summary. */
  beforeSummary?(wanted: PayloadOf<'summary.requested'>, turn: Turn): Promise<string | undefined>;
}

export interface Turn {
  state: AgentState;
  signal: AbortSignal;
}
