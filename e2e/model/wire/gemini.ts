// Gemini's streamGenerateContent, with the rules of the Gemini 3 models.
import { z } from 'zod';
import { firstBroken, firstFault, type Invariant, misshapen, type Refusal } from '../invariants/invariant';
import type { Block, RequestBody } from '../request-body';
import {
  type Asked,
  data,
  type Encoder,
  imageBlock,
  newId,
  objectIn,
  schemasIn,
  textBlock,
  wholePrompt,
  type Wire,
} from './wire';

const NO_SIGNATURE = 'skip_thought_signature_validator';
const SCHEMA_KEYWORDS = new Set(
  'type format title description nullable enum items minItems maxItems properties required minProperties maxProperties minLength maxLength pattern example anyOf propertyOrdering default minimum maximum'.split(
    ' ',
  ),
);
const STATUSES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  500: 'INTERNAL',
};

export function googleError({ status, message, errorCode }: Refusal): object {
  const details =
    status === 429 ? [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '0s' }] : undefined;
  return {
    error: { code: status, message, status: errorCode ?? STATUSES[status] ?? 'UNAVAILABLE', details },
  };
}

const struct = z.record(z.string(), z.unknown());
const inlineData = z.strictObject({ mimeType: z.string(), data: z.base64() });
const named = { id: z.string().optional(), name: z.string().min(1) };
const part = z.strictObject({
  text: z.string().optional(),
  thought: z.boolean().optional(),
  thoughtSignature: z.string().optional(),
  inlineData: inlineData.optional(),
  functionCall: z.strictObject({ ...named, args: struct.optional() }).optional(),
  functionResponse: z
    .strictObject({ ...named, response: struct, parts: z.array(z.object({ inlineData })).optional() })
    .optional(),
});
type Part = z.infer<typeof part>;

const content = z.strictObject({
  role: z.enum(['user', 'model']),
  parts: z.array(part).min(1, 'contents.parts must not be empty.'),
});
type Content = z.infer<typeof content>;

const declaration = z.strictObject({
  name: z.string().regex(/^[a-z_][\w.:-]{0,127}$/i),
  description: z.string().optional(),
  parameters: struct.optional(),
  parametersJsonSchema: struct.optional(),
});

const wishes = z.object({
  generationConfig: z
    .looseObject({
      maxOutputTokens: z.int().min(1).optional(),
      thinkingConfig: z.looseObject({ includeThoughts: z.boolean().optional() }).optional(),
    })
    .optional(),
});

const geminiBody = z.strictObject({
  ...wishes.shape,
  contents: z.array(content).min(1),
  systemInstruction: z.object({ parts: z.array(z.strictObject({ text: z.string() })) }).optional(),
  tools: z.array(z.strictObject({ functionDeclarations: z.array(declaration) })).default([]),
  toolConfig: struct.optional(),
  safetySettings: z.array(struct).optional(),
});
type GeminiBody = z.infer<typeof geminiBody>;

const callsIn = (turn?: Content): Part[] => turn?.parts.filter((part) => part.functionCall) ?? [];
const resultsIn = (turn?: Content): Part[] => turn?.parts.filter((part) => part.functionResponse) ?? [];
const declarationsOf = ({ tools }: GeminiBody): z.infer<typeof declaration>[] =>
  tools.flatMap((tool) => tool.functionDeclarations);

const RULES: Invariant<GeminiBody>[] = [
  {
    name: 'openapi-schemas',
    check: (body) =>
      firstFault(declarationsOf(body), ({ parameters }, place) => {
        const path = `tools[0].function_declarations[${place}].parameters`;
        return firstFault(schemasIn(parameters), (schema) => {
          const unknown = Object.keys(schema).find((keyword) => !SCHEMA_KEYWORDS.has(keyword));
          if (unknown)
            return `Invalid JSON payload received. Unknown name "${unknown}" at '${path}': Cannot find field.`;
          return (
            schema.type === 'array' &&
            !schema.items &&
            `* GenerateContentRequest.${path}.items: missing field.`
          );
        });
      }),
  },
  {
    name: 'calls-follow-the-user',
    check: ({ contents }) =>
      firstFault(contents, (turn, place) => {
        const misplaced = callsIn(turn).length > 0 && contents[place - 1]?.role !== 'user';
        return (
          misplaced &&
          'Please ensure that function call turn comes immediately after a user turn or after a function response turn.'
        );
      }),
  },
  {
    name: 'every-call-has-one-result',
    check: ({ contents }) =>
      firstFault([undefined, ...contents], (turn, next) => {
        const uneven = callsIn(turn).length !== resultsIn(contents[next]).length;
        return (
          uneven &&
          'Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.'
        );
      }),
  },
  {
    name: 'signatures-are-its-own',
    check: ({ contents }, { knowsSignature }) =>
      firstFault(
        contents.flatMap(({ parts }) => parts),
        ({ thoughtSignature: signature = NO_SIGNATURE }) => {
          return signature !== NO_SIGNATURE && !knowsSignature?.(signature) && 'Corrupted thought signature.';
        },
      ),
  },
  {
    name: 'calls-of-this-turn-are-signed',
    check({ contents }) {
      const start = contents.findLastIndex((turn) => turn.role === 'user' && resultsIn(turn).length === 0);
      return firstFault(contents, (turn, place) => {
        const [first] = callsIn(turn);
        return (
          place > start &&
          first &&
          !first.thoughtSignature &&
          `Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly, and missing thought_signature may lead to degraded model performance. Additional data, function call \`default_api:${first.functionCall?.name}\` , position ${place + 1}.`
        );
      });
    },
  },
];

