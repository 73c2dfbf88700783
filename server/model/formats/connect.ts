import type { ModelApi } from '@/lib/protocol/models';
import type { Connection, Send } from './format';
import { connectMessages } from './messages';

/** The other packages are set up at their first use, so that a server pays only for the APIs that it speaks. */
const FORMATS: Record<ModelApi, () => Promise<(connection: Connection) => Send>> = {
  anthropic: () => Promise.resolve(connectMessages),
  'openai-chat': async () => (await import('./chat')).connectChat,
  'openai-responses': async () => (await import('./responses')).connectResponses,
  gemini: async () => (await import('./gemini')).connectGemini,
  bedrock: async () => (await import('./bedrock')).connectBedrock,
  vertex: async () => (await import('./vertex')).connectVertex,
};

export function connect(connection: Connection): Send {
  let send: Send | undefined;
  return async (attempt) => {
    send ??= (await FORMATS[connection.endpoint.api]())(connection);
    return send(attempt);
  };
}
