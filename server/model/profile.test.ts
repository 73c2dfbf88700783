// What Berth finds out about a model: by asking its server, from refusals, and in a test.
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { httpError, rawStream, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { ableModel } from '@/e2e/support/able-model';
import { picture } from '@/e2e/support/bare-session.mjs';
import { freePort, listen } from '@/e2e/support/listen';
import { openDatabase } from '@/server/db/database';
import { openVault } from '@/server/platform/vault';
import { sampleRequest } from '@/server/session/system-prompt';
import { question } from './ask-once';
import { localServers } from './discovery';
import { Endpoints } from './endpoints';
import { wasCut } from './tokens';

const ADMIN = { id: 'admin', name: 'Admin' };
const signal = new AbortController().signal;

async function setUp(serverOptions, more = {}) {
  const server = await startScriptedModel(serverOptions);
  const folder = mkdtempSync(join(tmpdir(), 'berth-vault-'));
  onTestFinished(async () => {
    await server.close();
    rmSync(folder, { recursive: true });
  });
  server.otherwise(ableModel);
  const database = openDatabase();
  const installation = {
    vault: openVault(folder),
    settings: { model: { api: 'anthropic', localPorts: [] }, network: {} },
  };
  const restart = () => new Endpoints(database, installation);
  const endpoints = restart();
  const { api, url: baseUrl, model, apiKey, region, project } = server;
  const form = { name: 'Tried', api, baseUrl, model, apiKey: apiKey || undefined, region, project, ...more };
  return {
    server,
    endpoints,
    form,
    restart,
    tried: async (changes = {}) =>
      (await endpoints.test({ ...form, ...changes }, sampleRequest, signal)).results[0],
    add: () => {
      const { id } = endpoints.add(form, ADMIN);
      return { id, model: endpoints.find(id).models.main };
    },
  };
}

describe('a test', () => {
  test.each(['anthropic', 'openai', 'openai-responses', 'gemini', 'bedrock', 'vertex', 'openrouter', 'vllm'])(
    'of %s sends the real prompt and tools, a result and an image',
    async (provider) => {
      const { tried, server } = await setUp(
        { provider },
        provider === 'openai-responses' && { provider: 'openai' },
      );
      const result = await tried();
      expect(result).toMatchObject({ callsTools: true, warnings: [] });
      expect(result.problem).toBeUndefined();
      const { system, tools } = sampleRequest({ contextTokens: result.window.tokens });
      expect(server.requests[0].system).toBe(system);
      expect(server.requests[0].body.tools.map(({ name }) => name)).toEqual(tools.map(({ name }) => name));
      expect(server.requests[1].results).toHaveLength(1);
      expect(result.readsImages).toBe(result.profile.images);
    },
  );

  test.each([
    ['ollama', 4096],
    ['ollama-messages', 8192],
    ['llama.cpp', 8192],
    ['llama.cpp-messages', 12_000],
    ['vllm', 16_384],
    ['groq', 40_000],
    ['gemini', 65_000],
    ['openai', 30_000],
    ['deepseek', 64_000],
  ])(
    'finds the window of %s, which is there after the endpoint is saved and Berth restarts',
    async (provider, contextTokens) => {
      const { tried, add, restart } = await setUp({ provider, contextTokens });
      const { window, problem } = await tried();
      expect({ window, problem }).toEqual({ window: { tokens: contextTokens, source: 'endpoint' } });
      const { id } = add();
      expect(restart().find(id).models.main.contextTokens).toBe(contextTokens);
    },
  );

  test('says that it only assumes the window of an endpoint which tells none', async () => {
    const { tried, server } = await setUp({ provider: 'openai', contextTokens: 9_000_000 });
    server.script('a a a a', [httpError(413)]);
    const { window, warnings } = await tried();
    expect(window).toEqual({ tokens: 128_000, source: 'assumed' });
    expect(warnings).toEqual([expect.stringContaining('assumes 128,000 tokens')]);
  });

  test.each([
    ['ollama', 'refused'],
    ['llama.cpp', 'ignored'],
    ['vllm', 'refused'],
    ['openrouter', 'refused'],
    ['openai', 'ignored'],
  ])('fails a model of %s whose tools are %s', async (provider, tools) => {
    const { tried, server } = await setUp({ provider, tools });
    server.otherwise(say('I would read the file.'));
    expect(await tried()).toMatchObject({
      callsTools: false,
      problem: expect.stringContaining('Choose a model that can call tools'),
    });
  });

  test.each(['ollama', 'llama.cpp', 'openrouter', 'deepseek', 'groq', 'vllm'])(
    'passes a text-only model of %s, and remembers that',
    async (provider) => {
      const { tried, add } = await setUp({ provider, images: 'refused' });
      const { problem, readsImages } = await tried();
      expect({ problem, readsImages }).toEqual({ readsImages: false });
      expect(add().model.takesImages).toBe(false);
    },
  );

  test('fails a window that is too small to work in, and says how to raise it', async () => {
    const { tried } = await setUp({ provider: 'ollama', contextTokens: 2048 });
    expect((await tried()).problem).toMatch(/2,048 tokens.*OLLAMA_CONTEXT_LENGTH/);
  });

  test('leaves the window of running sessions alone until it has measured another', async () => {
    const { tried, add, server } = await setUp({ provider: 'openai', contextTokens: 30_000 });
    await tried();
    const { model } = add();
    const during = [];
    server.otherwise((request) => {
      during.push(model.contextTokens);
      return ableModel(request);
    });
    await tried();
    expect(during).toEqual([30_000, 30_000, 30_000]);
  });

  test('that cannot reach the model leaves what was known', async () => {
    const { tried, server } = await setUp({ provider: 'vllm', contextTokens: 16_384, images: 'refused' });
    await tried();
    await server.close();
    expect(await tried()).toMatchObject({
      problem: expect.stringContaining('Check that it is running'),
      profile: { contextTokens: 16_384, images: false },
    });
  });
});

describe('without a test', () => {
  test("Ollama's window is known before the first request, and nothing is sent that it would cut", async () => {
    const { add, server } = await setUp({ provider: 'ollama' });
    const { model } = add();
    await model.prepare(signal);
    expect(model).toMatchObject({ contextTokens: 4096, parallel: false });
    await expect(model.reply(question({ text: 'word '.repeat(5000) }), { signal })).rejects.toMatchObject({
      code: 'prompt_too_long',
      message: expect.stringContaining('OLLAMA_CONTEXT_LENGTH'),
    });
    expect(server.requests).toEqual([]);
  });

  test("Ollama is told the model's own temperature, which its Chat Completions would replace", async () => {
    const { add, server } = await setUp({ provider: 'ollama' });
    await add().model.reply(question({ text: 'Hi' }), { signal });
    expect(server.requests[0].raw).toMatchObject({ temperature: 0.6, top_p: 0.9 });
  });

  test('a local server that is started again with a larger window is asked again', async () => {
    const port = await freePort();
    const { add, server } = await setUp({ provider: 'llama.cpp', contextTokens: 4096, port });
    const { model } = add();
    await model.prepare(signal);
    await server.close();
    await setUp({ provider: 'llama.cpp', contextTokens: 32_768, port });
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 });
    onTestFinished(() => void vi.useRealTimers());
    await model.prepare(signal);
    expect(model.contextTokens).toBe(32_768);
  });

  test("a model that answers to Claude's name loses Claude's price, unless the admin gave one", async () => {
    const events = [
      { type: 'message_start', message: { model: 'deepseek-v4-flash', usage: { input_tokens: 1000 } } },
      { type: 'message_stop' },
    ];
    const { add, server, endpoints } = await setUp({});
    server.otherwise(
      rawStream(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('')),
    );
    const { id, model } = add();
    expect(endpoints.describe(id).unpriced).toEqual([]);
    expect((await model.reply(question({ text: 'Hi' }), { signal })).usage.costUsd).toBeNull();
    expect(endpoints.describe(id).unpriced).toEqual([model.name]);
    endpoints.change(id, { prices: [{ model: model.name, input: 1, output: 1 }] }, ADMIN);
    expect(endpoints.describe(id).unpriced).toEqual([]);
  });

  test('a reply to a prompt that was cut in silence is told from one that a template shortened', () => {
    const message = (role, bytes) => ({ role, content: [{ type: 'text', text: 'x'.repeat(bytes) }] });
    const messages = [message('user', 100)];
    const after = (bytes) => ({ messages: [...messages, message('assistant', 10), message('user', bytes)] });
    expect(wasCut({ messages }, 3000, 4096)).toBe(false);
    expect(wasCut(after(3000), 2500, 4096)).toBe(true);
    expect(wasCut(after(3000), 4096, 4096)).toBe(true);
    expect(wasCut(after(3000), 3900, 4096)).toBe(false);
    expect(wasCut(after(100), 2500, 4096)).toBe(false);
  });
});

