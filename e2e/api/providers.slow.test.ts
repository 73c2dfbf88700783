// The part of every provider's contract that takes a whole server. The rest is in server/model/formats/contract.test.ts.
import sharp from 'sharp';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { blocksOf, resultsOf, sent, thoughtsOf } from '@/e2e/model/seen-request';
import {
  AWS_KEYS,
  call,
  newGate,
  PROVIDERS,
  say,
  startScriptedModel,
  think,
} from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { settingsFor } from '@/e2e/support/providers';
import { until } from '@/e2e/support/until';
import { modelEndpoint } from '@/lib/protocol/models';

/** What shows no reasoning, and what takes no image. */
const HIDES_REASONING = ['openai', 'azure'];
const TEXT_ONLY = ['deepseek', 'deepseek-messages'];
const NO_CACHE = ['compatible', 'ollama', 'ollama-messages'];

const picture = (background) =>
  sharp({ create: { width: 8, height: 8, channels: 3, background } })
    .png()
    .toBuffer();
const [TEAL, RED] = await Promise.all([picture('teal'), picture('red')]);
const lines = (count) =>
  Array.from({ length: count }, (_, n) => `line ${n} of a long and dull file`).join('\n');

let berth;
let api;
let projectId;
// They stay open to the end, since Berth keeps what it has learnt by address, and a port could come again.
const servers = [];

beforeAll(async () => {
  berth = await startBerth();
  api = berth.api;
  projectId = await api.createProject({
    'a.txt': 'alpha\n',
    'b.txt': 'beta\n',
    'long.txt': lines(400),
    'red.png': RED,
  });
});
afterEach(() => servers.forEach((server) => server.assertClean()));
afterAll(() => Promise.all([berth?.dispose(), ...servers.map((server) => server.close())]));

async function answer(method, path, body?) {
  const response = await api.request(method, path, body);
  const text = await response.text();
  expect(response.ok, text).toBe(true);
  return text && JSON.parse(text);
}

/** A scripted provider, and an endpoint for it. */
async function provide(provider, settings = {}) {
  const roomy = provider.startsWith('ollama') && { contextTokens: 131_072 };
  const server = await startScriptedModel({ provider, ...roomy });
  servers.push(server);
  const { id } = await api.json(modelEndpoint, 'POST', '/model-endpoints', {
    ...settingsFor(server),
    ...settings,
  });
  return { ...server, endpointId: id };
}

function drive(id) {
  const events = async (type) => (await api.events(id)).filter((event) => event.type === type);
  async function end() {
    await api.untilIdle(id);
    const { outcome, error } = (await events('turn.ended')).at(-1);
    return error ? `${error.code}: ${error.message}` : outcome;
  }
  return {
    id,
    events,
    end,
    /** Gives how the turn ended. */
    async attempt(message = {}) {
      await answer('POST', `/sessions/${id}/messages`, { text: 'Go.', ...message });
      return end();
    },
    /** Plays a turn that must finish, and gives its requests. */
    async turn(server, steps, message?) {
      const from = server.requests.length;
      server.script(steps);
      expect(await this.attempt(message)).toBe('finished');
      return server.requests.slice(from);
    },
    async withImage() {
      return { imageIds: [(await answer('POST', `/sessions/${id}/images?name=teal.png`, TEAL)).id] };
    },
    checkpoints: async () => (await answer('GET', `/sessions/${id}/checkpoints`)).checkpoints,
  };
}

const begin = async ({ endpointId }) => drive(await api.createSession(projectId, { model: { endpointId } }));

const read = (file_path, more = {}) => ['Read', { file_path, ...more }];

