import { isToolCall, textOf } from '@/lib/protocol/content';
import type { Agent } from '@/server/agent/agent';
import { buildRequest } from '@/server/agent/request';
import { endingOf } from '@/server/agent/stop-reasons';
import { holdsWrittenCall } from '@/server/agent/written-calls';
import { metered, question } from '@/server/model/ask-once';
import { type Model, ModelError, type ModelRequest } from '@/server/model/model';
import { plainHistory } from './plain-history';

/** Faults that another form of the request may get past. */
const OF_THE_REQUEST = ['prompt_too_long', 'request_rejected', 'thinking_rejected', 'image_rejected'];

interface Commission {
  instruction: string;
  /** Whether the history can still be sent as it is. */
  sendable: boolean;
  /** How much of it fits in a request as plain text. */
  maxChars: number;
}

/** Asks the model for a summary, three times at most. Faults that would stop any other request too are thrown. */
export async function writeSummary(
  agent: Agent,
  model: Model,
  commission: Commission,
  signal: AbortSignal,
): Promise<{ text: string } | { failure: string }> {
  let failure = 'The model wrote no summary.';
  for (const request of requests(agent, commission)) {
    try {
      const { content, stopReason } = await model.reply(request, {
        signal,
        onUsage: (usage) => agent.record(metered(model, usage)),
        onRetry: (retry) => agent.record({ type: 'model.retrying', ...retry }),
      });
      const text = textOf(content).trim();
      const calls = content.some(isToolCall) || holdsWrittenCall(text, request.tools, '');
      if (text && endingOf(stopReason) === 'complete' && !calls) return { text };
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      failure = error.message;
      if (error.code === 'model_unavailable') break;
      if (!OF_THE_REQUEST.includes(error.code)) throw error;
    }
  }
  return { failure };
}

function* requests(
  { state }: Agent,
  { instruction, sendable, maxChars }: Commission,
): Iterable<ModelRequest> {
  if (sendable) {
    // The unchanged request with a note at its end, so that it is read from the cache.
    const history = state.history.copy();
    history.addInput([{ type: 'text', text: instruction }]);
    yield buildRequest({ ...state, history });
  }
  for (const chars of [maxChars, maxChars / 4]) {
    const history = plainHistory(state.history.messages, chars);
    yield question({
      text: `You are a coding agent. This is your conversation with a user, with long parts cut.\n\n<conversation>\n${history}\n</conversation>\n\n${instruction}`,
    });
  }
}
