import { expect, onTestFinished, test } from 'vitest';
import { call, newGate, say, startScriptedModel, wait } from '@/e2e/model/scripted-model';
import { noticesOf, playTurn } from '@/e2e/support/play-turn';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { modelEndpoint } from '@/lib/protocol/models';
import { sampleRequest } from '@/server/session/system-prompt';

const CORE = ['Bash', 'Edit', 'Glob', 'Grep', 'LS', 'Read', 'Write'];
const lines = (count, word) =>
  Array.from({ length: count }, (_, n) => `${word} ${n} of a long and dull file`).join('\n');
const SKILL = { '.claude/skills/release/SKILL.md': '---\ndescription: Cuts a release.\n---\nTag it.' };

const { model: large, api } = await sharedBerth();

const toolsOf = ({ body }) => body.tools.map(({ name }) => name).sort();
const eventsOf = async (session, type) => (await api.events(session)).filter((event) => event.type === type);
const choose = (session, endpointId) => api.request('PUT', `/sessions/${session}/model`, { endpointId });

/** A session on an endpoint that refuses whatever is over its window. */
async function sessionIn(contextTokens, files = {}, options = {}) {
  const model = await startScriptedModel({ contextTokens });
  onTestFinished(async () => {
    await model.close();
    model.assertClean();
  });
  const { id: endpointId } = await api.json(modelEndpoint, 'POST', '/model-endpoints', {
    name: model.url,
    baseUrl: model.url,
    apiKey: model.apiKey,
    model: 'claude-sonnet-5-6',
    contextTokens,
  });
  const session = await api.createSession(await api.createProject(files), {
    model: { endpointId },
    ...options,
  });
  return { model, session, endpointId };
}

test('a small window gets a short prompt that names only its tools, and people are told once', async ({
  annotate,
}) => {
  const { model, session } = await sessionIn(8192, SKILL);
  const [first] = await playTurn(model, api, session, []);
  const tokens = Math.ceil(Number(first.headers['content-length']) / 4);
  await annotate(`${tokens} tokens`);
  expect(tokens).toBeLessThan(1200);
  expect(toolsOf(first)).toEqual(CORE);
  expect(first.body.tools).toMatchObject(sampleRequest({ contextTokens: 8192 }).tools);
  expect(JSON.stringify(first.body)).not.toMatch(/TodoWrite|MultiEdit|Skill|AskUser|run_in_background/);

  model.script([say('A summary.')]);
  await api.send(session, '/compact');
  await api.untilIdle(session);
  await playTurn(model, api, session, []);
  expect(await eventsOf(session, 'agent.configured')).toHaveLength(2);
  expect(await noticesOf(api, session)).toEqual([expect.stringMatching(/8,192 tokens.*TodoWrite.*Skill/)]);
});

