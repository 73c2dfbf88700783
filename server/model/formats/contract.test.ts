// One contract for every provider, each played by a scripted server that refuses what that provider refuses.
// The part that takes a whole server is in e2e/api/providers.slow.test.ts.
import { generateKeyPairSync, verify } from 'node:crypto';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  call,
  httpError,
  newGate,
  PROVIDERS,
  say,
  startScriptedModel,
  think,
} from '@/e2e/model/scripted-model';
import { blocksOf, resultsOf, sent } from '@/e2e/model/seen-request';
import { bareSession, echo, picture } from '@/e2e/support/bare-session.mjs';
import { modelFor, ONE_PER_FORMAT } from '@/e2e/support/providers';
import { textOf } from '@/lib/protocol/content';

async function start(provider, options = {}) {
  const roomy = provider.startsWith('ollama') && { contextTokens: 131_072 };
  const server = await startScriptedModel({ provider, ...roomy, ...options });
  onTestFinished(async () => {
    await server.close();
    server.assertClean();
  });
  return server;
}

/** Plays a turn that must finish, and gives its requests. */
async function turn(session, server, steps) {
  const from = server.requests.length;
  server.script(steps);
  expect(await session.attempt()).toBe('finished');
  return server.requests.slice(from);
}

const ECHO = ['Echo', { text: 'alpha' }];
const LONG = ['Echo', { text: 'a long and dull line\n', times: 600 }];
const COUNTING = Array.from({ length: 27_000 }, (_, n) => n).join(' ');
const NO_PRESET = { preset: undefined };
const AT_ONCE = { headers: { 'retry-after-ms': '1' } };
const wantsSummary = (request) => request.text.includes('replaced by a summary that you write now');
const causesOf = (server) => [...new Set(server.takeRejections().map(({ invariant }) => invariant))];

/** As MCP servers write them. */
const awkward = {
  ...echo,
  name: 'Awkward',
  inputSchema: {
    $schema: 'http://json-schema.org/draft-07/schema#',
    type: 'object',
    additionalProperties: false,
    properties: {
      id: { type: 'string', pattern: '^\\d+$', maxLength: 65_536 },
      pattern: { type: ['string', 'null'] },
      kind: { const: 'one' },
      size: { type: 'number', exclusiveMinimum: 0 },
      anything: { type: 'array' },
      owner: { $ref: '#/$defs/owner' },
    },
    $defs: { owner: { type: 'object', propertyNames: { type: 'string' } } },
  },
};

// The strictest endpoint that calls itself compatible has its own tests.
describe.each(Object.keys(PROVIDERS).filter((name) => name !== 'compatible'))('%s', (provider) => {
  test('takes any schema, is retried, and is stopped', async () => {
    const server = await start(provider);
    const session = await (await bareSession(server)).boot({ tools: [echo, awkward] });
    const [request] = await turn(session, server, [httpError(429, AT_ONCE), httpError(503), say('Through.')]);
    expect(request.body.tools[1].input_schema.properties).toHaveProperty('pattern');
    expect(session.events('model.retrying')[0].reason).toContain('limiting the rate');

    const gate = newGate();
    server.script([think('Hm.').say('Half a').wait(gate)]);
    session.send();
    await gate.reached;
    await session.runner.stop();
    await server.requests.at(-1).closed;
    expect(session.events('turn.ended').at(-1).outcome).toBe('interrupted');
    await turn(session, server, [say('On we go.')]);
  });

  // Ollama never says so, and has a test of its own.
  test.skipIf(PROVIDERS[provider].truncates)('has its history summarised when it overflows', async () => {
    const server = await start(provider);
    const session = await bareSession(server);
    await turn(session, server, [think('Hm.').call(...ECHO), say(COUNTING)]);
    server.shrink(30_000);
    server.otherwise((request) => say(wantsSummary(request) ? 'The short version.' : 'Done.'));
    expect(await session.attempt()).toBe('finished');
    expect(causesOf(server)).toEqual(['prompt-fits-window']);
    expect(sent(server.requests.at(-1))).toContain('The short version.');
    expect(session.model.takesImages).toBe(true);
  });

  test('names a wrong key, model or path and a lack of credit, and the session goes on', async () => {
    const server = await start(provider, { apiKey: 'the-right-key' });
    const session = await bareSession(server);
    const attemptWith = (changes) => (
      (session.model = modelFor({ ...server, ...changes })), session.attempt()
    );
    expect(await attemptWith({ apiKey: 'the-wrong-key' })).toMatch(/^model_key_rejected: .*An admin can/);
    // llama.cpp answers to any name.
    if (!provider.includes('llama.cpp'))
      expect(await attemptWith({ model: 'no-such-thing' })).toMatch(/^model_not_found: .*"no-such-thing"/);
    expect(await attemptWith({ url: `${server.url}/wrong` })).toMatch(/^model_not_found: .*base URL/);
    server.takeRejections();
    server.script([httpError(402)]);
    expect(await attemptWith({})).toMatch(/^spend_cap: .*Add credit/);
    expect(session.events('model.retrying')).toEqual([]);
    await turn(session, server, [say('At last.')]);
  });
});

