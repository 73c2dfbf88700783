import { createServer } from 'node:http';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  call,
  hang,
  httpError,
  newGate,
  rawStream,
  reply,
  say,
  startScriptedModel,
  think,
} from '@/e2e/model/scripted-model';
import { freePort, listen } from '@/e2e/support/listen';
import { endpointModel } from './endpoint-model';
import { INVALID_INPUT } from './model';
import { presetNamed } from './presets';
import { RETRY_DELAYS } from './retries';

const user = (...content) => ({ role: 'user', content });
const text = (value) => ({ type: 'text', text: value });
const tools = [{ name: 'LS', description: 'Lists a folder.', input_schema: { type: 'object' } }];
const request = { system: 'Be brief.', tools, messages: [user(text('Hello'))] };
const quick = {
  passing: RETRY_DELAYS.passing.map(() => 1),
  unreachable: RETRY_DELAYS.unreachable.map(() => 1),
};
const events = (...list) =>
  rawStream(list.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));

async function setUp(steps, { server: serverOptions = {}, endpoint = {}, ...options } = {}) {
  const server = await startScriptedModel(serverOptions);
  onTestFinished(async () => {
    await server.close();
    server.assertClean();
  });
  server.script(steps);
  const model = endpointModel({
    endpoint: {
      api: 'anthropic',
      preset: serverOptions.profile ? undefined : presetNamed('anthropic'),
      baseUrl: server.url,
      apiKey: server.apiKey,
      ...endpoint,
    },
    name: 'claude-sonnet-5-6',
    contextTokens: 200_000,
    network: {},
    retryDelays: quick,
    ...options,
  });
  const seen = { deltas: [], retries: [], usages: [] };
  const ask = (asked = request, more = {}) =>
    model.reply(asked, {
      signal: new AbortController().signal,
      onDelta: (delta) => seen.deltas.push(delta),
      onRetry: (retry) => seen.retries.push(retry),
      onUsage: (usage) => seen.usages.push(usage),
      ...more,
    });
  return { server, ask, ...seen };
}

afterEach(() => vi.unstubAllEnvs());

describe('a reply', () => {
  test('streams thinking, text and tool names, and is billed once', async () => {
    const { ask, deltas, usages } = await setUp([think('Hm.').say('Looking.').call('LS', { path: '.' })]);
    const { content, stopReason, usage } = await ask();
    expect(deltas).toEqual([
      { index: 0, kind: 'thinking', text: 'Hm.' },
      { index: 1, kind: 'text', text: 'Looking.' },
      { index: 2, kind: 'tool', text: 'LS' },
    ]);
    expect(content[2]).toMatchObject({ name: 'LS', input: { path: '.' } });
    expect(stopReason).toBe('tool_use');
    expect(usages).toEqual([usage]);
    expect(usage.costUsd).toBeCloseTo((usage.inputTokens * 2 + usage.outputTokens * 10) / 1e6, 10);
  });

  test.each(['{"path": "a', '[1]', 'null', '{"a": 1}{"a": 2}'])(
    'keeps the tool input %s unrepaired',
    async (json) => {
      const { ask } = await setUp([call('LS', json)]);
      expect((await ask()).content[0].input).toEqual({ [INVALID_INPUT]: json });
    },
  );

  test('keeps blocks and fields that Berth does not know, and skips such events', async () => {
    const block = { type: 'hologram', depth: 3 };
    const { ask } = await setUp([
      events(
        { type: 'message_start', message: {} },
        { type: 'weather_report' },
        { type: 'content_block_start', index: 0, content_block: block },
        { type: 'message_stop' },
      ),
    ]);
    expect((await ask()).content).toEqual([block]);
  });

  test('ends with the reason of its signal, hangs up, and bills what came', async () => {
    const gate = newGate();
    const { ask, server, usages } = await setUp([say('Half of it').wait(gate)]);
    const stop = new AbortController();
    const reason = new Error('Stopped');
    await expect(ask(request, { signal: stop.signal, onDelta: () => stop.abort(reason) })).rejects.toBe(
      reason,
    );
    await server.requests[0].closed;
    expect(usages).toMatchObject([{ outputTokens: 3 }]);
  });
});

