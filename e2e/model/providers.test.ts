import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { AWS_KEYS, call, say, startScriptedModel, think } from './scripted-model';

async function start(provider, options) {
  const server = await startScriptedModel({ provider, ...options });
  onTestFinished(() => server.close());
  server.otherwise(say('Fine.'));
  return server;
}

const REPLY = think('Hm.').say('Looking.').call('LS', { path: 'a' }).call('LS', { path: 'b' });

// The providers' own packages judge whether these streams are well formed.
test.each([
  ['openai', (options, name) => createOpenAI(options).chat(name)],
  ['azure-responses', (options, name) => createOpenAI(options).responses(name)],
  ['gemini', (options, name) => createGoogleGenerativeAI(options)(name)],
])('%s streams a reply that its package reads', async (provider, modelOf) => {
  const server = await start(provider);
  server.script([REPLY]);
  const { stream } = await modelOf({ baseURL: server.url, apiKey: server.apiKey }, server.model).doStream({
    prompt: [
      { role: 'system', content: 'Help.' },
      { role: 'user', content: [{ type: 'text', text: 'Go' }] },
    ],
  });
  const parts = [];
  for await (const part of stream) parts.push(part);
  const all = (type) => parts.filter((part) => part.type === type);
  expect(all('error')).toEqual([]);
  expect(
    all('text-delta')
      .map(({ delta }) => delta)
      .join(''),
  ).toBe('Looking.');
  expect(all('tool-call').map(({ input }) => JSON.parse(input).path)).toEqual(['a', 'b']);
  expect(all('finish')[0].usage.inputTokens.total).toBe(server.requests[0].usage.input_tokens);
  expect(server.requests).toMatchObject([{ system: 'Help.', opening: 'Go', step: 0 }]);
});

describe('Claude through a cloud', () => {
  const ask = (client, model) =>
    client.messages
      .stream({ model, max_tokens: 100, messages: [{ role: 'user', content: 'Go' }] })
      .finalMessage();
  const bedrock = ({ url, region }, options) =>
    new AnthropicBedrock({ baseURL: url, awsRegion: region, maxRetries: 0, apiKey: null, ...options });
  const signing = { awsAccessKey: AWS_KEYS.accessKeyId, awsSecretKey: AWS_KEYS.secretAccessKey };
  const vertex = ({ url, region, project, apiKey }, options) => {
    const authClient = { getRequestHeaders: async () => new Headers({ authorization: `Bearer ${apiKey}` }) };
    return new AnthropicVertex({
      baseURL: url,
      region,
      projectId: project,
      authClient,
      maxRetries: 0,
      ...options,
    });
  };

  test.each([
    ['bedrock', 'a key', (server) => bedrock(server, { apiKey: server.apiKey })],
    ['bedrock', 'a signature', (server) => bedrock(server, signing)],
    ['vertex', 'a token', vertex],
  ])('%s answers to %s', async (provider, _how, clientOf) => {
    const server = await start(
      provider,
      provider === 'bedrock' && { model: 'us.anthropic.claude-haiku-4-5-20251001-v1:0' },
    );
    server.script([REPLY, say('Half').fail('rate_limit_error', 'Slow down')]);
    const { content } = await ask(clientOf(server), server.model);
    expect(content.map(({ type }) => type)).toEqual(['thinking', 'text', 'tool_use', 'tool_use']);
    await expect(ask(clientOf(server), server.model)).rejects.toThrow('Slow down');
  });

  test.each([
    ['bedrock', (server) => bedrock(server, { ...signing, awsSecretKey: 'wrong' }), 'does not match'],
    ['bedrock', (server) => bedrock(server, { ...signing, awsRegion: 'eu-west-1' }), 'valid region'],
    ['bedrock', (server) => bedrock(server, { apiKey: 'wrong' }), 'API Key is valid'],
    ['vertex', (server) => vertex(server, { region: 'us-central1' }), 'not servable in region us-central1'],
    ['vertex', (server) => vertex(server, { projectId: 'other' }), 'Permission denied'],
  ])('%s refuses wrong settings (%#)', async (provider, clientOf, words) => {
    const server = await start(provider);
    await expect(ask(clientOf(server), server.model)).rejects.toThrow(words);
  });
});

const PATHS = {
  'openai-chat': '/chat/completions',
  'openai-responses': '/responses',
  anthropic: '/v1/messages',
};

function post({ api, url, model, apiKey }, body) {
  return fetch(url + (PATHS[api] ?? `/models/${model}:streamGenerateContent?alt=sse`), {
    method: 'POST',
    headers: { authorization: `Bearer ${apiKey}`, 'x-goog-api-key': apiKey },
    body: JSON.stringify(api === 'gemini' ? body : { model, stream: true, ...body }),
  });
}

const user = { role: 'user', content: 'Go' };
const image = { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } };
const asks = (id, more) => ({
  role: 'assistant',
  tool_calls: [{ id, type: 'function', function: { name: 'LS', arguments: '{}' } }],
  ...more,
});
const result = (id, content = 'a') => ({ role: 'tool', tool_call_id: id, content });
const chat = (...messages) => ({ messages: [user, ...messages] });
const withTool = (parameters) => ({
  ...chat(),
  tools: [{ type: 'function', function: { name: 'LS', parameters: { type: 'object', ...parameters } } }],
});
const input = (...items) => ({ input: [user, ...items] });
const functionCall = { type: 'function_call', call_id: 'c', name: 'LS', arguments: '{}' };
const contents = (...turns) => ({
  contents: [[{ text: 'Go' }], ...turns].map((parts, place) => ({
    role: place % 2 ? 'model' : 'user',
    parts,
  })),
});
const [geminiCall, geminiResult] = [
  { functionCall: { name: 'LS' } },
  { functionResponse: { name: 'LS', response: {} } },
];
const unthought = {
  max_tokens: 10,
  ...chat(
    { role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 'LS', input: {} }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c' }] },
  ),
};

