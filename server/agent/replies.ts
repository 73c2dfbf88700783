import { isReasoning, isToolCall, type ReplyBlock } from '@/lib/protocol/content';
import type { EventPayload } from '@/lib/protocol/events';
import { wellFormedJson } from '@/lib/text/well-formed';
import { hasInvalidInput, INVALID_INPUT, type Model, type ModelReply } from '@/server/model/model';
import { TurnFailure } from './agent';
import { sendable } from './history';
import type { AgentState } from './state';
import { endingOf } from './stop-reasons';

const MAX_UNFINISHED = { paused: 10, other: 4 };

/** The events that a reply leaves: what of it joins the history, and what the model and people are told. */
export function replyEvents(state: AgentState, model: Model, reply: ModelReply): EventPayload[] {
  const { stopReason, usage } = reply;
  const content = sendable(mended(keptBlocks(reply), state.callIds));
  const { endpoint, endpointId, name, lastingThinking } = model;
  const events: EventPayload[] = [
    { type: 'model.replied', endpoint, endpointId, model: name, content, lastingThinking, stopReason, usage },
  ];
  const ending = endingOf(stopReason);
  if (ending === 'cut') {
    const text = 'The reply was cut off, so the agent was asked to go on.';
    events.push({ type: 'notice.posted', level: 'info', text });
  }
  if (ending === 'overflowed') events.push({ type: 'summary.requested', trigger: 'overflow' });
  if (ending === 'complete' && content.length === 0) {
    events.push({ type: 'notice.posted', level: 'info', text: 'The model ended its turn without a reply.' });
  }
  return events;
}

function keptBlocks(reply: ModelReply): ReplyBlock[] {
  // Berth keeps the whole history itself, and the API takes a summary of its own back only under a beta.
  const blocks = reply.content.filter(({ type }) => type !== 'compaction');
  switch (endingOf(reply.stopReason)) {
    case 'complete':
    case 'paused':
      return blocks;
    case 'cut':
    case 'overflowed': {
      const firstCall = blocks.findIndex(({ type }) => type.endsWith('tool_use'));
      return firstCall === -1 ? blocks : blocks.slice(0, firstCall);
    }
    case 'void':
    case 'refused':
      return [];
  }
}

/** Some endpoints number their calls from zero in every reply, or give them ids that others refuse. */
function withValidCalls(blocks: ReplyBlock[], earlierIds: ReadonlySet<string>): ReplyBlock[] {
  const taken = new Set<string>();
  return blocks.map((block) => {
    if (!isToolCall(block)) return block;
    const base = block.id.replace(/[^\w-]/g, '_') || 'call';
    let id = base;
    for (let copy = 2; earlierIds.has(id) || taken.has(id); copy++) id = `${base}_${copy}`;
    taken.add(id);
    const isObject = typeof block.input === 'object' && block.input !== null && !Array.isArray(block.input);
    const input = isObject ? block.input : { [INVALID_INPUT]: JSON.stringify(block.input ?? null) };
    return { ...block, id, input };
  });
}

/** Thinking is bound to what came before it, so none is kept from the first block that had to be mended. */
function mended(blocks: ReplyBlock[], earlierIds: ReadonlySet<string>): ReplyBlock[] {
  let changed = false;
  return withValidCalls(blocks, earlierIds).filter((block, index) => {
    changed ||= wellFormedJson(block) !== JSON.stringify(blocks[index]);
    changed ||= isToolCall(block) && hasInvalidInput(block);
    return !(changed && isReasoning(block));
  });
}

/** Ends the turn after a reply from which it cannot go on. */
export function throwIfFinal(
  { unfinishedReplies }: AgentState,
  { stopReason, explanation }: ModelReply,
): void {
  const ending = endingOf(stopReason);
  if (ending === 'refused') {
    throw new TurnFailure('refused', `The model declined to answer. ${explanation ?? ''}`.trim());
  }
  if (unfinishedReplies >= MAX_UNFINISHED[ending === 'paused' ? 'paused' : 'other']) {
    const message = `The model left ${unfinishedReplies} replies in a row unfinished (${stopReason}).`;
    throw new TurnFailure('unfinished_replies', message);
  }
}
