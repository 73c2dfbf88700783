import { isReasoning, isToolCall, type ToolSpec } from '@/lib/protocol/content';
import type { ModelProfile } from '@/lib/protocol/models';
import type { ModelMessage, ModelRequest } from '@/server/model/model';
import { BRIDGE, callNameFor, NO_THINKING, toolsFor } from './fit';

const LONG_INPUT = /^(contents?|body|new_\w+|edits|plan|code)$/;
const MIN_THINKING_BUDGET = 1024;
const MAX_THINKING_BUDGET = 16_000;

/** The JSON to send. The request is left as it was. */
export function requestBody(model: string, request: ModelRequest, profile: ModelProfile): object {
  const fitted = {
    system: request.system,
    tools: toolsFor(request.tools, profile).map((tool) => (profile.eagerInput ? eagerIfLong(tool) : tool)),
    messages: request.messages.flatMap((message) => fittedMessages(message, profile)),
  };
  const { system, tools, messages } = profile.caching ? withCacheMarks(fitted) : fitted;
  const allTools = [...tools, ...(request.serverTools ?? [])];
  return {
    model,
    max_tokens: profile.maxOutputTokens,
    stream: true,
    thinking: thinkingParameter(profile),
    system: request.system.trim() === '' ? undefined : system,
    tools: allTools.length === 0 ? undefined : allTools,
    messages,
  };
}

/** Otherwise a whole file comes in one piece, after a silence that looks like a stall. */
function eagerIfLong(tool: ToolSpec): ToolSpec & { eager_input_streaming?: true } {
  const takesText = Object.keys(tool.input_schema.properties ?? {}).some((name) => LONG_INPUT.test(name));
  return takesText ? { ...tool, eager_input_streaming: true } : tool;
}

function fittedMessages(message: ModelMessage, { thinkingBack, afterResults }: ModelProfile): ModelMessage[] {
  if (message.role === 'assistant') {
    const content = message.content.map((block) =>
      isToolCall(block) ? { ...block, name: callNameFor(block.name) } : block,
    );
    if (thinkingBack === 'never')
      return [{ ...message, content: content.filter((block) => !isReasoning(block)) }];
    if (thinkingBack !== 'required' || content.some(isReasoning) || !content.some(isToolCall))
      return [{ ...message, content }];
    return [
      { ...message, content: [{ type: 'thinking', thinking: NO_THINKING, signature: '' }, ...content] },
    ];
  }
  if (afterResults === 'together') return [message];
  // Within one message, some endpoints move the text in front of the results.
  const results = message.content.filter(({ type }) => type === 'tool_result');
  const rest = message.content.slice(results.length);
  if (results.length === 0 || rest.length === 0) return [message];
  const bridge: ModelMessage[] =
    afterResults === 'bridged' ? [{ role: 'assistant', content: [{ type: 'text', text: BRIDGE }] }] : [];
  return [{ role: 'user', content: results }, ...bridge, { role: 'user', content: rest }];
}

function thinkingParameter({ thinking, maxOutputTokens }: ModelProfile): object | undefined {
  switch (thinking) {
    case 'adaptive':
      // Without `display`, current models bill their thinking and show none of it.
      return { type: 'adaptive', display: 'summarized' };
    case 'budget': {
      const budget = Math.min(MAX_THINKING_BUDGET, Math.floor(maxOutputTokens / 2));
      return budget < MIN_THINKING_BUDGET ? undefined : { type: 'enabled', budget_tokens: budget };
    }
    case 'none':
      return undefined;
  }
}

/**
 * Uses the API's four marks: the tools, which sessions share; the system prompt; the end of this request; and
 * the end of the previous one, since the cache looks back only 20 blocks and one step can add more.
 */
function withCacheMarks({
  system,
  tools,
  messages,
}: ModelRequest): Record<'system' | 'tools' | 'messages', object[]> {
  const ends = messages.filter(({ role }) => role === 'user').slice(-2);
  return {
    tools: markLast(tools),
    system: markLast([{ type: 'text', text: system }]),
    messages: messages.map((message) =>
      ends.includes(message) ? { ...message, content: markLast(message.content) } : message,
    ),
  };
}

function markLast(blocks: object[]): object[] {
  return blocks.map((block, place) =>
    place === blocks.length - 1 ? { ...block, cache_control: { type: 'ephemeral' } } : block,
  );
}