describe('an endpoint that does not tell of its model', () => {
  /** In front of a scripted server. `handles` may take a request for itself. */
  async function behindGateway(serverOptions, handles) {
    const { server, endpoints, form } = await setUp(serverOptions);
    const gateway = createServer((request, response) => {
      if (handles(request, response)) return;
      const { method, headers } = request;
      request.pipe(
        httpRequest(new URL(request.url, server.url), { method, headers }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ),
      );
    });
    onTestFinished(() => gateway.close().closeAllConnections());
    const baseUrl = `http://127.0.0.1:${await listen(gateway)}/v1`;
    return endpoints.find(endpoints.add({ ...form, baseUrl }, ADMIN).id).models.main;
  }

  test('is not waited for at every step', async () => {
    const asked = [];
    const model = await behindGateway({ provider: 'openai' }, ({ method, url }) => {
      return method === 'GET' && asked.push(url);
    });
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    const spy = vi.spyOn(AbortSignal, 'timeout').mockImplementation(() => timeout(300));
    onTestFinished(() => spy.mockRestore());
    await model.prepare(signal);
    const once = [...asked];
    for (let step = 0; step < 2; step++) await model.reply(question({ text: 'Hi' }), { signal });
    expect([once.length > 0, asked]).toEqual([true, once]);
  });

  test.each([404, 502])('is asked again after a %i, as before a model is pulled', async (status) => {
    let ready = false;
    const model = await behindGateway(
      { provider: 'ollama' },
      ({ url }, response) => !ready && url !== '/api/ps' && response.writeHead(status).end(),
    );
    await model.prepare(signal);
    ready = true;
    await model.prepare(signal);
    expect(model.contextTokens).toBe(4096);
  });
});

