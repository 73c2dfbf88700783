// OpenAI's Chat Completions, and the ways in which those who imitate it differ.
import { randomBytes } from 'node:crypto';
import {
  type ChatBody,
  chatBody,
  type ChatMessage,
  type ChatRule,
  eachMessage,
  EVERYWHERE,
  partsOf,
  streamOptions,
} from '../invariants/chat';
import { firstBroken, misshapen } from '../invariants/invariant';
import type { Block, BlockOf, Message, RequestBody } from '../request-body';
import {
  type Asked,
  data,
  type Encoder,
  imageAt,
  newId,
  objectIn,
  textBlock,
  wholePrompt,
  type Wire,
} from './wire';

export interface Dialect {
  /** The field in which reasoning comes, and in which it is read when it goes back. Default: it stays hidden. */
  reasoning?: 'reasoning' | 'reasoning_content' | 'reasoning_details' | 'content';
  /** Otherwise usage comes only when `stream_options` asks for it. */
  alwaysCounts?: boolean;
  /** A call comes in one chunk. */
  wholeCalls?: boolean;
  callId?: () => string;
  /** `max_completion_tokens` means nothing to it. */
  onlyMaxTokens?: boolean;
  /** What the stream starts with. */
  preamble?: string;
  rules?: ChatRule[];
}

export const nineCharacters = (): string => randomBytes(5).toString('hex').slice(1);

function asMessage(message: ChatMessage, { reasoning }: Dialect): Message {
  const shown = partsOf(message).flatMap((part): BlockOf<'text' | 'image'>[] => {
    if (part.type === 'thinking') return [];
    return [part.type === 'text' ? textBlock(part.text) : imageAt(part.image_url.url)];
  });
  if (message.role === 'tool') {
    return {
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: message.tool_call_id ?? '', content: shown }],
    };
  }
  if (message.role !== 'assistant')
    return { role: message.role === 'user' ? 'user' : 'system', content: shown };

  const inContent = partsOf(message).flatMap((part) => (part.type === 'thinking' ? part.thinking : []));
  const thinking = {
    reasoning: message.reasoning,
    reasoning_content: message.reasoning_content,
    reasoning_details:
      message.reasoning_details?.map(({ text }) => (typeof text === 'string' ? text : '')).join('') ??
      message.reasoning,
    content: inContent.map(({ text }) => text).join(''),
    hidden: '',
  }[reasoning ?? 'hidden'];
  const calls = (message.tool_calls ?? []).map(({ id, function: { name, arguments: json } }): Block => {
    return { type: 'tool_use', id, name, input: objectIn(json) ?? {} };
  });
  const thoughts: Block[] = thinking ? [{ type: 'thinking', thinking }] : [];
  return { role: 'assistant', content: [...thoughts, ...shown, ...calls] };
}

function asRequest(body: ChatBody, dialect: Dialect): RequestBody {
  const messages = body.messages.map((message) => asMessage(message, dialect));
  const system = messages[0]?.role === 'system' ? messages.shift()?.content : [];
  return {
    model: body.model,
    max_tokens: body.max_tokens ?? (dialect.onlyMaxTokens ? 0 : (body.max_completion_tokens ?? 0)),
    stream: body.stream,
    system: system?.filter((block) => block.type === 'text') ?? [],
    tools: (body.tools ?? []).map(({ function: { name, description, parameters } }) => ({
      name,
      description,
      input_schema: parameters,
    })),
    messages,
  };
}

const FINISH_REASONS: Record<string, string> = {
  end_turn: 'stop',
  tool_use: 'tool_calls',
  max_tokens: 'length',
  refusal: 'content_filter',
};

function chatEncoder(asked: Asked, dialect: Dialect): Encoder {
  const { reasoning, callId = () => newId('call') } = dialect;
  const head = {
    id: newId('chatcmpl'),
    object: 'chat.completion.chunk',
    created: 1,
    model: asked.body.model,
  };
  const chunk = (delta: object, finish_reason: string | null = null, usage?: object): string =>
    data({ ...head, choices: [{ index: 0, delta, finish_reason }], usage });
  let [calls, thoughts] = [0, 0];

  function thinking(pieces: string[]): object[] {
    if (reasoning === undefined) return [];
    if (reasoning === 'content')
      return pieces.map((text) => ({ content: [{ type: 'thinking', thinking: [textBlock(text)] }] }));
    if (reasoning !== 'reasoning_details') return pieces.map((text) => ({ [reasoning]: text }));
    const detail = { type: 'reasoning.text', format: 'anthropic-claude-v1', index: thoughts++ };
    return [
      ...pieces.map((text) => ({ content: '', reasoning: text, reasoning_details: [{ ...detail, text }] })),
      { content: '', reasoning: null, reasoning_details: [{ ...detail, signature: asked.seal() }] },
    ];
  }

  function deltasOf(...[part, pieces]: Parameters<Encoder['block']>): object[] {
    if (part.kind === 'text') return pieces.map((content) => ({ content }));
    if (part.kind === 'thinking') return thinking(pieces);
    if (part.kind !== 'call') return [];
    const index = calls++;
    const id = part.id === null ? undefined : (part.id ?? callId());
    const first = {
      index,
      id,
      type: 'function',
      function: { name: part.name, arguments: dialect.wholeCalls ? part.json : '' },
    };
    const rest = dialect.wholeCalls ? [] : pieces.map((json) => ({ index, function: { arguments: json } }));
    return [first, ...rest].map((call) => ({ tool_calls: [call] }));
  }

  return {
    start: () => [(dialect.preamble ?? '') + chunk({ role: 'assistant', content: '' })],
    block: (part, pieces) => ({ deltas: deltasOf(part, pieces).map((delta) => chunk(delta)) }),
    fail: ({ status, message }) => [data({ error: { code: status === 529 ? 503 : status, message } })],
    end({ stopReason }, outputTokens) {
      const cached = asked.usage.cache_read_input_tokens;
      const usage = {
        prompt_tokens: wholePrompt(asked),
        completion_tokens: outputTokens,
        total_tokens: wholePrompt(asked) + outputTokens,
        prompt_tokens_details: cached > 0 ? { cached_tokens: cached } : undefined,
      };
      const wanted = streamOptions.parse(asked.raw).stream_options?.include_usage && !dialect.alwaysCounts;
      return [
        chunk({}, FINISH_REASONS[stopReason] ?? stopReason, dialect.alwaysCounts ? usage : undefined),
        ...(wanted ? [data({ ...head, choices: [], usage })] : []),
        'data: [DONE]\n\n',
      ];
    },
  };
}

export function chatWire(dialect: Dialect): Wire {
  const thinkingInContent = eachMessage('known-parts', (message, turn) => {
    const foreign =
      dialect.reasoning !== 'content' && partsOf(message).some(({ type }) => type === 'thinking');
    return (
      foreign &&
      `Invalid 'messages[${turn}]'. Content blocks are expected to be either text or image_url type.`
    );
  });
  const rules = [...(dialect.rules ?? []), ...EVERYWHERE, thinkingInContent];
  return {
    api: 'openai-chat',
    route: /^\/chat\/completions$/,
    read(raw, endpoint) {
      const { data: body, error } = chatBody.safeParse(raw);
      return body ? (firstBroken(rules, body, endpoint) ?? asRequest(body, dialect)) : misshapen(error);
    },
    encoder: (asked) => chatEncoder(asked, dialect),
  };
}