test.each(Object.keys(PROVIDERS))(
  '%s streams, reasons, calls in parallel, sees images, counts tokens and does chores',
  async (provider) => {
    const server = await provide(provider);
    server.chore('title', say('Two files'));
    const session = await begin(server);
    const socket = await api.stream(session.id);
    const gate = newGate();
    const first = think('Both files matter.').say('Reading both.').wait(gate);
    server.script([
      first.call(...read('a.txt')).call(...read('b.txt')),
      call(...read('red.png')),
      say('Alpha and beta.'),
    ]);
    await answer('POST', `/sessions/${session.id}/messages`, {
      text: 'What is here?',
      ...(await session.withImage()),
    });
    const streamed = (kind) =>
      socket.frames
        .filter((frame) => frame.kind === kind)
        .map(({ text }) => text)
        .join('');
    await until('the text to stream', () => streamed('text') === 'Reading both.');
    gate.open();
    expect(await session.end()).toBe('finished');
    await socket.close();

    const [, second, third] = server.requests;
    expect(resultsOf(second)).toEqual([expect.stringContaining('alpha'), expect.stringContaining('beta')]);
    const reasoning = HIDES_REASONING.includes(provider) ? '' : 'Both files matter.';
    expect(streamed('thinking')).toBe(reasoning);
    expect(thoughtsOf(third)[0] ?? '').toBe(reasoning);
    for (const signature of server.signatures.slice(0, 1)) expect(sent(third)).toContain(signature);
    expect(blocksOf(third, 'image')).toHaveLength(TEXT_ONLY.includes(provider) ? 0 : 2);
    expect(third.body.max_tokens).toBeGreaterThan(1000);

    const { usage } = (await session.events('model.replied')).at(-1);
    expect(usage.outputTokens).toBeGreaterThan(0);
    if (provider !== 'compatible') {
      expect(usage).toMatchObject({
        inputTokens: third.usage.input_tokens,
        cacheReadTokens: third.usage.cache_read_input_tokens,
        cacheWriteTokens: third.usage.cache_creation_input_tokens,
      });
    }
    expect(usage.cacheReadTokens > usage.inputTokens).toBe(!NO_CACHE.includes(provider));
    await until('the title', async () => (await api.session(session.id)).title === 'Two files');
    const refusals = new Set(server.takeRejections().map(({ invariant }) => invariant));
    if (provider === 'compatible') refusals.delete('classic-fields');
    expect([...refusals]).toEqual(TEXT_ONLY.includes(provider) ? ['model-takes-images'] : []);
  },
);

test.each(['deepseek', 'deepseek-messages', 'gemini'])(
  'on %s, thinking outlasts a trim, a fork and a rewind',
  async (provider) => {
    const server = await provide(provider, { contextTokens: 30_000 });
    const session = await begin(server);
    const expectWhole = (request) => {
      expect(thoughtsOf(request)[0]).toBe('Step 0.');
      for (const signature of server.signatures.slice(0, 1)) expect(sent(request)).toContain(signature);
    };
    const reads = [0, 1, 2, 3, 4].map((n) =>
      think(`Step ${n}.`).call(...read('long.txt', { offset: n + 1 })),
    );
    expectWhole((await session.turn(server, [...reads, say('Read.')])).at(-1));
    expect((await session.events('history.reset')).map(({ reason }) => reason)).toContain('trimmed');
    await session.turn(server, [think('Undone.').call('LS'), say('Listed.')]);

    const checkpointId = (await session.checkpoints()).at(-1).id;
    const fork = drive((await answer('POST', `/sessions/${session.id}/forks`, { checkpointId })).id);
    await answer('POST', `/sessions/${session.id}/rewind`, { checkpointId, scope: 'both' });
    for (const each of [fork, session]) {
      const [request] = await each.turn(server, [say('On we go.')]);
      expectWhole(request);
      expect(thoughtsOf(request)).not.toContain('Undone.');
    }
  },
);

test('after the server is killed, a turn resumes with its opaque state', async () => {
  const running = [];
  for (const provider of ['bedrock', 'deepseek', 'openai-responses', 'gemini']) {
    const server = await provide(provider);
    const [session, gate] = [await begin(server), newGate()];
    server.script([
      think('Before.').call(...read('a.txt')),
      think('Lost.').say('Half').wait(gate),
      say('Whole.'),
    ]);
    await api.send(session.id, 'Go.');
    await gate.reached;
    running.push({ server, session });
  }
  await berth.kill();
  await berth.restart();
  for (const { server, session } of running) {
    await until('the request to come again', () => server.requests.length === 3);
    expect(await session.end()).toBe('finished');
    const resumed = server.requests[2];
    expect(resultsOf(resumed)).toEqual([expect.stringContaining('alpha')]);
    expect(sent(resumed)).not.toContain('Lost.');
    for (const signature of server.signatures.slice(0, 1)) expect(sent(resumed)).toContain(signature);
  }
});

test.each([
  [
    'bedrock',
    { apiKey: `${AWS_KEYS.accessKeyId}:${AWS_KEYS.secretAccessKey}` },
    { region: 'eu-west-1' },
    /region, "eu-west-1"/,
  ],
  ['vertex', {}, { region: 'us-central1' }, /region, "us-central1"/],
  ['vertex', {}, { project: 'another' }, /the project/],
])('%s names a wrong region or project (%#)', async (provider, key, wrong, named) => {
  const server = await provide(provider, { ...key, ...wrong });
  const session = await begin(server);
  expect(await session.attempt()).toMatch(named);
  expect(server.takeRejections()).toHaveLength(1);
  await answer('PATCH', `/model-endpoints/${server.endpointId}`, { ...settingsFor(server), ...key });
  await session.turn(server, [say('Hello.')]);
});