test.each(ONE_PER_FORMAT)('on %s, nothing of a reply that breaks off runs or stays', async (provider) => {
  const server = await start(provider);
  const session = await bareSession(server);
  const half = think('Hm.')
    .say('Half')
    .call(...ECHO);
  for (const broken of [half.cut(), half.cut({ cleanly: true }), half.fail()])
    await turn(session, server, [broken, say('Whole')]);
  expect(session.events('model.replied').map(({ content }) => textOf(content))).toEqual(
    Array(3).fill('Whole'),
  );
  expect(session.events('tool.finished')).toEqual([]);
});

test.each([
  'openai',
  'deepseek',
  'deepseek-messages',
  'kimi',
  'groq',
  'mistral',
  'gemini',
  'older-llama.cpp',
])('without its preset, what %s wants is learnt from its refusals, once', async (provider) => {
  // Gemini's package knows what a model wants by its name, so this one has another.
  const [before, server] = [
    await start('anthropic'),
    await start(provider, { model: 'deployed', tells: false }),
  ];
  const session = await (await bareSession(before)).boot({ tools: [echo, awkward] });
  const moved = () => ((session.model = modelFor(server, NO_PRESET)), call(...ECHO));
  const interjected = () => (session.send('Also this.'), think('Look.').call(...ECHO));
  before.script([moved]);
  await turn(session, server, [interjected, call(...ECHO), say('Done.')]);
  expect(causesOf(server).length > 0).toBe(provider !== 'groq');
  await turn(session, server, [interjected, call(...ECHO), say('Done.')]);
});

test.each([
  ['openai', 'call_0'],
  ['ollama', 'call_0'],
  ['openai-responses', 'call_0'],
  ['llama.cpp', null],
  ['ollama', null],
])('on %s, two calls that both have the id %s both run', async (provider, id) => {
  const server = await start(provider);
  const both = call('Echo', { text: 'one' }, id).call('Echo', { text: 'two' }, id);
  const [, request] = await turn(await bareSession(server), server, [both, say('Done.')]);
  expect(resultsOf(request)).toEqual(['one', 'two']);
});

test.each(ONE_PER_FORMAT)(
  'on %s, broken JSON and a reply at its limit run nothing, and the turn goes on',
  async (provider) => {
    const server = await start(provider);
    const session = await bareSession(server);
    await turn(session, server, [
      call('Echo', '{"text": "cut'),
      say('So')
        .call(...ECHO)
        .stop('max_tokens'),
      say('Done.'),
    ]);
    expect(session.events('tool.finished').filter(({ isError }) => !isError)).toEqual([]);
  },
);

test.each(ONE_PER_FORMAT)(
  'on %s, a call to an impossible name goes back under a possible one',
  async (provider) => {
    const server = await start(provider);
    const [, request] = await turn(await bareSession(server), server, [
      call('multi_tool_use.parallel', {}),
      say('Done.'),
    ]);
    expect(blocksOf(request, 'tool_use')).toMatchObject([{ name: 'multi_tool_use_parallel' }]);
  },
);

