// Replies that a weak model gets wrong, and what it and people are told of each.
import { isToolCall, type ReplyBlock, textOf } from '@/lib/protocol/content';
import { cutLine } from '@/lib/text/cut';
import type { ModelReply } from '@/server/model/model';
import { sendable } from './history';
import type { AgentState } from './state';
import { endingOf, type FlawedReason, isFlawed, OUT_OF_STEPS } from './stop-reasons';
import { holdsWrittenCall } from './written-calls';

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
      'You wrote a tool call as plain text, so it did not run and you have no result. Make the call again as a real tool call, with no code block and no other text around it. If you need no tool, answer in plain words.',
    remedy: 'Check that its server has tool calling switched on for this model, or choose another model.',
  },
  malformed_call: {
    did: 'sent a tool call that its endpoint could not read',
    correction:
      "Your tool call was malformed, so it did not run. Call one tool again. Use the tool's exact name, and give its input as one JSON object with the fields that the tool lists.",
    remedy: 'Send a message to try again, or choose another model.',
  },
  empty: {
    did: 'gave an empty reply',
    correction:
      'Your reply was empty: it had no text and no tool call. A call is lost unless it names one of your tools and has valid JSON. Call a tool to go on with the task, or write your answer if you are done.',
    remedy: 'Send a message to try again, or choose another model.',
  },
  repetition: {
    did: 'kept repeating the same words',
    correction:
      'Your reply repeated the same words over and over, so it was stopped and none of its tool calls ran. Do not go on with that text. Call a tool to take the next step, or give a short answer.',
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

export function flawOf({ stopReason, explanation }: ModelReply): Flaw | undefined {
  if (!isFlawed(stopReason)) return undefined;
  const flaw = FLAWS[stopReason];
  if (!explanation) return flaw;
  const said = `The endpoint said: ${cutLine(explanation, MAX_EXPLANATION_CHARS)}`;
  return { ...flaw, correction: `${flaw.correction}\n${said}`, remedy: `${flaw.remedy} ${said}` };
}
