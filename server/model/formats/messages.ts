// Anthropic's Messages API, at Anthropic, at a compatible endpoint, and behind the clouds' packages.
import Anthropic, { APIConnectionError, APIConnectionTimeoutError, APIError } from '@anthropic-ai/sdk';
import type { BaseAnthropic, ClientOptions } from '@anthropic-ai/sdk/client';
import type { Stream } from '@anthropic-ai/sdk/core/streaming';
import { isReasoning, isToolCall, type ToolSpec } from '@/lib/protocol/content';
import type { ModelProfile } from '@/lib/protocol/models';
import { COMMON_HEADERS, headersFor } from '@/server/model/endpoint';
import type { ModelMessage, ModelRequest } from '@/server/model/model';
import { fetchOver, withJson } from './fetch-over';
import { BRIDGE, callNameFor, NO_THINKING, toolsFor } from './fit';
import {
  type Attempt,
  type Connection,
  ConnectionLost,
  ErrorAnswer,
  requireStream,
  type Send,
} from './format';
import { BrokenStream, parseEvent } from './messages-events';

type SdkOptions = Omit<ClientOptions, 'apiKey' | 'authToken'>;

/** Sets an SDK up so that nothing in the environment or on disk changes what it sends. */
function sdkOptions({ endpoint, stallMs }: Connection): SdkOptions {
  return {
    baseURL: endpoint.baseUrl,
    webhookKey: null,
    logLevel: 'off',
    openTelemetry: false,
    maxRetries: 0,
    timeout: stallMs,
    streamIdleTimeout: stallMs,
  };
}

export function connectMessages(connection: Connection): Send {
  const { endpoint, dispatcher } = connection;
  const sdk = new Anthropic({
    ...sdkOptions(connection),
    // Given no key, the SDK would look for one.
    apiKey: endpoint.apiKey ?? 'none',
    // The SDK's headers would include ANTHROPIC_CUSTOM_HEADERS.
    fetch: fetchOver(dispatcher, { headers: headersFor(endpoint) }),
  });
  return sender(sdk, connection, withJson);
}

/** A cloud's package rewrites and signs the request after this, so it has to see the body and the headers. */
export function cloudOptions(connection: Connection, headers: Record<string, string>): SdkOptions {
  return {
    ...sdkOptions(connection),
    middleware: [
      (request, next) => next({ ...request, headers: new Headers({ ...COMMON_HEADERS, ...headers }) }),
    ],
    fetch: fetchOver(connection.dispatcher),
  };
}

export function sender(
  sdk: BaseAnthropic,
  { model }: Connection,
  carry: (body: object) => object = (body) => ({ body }),
): Send {
  async function readAll({ request, profile, draft, signal }: Attempt, onStop: () => void): Promise<void> {
    // The types of `messages.create` have no room for unknown blocks, which must go back as they came.
    const options = { ...carry(requestBody(model, request, profile)), stream: true, signal };
    const { data: stream, response } = await sdk
      .post<Stream<unknown>>('/v1/messages', options)
      .withResponse();
    let empty = true;
    for await (const raw of stream) {
      empty = false;
      const event = parseEvent(raw);
      if (event && !draft.complete) draft.add(event);
      if (draft.complete) onStop();
    }
    if (empty) requireStream(response.headers.get('content-type'));
  }

  // Reading goes on behind `message_stop`, since hanging up would cost the next step its open connection.
  return (attempt) =>
    new Promise((resolve, reject) => {
      readAll(attempt, resolve).then(resolve, (error: unknown) => reject(translated(error)));
    });
}

function translated(error: unknown): unknown {
  if (error instanceof SyntaxError) return new BrokenStream('held an event that is not JSON');
  if (error instanceof APIConnectionError)
    return new ConnectionLost(error, error instanceof APIConnectionTimeoutError);
  if (!(error instanceof APIError)) return error;
  // Of a body that is not JSON, the SDK keeps only what it put in its message.
  const text = error.message.replace(/^\d{3} (status code \(no body\))?| \((request_id|path): .*\)$/g, '');
  return new ErrorAnswer(error.status, error.error ?? text, Object.fromEntries(error.headers ?? []));
}

const LONG_INPUT = /^(contents?|body|new_\w+|edits|plan|code)$/;
const MIN_THINKING_BUDGET = 1024;
const MAX_THINKING_BUDGET = 16_000;

/** The JSON to send. The request is left as it was. */
function requestBody(model: string, request: ModelRequest, profile: ModelProfile): object {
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
