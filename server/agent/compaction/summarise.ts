import { type InputBlock, isText, isToolCall, type ReplyBlock, textOf } from '@/lib/protocol/content';
import type { EventPayload, PayloadOf } from '@/lib/protocol/events';
import { cutMiddle } from '@/lib/text/cut';
import { type Agent, TurnFailure } from '@/server/agent/agent';
import { configure, usableModel } from '@/server/agent/configure';
import { listTodos, systemReminder } from '@/server/agent/reminders';
import { buildRequest, resetsBefore } from '@/server/agent/request';
import type { AgentState } from '@/server/agent/state';
import { endingOf } from '@/server/agent/stop-reasons';
import { holdsWrittenCall } from '@/server/agent/written-calls';
import { metered, question } from '@/server/model/ask-once';
import {
  type Model,
  ModelError,
  type ModelMessage,
  type ModelRequest,
  type ToolResultBlock,
} from '@/server/model/model';
import { CHARACTERS_PER_TOKEN, estimateTokens } from '@/server/model/tokens';
import { prompt } from '@/server/platform/prompts';
import { requestSize } from './compaction';
import { hasShrunk, historyRoom } from './make-room';

/** Shares of what the prompt and tools leave of the window. */
const MAX_SUMMARY = 0.15;
const MAX_REQUEST = 0.4;
/** Shares of the window. */
const MAX_PLAIN_HISTORY = 0.7;
const MAX_SENDABLE = 0.93;
const MAX_WORDS = 2000;
const TOKENS_PER_WORD = 1.5;

/** Replaces the history with a summary, or records why it stays. */
export async function summarise(
  agent: Agent,
  wanted: PayloadOf<'summary.requested'>,
  signal: AbortSignal,
): Promise<void> {
  const { state } = agent;
  const { trigger, focus } = wanted;
  const abandon = (reason: string): void => agent.record({ type: 'summary.abandoned', reason });
  const chosen = trigger === 'agent' || trigger === 'person';
  if (chosen && state.history.messages.length < 2) return abandon('There is nothing new to summarise.');

  const model = await usableModel(agent, signal);
  await configure(agent, model, signal);
  const objection = await agent.beforeSummary(wanted, signal);
  if (objection && trigger !== 'overflow') return abandon(objection);
  if (objection)
    throw new TurnFailure('prompt_too_long', `The conversation is too long to send. ${objection}`);

  agent.record(...resetsBefore(state, model));
  const before = requestSize(state);
  // A refusal shows that the window is smaller than this request, whatever the settings say.
  const window = trigger === 'overflow' ? Math.min(model.contextTokens, before) : model.contextTokens;
  const room = historyRoom(state, window);
  const fits = before < window * MAX_SENDABLE;

  const words = Math.min(MAX_WORDS, Math.ceil((room * MAX_SUMMARY) / 300) * 100);
  const instruction = prompt('summary', {
    words,
    focus: focus ? `Take special care to keep this: ${focus}` : '',
  });
  const withSummary = before + estimateTokens([instruction]) + words * TOKENS_PER_WORD;
  const task = {
    instruction,
    sendable: fits && withSummary < window && state.history.takesText,
    maxChars: charsIn(state, window * MAX_PLAIN_HISTORY),
  };
  const written = await writeSummary(agent, model, task, signal);
  // The summary is still wanted, so the loop comes here again.
  if ('failure' in written && hasShrunk(agent, model)) return;
  if ('failure' in written && fits) return abandon(written.failure);

  const excerpt = 'failure' in written;
  const maxChars = charsIn(state, room * MAX_SUMMARY);
  const text = excerpt ? plainHistory(state.history.messages, maxChars) : written.text;
  const request = fitted(state, room * MAX_REQUEST);
  const shown = cutMiddle(text, maxChars);
  const content = [
    excerpt
      ? note(
          'excerpt',
          'The conversation so far was too long and could not be summarised, so it was replaced by this ' +
            `excerpt. Check the state of the workspace before you repeat anything.\n\n${shown}`,
        )
      : note(
          'summary',
          `The conversation so far was replaced by this summary, which you wrote. Read a file again before you rely on its exact text.\n\n${shown}`,
        ),
    ...(state.todos.length > 0 ? [note('todos', `Your todo list:\n\n${listTodos(state.todos)}`)] : []),
    ...(request.content.length > 0
      ? [note('request', "The user's latest request follows, word for word."), ...request.content]
      : []),
    state.awaitsReply
      ? note(
          'go-on',
          'Carry on from where you were, and do not repeat what is done. If everything is done, give your closing report.',
        )
      : note('wait', 'That is all in the past. Do not take it up again unless a later message calls for it.'),
  ];
  const tokens = { before, after: requestSize(state, [{ role: 'user', content }]) };
  agent.record(
    { type: 'history.reset', reason: 'summarised', content, summary: { text, trigger, excerpt }, tokens },
    ...request.notices,
  );
}

