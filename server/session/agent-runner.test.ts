import fc from 'fast-check';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { call, httpError, newGate, reply, say, startScriptedModel, think } from '@/e2e/model/scripted-model';
import { bareSession, database, echo, picture } from '@/e2e/support/bare-session.mjs';
import { modelFor, ONE_PER_FORMAT } from '@/e2e/support/providers';
import { until } from '@/e2e/support/until';
import { buildRequest } from '@/server/agent/request';
import { foldAgent } from '@/server/agent/state';
import { SessionLog } from '@/server/log/session-log';
import { todoWrite } from '@/server/tools/conversation-tools';
import { AgentRunner } from './agent-runner';

let scripted;

beforeAll(async () => {
  scripted = await startScriptedModel();
});
afterEach(() => scripted.assertClean());
afterAll(() => scripted.close());

const newSession = () => bareSession(scripted);

const awkwardText = fc.constantFrom('', ' \n', 'plain', 'half \ud83c', '\udf31 half', '\\ud83c', '🌱');
const callId = fc.constantFrom(undefined, 'call_0', 'functions.Echo:0');
const part = fc.oneof(
  awkwardText.map((text) => (so) => so.say(text)),
  fc.constantFrom('', 'Hm.').map((text) => (so) => so.think(text)),
  fc.tuple(awkwardText, fc.constantFrom(1, 9001), fc.boolean(), callId).map(
    ([text, times, fail, id]) =>
      (so) =>
        so.call('Echo', { text, times, fail }, id),
  ),
  fc.constantFrom(
    (so) => so.call('Picture', { count: 1 }),
    (so) => so.call('TodoWrite', { todos: [{ content: 'Do', status: 'pending' }] }),
    (so) => so.call('Missing', '[1]'),
    (so) => so.call('Echo', '{"text": "cut'),
  ),
);
const stopReason = fc.constantFrom(
  ...Array(5),
  'max_tokens',
  'refusal',
  'pause_turn',
  'schema_enforcement_failed',
);
/** What a person or a crash does while the model answers. */
const meddling = fc.constantFrom(...Array(4), 'message', 'stop', 'restart');

/** Beside each wire format, the dialects that ask most of a history. */
const PROVIDERS = [...ONE_PER_FORMAT, 'deepseek', 'deepseek-messages', 'mistral', 'openrouter'];

test.each(PROVIDERS)(
  'whatever the model and people do, requests are valid on %s and the running fold equals a fresh one',
  async (provider) => {
    const server = await startScriptedModel({
      provider,
      images: provider.startsWith('deepseek') ? 'ignored' : undefined,
    });
    onTestFinished(() => server.close());
    const steps = fc.array(fc.tuple(fc.array(part, { maxLength: 4 }), stopReason, meddling), {
      maxLength: 8,
    });
    const property = fc.asyncProperty(steps, awkwardText, async (planned, text) => {
      const session = await bareSession(server);
      const meddle = {
        message: () => session.send(text),
        stop: () => session.runner.stop(),
        restart: () => session.boot(),
      };
      let answered = 0;
      server.otherwise(async () => {
        if (++answered > planned.length) return say('Done.');
        const [parts, reason, action] = planned[answered - 1];
        await meddle[action]?.();
        const answer = parts.reduce((so, add) => add(so), reply());
        return reason ? answer.stop(reason) : answer;
      });
      while (answered <= planned.length) {
        session.send(text);
        await session.settled();
        server.assertClean();
        const fresh = foldAgent('/workspace', session.log.eventsOf('main'));
        expect(session.live).toEqual(fresh);
        expect(buildRequest(session.live)).toEqual(buildRequest(fresh));
        expect(session.log.activity).toEqual(new SessionLog(database, session.row).activity);
      }
    });
    await fc.assert(property, { seed: 20261225, numRuns: provider === 'anthropic' ? 64 : 20 });
  },
);

test('the oldest images leave the history in one batch before the API would refuse them', async () => {
  const session = await newSession();
  const sixty = think('Look.').call('Picture', { count: 60 });
  const sent = await session.turn([sixty, sixty, call('Picture', { count: 1 }), say('Done.')]);
  expect(sent.match(/"type":"image"/g)).toHaveLength(21);
  expect(sent.match(/An image was removed/g)).toHaveLength(100);
});