test.each([
  ['openai', 'no-max-tokens', { ...chat(), max_tokens: 5 }],
  ['openai', 'known-fields', { ...chat(), thinking: {} }],
  ['openai', 'known-model', { ...chat(), model: 'gpt-none' }],
  ['openai', 'max-tokens-within-limit', { ...chat(), max_completion_tokens: 200_000 }],
  ['openai', 'newer-models-reason-or-call', { ...withTool(), model: 'gpt-5.5' }],
  ['openai', 'valid-schemas', withTool({ properties: { paths: { type: 'array' } } })],
  ['openai', 'short-call-ids', chat(asks('c'.repeat(41)), result('c'.repeat(41)))],
  ['openai', 'every-call-has-a-result', chat(asks('c'), user, result('c'))],
  ['openai', 'every-result-has-one-call', chat(asks('c'), result('c'), result('c'))],
  ['openai', 'content-or-calls', chat({ role: 'assistant', content: null }, user)],
  ['openai', 'images-come-from-the-user', chat(asks('c'), result('c', [image]))],
  ['openai', 'known-parts', chat({ role: 'assistant', content: [{ type: 'thinking', thinking: [] }] }, user)],
  [
    'openrouter',
    'reasoning-details-are-its-own',
    chat(asks('c', { reasoning_details: [{ data: 'x' }] }), result('c')),
  ],
  ['deepseek', 'thinking-goes-back-with-calls', chat(asks('c'), result('c'))],
  ['deepseek', 'no-developer-role', { messages: [{ role: 'developer', content: 'Help.' }, user] }],
  ['deepseek', 'model-takes-images', chat({ role: 'user', content: [image] })],
  ['groq', 'known-fields', chat(asks('c', { reasoning_content: 'Hm.' }), result('c'))],
  ['mistral', 'known-fields', { ...chat(), stream_options: { include_usage: true } }],
  ['mistral', 'nine-character-call-ids', chat(asks('call_1'), result('call_1'))],
  ['mistral', 'assistant-follows-results', chat(asks('abcdefghi'), result('abcdefghi'), user)],
  ['mistral', 'no-prefill', chat({ role: 'assistant', content: 'So' })],
  ['mistral', 'no-empty-reply', chat({ role: 'assistant', content: '' }, user)],
  ['vllm', 'prompt-fits-window', { ...chat(), max_tokens: 131_072 }],
  [
    'ollama',
    'arguments-are-an-object',
    chat(
      {
        role: 'assistant',
        tool_calls: [{ id: 'c', type: 'function', function: { name: 'LS', arguments: '{' } }],
      },
      result('c'),
    ),
  ],
  [
    'older-llama.cpp',
    'schemas-make-a-grammar',
    withTool({ properties: { id: { type: 'string', pattern: '^\\d+$' } } }),
  ],
  ['openai-responses', 'nothing-is-stored', input({ type: 'item_reference', id: 'rs_1' })],
  [
    'openai-responses',
    'reasoning-is-its-own',
    input({ type: 'reasoning', summary: [], encrypted_content: 'x' }),
  ],
  ['openai-responses', 'every-call-has-a-result', input(functionCall)],
  [
    'openai-responses',
    'every-result-has-one-call',
    input({ type: 'function_call_output', call_id: 'c', output: '' }),
  ],
  [
    'gemini',
    'openapi-schemas',
    {
      ...contents(),
      tools: [{ functionDeclarations: [{ name: 'LS', parameters: { additionalProperties: false } }] }],
    },
  ],
  ['gemini', 'calls-follow-the-user', { contents: [{ role: 'model', parts: [geminiCall] }] }],
  ['gemini', 'every-call-has-one-result', contents([geminiCall], [geminiResult, geminiResult])],
  ['gemini', 'calls-of-this-turn-are-signed', contents([geminiCall], [geminiResult])],
  ['gemini', 'signatures-are-its-own', contents([{ ...geminiCall, thoughtSignature: 'x' }], [geminiResult])],
  ['deepseek-messages', 'thinking-goes-back-with-calls', unthought],
  ['kimi', 'thinking-goes-back-with-calls', unthought],
])('%s holds a request to %s', async (provider, invariant, body) => {
  const server = await start(provider);
  expect((await post(server, body)).ok).toBe(false);
  expect(server.takeRejections()).toMatchObject([{ invariant }]);
});

test('Ollama drops the oldest messages in silence, and tells its window only once the model is loaded', async () => {
  const server = await start('ollama');
  const running = async () => (await (await fetch(new URL('/api/ps', server.url))).json()).models;
  expect(await running()).toEqual([]);
  const long = { role: 'assistant', content: 'word '.repeat(4000) };
  expect(await (await post(server, chat(long, user))).text()).toContain('Fine.');
  expect(server.requests[0].dropped).toBe(2);
  expect(await running()).toMatchObject([{ context_length: 4096 }]);
});

test('a model without tools refuses them, or never sees them', async () => {
  const refusing = await start('ollama', { tools: 'refused' });
  expect(await (await post(refusing, withTool())).text()).toContain('does not support tools');
  const ignoring = await start('llama.cpp', { tools: 'ignored' });
  ignoring.script([call('LS')]);
  expect(await (await post(ignoring, withTool())).text()).not.toContain('tool_calls');
  expect(ignoring.requests[0].body.tools).toEqual([]);
});
