import { NO_USAGE, type Usage } from '@/lib/protocol/content';
import type { EventPayload } from '@/lib/protocol/events';
import { metered } from '@/server/model/ask-once';
import { type Model, ModelError, type ModelReply } from '@/server/model/model';
import { type Agent, Stop } from './agent';
import { hasShrunk, makeRoom, summaryAfter } from './compaction/make-room';
import { buildRequest, resetAfter, resetsBefore } from './request';

/**
 * Gets the next reply, or nothing if the history has to be summarised first or the model has turned out to take less.
 * If the API rejects a block of the history, the history is reset and sent again.
 */
export async function askModel(
  agent: Agent,
  model: Model,
  lasting: string[],
  signal: AbortSignal,
): Promise<ModelReply | undefined> {
  const { state } = agent;
  agent.record(...resetsBefore(state, model));
  makeRoom(agent, model.contextTokens, lasting);
  while (!state.compaction.wanted) {
    try {
      return await meteredCall(agent, model, signal);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      if (error.code === 'prompt_too_long' && hasShrunk(agent, model)) return undefined;
      if (model.takesImages && agent.model().takesImages === false) return undefined;
      const remedy = resetAfter(state, error) ?? summaryAfter(state, error);
      if (!remedy) throw error;
      agent.record(remedy);
    }
  }
  return undefined;
}

/** Records what was billed but gave no reply. The reply's own usage is stored with the reply. */
async function meteredCall(agent: Agent, model: Model, signal: AbortSignal): Promise<ModelReply> {
  const billed: Usage[] = [];
  const meter = (usages: Usage[]): EventPayload[] => usages.map((usage) => metered(model, usage));
  let streamed = '';
  try {
    const reply = await model.reply(buildRequest(agent.state), {
      signal,
      onUsage: (usage) => billed.push(usage),
      onDelta(delta) {
        if (delta.kind === 'text') streamed += delta.text;
        agent.showReply(delta);
      },
      onRetry(retry) {
        streamed = '';
        agent.record(...meter(billed.splice(0)), { type: 'model.retrying', ...retry });
      },
    });
    agent.record(...meter(billed.slice(0, -1)));
    return reply;
  } catch (error) {
    // People have read the text that Stop cut short and may refer to it, so it stays in the history.
    const keepText = signal.reason instanceof Stop && streamed.trim() !== '';
    if (keepText) {
      agent.record({
        type: 'model.replied',
        endpoint: model.endpoint,
        endpointId: model.endpointId,
        model: model.name,
        content: [{ type: 'text', text: streamed }],
        lastingThinking: model.lastingThinking,
        stopReason: 'interrupted',
        usage: billed.pop() ?? NO_USAGE,
      });
    }
    agent.record(...meter(billed));
    throw error;
  }
}
