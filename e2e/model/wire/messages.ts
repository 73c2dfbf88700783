// The Messages API: from Anthropic, from endpoints that imitate it, and through Bedrock and Vertex.
import { z } from 'zod';
import { checkRequest } from '../check-request';
import {
  firstBroken,
  firstFault,
  type Invariant,
  misshapen,
  type Profile,
  type Refusal,
} from '../invariants/invariant';
import { type Block, isThought, requestBody } from '../request-body';
import { ThinkingChain } from '../thinking-chain';
import { countTokens } from '../tokens';
import { awsEvent } from './aws';
import { type Asked, type Encoder, event, type Frame, newId, objectIn, textBlock, type Wire } from './wire';

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

export function statusOfType(type: string): number {
  return Number(Object.entries(ERROR_TYPES).find(([, name]) => name === type)?.[0] ?? 500);
}

export function messagesError({ status, message, errorCode }: Refusal): object {
  const type = ERROR_TYPES[status] ?? 'api_error';
  const details = errorCode && { error_code: errorCode };
  return { type: 'error', error: { type, message: message || type, details } };
}

function messagesEncoder(
  asked: Asked,
  profile: Profile,
  frame: (type: string, fields?: object) => Frame,
): Encoder {
  const chain = ThinkingChain.after(asked.body);
  const usage = profile === 'compatible' ? undefined : { ...asked.usage, output_tokens: 1 };
  const sign = (thinking: string): string | undefined =>
    profile === 'compatible'
      ? undefined
      : asked.seal(profile === 'anthropic' ? chain.sign(thinking) : undefined);
  const blocks: Block[] = [];

  function streamed(
    whole: Block,
    start: object = whole,
    deltas: object[] = [],
  ): ReturnType<Encoder['block']> {
    const index = blocks.push(whole) - 1;
    chain.add('assistant', whole);
    return {
      open: [frame('content_block_start', { index, content_block: start })],
      deltas: deltas.map((delta) => frame('content_block_delta', { index, delta })),
      close: [frame('content_block_stop', { index })],
    };
  }

  return {
    start() {
      const message = { id: newId('msg'), type: 'message', role: 'assistant', model: asked.body.model };
      const start = frame('message_start', {
        message: { ...message, content: [], stop_reason: null, usage },
      });
      return profile === 'anthropic' ? [start, frame('ping')] : [start];
    },
    block(part, pieces) {
      switch (part.kind) {
        case 'text':
          return streamed(
            textBlock(part.text),
            textBlock(''),
            pieces.map((text) => ({ type: 'text_delta', text })),
          );
        case 'thinking': {
          const signature = sign(part.text);
          const deltas: object[] = pieces.map((thinking) => ({ type: 'thinking_delta', thinking }));
          if (signature) deltas.push({ type: 'signature_delta', signature });
          const start = { type: 'thinking', thinking: '', signature: signature && '' };
          return streamed({ type: 'thinking', thinking: part.text, signature }, start, deltas);
        }
        case 'redacted':
          return profile === 'imitation'
            ? { deltas: [] }
            : streamed({ type: 'redacted_thinking', data: sign('') ?? '' });
        case 'server':
          return streamed(part.block);
        case 'call': {
          const { name, json } = part;
          const id = part.id ?? newId('toolu');
          const deltas = pieces.map((partial_json) => ({ type: 'input_json_delta', partial_json }));
          const start = { type: 'tool_use', id: part.id === null ? undefined : id, name, input: {} };
          return streamed({ type: 'tool_use', id, name, input: objectIn(json) ?? {} }, start, deltas);
        }
      }
    },
    fail: ({ errorCode, message }) => [frame('error', { error: { type: errorCode, message } })],
    end({ stopReason, explanation = null }) {
      const details = stopReason === 'refusal' ? { type: 'refusal', category: null, explanation } : undefined;
      // A search that fails is not billed.
      const searches = blocks.filter(
        (block) => block.type === 'web_search_tool_result' && Array.isArray(block.content),
      ).length;
      const serverToolUse = searches > 0 ? { web_search_requests: searches } : undefined;
      const delta = frame('message_delta', {
        delta: { stop_reason: stopReason, stop_sequence: null, stop_details: details },
        usage: { ...usage, output_tokens: countTokens(blocks), server_tool_use: serverToolUse },
      });
      return [delta, frame('message_stop')];
    },
  };
}