test('a model that calls tools only over Responses is named for that', async () => {
  const server = await start('openai', { model: 'gpt-5.5' });
  expect(await (await bareSession(server)).attempt()).toMatch(/^no_tool_calls: .*API to OpenAI Responses/);
  expect(causesOf(server)).toEqual(['newer-models-reason-or-call']);
});

test("Vertex gets a token that a service account's key has signed, and never the key", async () => {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const account = {
    client_email: 'berth@example.com',
    private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
  };
  const server = await start('vertex', { apiKey: null });
  const session = await bareSession({ ...server, apiKey: JSON.stringify(account) });
  const [{ headers }] = await turn(session, server, [say('Hello.')]);
  const [head, claims, signature] = headers.authorization.replace('Bearer ', '').split('.');
  expect(
    verify('sha256', Buffer.from(`${head}.${claims}`), publicKey, Buffer.from(signature, 'base64url')),
  ).toBe(true);
  expect(JSON.parse(Buffer.from(claims, 'base64url').toString())).toMatchObject({
    iss: account.client_email,
  });
});

describe('a change of provider', () => {
  test("works between all wire formats, and none is sent another's opaque state", async () => {
    const all = await Promise.all([...ONE_PER_FORMAT, 'openrouter', 'mistral'].map((name) => start(name)));
    for (const from of all) {
      const session = await bareSession(from);
      const others = all.filter((to) => to !== from);
      for (const [place, server] of others.flatMap((to) => [from, to]).entries()) {
        session.model = modelFor(server);
        const looks = think('Look.')
          .thinkRedacted()
          .call('Picture', { count: place === 0 ? 1 : 0 });
        const [request] = await turn(session, server, [looks, think('So.').say('Seen.')]);
        expect([resultsOf(request).length, blocksOf(request, 'image').length]).toEqual([
          place,
          Math.min(place, 1),
        ]);
        const json = sent(request);
        const foreign = all.flatMap((other) => (other === server ? [] : other.signatures));
        expect(foreign.filter((signature) => json.includes(signature))).toEqual([]);
      }
    }
  });

  test("at one gateway leaves the first model's opaque state behind", async () => {
    const server = await start('openrouter');
    const session = await bareSession(server);
    await turn(session, server, [think('Look.').call(...ECHO), say('Seen.')]);
    expect(sent(server.requests.at(-1))).toContain(server.signatures[0]);
    session.model = { ...session.model, name: 'other/model', lastingThinking: true };
    const [request] = await turn(session, server, [say('Taken over.')]);
    expect(sent(request)).not.toContain(server.signatures[0]);
  });

  test.each(['deepseek', 'deepseek-messages', 'gemini', 'openai-responses', 'mistral'])(
    'to %s works between a call and its result',
    async (provider) => {
      const [before, server] = [await start('bedrock'), await start(provider)];
      const session = await bareSession(before);
      before.script([
        () => (
          (session.model = modelFor(server)),
          think('Look.')
            .call(...ECHO)
            .call(...ECHO)
        ),
      ]);
      const [request] = await turn(session, server, [say('Taken over.')]);
      expect(resultsOf(request)).toEqual(['alpha', 'alpha']);
      expect(sent(request)).not.toContain(before.signatures[0]);
    },
  );

  test.each(['openai-responses', 'gemini', 'openrouter'])(
    'behind %s, which then no longer knows its opaque state, costs only the thinking',
    async (provider) => {
      const server = await start(provider);
      const session = await bareSession(server);
      await turn(session, server, [think('Look.').call(...ECHO), say('Seen.')]);
      server.signatures.length = 0;
      const [request] = await turn(session, server, [say('Again.')]);
      expect([server.takeRejections().length, resultsOf(request)]).toEqual([1, ['alpha']]);
      const [, next] = await turn(session, server, [think('Anew.').call(...ECHO), say('Seen.')]);
      expect(sent(next)).toContain(server.signatures.at(provider === 'gemini' ? -2 : -1));
    },
  );
});