describe('a request', () => {
  test.each([
    ['claude-sonnet-5-6', { type: 'adaptive', display: 'summarized' }],
    ['claude-opus-4-6', { type: 'adaptive', display: 'summarized' }],
    ['claude-haiku-4-5-20251001', { type: 'enabled', budget_tokens: 16_000 }],
  ])('to %s asks for the thinking that it takes', async (name, thinking) => {
    const { ask, server } = await setUp([say('Hi')], { name });
    await ask();
    expect(server.requests[0].body.thinking).toEqual(thinking);
    expect(server.requests[0].headers['anthropic-version']).toBe('2026-10-21');
  });

  test('reads all of the previous one from the cache, even after a step of 30 calls', async () => {
    const manyCalls = Array.from({ length: 30 }).reduce((steps) => steps.call('LS'), think('Hm.'));
    const { ask } = await setUp([manyCalls, call('LS'), say('Done')]);
    const growing = { ...request, messages: [user(text('A long question. '.repeat(500)))] };
    let cached = 0;
    for (let step = 0; step < 3; step++) {
      const before = structuredClone(growing);
      const { content, usage } = await ask(growing);
      expect(growing).toEqual(before);
      expect(usage).toMatchObject({ inputTokens: 0, cacheReadTokens: cached });
      cached += usage.cacheWriteTokens;
      const results = content
        .filter(({ type }) => type === 'tool_use')
        .map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: [text('a.txt')] }));
      growing.messages.push({ role: 'assistant', content }, user(...results));
    }
  });

  test('asks for the input of a tool that takes a whole text to be streamed as it is written', async () => {
    const { ask, server } = await setUp([say('Hi')]);
    const write = {
      name: 'Write',
      description: 'Writes.',
      input_schema: { type: 'object', properties: { content: {} } },
    };
    await ask({ ...request, tools: [...tools, write] });
    expect(server.requests[0].body.tools.map((tool) => tool.eager_input_streaming)).toEqual([
      undefined,
      true,
    ]);
  });

  test('takes nothing from the environment', async () => {
    vi.stubEnv('ANTHROPIC_API_KEY', 'ambient');
    vi.stubEnv('ANTHROPIC_AUTH_TOKEN', 'ambient');
    vi.stubEnv('ANTHROPIC_PROFILE', 'ambient');
    vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', 'x-extra: ambient\nauthorization: Bearer ambient');
    const keyless = { server: { profile: 'compatible', apiKey: null }, endpoint: { apiKey: undefined } };
    const { ask, server } = await setUp([say('Hi')], { ...keyless, name: 'qwen3' });
    await ask();
    expect(JSON.stringify(server.requests[0].headers)).not.toMatch(/ambient|authorization|x-api-key/);
  });

  test('is not sent on to where the endpoint redirects', async () => {
    const { server: elsewhere } = await setUp([]);
    const { ask } = await setUp([httpError(307, { headers: { location: `${elsewhere.url}/v1/messages` } })]);
    await expect(ask()).rejects.toThrow('redirects to another address');
    expect(elsewhere.requests).toEqual([]);
  });

  test('goes through HTTPS_PROXY, whose refusal is named', async () => {
    const tunnels = [];
    const proxy = createServer().on('connect', ({ url }, socket) => {
      tunnels.push(url);
      socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    });
    onTestFinished(() => void proxy.close());
    const network = { httpsProxy: `http://127.0.0.1:${await listen(proxy)}` };
    const target = `127.0.0.1:${await freePort()}`;
    const { ask } = await setUp([], { endpoint: { baseUrl: `https://${target}` }, network });
    await expect(ask()).rejects.toMatchObject({
      code: 'model_unreachable',
      message: expect.stringMatching(/proxy.*407/i),
    });
    expect(tunnels[0]).toBe(target);
  });
});

