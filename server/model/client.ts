import Anthropic from '@anthropic-ai/sdk';
import type { Stream } from '@anthropic-ai/sdk/core/streaming';
import { packageVersion } from '@/server/platform/package-files';
import { dispatcherFor, type Network } from './dispatcher';
import type { Endpoint } from './endpoint';
import { CHECK_URL } from './faults';
import { fetchOver, withJson } from './fetch-over';
import { ModelError } from './model';
import { BrokenStream, parseEvent, type StreamEvent } from './stream-events';

const API_VERSION = { anthropic: '2026-10-21', compatible: '2023-06-01' };

/** Sends one request. Resolves at `message_stop`, or when the stream ends early or the signal aborts. */
export type Send = (
  body: object,
  signal: AbortSignal,
  onEvent: (event: StreamEvent) => void,
) => Promise<void>;

function headersFor({ kind, apiKey }: Endpoint): Record<string, string> {
  return {
    'content-type': 'application/json',
    'user-agent': `berth/${packageVersion()}`,
    'anthropic-version': API_VERSION[kind],
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    ...(apiKey && kind === 'compatible' && { 'x-api-key': apiKey }),
  };
}

/** The SDK, set up so that nothing in the environment or on disk changes what it sends. */
function sdkFor(endpoint: Endpoint, network: Network, stallMs: number): Anthropic {
  return new Anthropic({
    baseURL: endpoint.baseUrl,
    // Given no key, the SDK would look for one.
    apiKey: endpoint.apiKey ?? 'none',
    webhookKey: null,
    logLevel: 'off',
    openTelemetry: false,
    maxRetries: 0,
    timeout: stallMs,
    streamIdleTimeout: stallMs,
    // The SDK's headers would include ANTHROPIC_CUSTOM_HEADERS.
    fetch: fetchOver(dispatcherFor(endpoint.baseUrl, network), headersFor(endpoint)),
  });
}

export function connect(endpoint: Endpoint, network: Network, stallMs: number): Send {
  const sdk = sdkFor(endpoint, network, stallMs);

  const readAll: Send = async (body, signal, onEvent) => {
    // The types of `messages.create` have no room for unknown blocks, which must go back as they came.
    const call = sdk.post<Stream<unknown>>('/v1/messages', { ...withJson(body), stream: true, signal });
    const { data: stream, response } = await call.withResponse();
    let empty = true;
    try {
      for await (const raw of stream) {
        empty = false;
        const event = parseEvent(raw);
        if (event) onEvent(event);
      }
    } catch (error) {
      throw error instanceof SyntaxError ? new BrokenStream('held an event that is not JSON') : error;
    }
    const type = response.headers.get('content-type')?.split(';')[0] ?? 'no content type';
    if (empty && type !== 'text/event-stream') {
      const message = `${endpoint.baseUrl} answered with ${type} instead of a Messages API stream.`;
      throw new ModelError('model_unreachable', `${message} ${CHECK_URL}`);
    }
  };

  // Reading goes on behind `message_stop`, since hanging up would cost the next step its open connection.
  return (body, signal, onEvent) =>
    new Promise((resolve, reject) => {
      let stopped = false;
      readAll(body, signal, (event) => {
        if (!stopped) onEvent(event);
        stopped ||= event.type === 'message_stop';
        if (stopped) resolve();
      }).then(resolve, reject);
    });
}
