import type { EventPayload } from '@/lib/protocol/events';
import type { Gate } from '@/server/permissions/gate';
import type { Opinion } from '@/server/permissions/opinion';
import type { FileViews } from './file-views';
import type { AgentSandbox, Tool, ToolResult } from './tool';

/** A call whose input its tool has accepted. */
export interface ValidCall {
  callId: string;
  tool: Tool;
  input: unknown;
}

/** What a feature makes of a call before it is judged. */
export interface Review {
  /** It is validated again, and is what gets judged, shown and run. `by` completes "rewritten by". */
  rewrite?: { input: unknown; by: string };
  opinion?: Opinion;
}

/** One agent's tools, and the place where they work. */
export interface ToolRunner {
  sessionId: string;
  agentId: string;
  tools: readonly Tool[];
  sandbox: AgentSandbox;
  root: string;
  /** Read anew for each call, since the one before may have changed it. */
  state: { readonly cwd: string; readonly seen: ReadonlyMap<string, string>; readonly views?: FileViews };
  gate: Gate;
  /** The agent that a call handed its work to, before a restart. */
  delegateOf?(callId: string): string | undefined;
  beforeCall?(call: ValidCall, signal: AbortSignal): Promise<Review>;
  /** Sees the result of each call that ran, before it is capped and stored. */
  afterCall?(call: ValidCall, result: ToolResult, signal: AbortSignal): Promise<ToolResult>;
  record(...events: EventPayload[]): void;
  /** The same, perhaps a moment later, which is cheaper. It is not done if the signal aborts first. */
  recordSoon(events: EventPayload[], signal?: AbortSignal): Promise<void>;
  show(callId: string, text: string): void;
}
