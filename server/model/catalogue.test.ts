import { expect, test } from 'vitest';
import { listedPrice, listedWindow, priced } from './catalogue';
import { PRESETS, presetAt, presetNamed } from './presets';

const none = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
const cost = (model, tokens, provider?) =>
  priced({ ...none, ...tokens }, listedPrice(model, presetNamed(provider))).costUsd;
const rates = (model, provider?) => Object.keys(none).map((kind) => cost(model, { [kind]: 1e6 }, provider));

test('each kind of token has its rate', () => {
  expect(rates('claude-opus-5-6')).toEqual([4, 20, 0.2, 5]);
  expect(rates('claude-haiku-4-5', 'anthropic')).toEqual([1, 5, 0.1, 1.25]);
  expect(rates('gpt-5', 'openai')).toEqual([1.25, 10, 0.125, 1.25]);
});

test('Haiku 5.5 costs five times as much once the whole prompt is over 100,000 tokens', () => {
  expect(cost('claude-haiku-5-5', { inputTokens: 100_000 })).toBeCloseTo(0.01, 6);
  expect(cost('claude-haiku-5-5', { inputTokens: 100_000, cacheReadTokens: 1 })).toBeCloseTo(0.05, 6);
});

test.each([
  ['deepseek-chat'],
  ['gpt-oss-20b', 'ollama'],
  ['claude-opus-9'],
  ['constructor'],
  ['claude-sonnet-5-6', 'deepseek'],
  ['claude-haiku-4-5', 'ollama'],
])('%s has no price at %s', (model, provider) =>
  expect(cost(model, { inputTokens: 1 }, provider)).toBeNull(),
);

test.each([
  ['anthropic/claude-sonnet-5.6', 'claude-sonnet-5-6'],
  ['us.anthropic.claude-haiku-4-5-20251001-v1:0', 'claude-haiku-4-5'],
  ['claude-sonnet-4-20250514', 'claude-sonnet-4-0'],
])("a gateway's %s costs what %s does", (decorated, plain) => {
  expect(rates(plain)).not.toContain(null);
  expect(rates(decorated)).toEqual(rates(plain));
});

test('every model that a preset suggests has a price, and every catalogue that it names has windows', () => {
  for (const preset of PRESETS)
    for (const model of [preset.model, preset.smallModel].filter(Boolean))
      expect(listedPrice(model, preset), `${model} at ${preset.id}`).toBeDefined();
  expect(listedWindow('gpt-4o', presetNamed('azure'))).toBe(128_000);
});

test.each([
  ['https://api.deepseek.com/anthropic', 'deepseek'],
  ['https://bedrock-runtime.eu-west-3.amazonaws.com', 'bedrock'],
  ['https://us-east5-aiplatform.googleapis.com/v1', 'vertex'],
  ['https://api.openai.com.example.org/v1', undefined],
  ['https://bedrock-runtime.s3.amazonaws.com', undefined],
  ['https://aiplatform.googleapis.com.example.org/v1', undefined],
])('%s belongs to %s', (address, provider) => expect(presetAt(address)?.id).toBe(provider));