describe('the profile that all sessions share', () => {
  const text = (role, words) => ({ role, content: [{ type: 'text', text: words }] });
  const refusal = (message) => httpError(400, { message });

  test.each(['maximum context\nlength is 300', 'image input is not supported'])(
    "is not written by a session's words that a refusal quotes: %j",
    async (words) => {
      const { add, server } = await setUp({});
      const { model } = add();
      const before = model.known.report();
      const { content: images } = await picture.run({ count: 1 });
      const messages = [{ role: 'user', content: [{ type: 'text', text: words }, ...images] }];
      server.script([refusal(`Invalid value: '${words}'`)]);
      await expect(model.reply({ system: '', tools: [], messages }, { signal })).rejects.toThrow(
        'Invalid value',
      );
      expect(model.known.report()).toEqual(before);
    },
  );

  test('gets only the correction that helped', async () => {
    const { add, server } = await setUp({});
    const { model } = add();
    const refused = refusal("Invalid schema for function 'eager_input_streaming'");
    server.script([refused, refused, say('Hi')]);
    await model.reply(question({ text: 'Hi' }), { signal });
    expect(model.known.facts.profile).toMatchObject({ eagerInput: true, schemas: 'plain' });
  });

  test('keeps its thinking when one history has lost its own', async () => {
    const { add, server } = await setUp({});
    const { model } = add();
    const messages = [text('user', 'Hi'), text('assistant', 'Hello'), text('user', 'More')];
    server.script([refusal('A final `assistant` message must start with a thinking block.'), say('Hi')]);
    await model.reply({ system: '', tools: [], messages }, { signal });
    expect(server.requests.at(-1).body.thinking).toBeUndefined();
    expect(model.known.facts.profile.thinking).toBe('adaptive');
  });

  test("does not keep one key's rate limit, which holds for that key and an hour", async () => {
    const { add, server, endpoints, form } = await setUp({ provider: 'groq', contextTokens: 40_000 });
    const { model } = add();
    const other = endpoints.add({ ...form, name: 'Paid' }, ADMIN);
    const message = 'Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested 16400';
    server.script([httpError(413, { message })]);
    await expect(model.reply(question({ text: 'Hi' }), { signal })).rejects.toThrow('tokens a minute');
    expect([model.contextTokens, endpoints.find(other.id).models.main.contextTokens]).toEqual([8000, 40_000]);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61 * 60_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect(model.contextTokens).toBe(40_000);
  });

  test.each([
    [{ model: 'claude-sonnet-5-6' }, 'sonnet-prod'],
    [{ model: 'claude-sonnet-5-6' }, 'arn:aws:bedrock:us-east-1:1:application-inference-profile/a1'],
    [{ model: 'claude-sonnet-5-6', provider: 'azure' }, 'my-deployment'],
    [{ model: 'deepseek/deepseek-r1:free', provider: 'openrouter' }, 'deepseek/deepseek-r1'],
  ])('keeps the price and the cache of %o when it answers as %s', async (more, answer) => {
    const { known } = (await setUp({}, more)).add().model;
    const before = known.report();
    known.answeredBy(answer);
    expect(known.report()).toEqual(before);
  });
});