/** Anthropic's API, or the strictest endpoint that could call itself compatible. These judge the key and the limits too. */
export function messagesWire(profile: Profile): Wire {
  return {
    api: 'anthropic',
    route: /^\/v1\/messages$/,
    read: (raw, endpoint) => checkRequest(raw, { ...endpoint, profile }) ?? requestBody.parse(raw),
    encoder: (asked) => messagesEncoder(asked, profile, event),
  };
}

/** The provider's row has words of its own for the key and the limits, so only the conversation is judged here. */
function hostedWire(profile: Profile, rules: Invariant[]): Wire {
  return {
    ...messagesWire(profile),
    read(raw, endpoint) {
      const { knowsSignature, paused } = endpoint;
      const rejection = checkRequest(raw, { profile, knowsSignature, paused, contextTokens: Infinity });
      if (rejection) return rejection;
      const body = requestBody.parse(raw);
      return firstBroken(rules, body, endpoint) ?? body;
    },
  };
}

const noServerTools: Invariant = {
  name: 'no-server-tools',
  check: ({ tools }) =>
    firstFault(tools, (tool, place) => {
      const fault = 'does not match any of the expected tags';
      return 'type' in tool && `tools.${place}: Input tag '${tool.type}' found using 'type' ${fault}`;
    }),
};

const noRedactedThinking: Invariant = {
  name: 'no-redacted-thinking',
  check: ({ messages }) =>
    firstFault(messages, ({ content }, turn) => {
      const redacted = content.some(({ type }) => type === 'redacted_thinking');
      return redacted && `messages[${turn}].content: unknown variant \`redacted_thinking\``;
    }),
};

export const thinkingGoesBack = (words: (turn: number) => string): Invariant => ({
  name: 'thinking-goes-back-with-calls',
  check: ({ messages, thinking }) =>
    firstFault(thinking?.type === 'disabled' ? [] : messages, ({ content }, turn) => {
      return content.some(({ type }) => type === 'tool_use') && !content.some(isThought) && words(turn);
    }),
});

/** Another maker's model behind the Messages API. It ignores the parameters that it does not know. */
export const imitationWire = (...rules: Invariant[]): Wire =>
  hostedWire('imitation', [noServerTools, noRedactedThinking, ...rules]);

/** A cloud takes the model from the path, and the API's version from the body. */
function cloudWire(version: string, rules: Invariant[]): Wire {
  const envelope = z.looseObject({
    anthropic_version: z.literal([version, '2026-10-21'], 'Invalid API version'),
    model: z.never('Extra inputs are not permitted').optional(),
  });
  const hosted = hostedWire('anthropic', rules);
  return {
    ...hosted,
    read(raw, endpoint) {
      const parsed = envelope.safeParse(raw);
      if (!parsed.success) return misshapen(parsed.error);
      const { anthropic_version: _version, anthropic_beta: _betas, ...body } = parsed.data;
      const model = /claude-[a-z]+(-\d\b)+/.exec(endpoint.model)?.[0];
      return hosted.read({ ...body, model, stream: true }, endpoint);
    },
  };
}

const BEDROCK_EXCEPTIONS: Record<number, string> = {
  400: 'validationException',
  429: 'throttlingException',
  529: 'serviceUnavailableException',
};

function bedrockChunk(type: string, fields?: object): Frame {
  const bytes = Buffer.from(JSON.stringify({ type, ...fields })).toString('base64');
  return awsEvent({ ':message-type': 'event', ':event-type': 'chunk' }, { bytes });
}

export const bedrockWire: Wire = {
  ...cloudWire('bedrock-2023-05-31', [noServerTools]),
  api: 'bedrock',
  route: /^\/model\/(?<model>[^/]+)\/invoke-with-response-stream$/,
  contentType: 'application/vnd.amazon.eventstream',
  encoder: (asked) => ({
    ...messagesEncoder(asked, 'anthropic', bedrockChunk),
    fail({ status, message }) {
      const type = BEDROCK_EXCEPTIONS[status] ?? 'internalServerException';
      return [awsEvent({ ':message-type': 'exception', ':exception-type': type }, { message })];
    },
  }),
};

export const vertexWire: Wire = {
  ...cloudWire('vertex-2023-10-16', []),
  api: 'vertex',
  route:
    /^\/projects\/(?<project>[^/]+)\/locations\/(?<region>[^/]+)\/publishers\/anthropic\/models\/(?<model>[^/]+):streamRawPredict$/,
};