test('thinking is dropped when the tools or the endpoint change, and not otherwise', async () => {
  const session = await newSession();
  await session.turn([think('First thought.').say('One.')]);
  await session.boot({ tools: [{ ...echo, description: 'Reworded by an upgrade.' }, picture, todoWrite] });
  expect(await session.turn([say('Two.')])).toContain('First thought.');
  await session.boot({ tools: [echo] });
  expect(await session.turn([think('Second thought.').say('Three.')])).not.toContain('First thought.');
  await session.boot({
    tools: [echo],
    model: modelFor({ ...scripted, url: scripted.url.replace('127.0.0.1', 'localhost') }),
  });
  expect(await session.turn([say('Four.')])).not.toContain('Second thought.');
});

test('a changed schema reaches an old session, and an equal one resets nothing', async () => {
  const session = await newSession();
  const resets = () => session.log.eventsOf('main').filter(({ type }) => type === 'history.reset');
  const withSchema = (inputSchema) => session.boot({ tools: [{ ...echo, inputSchema }] });
  await withSchema({ type: 'object', title: undefined, description: 'half \ud83c' });
  await session.turn([say('One.')]);
  await withSchema({ description: 'half \ud83c', title: undefined, type: 'object' });
  await session.turn([say('Two.')]);
  expect(resets()).toEqual([]);

  const grown = { type: 'object', properties: { text: { type: 'string' } } };
  await withSchema(grown);
  await session.turn([call('Echo', { text: 'a' }), say('Three.')]);
  expect(scripted.requestsFor(session.id).at(-1).body.tools[0].input_schema).toEqual(grown);
  expect(resets()).toHaveLength(1);
});

test('a refusal that teaches the real window brings fewer tools, and no summary', async () => {
  const session = await newSession();
  const model = modelFor(scripted);
  await session.boot({ model });
  await session.turn([
    httpError(400, { message: 'prompt is too long: 9000 tokens > 8192 maximum' }),
    say('Done.'),
  ]);
  expect(scripted.requestsFor(session.id).map(({ body }) => body.tools.length)).toEqual([3, 0]);
  expect(session.log.eventsOf('main').map(({ type }) => type)).not.toContain('summary.requested');
});

const lastEnd = (session) => session.log.eventsOf('main').findLast(({ type }) => type === 'turn.ended');
const WRITTEN = '<tool_call>{"name": "Echo", "arguments": {"text": "a"}}</tool_call>';
const LOOP = 'I will look at the file again. ';

describe.each([
  ['call_as_text', say(WRITTEN), 'as plain text'],
  ['empty', reply(), 'was empty'],
  ['empty', think('Only a thought.'), 'was empty'],
  ['malformed_call', say('Trying.').call('Echo', { text: 'a' }).stop('malformed_call'), 'was malformed'],
  // These end only if Berth hangs up.
  ['repetition', say(LOOP.repeat(200)).hang(), 'over and over'],
  ['repetition', think(LOOP.repeat(200)).hang(), 'over and over'],
])('a reply that is %s (%#)', (code, flawed, correction) => {
  test('is corrected, and nothing of it runs', async () => {
    const session = await newSession();
    const sent = await session.turn([flawed, say('Done.')]);
    expect(scripted.requestsFor(session.id)[1].text).toContain(correction);
    expect(sent).not.toContain(LOOP.repeat(3));
    expect(session.live.callIds.size).toBe(0);
    expect(lastEnd(session).outcome).toBe('finished');
  });

  test('ends the turn the fourth time, and the next message works', async () => {
    const session = await newSession();
    await session.turn(Array(4).fill(flawed));
    expect(lastEnd(session).error).toEqual({
      code,
      message: expect.stringContaining('choose another model'),
    });
    await session.turn([say('Done.')]);
    expect(lastEnd(session).outcome).toBe('finished');
  });
});

test('a reply that was stopped for looping is billed once, and a repetitive input is no loop', async () => {
  const session = await newSession();
  await session.turn([say(LOOP.repeat(200)).hang(), call('Echo', { text: LOOP.repeat(1000) }), say('Done.')]);
  const billed = session.log.eventsOf('main').filter((event) => 'usage' in event);
  expect(billed.map(({ stopReason }) => stopReason)).toEqual(['repetition', 'tool_use', 'end_turn']);
  expect(billed[0].usage.outputTokens).toBeGreaterThan(700);
});

