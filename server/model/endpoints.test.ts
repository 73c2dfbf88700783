import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { say, startScriptedModel } from '@/e2e/model/scripted-model';
import { openDatabase } from '@/server/db/database';
import { openVault } from '@/server/platform/vault';
import { question } from './ask-once';
import { Endpoints } from './endpoints';

const [first, second] = await Promise.all([0, 1].map(() => startScriptedModel({ apiKey: null })));
for (const server of [first, second]) server.otherwise(say('Hi'));
afterAll(() => Promise.all([first.close(), second.close()]));

function newVault() {
  const folder = mkdtempSync(join(tmpdir(), 'berth-vault-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return openVault(folder);
}

function open(environment = {}, database = openDatabase(), vault = newVault()) {
  const model = { api: 'anthropic', localPorts: [], ...environment };
  return { endpoints: new Endpoints(database, { vault, settings: { model, network: {} } }), database, vault };
}

const ask = (endpoints) =>
  endpoints
    .find('built-in')
    .models.main.reply(question({ text: 'Hello' }), { signal: new AbortController().signal });

function save(endpoints, changes) {
  endpoints.change('built-in', changes, { id: 'admin', name: 'Admin' });
  return endpoints.status();
}

async function keySentTo(server, endpoints) {
  const before = server.requests.length;
  await ask(endpoints);
  return server.requests[before].headers['x-api-key'];
}

test('with no key the model says how to add one', async () => {
  const { endpoints } = open();
  expect(endpoints.status()).toMatchObject({ configured: false, source: 'none', contextTokens: 200_000 });
  await expect(ask(endpoints)).rejects.toMatchObject({
    code: 'no_model_key',
    message: expect.stringContaining('Admin → Models'),
  });
});

test('a stored endpoint wins over the environment, also after a restart, and its key is sealed', async () => {
  const environment = { baseUrl: first.url, apiKey: 'from-environment' };
  const { endpoints, database, vault } = open(environment);
  expect(endpoints.status().source).toBe('environment');
  const status = save(endpoints, { baseUrl: second.url, apiKey: 'from-admin', model: 'claude-opus-5-6' });
  expect(status).toEqual({
    configured: true,
    source: 'stored',
    baseUrl: second.url,
    model: 'claude-opus-5-6',
    contextTokens: 200_000,
  });
  expect(await keySentTo(second, open(environment, database, vault).endpoints)).toBe('from-admin');
  expect(database.$client.serialize().includes('from-admin')).toBe(false);
});

test('a key stays when the model changes, and never follows a changed base URL', async () => {
  const { endpoints } = open({ baseUrl: first.url, apiKey: 'from-environment' });
  save(endpoints, { model: 'claude-opus-5-6' });
  expect(await keySentTo(first, endpoints)).toBe('from-environment');
  save(endpoints, { apiKey: 'from-admin' });
  save(endpoints, { baseUrl: `${first.url}/v1/`, model: 'claude-opus-5-5' });
  expect(await keySentTo(first, endpoints)).toBe('from-admin');
  save(endpoints, { baseUrl: second.url });
  expect(await keySentTo(second, endpoints)).toBeUndefined();
});

test.each([
  [{ baseUrl: 'https://api.anthropic.com' }, 'Enter the API key'],
  [{ apiKey: 'sk-ant-…' }, 'An API key must be ASCII'],
  [{ baseUrl: 'http://name:secret@127.0.0.1' }, 'cannot hold a user name'],
])('%o is refused, and changes nothing', async (changes, message) => {
  const { endpoints } = open();
  save(endpoints, { baseUrl: first.url, apiKey: 'from-admin' });
  expect(() => save(endpoints, changes)).toThrow(message);
  expect(await keySentTo(first, endpoints)).toBe('from-admin');
});

test('a key that can no longer be decrypted can be entered again', async () => {
  const { endpoints: before, database } = open();
  save(before, { baseUrl: first.url, apiKey: 'from-admin' });
  const { endpoints } = open({}, database, newVault());
  expect(endpoints.status().configured).toBe(false);
  await expect(ask(endpoints)).rejects.toThrow('cannot be decrypted');
  save(endpoints, { apiKey: 'again' });
  expect(await keySentTo(first, endpoints)).toBe('again');
});

test('the built-in endpoint follows the environment after a price is set, and a stored key does not', async () => {
  const { endpoints, database, vault } = open({ baseUrl: first.url, apiKey: 'for-first' });
  const moved = () => open({ baseUrl: second.url, apiKey: 'for-second' }, database, vault).endpoints;
  save(endpoints, { baseUrl: first.url, prices: [{ model: 'claude-sonnet-5-6', input: 1, output: 1 }] });
  expect(await keySentTo(second, moved())).toBe('for-second');
  save(endpoints, { apiKey: 'from-admin' });
  expect(await keySentTo(first, moved())).toBe('from-admin');
});

test('the first endpoint that is added to an installation with no key becomes its default', () => {
  const { endpoints } = open();
  const add = (name) =>
    endpoints.add({ name, baseUrl: first.url, model: 'local' }, { id: 'admin', name: 'Admin' });
  expect([add('One').isDefault, add('Two').isDefault]).toEqual([true, false]);
});

const ADMIN = { id: 'admin', name: 'Admin' };

test('the workspace of the environment is named to its own address alone', async () => {
  const { endpoints } = open({ baseUrl: first.url, apiKey: 'from-environment', workspaceId: 'wrkspc_1' });
  await ask(endpoints);
  expect(first.requests.at(-1).headers['anthropic-workspace-id']).toBe('wrkspc_1');
  save(endpoints, { baseUrl: second.url });
  await ask(endpoints);
  expect(second.requests.at(-1).headers).not.toHaveProperty('anthropic-workspace-id');
});

test.each([
  [
    { api: 'openai-responses', apiKey: 'k' },
    { name: 'OpenAI', baseUrl: 'https://api.openai.com/v1', model: 'gpt-5.5', smallModel: 'gpt-5.4-mini' },
  ],
  [
    { api: 'gemini', apiKey: 'k' },
    { provider: 'gemini', ready: true, unpriced: [] },
  ],
  [
    { api: 'openai-chat', apiKey: 'k', baseUrl: 'https://api.deepseek.com' },
    { model: 'deepseek-v4-pro', unpriced: [] },
  ],
  [
    { api: 'openai-chat', baseUrl: 'http://127.0.0.1:9/v1', model: 'qwen3' },
    { smallModel: 'qwen3', ready: true },
  ],
  [{ baseUrl: 'http://127.0.0.1:9', model: 'qwen3' }, { smallModel: 'qwen3' }],
  [
    { baseUrl: 'https://api.deepseek.com/anthropic', apiKey: 'k', model: 'claude-sonnet-5-6' },
    { unpriced: ['claude-sonnet-5-6'] },
  ],
  [
    { api: 'bedrock', region: 'eu-west-1' },
    { baseUrl: 'https://bedrock-runtime.eu-west-1.amazonaws.com', ready: true },
  ],
  [{ api: 'bedrock', baseUrl: 'http://127.0.0.1:9' }, { ready: false }],
  [{ api: 'vertex' }, { ready: false }],
])('the environment %o gives %o', (environment, facts) => {
  expect(open(environment).endpoints.describe('built-in')).toMatchObject(facts);
});

test('a stored endpoint keeps its API when the environment names another provider', () => {
  const { endpoints, database, vault } = open();
  save(endpoints, { apiKey: 'for-anthropic' });
  const later = open(
    { api: 'openai-responses', apiKey: 'for-openai', model: 'gpt-5' },
    database,
    vault,
  ).endpoints;
  expect(later.find('built-in').endpoint).toMatchObject({ api: 'anthropic', apiKey: 'for-anthropic' });
  expect(later.describe('built-in').model).toBe('claude-sonnet-5-6');
});

test.each([
  [
    { provider: 'groq', apiKey: 'k' },
    { api: 'openai-chat', baseUrl: 'https://api.groq.com/openai/v1' },
  ],
  [
    { api: 'openai-chat', baseUrl: 'http://127.0.0.1:9/v1/chat/completions' },
    { baseUrl: 'http://127.0.0.1:9/v1' },
  ],
  [{ api: 'bedrock', baseUrl: 'https://bedrock-runtime.eu-west-3.amazonaws.com' }, { region: 'eu-west-3' }],
  [
    { provider: 'vertex', region: 'us-east5', project: 'shop' },
    { baseUrl: 'https://us-east5-aiplatform.googleapis.com/v1' },
  ],
])('%o is completed to %o', (form, facts) => {
  expect(open().endpoints.add({ name: 'New', model: 'm', ...form }, ADMIN)).toMatchObject(facts);
});

test.each([
  [{}, 'Enter the base URL'],
  [{ provider: 'azure', apiKey: 'k' }, 'such as https://RESOURCE'],
  [{ provider: 'opnai' }, 'The providers are: anthropic, openai'],
  [{ provider: 'openai' }, 'Enter the API key'],
  [{ provider: 'vertex' }, "project's id"],
  [{ provider: 'vertex', project: 'shop', apiKey: '{"type": "authorized_user"}' }, 'client_email'],
  [{ provider: 'bedrock', region: 'example.org' }, 'is no region'],
  // The key may be meant for either.
  [{ provider: 'openai', api: 'vertex', project: 'shop', apiKey: 'k' }, 'Enter the base URL'],
  [{ provider: 'deepseek', api: 'gemini', apiKey: 'k' }, 'Enter the base URL'],
  // The server's own cloud credentials would go there.
  [{ provider: 'bedrock', baseUrl: 'https://gateway.example.org' }, 'Enter the API key'],
  [
    { provider: 'vertex', project: 'shop', baseUrl: 'http://aiplatform.googleapis.com/v1' },
    'Enter the API key',
  ],
])('a new endpoint %o is refused with "%s"', (form, message) => {
  expect(() => open().endpoints.add({ name: 'New', model: 'm', ...form }, ADMIN)).toThrow(message);
});

test('a key stays behind when the region or the provider moves the address', () => {
  const { endpoints } = open();
  const { id } = endpoints.add({ name: 'Cloud', provider: 'bedrock', apiKey: 'k', model: 'm' }, ADMIN);
  expect(endpoints.change(id, { provider: 'bedrock', model: 'n' }, ADMIN).key).toBe('stored');
  expect(endpoints.change(id, { region: 'eu-west-1' }, ADMIN)).toMatchObject({
    baseUrl: 'https://bedrock-runtime.eu-west-1.amazonaws.com',
    key: 'none',
  });
  endpoints.change(id, { apiKey: 'k' }, ADMIN);
  expect(() => endpoints.change(id, { provider: 'openai' }, ADMIN)).toThrow(
    'Enter the API key for https://api.openai.com',
  );
});

test("a key for another API does not go to the old API's address", () => {
  const { endpoints } = open();
  const gemini = { api: 'gemini', apiKey: 'for-gemini' };
  expect(save(endpoints, gemini).baseUrl).toBe('https://generativelanguage.googleapis.com/v1beta');
  save(endpoints, { api: 'anthropic', baseUrl: first.url });
  expect(() => save(endpoints, gemini)).toThrow('Enter the base URL');
});

test("a cloud's signing key stays behind when the same address gets another API", () => {
  const cloud = { api: 'bedrock', baseUrl: first.url, apiKey: 'ID:SECRET' };
  const { endpoints } = open(cloud);
  const { id } = endpoints.add({ name: 'Gateway', model: 'm', ...cloud }, ADMIN);
  for (const each of [id, 'built-in'])
    expect(endpoints.change(each, { api: 'anthropic', baseUrl: first.url }, ADMIN).key).toBe('none');
  endpoints.change(id, { apiKey: 'for-the-gateway' }, ADMIN);
  expect(endpoints.change(id, { api: 'openai-chat', baseUrl: first.url }, ADMIN).key).toBe('stored');
});
