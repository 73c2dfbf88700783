// Anthropic's Messages API, at Anthropic, at a compatible endpoint, and behind the clouds' packages.
import Anthropic, { APIConnectionError, APIConnectionTimeoutError, APIError } from '@anthropic-ai/sdk';
import type { BaseAnthropic, ClientOptions } from '@anthropic-ai/sdk/client';
import type { Stream } from '@anthropic-ai/sdk/core/streaming';
import { COMMON_HEADERS, headersFor } from '@/server/model/endpoint';
import { fetchOver, withJson } from './fetch-over';
import {
  type Attempt,
  type Connection,
  ConnectionLost,
  ErrorAnswer,
  requireStream,
  type Send,
} from './format';
import { requestBody } from './messages-body';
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