function note(kind: string, text: string): InputBlock {
  return { type: 'text', text: systemReminder(kind, text).text };
}

/** How many characters like the history's make this many tokens. */
function charsIn({ history, compaction }: AgentState, tokens: number): number {
  const sample = plainHistory(history.messages, 100_000) || ' ';
  const bytesEach = Buffer.byteLength(JSON.stringify(sample)) / sample.length;
  return Math.floor((tokens * CHARACTERS_PER_TOKEN) / bytesEach / compaction.density);
}

/** The latest request word for word, unless it alone would crowd the window. */
function fitted(
  { compaction }: AgentState,
  maxTokens: number,
): { content: InputBlock[]; notices: EventPayload[] } {
  const { request, density } = compaction;
  if (estimateTokens(request.content) * density <= maxTokens)
    return { content: request.content, notices: [] };
  const text = request.content.map((block) => (block.type === 'text' ? block.text : '[image]')).join('\n\n');
  const share = maxTokens / (estimateTokens([text]) * density);
  const warning =
    "The request is too long for the model's window, so the agent now has only part of it. Put long text in a file.";
  return {
    content: [{ type: 'text', text: cutMiddle(text, Math.floor(text.length * share)) }],
    notices: [{ type: 'notice.posted', level: 'warning', text: warning }],
  };
}

/** Faults that another form of the request may get past. */
const OF_THE_REQUEST = ['prompt_too_long', 'request_rejected', 'thinking_rejected', 'image_rejected'];

interface SummaryTask {
  instruction: string;
  /** Whether the history can still be sent as it is. */
  sendable: boolean;
  /** How much of it fits in a request as plain text. */
  maxChars: number;
}

/** Asks the model for a summary, three times at most. Faults that would stop any other request too are thrown. */
async function writeSummary(
  agent: Agent,
  model: Model,
  task: SummaryTask,
  signal: AbortSignal,
): Promise<{ text: string } | { failure: string }> {
  let failure = 'The model wrote no summary.';
  for (const request of requests(agent, task)) {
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
  { instruction, sendable, maxChars }: SummaryTask,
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
      text:
        'You are a coding agent. This is your conversation with a user, with long parts cut.\n\n' +
        `<conversation>\n${history}\n</conversation>\n\n${instruction}`,
    });
  }
}

/** Each is tried in turn as the length of a call or a result, until the whole fits. */
const BLOCK_CHARS = [8000, 2000, 500, 150];

/** The history as text of at most `maxChars`. Calls and results give way before what was said. */
function plainHistory(messages: readonly ModelMessage[], maxChars: number): string {
  let text = '';
  for (const blockChars of BLOCK_CHARS) {
    text = messages.flatMap((message) => linesOf(message, blockChars)).join('\n\n');
    if (text.length <= maxChars) break;
  }
  return cutMiddle(text, maxChars);
}

function linesOf(message: ModelMessage, blockChars: number): string[] {
  const said = (block: ReplyBlock): string[] => {
    if (isText(block)) return [`${message.role === 'user' ? 'User' : 'Agent'}: ${block.text}`];
    return isToolCall(block)
      ? [`Call: ${block.name} ${cutMiddle(JSON.stringify(block.input), blockChars)}`]
      : [];
  };
  const returned = ({ is_error, content }: ToolResultBlock): string =>
    `${is_error ? 'Error' : 'Result'}: ${cutMiddle(textOf(content), blockChars)}`;
  return message.role === 'assistant'
    ? message.content.flatMap(said)
    : message.content.flatMap((block) => (block.type === 'tool_result' ? [returned(block)] : said(block)));
}