function asBlock({
  text = '',
  thought,
  inlineData: image,
  functionCall: call,
  functionResponse: result,
}: Part): Block {
  if (image) return imageBlock(image.mimeType, image.data);
  if (call) return { type: 'tool_use', id: call.id ?? call.name, name: call.name, input: call.args ?? {} };
  if (!result) return thought ? { type: 'thinking', thinking: text } : textBlock(text);
  const { content: said = result.response } = result.response;
  const images = (result.parts ?? []).map(({ inlineData }) =>
    imageBlock(inlineData.mimeType, inlineData.data),
  );
  const shown = textBlock(typeof said === 'string' ? said : JSON.stringify(said));
  return { type: 'tool_result', tool_use_id: result.id ?? result.name, content: [shown, ...images] };
}

function asRequest(body: GeminiBody, model: string): RequestBody {
  return {
    model,
    max_tokens: body.generationConfig?.maxOutputTokens ?? 0,
    stream: true,
    system: body.systemInstruction?.parts.map(({ text }) => textBlock(text)) ?? [],
    tools: declarationsOf(body).map(({ name, description, parameters, parametersJsonSchema }) => {
      return { name, description, input_schema: { ...parameters, ...parametersJsonSchema, type: 'object' } };
    }),
    messages: body.contents.map(({ role, parts }) => ({
      role: role === 'model' ? 'assistant' : 'user',
      content: parts.map(asBlock),
    })),
  };
}

const FINISH_REASONS: Record<string, string> = {
  end_turn: 'STOP',
  tool_use: 'STOP',
  max_tokens: 'MAX_TOKENS',
  refusal: 'SAFETY',
};

function geminiEncoder(asked: Asked): Encoder {
  const showsThoughts = wishes.parse(asked.raw).generationConfig?.thinkingConfig?.includeThoughts;
  const head = { modelVersion: asked.body.model, responseId: newId('response') };
  const chunk = (part: Part, finishReason?: string, usageMetadata?: object): string =>
    data({
      candidates: [{ content: { role: 'model', parts: [part] }, finishReason, index: 0 }],
      usageMetadata,
      ...head,
    });
  let [signed, malformed] = [false, false];

  /** The signature is on the first call, or else on an empty text at the end. */
  function signature(): string | undefined {
    if (signed) return undefined;
    signed = true;
    return asked.seal();
  }

  return {
    start: () => [],
    block(part, pieces) {
      if (part.kind === 'text') return { deltas: pieces.map((text) => chunk({ text })) };
      if (part.kind === 'thinking' && showsThoughts)
        return { deltas: pieces.map((text) => chunk({ text, thought: true })) };
      if (part.kind !== 'call') return { deltas: [] };
      const args = objectIn(part.json);
      malformed ||= !args;
      return {
        deltas: args
          ? [chunk({ functionCall: { name: part.name, args }, thoughtSignature: signature() })]
          : [],
      };
    },
    fail: ({ status, message }) => [data(googleError({ status: status === 529 ? 503 : status, message }))],
    end({ stopReason }, outputTokens) {
      const thoughtsTokenCount = Math.floor(outputTokens / 2);
      const usage = {
        promptTokenCount: wholePrompt(asked),
        cachedContentTokenCount: asked.usage.cache_read_input_tokens || undefined,
        candidatesTokenCount: outputTokens - thoughtsTokenCount,
        thoughtsTokenCount,
        totalTokenCount: wholePrompt(asked) + outputTokens,
      };
      const reason = malformed ? 'MALFORMED_FUNCTION_CALL' : (FINISH_REASONS[stopReason] ?? 'OTHER');
      return [chunk({ text: '', thoughtSignature: signature() }, reason, usage)];
    },
  };
}

export const geminiWire: Wire = {
  api: 'gemini',
  route: /^\/models\/(?<model>[^/]+):streamGenerateContent$/,
  read(raw, endpoint) {
    const { data: body, error } = geminiBody.safeParse(raw);
    return body ? (firstBroken(RULES, body, endpoint) ?? asRequest(body, endpoint.model)) : misshapen(error);
  },
  encoder: geminiEncoder,
};
