// OpenAI's Responses API. The server stores nothing, so a request must hold its whole history.
import { z } from 'zod';
import { functionSpec, schemaFault } from '../invariants/chat';
import { firstBroken, firstFault, type Invariant, misshapen } from '../invariants/invariant';
import type { BlockOf, Message, RequestBody } from '../request-body';
import {
  type Asked,
  DATA_URL,
  type Encoder,
  event,
  imageAt,
  newId,
  objectIn,
  textBlock,
  wholePrompt,
  type Wire,
} from './wire';

const given = z.union([
  z.string(),
  z.array(
    z.discriminatedUnion('type', [
      z.object({ type: z.literal('input_text'), text: z.string() }),
      z.object({ type: z.literal('input_image'), image_url: z.string().regex(DATA_URL) }),
    ]),
  ),
]);
const said = z.union([z.string(), z.array(z.object({ type: z.literal('output_text'), text: z.string() }))]);
const callId = z.string().min(1).max(64);
const asMessageItem = {
  type: z.literal('message').default('message'),
  id: z.string().startsWith('msg').nullish(),
};

const item = z.union([
  z.strictObject({ ...asMessageItem, role: z.enum(['system', 'developer', 'user']), content: given }),
  z.looseObject({ ...asMessageItem, role: z.literal('assistant'), content: said }),
  z.looseObject({
    type: z.literal('function_call'),
    id: z.string().startsWith('fc').nullish(),
    call_id: callId,
    name: functionSpec.name,
    arguments: z.string(),
  }),
  z.looseObject({ type: z.literal('function_call_output'), call_id: callId, output: given }),
  z.looseObject({
    type: z.literal('reasoning'),
    id: z.string().startsWith('rs').optional(),
    encrypted_content: z.string().nullish(),
    summary: z.array(z.object({ type: z.literal('summary_text'), text: z.string() })),
  }),
  z.object({ type: z.literal('item_reference'), id: z.string() }),
]);
type Item = z.infer<typeof item>;

const wishes = z.object({
  include: z.array(z.string()).optional(),
  reasoning: z.looseObject({ summary: z.string().nullish() }).optional(),
});

const responsesBody = z.strictObject({
  ...wishes.shape,
  model: z.string(),
  instructions: z.string().nullish(),
  input: z.array(item).min(1),
  tools: z.array(z.looseObject({ type: z.literal('function'), ...functionSpec })).default([]),
  max_output_tokens: z.int().min(16).optional(),
  stream: z.boolean().optional(),
  store: z.boolean().optional(),
  tool_choice: z.unknown().optional(),
  parallel_tool_calls: z.boolean().optional(),
  prompt_cache_key: z.string().max(64).optional(),
  text: z.looseObject({}).optional(),
  truncation: z.string().optional(),
});
type ResponsesBody = z.infer<typeof responsesBody>;

const idsOf = (input: Item[], type: 'function_call' | 'function_call_output'): string[] =>
  input.flatMap((item) => (item.type === type ? [item.call_id] : []));

const RULES: Invariant<ResponsesBody>[] = [
  { name: 'valid-schemas', check: ({ tools }) => firstFault(tools, schemaFault) },
  {
    name: 'nothing-is-stored',
    status: 404,
    check: ({ input }) =>
      firstFault(input, (item) => {
        const bare = item.type === 'item_reference' || (item.type === 'reasoning' && !item.encrypted_content);
        return (
          bare &&
          `Item with id '${item.id}' not found. Items are not persisted when \`store\` is set to false. Try again with \`store\` set to true, or remove this item from your input.`
        );
      }),
  },
  {
    name: 'reasoning-is-its-own',
    errorCode: 'invalid_encrypted_content',
    check: ({ input }, { knowsSignature }) =>
      firstFault(input, (item) => {
        const foreign = item.type === 'reasoning' && !knowsSignature?.(item.encrypted_content ?? '');
        return foreign && `The encrypted content for item ${item.id} could not be verified.`;
      }),
  },
  {
    name: 'reasoning-leads-to-something',
    check: ({ input }) =>
      firstFault(input, (item, place) => {
        const next = input[place + 1];
        const led =
          next?.type === 'message'
            ? next.role === 'assistant'
            : next?.type === 'function_call' || next?.type === 'reasoning';
        return (
          item.type === 'reasoning' &&
          !led &&
          `Item '${item.id}' of type 'reasoning' was provided without its required following item.`
        );
      }),
  },
  {
    name: 'every-call-has-a-result',
    check({ input }) {
      const results = new Set(idsOf(input, 'function_call_output'));
      return firstFault(
        idsOf(input, 'function_call'),
        (id) => !results.has(id) && `No tool output found for function call ${id}.`,
      );
    },
  },
  {
    name: 'every-result-has-one-call',
    check({ input }) {
      const calls = new Set(idsOf(input, 'function_call'));
      return firstFault(idsOf(input, 'function_call_output'), (id) => {
        return !calls.delete(id) && `No tool call found for function call output with call_id ${id}.`;
      });
    },
  },
];

function blocksOf(content: z.infer<typeof given | typeof said>): BlockOf<'text' | 'image'>[] {
  if (typeof content === 'string') return [textBlock(content)];
  return content.map((part) =>
    part.type === 'input_image' ? imageAt(part.image_url) : textBlock(part.text),
  );
}

