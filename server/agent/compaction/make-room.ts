// When a history is shortened, and by which means. Sizes are shares of the model's window, or of the
// part of it that the prompt and tools leave.
import { isToolCall, textOf } from '@/lib/protocol/content';
import type { PayloadOf } from '@/lib/protocol/events';
import { cutMiddle } from '@/lib/text/cut';
import { type Agent, TurnFailure } from '@/server/agent/agent';
import type { AgentState } from '@/server/agent/state';
import type { Model, ModelError, ModelMessage, ToolResultBlock } from '@/server/model/model';
import { estimateTokens } from '@/server/model/tokens';
import { requestSize, roughSize } from './compaction';

const TRIM_FROM = 0.6;
const RESULTS_KEPT = 0.15;
const LEAST_FREED = 0.2;
/** One step's results may fill this much. More would be summarised before the model could use them. */
const ONE_STEP = 0.3;
/** The history must grow by this much before a summary is tried again. */
const LEAST_GROWTH = 0.1;
const MAX_FUTILE_SUMMARIES = 3;

/** Leaves room for the summary and its instruction. */
export function summaryThreshold(window: number): number {
  return Math.max(window * 0.8, window - 30_000);
}

export function historyRoom(state: AgentState, window: number): number {
  return Math.max(window - requestSize(state, []), window / 4);
}

/** A refusal can teach the endpoint its real window. All is then fitted to that, before anything else is tried. */
export function hasShrunk(agent: Agent, { contextTokens }: Model): boolean {
  return agent.model().contextTokens < contextTokens;
}

/** Trims the history or asks for a summary, if the next request calls for it. */
export function makeRoom(agent: Agent, window: number, lasting: string[]): void {
  const { state } = agent;
  const { compaction, history } = state;
  const rough = (share: number): number => (historyRoom(state, window) * share) / compaction.density;
  if (requestSize(state) < window * TRIM_FROM) return;

  // What stays is written to the cache again at 1.25 times the price, and what goes saves 0.1 at each step. If
  // at least as much goes as stays, that pays within twelve steps.
  const clearing = trim(state, placeholders(history.messages, rough(RESULTS_KEPT), lasting));
  const { before, after } = clearing.tokens;
  const staying = after - requestSize(state, []);
  if (before - after >= Math.max(window * LEAST_FREED, staying)) agent.record(clearing);
  if (requestSize(state) <= summaryThreshold(window)) return;

  const cuts = shortened(history.messages, rough(ONE_STEP));
  if (cuts.length > 0) agent.record(trim(state, cuts));
  if (requestSize(state) <= summaryThreshold(window)) return;

  const growth = roughSize(undefined, history.messages) - (compaction.settledSize ?? 0);
  const worthTrying = growth >= rough(LEAST_GROWTH) && (history.messages.length > 1 || before > window);
  if (worthTrying) agent.record(summaryRequest(state, 'limit'));
}

/** The API found the request too long, whatever Berth estimated. */
export function summaryAfter(
  state: AgentState,
  { code }: ModelError,
): PayloadOf<'summary.requested'> | undefined {
  const { futileSummaries, replies } = state.compaction;
  const hopeless = replies === 0 && futileSummaries > 1;
  return code === 'prompt_too_long' && !hopeless ? summaryRequest(state, 'overflow') : undefined;
}

function summaryRequest(
  { compaction }: AgentState,
  trigger: 'limit' | 'overflow',
): PayloadOf<'summary.requested'> {
  if (compaction.futileSummaries < MAX_FUTILE_SUMMARIES) return { type: 'summary.requested', trigger };
  throw new TurnFailure(
    'prompt_too_long',
    "The model's window fills again right after each summary. Shorten the instructions, or choose a model with a larger window.",
  );
}

function trim(
  state: AgentState,
  results: NewResult[],
): PayloadOf<'history.reset'> & { tokens: { before: number; after: number } } {
  const before = requestSize(state);
  const trimmed = state.history.copy();
  if (results.length > 0) trimmed.reset({ results });
  return {
    type: 'history.reset',
    reason: 'trimmed',
    results,
    tokens: { before, after: requestSize(state, trimmed.messages) },
  };
}

// The cheap ways to make room: new texts for tool results.

/** A smaller result is not worth a placeholder. */
const MIN_TOKENS = 100;

type NewResult = { callId: string; text: string };

function resultsOf(message: ModelMessage | undefined): ToolResultBlock[] {
  return message?.role === 'user' ? message.content.filter((block) => block.type === 'tool_result') : [];
}

/** Placeholders for all results but those of `lasting` tools, the last step's, and the newest that fit in `keepTokens`. */
function placeholders(messages: readonly ModelMessage[], keepTokens: number, lasting: string[]): NewResult[] {
  const calls = messages.flatMap(({ role, content }) =>
    role === 'assistant' ? content.filter(isToolCall) : [],
  );
  const names = new Map(calls.map(({ id, name }) => [id, name]));
  const unread = resultsOf(messages.at(-1));
  const cleared: NewResult[] = [];
  let newer = 0;
  for (const result of messages.flatMap(resultsOf).reverse()) {
    const tokens = estimateTokens(result);
    const name = names.get(result.tool_use_id) ?? 'tool';
    newer += tokens;
    if (newer <= keepTokens || tokens < MIN_TOKENS || unread.includes(result) || lasting.includes(name))
      continue;
    cleared.push({ callId: result.tool_use_id, text: `[This old ${name} result was removed to make room.]` });
  }
  return cleared;
}

/** Cuts the last step's results, the longest first, until together they fit in `maxTokens`. */
function shortened(messages: readonly ModelMessage[], maxTokens: number): NewResult[] {
  const sized = resultsOf(messages.at(-1))
    .map((result) => ({ result, tokens: estimateTokens(result) }))
    .sort((a, b) => a.tokens - b.tokens);
  let left = maxTokens;
  return sized.flatMap(({ result, tokens }, index) => {
    const share = left / (sized.length - index);
    left -= Math.min(tokens, share);
    if (tokens <= share) return [];
    const text = textOf(result.content);
    const kept = cutMiddle(text, Math.floor((text.length * share) / tokens));
    return [
      {
        callId: result.tool_use_id,
        text: `${kept}\n[This result was cut to fit your context window. Ask for less at a time.]`,
      },
    ];
  });
}