describe('a model that lacks something', () => {
  const REFUSING = ['llama.cpp', 'ollama', 'openrouter', 'mistral', 'vllm', 'groq', 'openai', 'gemini'];

  test.each([
    ...[...REFUSING, 'llama.cpp-messages', 'ollama-messages'].map((provider) => [provider, 'refused']),
    ['ollama', 'ignored'],
  ])('on %s, where images are %s, gets a note for one, and is sent no other', async (provider, images) => {
    const server = await start(provider, { images, tells: images === 'ignored' });
    const session = await (await bareSession(server)).boot({ tools: [picture] });
    for (const refusals of [images === 'refused' ? 1 : 0, 0]) {
      const [, request] = await turn(session, server, [call('Picture', { count: 1 }), say('I see none.')]);
      expect(resultsOf(request).at(-1)).toContain('You cannot see images');
      expect(server.takeRejections()).toHaveLength(refusals);
    }
  });

  test.each([
    'You uploaded an unsupported image. Please make sure your image has one of the following formats.',
    'invalid image input',
    'Animated images are not supported.',
    'This model does not support image/webp.',
  ])('is not taken for text-only when it says of one image "%s"', async (message) => {
    const server = await start('openai');
    const session = await bareSession(server);
    await turn(session, server, [call('Picture', { count: 1 }), httpError(400, { message }), say('Done.')]);
    expect(session.model.takesImages).toBe(true);
  });

  test.each([...REFUSING.map((provider) => [provider, 'refused']), ['llama.cpp', 'ignored']])(
    'on %s, where tools are %s, is named for that',
    async (provider, tools) => {
      const server = await start(provider, { tools, tells: tools === 'ignored' });
      const session = await bareSession(server);
      expect(await session.attempt()).toMatch(/^no_tool_calls: .*Choose a model that can call tools/);
      expect(server.takeRejections()).toHaveLength(tools === 'refused' ? 1 : 0);
    },
  );
});

describe('a small window', () => {
  async function work(server) {
    const session = await (await bareSession(server)).boot({ tools: [{ ...echo, name: 'Bash' }] });
    let step = 0;
    server.otherwise((request) => {
      if (wantsSummary(request)) return say('The short version.');
      return ++step > 10 ? say('Done.') : call('Bash', { ...LONG[1], times: LONG[1].times + step });
    });
    expect(await session.attempt()).toBe('finished');
    expect(session.events('history.reset')).not.toEqual([]);
  }

  test.each([
    ['vllm', true],
    ['vllm', false],
    ['vllm-messages', true],
    ['vllm-messages', false],
  ])('on %s leaves room for output in 16,384 tokens (it tells its window: %s)', async (provider, tells) => {
    const server = await start(provider, { contextTokens: 16_384, tells });
    await work(server);
    expect(server.takeRejections()).toHaveLength(tells ? 0 : 1);
    expect(Math.min(...server.requests.map(({ body }) => body.max_tokens))).toBeGreaterThan(1000);
  });

  test.each(['ollama', 'ollama-messages'])('on %s is never cut in silence', async (provider) => {
    const server = await start(provider, { contextTokens: 4096 });
    await work(server);
    for (const { dropped, usage } of server.requests)
      expect([dropped, usage.input_tokens < 4096]).toEqual([0, true]);
  });

  test.each([
    ['groq', 413],
    ['openai', 429],
  ])(
    'is what it comes to when %s refuses one request as more than a minute allows',
    async (provider, status) => {
      const server = await start(provider);
      const session = await bareSession(server);
      server.otherwise(({ body: { max_tokens } }) => {
        const message = `Request too large for model \`m\` on tokens per minute (TPM): Limit 8000, Requested ${max_tokens}, please reduce your message size and try again.`;
        return max_tokens > 8000
          ? httpError(status, { message, errorCode: 'rate_limit_exceeded' })
          : say('Done.');
      });
      expect([await session.attempt(), await session.attempt()]).toEqual(['finished', 'finished']);
      expect(server.requests).toHaveLength(3);
    },
  );
});

test('older llama.cpp, which would move text in front of results, gets them in messages of their own', async () => {
  const server = await start('older-llama.cpp-messages');
  const session = await bareSession(server);
  const [, { body }] = await turn(session, server, [
    () => (session.send('Also this.'), call(...ECHO)),
    say('Done.'),
  ]);
  expect(body.messages.slice(-2).map(({ content }) => content.map(({ type }) => type))).toEqual([
    ['tool_result'],
    ['text'],
  ]);
});