describe('an admin', () => {
  test('overrules what the endpoint says, until a refusal shows otherwise or the profile is reset', async () => {
    const { add, endpoints, server } = await setUp({ provider: 'vllm', contextTokens: 16_384 });
    const { id, model } = add();
    const edit = (profile) =>
      endpoints.change(id, { profiles: [{ model: model.name, profile }] }, ADMIN).profiles[0];
    edit({ contextTokens: 100_000, schemas: 'plain' });
    await model.prepare(signal);
    expect(model.contextTokens).toBe(100_000);
    await model.reply(question({ text: 'Hi' }), { signal });
    expect(server.takeRejections()).toHaveLength(1);
    expect(endpoints.describe(id).profiles[0].profile).toMatchObject({
      contextTokens: 16_384,
      schemas: 'plain',
    });
    expect(edit(null).profile.schemas).toBe('full');
    expect(() => endpoints.change(id, { profiles: [{ model: 'other', profile: {} }] }, ADMIN)).toThrow(
      'not one of',
    );
  });

  test.each(['anthropic', 'openai', 'gemini', 'openrouter', 'ollama', 'llama.cpp', 'mistral'])(
    'gets the models of %s from it',
    async (provider) => {
      const { endpoints, form } = await setUp({ provider });
      const { source, models } = await endpoints.offeredModels({ ...form, model: undefined }, signal);
      expect(source).toBe('endpoint');
      expect(models.map(({ id }) => id)).toContain(form.model);
    },
  );

  test('is told why there is no list', async () => {
    const { endpoints, form } = await setUp({ provider: 'openai' });
    const listing = (changes) => endpoints.offeredModels({ ...form, ...changes }, signal);
    await expect(listing({ apiKey: 'a-wrong-key' })).rejects.toThrow('rejected the API key');
    await expect(listing({ baseUrl: form.baseUrl.replace('/v1', '') })).rejects.toThrow(
      'usually ends in /v1',
    );
  });

  test('is offered the local servers that answer, and nothing else that listens', async () => {
    const servers = await Promise.all(
      ['ollama', 'llama.cpp'].map(async (provider) => (await setUp({ provider })).server),
    );
    const other = createServer((_request, response) => response.end('<html></html>'));
    onTestFinished(() => void other.close());
    const ports = [
      ...servers.map(({ url }) => Number(new URL(url).port)),
      await listen(other),
      await freePort(),
    ];
    expect(await localServers(ports)).toEqual([
      { provider: 'ollama', name: 'Ollama', baseUrl: servers[0].url, models: [servers[0].model] },
      { provider: 'llama.cpp', name: 'llama.cpp', baseUrl: servers[1].url, models: [servers[1].model] },
    ]);
  });
});