test.each(['llama.cpp', 'llama.cpp-messages'])(
  "a weak model's loop within a call's input is stopped at %s",
  async (provider) => {
    const server = await startScriptedModel({ provider, contextTokens: 8192 });
    onTestFinished(() => server.close());
    const session = await bareSession(server);
    await session.boot({ model: modelFor(server) });
    const sent = await session.turn([
      call('Echo', { text: '-e py3.8 -e py3.9 '.repeat(100) }).hang(),
      say('Done.'),
    ]);
    expect(sent).toContain('over and over');
    expect(session.live.callIds.size).toBe(0);
    server.assertClean();
  },
);

test("the endpoint's words on a malformed call reach the model", async () => {
  const session = await newSession();
  const model = modelFor(scripted);
  const explained = async (...asked) => ({ ...(await model.reply(...asked)), explanation: 'No brace' });
  await session.boot({ model: { ...model, reply: explained } });
  expect(await session.turn([reply().stop('malformed_call'), say('Done.')])).toContain('said: No brace');
});

test('a name that differs only in spelling runs its tool', async () => {
  const session = await newSession();
  await session.turn([call('functions.echo', { text: 'heard' }), say('Done.')]);
  expect(scripted.requestsFor(session.id)[1].results).toMatchObject([{ text: 'heard', isError: false }]);
});

test.each([
  ['one call', ['a'], 10],
  ['two calls by turns', ['a', 'b'], 20],
])('repeating %s with the same results brings a warning, and then a pause', async (_, texts, count) => {
  const session = await newSession();
  let ms = 0;
  await session.boot({ tools: [{ ...echo, run: async () => ({ content: `Passed in ${++ms} ms` }) }] });
  await session.turn(
    Array.from({ length: count }, (_, n) => call('Echo', { text: texts[n % texts.length] })),
  );
  expect(scripted.requestsFor(session.id).some(({ text }) => text.includes('the same result'))).toBe(true);
  expect(lastEnd(session).error.code).toBe('repeating');
  await session.turn([call('Echo', { text: 'a' }), say('Done.')]);
  expect(lastEnd(session).outcome).toBe('finished');
});

test.each([
  ['its result changes', (n) => ({ content: `${n} left` })],
  ['it waits for something', () => ({ content: 'Not yet', polled: true })],
])('the same call may be repeated while %s', async (_, result) => {
  const session = await newSession();
  let calls = 0;
  await session.boot({ tools: [{ ...echo, run: async () => result(++calls) }] });
  const sent = await session.turn([...Array(12).fill(call('Echo', { text: 'a' })), say('Done.')]);
  expect(sent).not.toContain('system-reminder');
  expect(lastEnd(session).outcome).toBe('finished');
});

test('a second Stop also covers a message that was sent while the first was ending a call', async () => {
  const session = await newSession();
  const ending = newGate();
  const slow = { ...echo, run: () => ending.pass().then(() => ({ content: 'Ended.' })) };
  await session.boot({ tools: [slow] });
  scripted.script(session.id, [call('Echo', { text: 'slow' })]);
  session.send();
  await until('the call to start', () => [...session.live.openCalls.values()][0]?.started);

  const first = session.runner.stop();
  session.send('Never mind.');
  const second = session.runner.stop();
  ending.open();
  await Promise.all([first, second]);

  expect(session.live).toMatchObject({ turn: undefined, inbox: [] });
  expect(scripted.requestsFor(session.id)).toHaveLength(1);
});

test('a message that is withheld while Stop looks at it stays out of the history', async () => {
  const { log, live, events } = await newSession();
  const looking = newGate();
  const runner = new AgentRunner(log, {
    id: 'main',
    root: '/workspace',
    sandbox: { hold: () => () => {} },
    contributions: [{ mustReceive: () => looking.pass().then(() => false) }],
    allowsStep: () => true,
  });
  const message = { messageId: 'one', text: 'Delete everything.' };
  log.append('main', [{ type: 'message.queued', ...message }]);
  const stopped = runner.stop();
  await looking.reached;
  log.append('main', [{ type: 'message.delivered', ...message, content: [], withheld: true }]);
  looking.open();
  await stopped;

  expect(events('message.delivered')).toMatchObject([{ withheld: true }]);
  expect(live.turn).toBeUndefined();
});