describe('a passing fault', () => {
  const start = { type: 'message_start', message: {} };
  test.each([
    ['429', httpError(429), 'is limiting the rate of requests'],
    ['529', httpError(529), 'is overloaded'],
    [
      "a proxy's page",
      httpError(502, { body: '<html><title>Bad Gateway</title></html>' }),
      '(502: Bad Gateway).',
    ],
    ['an error event', say('Half').fail(), 'is overloaded'],
    ['a dropped connection', say('Half').cut(), 'was cut off'],
    ['an early end', call('LS').cut({ cleanly: true }), 'ended before it was complete'],
    ['an empty stream', rawStream('\n'), 'ended before it was complete'],
    ['broken JSON', rawStream('event: message_start\ndata: {"ty\n\n'), 'not JSON'],
    ['a second start', events(start, start), 'began a second time'],
    ['a malformed event', events(start, { type: 'content_block_start' }), 'malformed content_block_start'],
  ])('is retried, and its cause named: %s', async (_name, fault, cause) => {
    const { ask, retries } = await setUp([fault, say('Whole')]);
    expect((await ask()).content).toEqual([text('Whole')]);
    expect(retries).toMatchObject([{ attempt: 1, reason: expect.stringContaining(cause) }]);
  });

  test('includes a stream that stalls', async () => {
    const { ask, server } = await setUp([hang()], { stallMs: 2000 });
    const stop = new AbortController();
    const onRetry = ({ reason }) => stop.abort(new Error(reason));
    await expect(ask(request, { signal: stop.signal, onRetry })).rejects.toThrow('stalled');
    await server.requests[0].closed;
  });

  test('is billed if the reply had begun', async () => {
    const { ask, usages } = await setUp([httpError(500), say('x'.repeat(400)).cut(), say('Whole')]);
    const { usage } = await ask();
    expect(usages).toMatchObject([{ inputTokens: usage.inputTokens, outputTokens: 100 }, usage]);
  });

  test('is not billed if the stream held nothing but the error', async () => {
    const error = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
    const { ask, usages } = await setUp([events(start, error), say('Whole')]);
    const { usage } = await ask();
    expect(usages).toEqual([usage]);
  });

  test('is not billed again in place of a malformed call that follows it', async () => {
    const error = { type: 'error', error: { type: 'invalid_request_error', message: 'tool_use_failed' } };
    const { ask, usages } = await setUp([say('x'.repeat(400)).cut(), events(start, error)]);
    const { usage } = await ask();
    expect(usages).toMatchObject([{ outputTokens: 100 }, usage]);
    expect(usage.outputTokens).toBe(0);
  });

  test('that lasts ends the call after eight attempts', async () => {
    const { ask, retries } = await setUp(Array(8).fill(httpError(529, { message: 'Overloaded' })));
    await expect(ask()).rejects.toMatchObject({
      code: 'model_unavailable',
      message: expect.stringContaining('8 attempts'),
    });
    expect(retries.map(({ attempt }) => attempt)).toEqual([1, 2, 3, 4, 5, 6, 7]);
  });

  test.each([
    [{ 'retry-after': '90' }, 90_000],
    [{ 'retry-after': '90', 'retry-after-ms': '70500' }, 70_500],
    [{ 'retry-after': 'soon' }, 1],
  ])('waits as %o says, until it is stopped', async (headers, delayMs) => {
    const { ask } = await setUp([httpError(429, { headers })]);
    const stop = new AbortController();
    await expect(
      ask(request, { signal: stop.signal, onRetry: (retry) => stop.abort(retry) }),
    ).rejects.toMatchObject({ delayMs });
  });

  test('includes a refused connection, five times', async () => {
    const { ask, retries } = await setUp([], {
      endpoint: { baseUrl: `http://127.0.0.1:${await freePort()}` },
    });
    await expect(ask()).rejects.toMatchObject({
      code: 'model_unreachable',
      message: expect.stringContaining('base URL'),
    });
    expect(retries).toHaveLength(5);
    expect(retries[0].reason).toMatch(/127\.0\.0\.1:\d+: the connection was refused/);
  });

  test('gets three retries within 20 seconds, which is all the time that an unreachable endpoint gets', () => {
    const sum = (delays) => delays.reduce((a, b) => a + b);
    expect(sum(RETRY_DELAYS.passing.slice(0, 3))).toBeLessThan(20_000);
    expect(sum(RETRY_DELAYS.unreachable)).toBeLessThan(20_000);
  });
});

