import { TASK_SOURCE } from '@/lib/protocol/agents';
import { type InputBlock, isToolCall } from '@/lib/protocol/content';
import type { EventOf, PayloadOf, SessionEvent } from '@/lib/protocol/events';
import { contentOf, type History } from '@/server/agent/history';
import { isUnfinished } from '@/server/agent/stop-reasons';
import type { ModelMessage, ModelRequest } from '@/server/model/model';
import { measuredOnce } from '@/server/model/tokens';

/** Replies that use the API's own tools report the sum of several requests, so a ratio is believed only so far. */
const DENSITY = { min: 0.5, max: 3 };

/** The part of an agent's state that decides when its history is shortened, and what comes back afterwards. */
export interface Compaction {
  wanted?: PayloadOf<'summary.requested'>;
  /** People's latest messages: all those that one closing reply has answered, or will. */
  request: { content: InputBlock[]; answered: boolean };
  /** The endpoint's last count of tokens, over Berth's estimate of the same request. */
  density: number;
  /** The rough size of the history when a summary was last written or given up. */
  settledSize?: number;
  /** Replies since the last summary, and how many summaries in a row made room for one reply at most. */
  replies: number;
  futileSummaries: number;
  /** What last replaced the whole history. */
  replaced?: { reason: 'summarised' | 'cleared'; seq: number };
}

/** The parts of an agent's state that the size of its request follows from. */
interface Sized {
  configuration?: Pick<EventOf<'agent.configured'>, 'system' | 'tools' | 'window'>;
  compaction: Compaction;
  history: History;
}

export function noCompaction(): Compaction {
  return { request: { content: [], answered: false }, density: 1, replies: 0, futileSummaries: 0 };
}

/** The size of the agent's next request, in the endpoint's tokens. */
export function requestSize(
  { configuration, compaction, history }: Sized,
  messages = history.messages,
): number {
  return Math.round(roughSize(configuration, messages) * compaction.density);
}

/** Sees each event before the history does. */
export function applyToCompaction(state: Sized, event: SessionEvent): void {
  const { compaction } = state;
  switch (event.type) {
    case 'message.delivered': {
      const isRequest =
        event.author !== undefined || event.source === undefined || event.source === TASK_SOURCE;
      if (!isRequest || event.content?.length === 0) return;
      const { content, answered } = compaction.request;
      compaction.request = { content: [...(answered ? [] : content), ...contentOf(event)], answered: false };
      return;
    }
    case 'model.replied': {
      const { inputTokens, cacheReadTokens, cacheWriteTokens } = event.usage;
      const counted = inputTokens + cacheReadTokens + cacheWriteTokens;
      const ratio = counted / roughSize(state.configuration, state.history.messages);
      if (counted > 0) compaction.density = Math.min(Math.max(ratio, DENSITY.min), DENSITY.max);
      compaction.replies += 1;
      const goesOn = isUnfinished(event.stopReason) || event.content.some(isToolCall);
      if (!goesOn && event.stopReason !== 'interrupted') compaction.request.answered = true;
      return;
    }
    case 'agent.configured':
      if (state.configuration && state.configuration.window !== event.window)
        compaction.settledSize = undefined;
      return;
    case 'summary.requested':
      compaction.wanted = event;
      return;
    case 'summary.abandoned':
      compaction.wanted = undefined;
      compaction.settledSize = roughSize(undefined, state.history.messages);
      return;
    case 'history.reset':
      return applyReset(compaction, event);
    case 'turn.ended':
      compaction.wanted = undefined;
      compaction.futileSummaries = 0;
      return;
    default:
      return;
  }
}

function applyReset(compaction: Compaction, { reason, content, seq }: EventOf<'history.reset'>): void {
  if (reason === 'trimmed') compaction.settledSize = undefined;
  if (reason !== 'summarised' && reason !== 'cleared') return;
  if (reason === 'cleared') compaction.request = { content: [], answered: false };
  const futile = reason === 'summarised' && compaction.replies <= 1;
  compaction.futileSummaries = futile ? compaction.futileSummaries + 1 : 0;
  compaction.wanted = undefined;
  compaction.settledSize = roughSize(undefined, [{ role: 'user', content: content ?? [] }]);
  compaction.replies = 0;
  compaction.replaced = { reason, seq };
}

/** A request's size by its bytes. `Compaction.density` turns it into the endpoint's tokens. */
export function roughSize(
  configuration: Omit<ModelRequest, 'messages'> | undefined,
  messages: readonly ModelMessage[],
): number {
  return messages.reduce(
    (sum, message) => sum + measuredOnce(message),
    configuration ? measuredOnce(configuration) : 0,
  );
}
