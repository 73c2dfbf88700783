// The shape of a Chat Completions request, and what each provider refuses in one.
import { z } from 'zod';
import { DATA_URL, objectIn, schemasIn } from '../wire/wire';
import { firstFault, type Invariant } from './invariant';

const text = z.looseObject({ type: z.literal('text'), text: z.string() });
const part = z.discriminatedUnion('type', [
  text,
  z.looseObject({
    type: z.literal('image_url'),
    image_url: z.looseObject({ url: z.string().regex(DATA_URL) }),
  }),
  z.looseObject({ type: z.literal('thinking'), thinking: z.array(text) }),
]);

const message = z.looseObject({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
  content: z.union([z.string(), z.array(part).min(1)]).nullish(),
  reasoning: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  reasoning_details: z
    .array(z.looseObject({ signature: z.string().nullish(), data: z.string().optional() }))
    .optional(),
  tool_call_id: z.string().optional(),
  tool_calls: z
    .array(
      z.looseObject({
        id: z.string().min(1),
        type: z.literal('function'),
        function: z.object({ name: z.string().min(1), arguments: z.string() }),
      }),
    )
    .min(1)
    .optional(),
});
export type ChatMessage = z.infer<typeof message>;

export const functionSpec = {
  name: z.string().regex(/^[\w-]{1,64}$/),
  description: z.string().optional(),
  parameters: z.looseObject({ type: z.literal('object') }),
};

export const streamOptions = z.object({
  stream_options: z.object({ include_usage: z.boolean() }).optional(),
});

export const chatBody = z.looseObject({
  ...streamOptions.shape,
  model: z.string(),
  messages: z.array(message).min(1),
  tools: z
    .array(z.object({ type: z.literal('function'), function: z.looseObject(functionSpec) }))
    .min(1)
    .max(128)
    .optional(),
  max_tokens: z.int().min(1).optional(),
  max_completion_tokens: z.int().min(1).optional(),
  stream: z.boolean().optional(),
});
export type ChatBody = z.infer<typeof chatBody>;
export type ChatRule = Invariant<ChatBody>;

