import { formatTokens } from '@/components/ui/format';
import type { ModelApi, ProfileReport } from '@/lib/protocol/models';

export const API_NAMES: Record<ModelApi, string> = {
  anthropic: 'Anthropic Messages',
  'openai-chat': 'OpenAI Chat Completions',
  'openai-responses': 'OpenAI Responses',
  gemini: 'Google Gemini',
  bedrock: 'Claude on Bedrock',
  vertex: 'Claude on Vertex AI',
};

const WINDOW_SOURCES: Record<ProfileReport['window']['source'], string> = {
  admin: 'set by an admin',
  endpoint: 'according to the endpoint',
  catalogue: 'according to Berth’s catalogue',
  assumed: 'assumed',
};

const dollars = new Intl.NumberFormat('en', {
  style: 'currency',
  currency: 'USD',
  maximumFractionDigits: 3,
  trailingZeroDisplay: 'stripIfInteger',
});

/** Per million tokens. */
export function describePrice({ input, output }: NonNullable<ProfileReport['price']>): string {
  return input + output === 0 ? 'free' : `${dollars.format(input)} in, ${dollars.format(output)} out`;
}

export function describeWindow({ window: { tokens, source }, profile }: ProfileReport): string {
  const used = tokens.toLocaleString('en');
  const whole = profile.contextTokens.toLocaleString('en');
  return tokens === profile.contextTokens || source === 'admin'
    ? `${used} tokens, ${WINDOW_SOURCES[source]}`
    : `${whole} tokens, ${WINDOW_SOURCES[source]}. Berth uses ${used}`;
}

export function summarise({ window: { tokens, source }, price }: ProfileReport): string {
  const size = `${formatTokens(tokens)} window${source === 'assumed' ? ' (assumed)' : ''}`;
  return `${size} · ${price ? describePrice(price) : 'price unknown'}`;
}

/** The server words a remedy for the chat. Here the admin who reads it is already in the right place. */
export function forAdmin(message: string): string {
  return message.replace(
    /An admin can (\w)([^.]+) under Admin → Models/g,
    (_, first: string, rest: string) => first.toUpperCase() + rest,
  );
}
