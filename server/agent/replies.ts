import { isReasoning, isToolCall, type ReplyBlock, textOf } from '@/lib/protocol/content';
import type { EventPayload } from '@/lib/protocol/events';
import { cutLine } from '@/lib/text/cut';
import { wellFormedJson } from '@/lib/text/well-formed';
import { hasInvalidInput, INVALID_INPUT, type Model, type ModelReply } from '@/server/model/model';
import { sameTool } from '@/server/tools/names';
import { TurnFailure } from './agent';
import { sendable } from './history';
import { systemReminder } from './reminders';
import type { AgentState } from './state';
import { endingOf, type FlawedReason, isFlawed, OUT_OF_STEPS } from './stop-reasons';
import { holdsWrittenCall } from './written-calls';

const MAX_UNFINISHED = { paused: 10, other: 4 };

/** The events that a reply leaves: what of it joins the history, and what the model and people are told. */
export function replyEvents(state: AgentState, model: Model, reply: ModelReply): EventPayload[] {
  const { stopReason, usage } = reply;
  const content = sendable(mended(keptBlocks(reply), state));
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
  const flaw = flawOf(reply);
  if (flaw && state.unfinishedReplies + 1 < MAX_UNFINISHED.other) {
    const text = `The model ${flaw.did}, so it was asked to try again.`;
    events.push(
      { type: 'notice.posted', level: 'info', text },
      systemReminder('correction', flaw.correction),
    );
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
    case 'flawed':
    case 'overflowed': {
      const firstCall = blocks.findIndex(({ type }) => type.endsWith('tool_use'));
      return firstCall === -1 ? blocks : blocks.slice(0, firstCall);
    }
    case 'void':
    case 'refused':
      return [];
  }
}

/**
 * Some endpoints number their calls from zero in every reply, or give them ids that others refuse. Some models
 * misspell a tool's name.
 */
function withValidCalls(blocks: ReplyBlock[], { callIds, configuration }: AgentState): ReplyBlock[] {
  const offered = configuration?.tools.map(({ name }) => name) ?? [];
  const taken = new Set<string>();
  return blocks.map((block) => {
    if (!isToolCall(block)) return block;
    const base = block.id.replace(/[^\w-]/g, '_') || 'call';
    let id = base;
    for (let copy = 2; callIds.has(id) || taken.has(id); copy++) id = `${base}_${copy}`;
    taken.add(id);
    const isObject = typeof block.input === 'object' && block.input !== null && !Array.isArray(block.input);
    const input = isObject ? block.input : { [INVALID_INPUT]: JSON.stringify(block.input ?? null) };
    return { ...block, id, name: sameTool(block.name, offered) ?? block.name, input };
  });
}

/** Thinking is bound to what came before it, so none is kept from the first block that had to be mended. */
function mended(blocks: ReplyBlock[], state: AgentState): ReplyBlock[] {
  let changed = false;
  return withValidCalls(blocks, state).filter((block, index) => {
    changed ||= wellFormedJson(block) !== JSON.stringify(blocks[index]);
    changed ||= isToolCall(block) && hasInvalidInput(block);
    return !(changed && isReasoning(block));
  });
}

/** Ends the turn after a reply from which it cannot go on. */
export function throwIfFinal({ unfinishedReplies }: AgentState, reply: ModelReply): void {
  const { stopReason, explanation } = reply;
  const ending = endingOf(stopReason);
  if (ending === 'refused') {
    throw new TurnFailure('refused', `The model declined to answer. ${explanation ?? ''}`.trim());
  }
  if (unfinishedReplies >= MAX_UNFINISHED[ending === 'paused' ? 'paused' : 'other']) {
    const flaw = flawOf(reply);
    if (flaw) {
      const cause = `The model ${flaw.did}, and ${unfinishedReplies} replies in a row were of no use.`;
      throw new TurnFailure(stopReason, `${cause} ${flaw.remedy}`);
    }
    const message = `The model left ${unfinishedReplies} replies in a row unfinished (${stopReason}).`;
    throw new TurnFailure('unfinished_replies', message);
  }
}

// Replies that a weak model gets wrong, and what it and people are told of each.

const MAX_EXPLANATION_CHARS = 500;

interface Flaw {
  /** Completes "The model". */
  did: string;
  correction: string;
  remedy: string;
}

const FLAWS: Record<FlawedReason, Flaw> = {
  call_as_text: {
    did: 'wrote a tool call as plain text',
    correction:
      'You wrote a tool call as plain text, so it did not run and you have no result. ' +
      'Make the call again as a real tool call, with no code block and no other text around it. ' +
      'If you need no tool, answer in plain words.',
    remedy: 'Check that its server has tool calling switched on for this model, or choose another model.',
  },
  malformed_call: {
    did: 'sent a tool call that its endpoint could not read',
    correction:
      "Your tool call was malformed, so it did not run. Call one tool again. Use the tool's exact name, " +
      'and give its input as one JSON object with the fields that the tool lists.',
    remedy: 'Send a message to try again, or choose another model.',
  },
  empty: {
    did: 'gave an empty reply',
    correction:
      'Your reply was empty: it had no text and no tool call. A call is lost unless it names one of your ' +
      'tools and has valid JSON. Call a tool to go on with the task, or write your answer if you are done.',
    remedy: 'Send a message to try again, or choose another model.',
  },
  repetition: {
    did: 'kept repeating the same words',
    correction:
      'Your reply repeated the same words over and over, so it was stopped and none of its tool calls ran. ' +
      'Do not go on with that text. Call a tool to take the next step, or give a short answer.',
    remedy: 'Send /clear and ask in other words, or choose another model.',
  },
};

/** The reply, with Berth's own stop reason if it ended normally and is of no use. */
export function judged({ configuration, compaction }: AgentState, reply: ModelReply): ModelReply {
  const { stopReason, content } = reply;
  if (endingOf(stopReason) !== 'complete' || stopReason === OUT_OF_STEPS || content.some(isToolCall))
    return reply;
  const said: ReplyBlock[] = sendable(content);
  if (said.length === 0) return { ...reply, stopReason: 'empty' };
  const written = holdsWrittenCall(
    textOf(said),
    configuration?.tools ?? [],
    textOf(compaction.request.content),
  );
  return written ? { ...reply, stopReason: 'call_as_text' } : reply;
}

function flawOf({ stopReason, explanation }: ModelReply): Flaw | undefined {
  if (!isFlawed(stopReason)) return undefined;
  const flaw = FLAWS[stopReason];
  if (!explanation) return flaw;
  const said = `The endpoint said: ${cutLine(explanation, MAX_EXPLANATION_CHARS)}`;
  return { ...flaw, correction: `${flaw.correction}\n${said}`, remedy: `${flaw.remedy} ${said}` };
}
