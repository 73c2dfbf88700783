// The cheap ways to make room: new texts for tool results.
import { isToolCall, textOf } from '@/lib/protocol/content';
import { cutMiddle } from '@/lib/text/cut';
import type { ModelMessage, ToolResultBlock } from '@/server/model/model';
import { estimateTokens } from '@/server/model/tokens';

/** A smaller result is not worth a placeholder. */
const MIN_TOKENS = 100;
/** What these return is instructions or decisions, which calling them again would not bring back. */
const LASTING = ['Agent', 'AskUserQuestion', 'ExitPlanMode', 'Skill'];

export type NewResult = { callId: string; text: string };

function resultsOf(message: ModelMessage | undefined): ToolResultBlock[] {
  return message?.role === 'user' ? message.content.filter((block) => block.type === 'tool_result') : [];
}

/** Placeholders for all results but the last step's and the newest that fit in `keepTokens`. */
export function placeholders(messages: readonly ModelMessage[], keepTokens: number): NewResult[] {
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
    if (newer <= keepTokens || tokens < MIN_TOKENS || unread.includes(result) || LASTING.includes(name))
      continue;
    cleared.push({ callId: result.tool_use_id, text: `[This old ${name} result was removed to make room.]` });
  }
  return cleared;
}

/** Cuts the last step's results, the longest first, until together they fit in `maxTokens`. */
export function shortened(messages: readonly ModelMessage[], maxTokens: number): NewResult[] {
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
        text: `${kept}\n${'[This result was cut to fit your context window. Ask for less at a time.]'}`,
      },
    ];
  });
}