function asMessage(item: Item): Message {
  switch (item.type) {
    case 'message':
      return { role: item.role === 'developer' ? 'system' : item.role, content: blocksOf(item.content) };
    case 'function_call':
      return {
        role: 'assistant',
        content: [
          { type: 'tool_use', id: item.call_id, name: item.name, input: objectIn(item.arguments) ?? {} },
        ],
      };
    case 'function_call_output':
      return {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: item.call_id, content: blocksOf(item.output) }],
      };
    case 'reasoning':
      return {
        role: 'assistant',
        content: [{ type: 'thinking', thinking: item.summary.map(({ text }) => text).join('') }],
      };
    case 'item_reference':
      return { role: 'assistant', content: [] };
  }
}

function asRequest({
  model,
  instructions,
  input,
  tools,
  max_output_tokens = 0,
  stream,
}: ResponsesBody): RequestBody {
  const messages = input.map(asMessage);
  const system = messages[0]?.role === 'system' ? (messages.shift()?.content ?? []) : [];
  return {
    model,
    max_tokens: max_output_tokens,
    stream,
    system: instructions ? [textBlock(instructions)] : system.filter((block) => block.type === 'text'),
    tools: tools.map(({ name, description, parameters }) => ({
      name,
      description,
      input_schema: parameters,
    })),
    messages,
  };
}

const INCOMPLETE: Record<string, string> = { max_tokens: 'max_output_tokens', refusal: 'content_filter' };
const ERROR_CODES: Record<string, string> = {
  overloaded_error: 'server_error',
  api_error: 'server_error',
  rate_limit_error: 'rate_limit_exceeded',
};

function responsesEncoder(asked: Asked): Encoder {
  const { include, reasoning } = wishes.parse(asked.raw);
  const response = { id: newId('resp'), object: 'response', created_at: 1, model: asked.body.model };
  const output: object[] = [];
  let sequence = 0;
  const send = (type: string, fields: object): string =>
    event(type, { sequence_number: sequence++, ...fields });

  /** `inner` lists the events between an item's start and its end. */
  function streamed(
    start: { id: string },
    end: object,
    inner: [type: string, fields: object][],
  ): ReturnType<Encoder['block']> {
    const whole = { ...start, ...end };
    const output_index = output.push(whole) - 1;
    return {
      open: [send('response.output_item.added', { output_index, item: start })],
      deltas: inner.map(([type, fields]) =>
        send(`response.${type}`, { item_id: start.id, output_index, ...fields }),
      ),
      close: [send('response.output_item.done', { output_index, item: whole })],
    };
  }

  return {
    start: () => [send('response.created', { response: { ...response, status: 'in_progress', output } })],
    block(part, pieces) {
      const deltas = (type: string, place: object = {}): [string, object][] =>
        pieces.map((delta) => [`${type}.delta`, { ...place, delta }]);
      switch (part.kind) {
        case 'text': {
          const start = {
            id: newId('msg'),
            type: 'message',
            role: 'assistant',
            status: 'in_progress',
            content: [],
          };
          const content = [{ type: 'output_text', text: part.text, annotations: [] }];
          return streamed(
            start,
            { status: 'completed', content },
            deltas('output_text', { content_index: 0 }),
          );
        }
        case 'thinking':
        case 'redacted': {
          const start = { id: newId('rs'), type: 'reasoning', summary: [] };
          const sealed = include?.includes('reasoning.encrypted_content')
            ? { encrypted_content: asked.seal() }
            : {};
          if (!reasoning?.summary || pieces.length === 0) return streamed(start, sealed, []);
          const [place, whole] = [{ summary_index: 0 }, { type: 'summary_text', text: pieces.join('') }];
          return streamed(start, { ...sealed, summary: [whole] }, [
            ['reasoning_summary_part.added', { ...place, part: { ...whole, text: '' } }],
            ...deltas('reasoning_summary_text', place),
            ['reasoning_summary_part.done', { ...place, part: whole }],
          ]);
        }
        case 'call': {
          const start = {
            id: newId('fc'),
            type: 'function_call',
            status: 'in_progress',
            call_id: part.id ?? newId('call'),
            name: part.name,
            arguments: '',
          };
          return streamed(
            start,
            { status: 'completed', arguments: part.json },
            deltas('function_call_arguments'),
          );
        }
        case 'server':
          return { deltas: [] };
      }
    },
    fail({ errorCode = 'server_error', message }) {
      const code = ERROR_CODES[errorCode] ?? errorCode;
      return [
        send('error', { error: { type: code, code, message, param: null } }),
        send('response.failed', {
          response: { ...response, status: 'failed', output, error: { code, message } },
        }),
      ];
    },
    end({ stopReason }, outputTokens) {
      const reason = INCOMPLETE[stopReason];
      const status = reason ? 'incomplete' : 'completed';
      const usage = {
        input_tokens: wholePrompt(asked),
        input_tokens_details: { cached_tokens: asked.usage.cache_read_input_tokens },
        output_tokens: outputTokens,
        total_tokens: wholePrompt(asked) + outputTokens,
      };
      const incomplete_details = reason ? { reason } : null;
      return [
        send(`response.${status}`, { response: { ...response, status, output, incomplete_details, usage } }),
      ];
    },
  };
}

export const responsesWire: Wire = {
  api: 'openai-responses',
  route: /^\/responses$/,
  read(raw, endpoint) {
    const { data: body, error } = responsesBody.safeParse(raw);
    return body ? (firstBroken(RULES, body, endpoint) ?? asRequest(body)) : misshapen(error);
  },
  encoder: responsesEncoder,
};