describe('a lasting fault', () => {
  const bad = (message, errorCode?) => httpError(400, { message, errorCode });
  test.each([
    ['model_key_rejected', httpError(401, { message: 'Wrong key dummy-key' }), 'Wrong key [key]'],
    ['spend_cap', httpError(429, { errorCode: 'enforced_spend_limit_reached' }), 'raise the limit'],
    [
      'model_key_rejected',
      httpError(403, { message: `It should have been 'x-amz-security-token:${'IQoJb3+/'.repeat(9)}='` }),
      "token:[key]'",
    ],
    ['spend_cap', httpError(402), 'Add credit'],
    ['image_rejected', httpError(500, { message: 'Failed to load image or audio file' }), 'an image'],
    ['spend_cap', bad('Your credit balance is too low'), 'credit balance'],
    ['model_unavailable', httpError(429, { headers: { 'retry-after': '7200' } }), '120 minutes'],
    ['model_unavailable', httpError(500, { headers: { 'x-should-retry': 'false' } }), '500'],
    ['model_not_found', httpError(404), '"claude-sonnet-5-6"'],
    ['model_not_found', bad('Model Not Exist'), "model's name"],
    ['model_unreachable', httpError(200, { body: '<html>Welcome</html>' }), 'text/html'],
    ['prompt_too_long', bad('prompt is too long: 9 tokens > 8 maximum'), '9 tokens'],
    ['prompt_too_long', bad('the request exceeds the available context size'), 'context size'],
    ['prompt_too_long', httpError(413), '413'],
    ['image_rejected', bad('Could not process it', 'media_processing_failed'), 'an image'],
    ['request_rejected', bad('Data retention must be enabled'), 'Data retention'],
    ['request_rejected', reply().fail('invalid_request_error', 'Blocked by a filter'), 'Blocked'],
  ])('is %s at once (%#)', async (code, fault, words) => {
    const { ask, retries } = await setUp([fault]);
    await expect(ask()).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
    expect(retries).toEqual([]);
  });
});

describe('a compatible endpoint', () => {
  const server = { profile: 'compatible' };

  test('gets a plain request, and may leave out usage, signatures, ids and the right stop reason', async () => {
    const steps = [think('Hm.').call('LS', {}, null).call('LS', {}, '').stop('end_turn')];
    const { ask } = await setUp(steps, { server, name: 'glm-5' });
    const { content, stopReason, usage } = await ask();
    expect(content[0]).toEqual({ type: 'thinking', thinking: 'Hm.' });
    expect(content[1].id).toMatch(/^toolu_\w+$/);
    expect(content[2].id).not.toBe(content[1].id);
    expect(stopReason).toBe('tool_use');
    expect(usage.inputTokens).toBeGreaterThan(20);
    expect(usage.costUsd).toBeNull();
  });

  test('has to refuse thinking, cache marks and the output limit only once each', async () => {
    const limited = { ...server, maxOutputTokens: 8192 };
    const { ask, retries, server: endpoint } = await setUp([say('One'), say('Two')], { server: limited });
    await ask();
    expect(endpoint.takeRejections().map(({ message }) => message.split(':')[0])).toEqual([
      'thinking',
      'cache_control',
      'max_tokens',
    ]);
    await ask();
    expect(endpoint.requests.map(({ body }) => body.max_tokens)).toEqual([8192, 8192]);
    expect(retries).toEqual([]);
  });

  test('that refuses thinking blocks loses the parameter only if the request holds none', async () => {
    const refusal = httpError(400, { message: 'thinking blocks are not supported' });
    const { ask, server: endpoint } = await setUp([think('Hm.').say('One'), refusal, refusal, say('Two')]);
    const messages = [
      ...request.messages,
      { role: 'assistant', content: (await ask()).content },
      user(text('More')),
    ];
    await expect(ask({ ...request, messages })).rejects.toMatchObject({ code: 'thinking_rejected' });
    await ask();
    expect(endpoint.requests.at(-1).body.thinking).toBeUndefined();
  });

  test('keeps its features when leaving them out did not help', async () => {
    const refusal = httpError(400, { message: 'Unknown field' });
    const { ask, server: endpoint } = await setUp([refusal, refusal, say('Hi')]);
    await expect(ask()).rejects.toMatchObject({ code: 'request_rejected' });
    await ask();
    expect(endpoint.requests.map(({ body }) => body.thinking?.type)).toEqual([
      'adaptive',
      undefined,
      'adaptive',
    ]);
  });
});