test('a small window gets reminders as plain notes, since weak models imitate the tag', async () => {
  const { model, session } = await sessionIn(8192, {}, { offline: true });
  const [first] = await playTurn(model, api, session, []);
  expect(first.text).toMatch(/\(Note from Berth: [^]*network is switched off/);
  expect(JSON.stringify(first.body)).not.toContain('system-reminder');
});

test.each([8192, 16_384])(
  'a long job with long results and instructions goes on in %i tokens',
  async (window) => {
    const files = { 'CLAUDE.md': lines(900, 'rule'), 'long.txt': lines(1900, 'line') };
    const { model, session } = await sessionIn(window, files);
    const kinds = (offset) => [
      call('Read', { file_path: 'long.txt', offset }),
      say(lines(80, 'thought')).call('Bash', { command: 'cat long.txt' }),
      call('Grep', { pattern: 'dull', output_mode: 'content' }).call('Read', { file_path: 'CLAUDE.md' }),
    ];
    const requests = [];
    model.otherwise((request) => {
      if (request.text.includes('replaced by a summary that you write now'))
        return say(lines(400, 'summary'));
      return requests.push(request) > 24 ? say('Done.') : kinds(requests.length)[(requests.length - 1) % 3];
    });
    await api.send(session, 'Keep going.');

    expect((await api.untilIdle(session, 60_000)).status).toBe('idle');
    expect(requests).toHaveLength(25);
    expect(requests[1].results[0].text).toMatch(/\[Lines 1-\d+ of 1900\. For more, use offset \d+\.\]$/);
    expect(requests[1].results[0].text).not.toContain('cut');
    const summaries = (await eventsOf(session, 'history.reset')).filter(({ summary }) => summary);
    expect(summaries.length).toBeGreaterThan(0);
    expect(summaries.length).toBeLessThan(9);
  },
);

test('results end where a small window does, and their advice names only what is offered', async () => {
  const files = { 'long.txt': lines(1900, 'line'), 'wide.txt': 'wide '.repeat(9000) };
  const { model, session } = await sessionIn(8192, files);
  const answerTo = async (name, input) =>
    (await playTurn(model, api, session, [call(name, input)])).at(-1).results[0].text;

  expect(await answerTo('Read', { file_path: 'wide.txt' })).toContain('To see more of one, use Bash.');
  expect(await answerTo('Bash', { command: 'sleep 30', timeout: 100 })).toMatch(/end it with `>\/tmp/);
  expect((await answerTo('Read', { file_path: 'wide.txt', limit: 1 })).length).toBeLessThan(8000);
  await api.send(session, '/clear');
  expect(await answerTo('Bash', { command: 'cat long.txt' })).toMatch(/All of it is in \S+\.log/);
  await api.send(session, '/clear');
  const found = await answerTo('Grep', { pattern: 'dull', output_mode: 'content' });
  expect(found).toMatch(/\[There is more\. Narrow the search\.\]$/);
  expect(found).not.toContain('cut');
});

test('a change of model switches the prompt and tools, in both directions', async () => {
  const { model, session, endpointId } = await sessionIn(8192, { 'long.txt': lines(1900, 'line') });
  await choose(session, 'built-in');
  const todos = [{ content: 'Read on', status: 'pending' }];
  const [full] = await playTurn(large, api, session, [
    call('TodoWrite', { todos }).call('Read', { file_path: 'long.txt' }),
  ]);

  await choose(session, endpointId);
  const short = await playTurn(model, api, session, [call('LS', {}), call('Glob', { pattern: '*' })]);
  expect(short.map(toolsOf)).toEqual([CORE, CORE, CORE]);
  expect(short[0].system.length).toBeLessThan(full.system.length / 3);
  expect(short.map(({ text }) => text).join()).not.toContain('TodoWrite');

  await choose(session, 'built-in');
  const [again] = await playTurn(large, api, session, []);
  expect([again.system, again.body.tools]).toEqual([full.system, full.body.tools]);
});

test('a window too small for any prompt ends the turn, and another model takes the next message', async () => {
  const { model, session } = await sessionIn(2048);
  await api.send(session, 'Hello.');
  await api.untilIdle(session);
  expect((await eventsOf(session, 'turn.ended'))[0].error).toEqual({
    code: 'window_too_small',
    message: expect.stringMatching(/2,048 tokens.*Choose a model with a larger window/),
  });
  expect(model.requests).toEqual([]);

  await choose(session, 'built-in');
  expect((await playTurn(large, api, session, []))[0].opening).toContain('Hello.');
});

test('plan mode keeps ExitPlanMode until the plan is approved', async () => {
  const { model, session } = await sessionIn(8192, {}, { mode: 'plan' });
  model.script([call('ExitPlanMode', { plan: 'Paint it.' }), say('Done.')]);
  await api.send(session, 'Plan it.');
  await api.untilIdle(session);
  await api.request('POST', `/sessions/${session}/plan/reviews`, { version: 1, decision: 'approve' });
  expect((await api.untilIdle(session)).status).toBe('idle');
  expect(model.requests.map(toolsOf)).toEqual([[...CORE, 'ExitPlanMode'].sort(), CORE]);
  expect(model.requests[1].results[0].isError).toBe(false);
  expect(await noticesOf(api, session)).toHaveLength(1);
});

test('a team keeps its tools', async () => {
  const { model, session } = await sessionIn(8192, {}, { team: true });
  const [first] = await playTurn(model, api, session, []);
  expect(toolsOf(first)).toEqual(expect.arrayContaining([...CORE, 'TaskCreate', 'SendMessage']));
});

test('/review gets its reviewer, whose prompt names no tool that it lacks', async () => {
  const { model, session } = await sessionIn(8192);
  await playTurn(model, api, session, [call('Write', { file_path: 'new.txt', content: 'New.' })]);
  model.script([
    call('Agent', { description: 'Review', prompt: 'Look.', subagent_type: 'Berth-review' }),
    call('SubmitReview', { summary: 'Fine.', findings: [] }),
    say('Submitted.'),
    say('Nothing found.'),
  ]);
  await api.send(session, '/review');
  expect((await api.untilIdle(session)).status).toBe('idle');
  const [asking, reviewing] = model.requests.slice(2);
  expect(toolsOf(asking)).toContain('Agent');
  expect(toolsOf(reviewing)).toEqual(expect.arrayContaining(['ReadDiff', 'SubmitReview']));
  expect(reviewing.system).not.toMatch(/\bEdit\b/);
});

test('the history stays whole when its endpoint is deleted during a turn', async () => {
  const { model, session, endpointId } = await sessionIn(100_000, {
    'a.txt': lines(100, 'line'),
    'b.txt': 'Mentioned.',
  });
  const gate = newGate();
  const read = call('Read', { file_path: 'a.txt' });
  model.script([read, wait(gate).call('Read', { file_path: 'a.txt' }).call('Compact', {})]);
  await api.send(session, 'Read.');
  await gate.reached;
  await api.request('DELETE', `/model-endpoints/${endpointId}`);
  gate.open();
  await api.untilIdle(session);
  await api.send(session, 'Still there? See @b.txt');
  await api.untilIdle(session);

  const codes = (await eventsOf(session, 'turn.ended')).map(({ error }) => error.code);
  expect(codes).toEqual(['endpoint_deleted', 'endpoint_deleted']);
  expect(await eventsOf(session, 'history.reset')).toEqual([]);
  await choose(session, 'built-in');
  const [next] = await playTurn(large, api, session, []);
  expect(JSON.stringify(next.body.messages).match(/line 99 of/g)).toHaveLength(2);
  expect(JSON.stringify(next.body.messages)).toContain('Mentioned.');
});
