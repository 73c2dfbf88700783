import type { InputBlock, ReplyBlock, ToolCall, ToolSpec, Usage } from '@/lib/protocol/content';
import type { PayloadOf } from '@/lib/protocol/events';
import type { ReplyDelta } from '@/lib/protocol/frames';

export type ToolResultBlock = {
  type: 'tool_result';
  tool_use_id: string;
  content: InputBlock[];
  is_error?: true;
};

export type ModelMessage =
  { role: 'user'; content: (InputBlock | ToolResultBlock)[] } | { role: 'assistant'; content: ReplyBlock[] };

/** A valid conversation. The model adds what depends on the endpoint: limits, thinking and cache marks. */
export interface ModelRequest {
  system: string;
  tools: ToolSpec[];
  /** Tools that the API runs itself, as it spells them. */
  serverTools?: object[];
  messages: ModelMessage[];
}

export interface ModelReply {
  /** As the API sent it. A tool call whose input is not whole JSON has `{ [INVALID_INPUT]: text }`. */
  content: ReplyBlock[];
  stopReason: string;
  /** The API's explanation of a refusal. */
  explanation?: string;
  usage: Usage;
}

export const INVALID_INPUT = 'invalid_json';

export function hasInvalidInput({ input }: ToolCall): boolean {
  return typeof input === 'object' && input !== null && INVALID_INPUT in input;
}

export interface ReplyOptions {
  signal: AbortSignal;
  /** A passing fault then ends the call like any other. */
  once?: boolean;
  /** Called before anything is sent, also for a retry. What it throws ends the call. */
  beforeAttempt?: () => void;
  onDelta?: (delta: ReplyDelta) => void;
  /** Gets the calls' inputs as they are written, which people are not shown. */
  onInput?: (json: string) => void;
  /** Called before the wait. Deltas sent so far are void. What it throws ends the call. */
  onRetry?: (retry: Omit<PayloadOf<'model.retrying'>, 'type'>) => void;
  /** Called once for every attempt that the endpoint billed, also one that was cut or stopped. */
  onUsage?: (usage: Usage) => void;
}

/** One model at one endpoint. */
export interface Model {
  /** The base URL, and any API but Messages. Thinking means nothing to another endpoint. */
  readonly endpoint: string;
  readonly endpointId?: string;
  readonly name: string;
  readonly contextTokens: number;
  /** Why it cannot be called at all. Its window then means nothing. */
  readonly unusable?: ModelError;
  /** Its thinking is not bound to the history before it, and so outlasts an edit. */
  readonly lastingThinking?: boolean;
  readonly takesImages?: boolean;
  /** False where a side request holds the agent up, and makes the server read the whole prompt again. */
  readonly parallel?: boolean;
  /** Whether its API can run tools of its own. */
  readonly serverTools?: boolean;
  /** A sentence, for a server whose window is its owner's to set. */
  readonly raiseWindow?: string;
  /** Asks the endpoint for its window and the like, if that is due. A model that is taken after it has them. */
  prepare?(signal: AbortSignal): Promise<void>;
  /** Retries passing faults. Rejects with a `ModelError`, or the signal's reason. */
  reply(request: ModelRequest, options: ReplyOptions): Promise<ModelReply>;
}

export type ModelErrorCode =
  | 'no_model_key'
  | 'model_key_rejected'
  | 'model_unreachable'
  | 'model_unavailable'
  | 'model_not_found'
  | 'endpoint_deleted'
  | 'endpoint_forbidden'
  | 'no_authority'
  | 'session_cap'
  | 'monthly_cap'
  | 'spend_cap'
  | 'prompt_too_long'
  | 'window_too_small'
  | 'thinking_rejected'
  | 'image_rejected'
  | 'no_tool_calls'
  | 'malformed_call'
  | 'request_rejected';

/** The model gave no reply. The message names the cause and the remedy, and never holds a key. */
export class ModelError extends Error {
  constructor(
    readonly code: ModelErrorCode,
    message: string,
  ) {
    super(message);
  }
}