export const partsOf = ({ content }: ChatMessage): z.infer<typeof part>[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

export const eachMessage = (
  name: string,
  fault: (message: ChatMessage, turn: number, all: ChatMessage[]) => string | false | undefined,
): ChatRule => ({
  name,
  check: ({ messages }) => firstFault(messages, (message, turn) => fault(message, turn, messages)),
});

export const EVERYWHERE: ChatRule[] = [
  eachMessage('every-call-has-a-result', ({ tool_calls: calls = [] }, turn, all) => {
    const answered = all.slice(turn + 1, turn + 1 + calls.length).map((next) => next.tool_call_id);
    const open = calls.map(({ id }) => id).filter((id) => !answered.includes(id));
    return (
      open.length > 0 &&
      `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${open.join(', ')}`
    );
  }),
  eachMessage('every-result-has-one-call', ({ role }, turn, all) => {
    const asker = all.findLastIndex((other, place) => place < turn && other.role !== 'tool');
    const stray = role === 'tool' && turn - asker > (all[asker]?.tool_calls?.length ?? 0);
    return stray && "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'.";
  }),
  eachMessage('content-or-calls', ({ content, tool_calls: calls }, turn) => {
    return (
      content == null &&
      !calls &&
      `Invalid value for 'messages[${turn}].content': expected a string, got null.`
    );
  }),
  eachMessage('images-come-from-the-user', (message, turn) => {
    const misplaced = message.role !== 'user' && partsOf(message).some(({ type }) => type === 'image_url');
    return (
      misplaced &&
      `Invalid 'messages[${turn}]'. Image URLs are only allowed for messages with role 'user', but this message with role '${message.role}' contains an image URL.`
    );
  }),
];

const COMMON_FIELDS =
  'model messages stream tools tool_choice parallel_tool_calls temperature top_p stop response_format max_tokens reasoning_effort';
const MESSAGE_FIELDS = 'role content name tool_calls tool_call_id';

/** Refuses any field beyond the common ones and these. Without `inMessages`, messages may hold anything. */
function knownFields(
  more: { atTop: string; inMessages?: string },
  words: (field: string, inside?: { turn: number; role: string }) => string,
): ChatRule {
  const stray = (holder: object, known: string): string | undefined =>
    Object.keys(holder).find((field) => !known.split(' ').includes(field));
  return {
    name: 'known-fields',
    check(body) {
      const field = stray(body, `${COMMON_FIELDS} ${more.atTop}`);
      if (field) return words(field);
      return firstFault(more.inMessages ? body.messages : [], (message, turn) => {
        const inner = stray(message, `${MESSAGE_FIELDS} ${more.inMessages}`);
        return inner && words(inner, { turn, role: message.role });
      });
    },
  };
}

const callIds = (name: string, fault: (id: string, path: string) => string | false): ChatRule =>
  eachMessage(name, ({ tool_calls: calls = [] }, turn) =>
    firstFault(calls, ({ id }, place) => fault(id, `messages[${turn}].tool_calls[${place}].id`)),
  );

/** OpenAI's complaint about a function's schema, in either of its formats. */
export function schemaFault({ name, parameters }: { name: string; parameters: object }): string | undefined {
  const invalid = `Invalid schema for function '${name}':`;
  if (['oneOf', 'anyOf', 'allOf', 'enum', 'not'].some((keyword) => keyword in parameters)) {
    return `${invalid} schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.`;
  }
  if (schemasIn(parameters).some(({ type, items }) => type === 'array' && !items))
    return `${invalid} array schema missing items.`;
}

export const OPENAI_RULES: ChatRule[] = [
  knownFields(
    {
      atTop:
        'max_completion_tokens stream_options store user metadata prompt_cache_key verbosity service_tier',
    },
    (field) => `Unknown parameter: '${field}'.`,
  ),
  {
    name: 'no-max-tokens',
    errorCode: 'unsupported_parameter',
    check: ({ max_tokens }) =>
      max_tokens === undefined
        ? undefined
        : "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
  },
  {
    name: 'newer-models-reason-or-call',
    check: ({ model, tools, reasoning_effort: effort }) =>
      tools && effort !== 'none' && Number.parseFloat(model.replace('gpt-', '')) >= 5.5
        ? `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`
        : undefined,
  },
  callIds('short-call-ids', (id, path) => {
    return (
      id.length > 40 &&
      `Invalid '${path}': string too long. Expected a string with maximum length 40, but got a string with length ${id.length} instead.`
    );
  }),
  {
    name: 'valid-schemas',
    check: ({ tools = [] }) => firstFault(tools, (tool) => schemaFault(tool.function)),
  },
];

export const OPENROUTER_RULES: ChatRule[] = [
  {
    name: 'reasoning-details-are-its-own',
    check: ({ messages }, { knowsSignature }) =>
      firstFault(
        messages.flatMap((message) => message.reasoning_details ?? []),
        ({ signature, data }) => {
          const sealed = signature ?? data;
          return Boolean(sealed && !knowsSignature?.(sealed)) && 'Invalid `signature` in `thinking` block';
        },
      ),
  },
];

export const OLLAMA_RULES: ChatRule[] = [
  eachMessage('arguments-are-an-object', ({ tool_calls: calls = [] }) => {
    return calls.some((call) => !objectIn(call.function.arguments)) && 'invalid tool call arguments';
  }),
];

export const DEEPSEEK_RULES: ChatRule[] = [
  eachMessage('no-developer-role', ({ role }, turn) => {
    return (
      role === 'developer' &&
      `Failed to deserialize the JSON body into the target type: messages[${turn}].role: unknown variant \`developer\``
    );
  }),
  eachMessage('thinking-goes-back-with-calls', ({ tool_calls: calls, reasoning_content: reasoning }) => {
    return (
      calls &&
      typeof reasoning !== 'string' &&
      'The `reasoning_content` in the thinking mode must be passed back to the API.'
    );
  }),
];

export const GROQ_RULES: ChatRule[] = [
  knownFields(
    {
      atTop: 'max_completion_tokens stream_options user reasoning_format include_reasoning service_tier',
      inMessages: 'reasoning',
    },
    (field, inside) => {
      const fault = `property '${field}' is unsupported`;
      if (!inside) return fault;
      const path = `'messages.${inside.turn}'`;
      return `${path} : for 'role:${inside.role}' the following must be satisfied[(${path} : ${fault})]`;
    },
  ),
];

export const MISTRAL_RULES: ChatRule[] = [
  {
    ...knownFields(
      { atTop: 'random_seed prompt_mode safe_prompt', inMessages: 'prefix' },
      (field, inside) => {
        const loc = ['body', ...(inside ? ['messages', inside.turn, inside.role] : []), field];
        return JSON.stringify({
          detail: [{ type: 'extra_forbidden', loc, msg: 'Extra inputs are not permitted' }],
        });
      },
    ),
    status: 422,
  },
  callIds('nine-character-call-ids', (id) => {
    return (
      !/^[a-z\d]{9}$/i.test(id) && `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`
    );
  }),
  eachMessage('assistant-follows-results', ({ role }, turn, all) => {
    return (
      all[turn - 1]?.role === 'tool' &&
      !['tool', 'assistant'].includes(role) &&
      `Unexpected role '${role}' after role 'tool'`
    );
  }),
  eachMessage('no-prefill', ({ role }, turn, all) => {
    return (
      turn === all.length - 1 &&
      role === 'assistant' &&
      'Expected last role User or Tool (or Assistant with prefix True) for serving but got assistant'
    );
  }),
  eachMessage('no-empty-reply', ({ role, content, tool_calls: calls }) => {
    return (
      role === 'assistant' &&
      !content &&
      !calls &&
      'Assistant message must have either content or tool_calls, but not none.'
    );
  }),
];
