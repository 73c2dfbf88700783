import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { call, httpError, reply, say, startScriptedModel, think } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';

const WINDOW = 30_000;
const RULE = 'Always name a harbour after a fish.';
const lines = (count, word) =>
  Array.from({ length: count }, (_, n) => `${word} ${n} of a long and dull file`).join('\n');

let model;
let berth;
let api;
let projectId;

beforeAll(async () => {
  model = await startScriptedModel({ contextTokens: WINDOW });
  berth = await startBerth({ model, env: { BERTH_CONTEXT_TOKENS: String(WINDOW) } });
  api = berth.api;
  projectId = await api.createProject({
    'CLAUDE.md': RULE,
    'small.txt': lines(50, 'line'),
    'huge.txt': lines(1900, '港口港口港口港口'),
  });
});
afterEach(() => model.assertClean());
afterAll(async () => {
  await berth?.dispose();
  await model?.close();
});

const wantsSummary = (request) => request.text.includes('replaced by a summary that you write now');
const read = (file_path) => call('Read', { file_path });
const sent = (request) => JSON.stringify(request.body.messages);

/** Plays `steps` for the task's own requests, and `summarise` for the others. */
async function play(task, steps, summarise = () => say('## Goal\nThe short version.')) {
  const requests = [];
  const summaries = [];
  model.otherwise((request) => {
    if (wantsSummary(request)) return summarise(summaries.push(request));
    const step = steps[requests.push(request) - 1];
    return step ?? say('Done.');
  });
  const id = await api.createSession(projectId);
  const send = async (text) => {
    await api.send(id, text);
    return api.untilIdle(id, 240_000);
  };
  const state = await send(task);
  const events = async (type) => (await api.events(id)).filter((event) => event.type === type);
  return { id, state, requests, summaries, events, send };
}

test('500 steps fit in 30,000 tokens, only resets edit the history, and most input is cached', async ({
  annotate,
}) => {
  const task = 'Read the file 500 times,\n  exactly as I say.';
  const todos = [{ content: 'Keep reading', status: 'in_progress' }];
  const steps = Array.from({ length: 500 }, (_, n) =>
    n === 0
      ? call('TodoWrite', { todos })
      : think(`Step ${n}.`).call('Read', { file_path: 'small.txt', limit: 10 + (n % 40) }),
  );
  const { id, state, requests, events } = await play(task, steps);
  expect(state.status).toBe('idle');
  expect(requests).toHaveLength(501);

  const log = await api.events(id);
  const replies = log.filter(({ type }) => type === 'model.replied');
  const resets = await events('history.reset');
  expect(new Set(resets.map(({ reason }) => reason))).toEqual(new Set(['trimmed', 'summarised']));
  const blocks = ({ body }) =>
    JSON.stringify(
      [body.tools, body.system, ...body.messages.flatMap(({ content }) => content)],
      (key, value) => (key === 'cache_control' ? undefined : value),
    ).slice(0, -1);
  for (const [n, request] of requests.entries()) {
    if (n === 0) continue;
    const between = resets.filter(({ seq }) => seq > replies[n - 1].seq && seq < replies[n].seq);
    expect(blocks(request).startsWith(blocks(requests[n - 1])), `request ${n}`).toBe(between.length === 0);
    if (!between.some(({ summary }) => summary)) continue;
    for (const kept of [task, 'The short version.', '- [in_progress] Keep reading'])
      expect(request.text).toContain(kept);
    expect(request.system).toContain(RULE);
  }

  const { inputTokens, cacheReadTokens, cacheWriteTokens } = state.usage;
  const cached = cacheReadTokens / (inputTokens + cacheReadTokens + cacheWriteTokens);
  await annotate(`${(cached * 100).toFixed(1)}% from the cache, over ${resets.length} resets`);
  expect(cached).toBeGreaterThan(0.8);
  expect(log.filter(({ type }) => type === 'tool.finished')).toHaveLength(500);
}, 240_000);

test('the agent can ask for a summary, and say what it should keep', async () => {
  const { requests, summaries, events } = await play('tidy up', [
    read('small.txt'),
    call('Compact', { focus: 'the tides' }),
  ]);
  expect(summaries).toHaveLength(1);
  expect(summaries[0].text).toContain('the tides');
  expect(sent(summaries[0])).toContain('line 49');
  expect(sent(requests[2])).not.toContain('line 49');
  expect(await events('history.reset')).toMatchObject([
    { summary: { text: '## Goal\nThe short version.', trigger: 'agent' } },
  ]);
});

test('a tool call in place of a summary is not run, and the summary is asked for without tools', async () => {
  const { summaries, events } = await play('no calls', [call('Compact', {})], (count) =>
    count === 1 ? call('Bash', { command: 'touch no' }) : say('Second try.'),
  );
  expect(summaries[1].body.tools).toEqual([]);
  expect((await events('tool.started')).map(({ name }) => name)).toEqual(['Compact']);
  expect((await events('history.reset'))[0].summary.text).toBe('Second try.');
});

test('a history that still fits is kept when no summary can be had', async () => {
  const { state, requests, events } = await play('keep it', [read('small.txt'), call('Compact', {})], () =>
    reply(),
  );
  expect(state.status).toBe('idle');
  expect(await events('summary.abandoned')).toHaveLength(1);
  expect(sent(requests[2])).toContain('line 49');
});

test('a long task goes on from excerpts when the summariser always fails', async () => {
  const steps = Array.from({ length: 24 }, (_, n) =>
    say(lines(200, `note${n}`)).call('Glob', { pattern: `${n}` }),
  );
  const { state, requests, summaries, events } = await play('carry on', steps, () => httpError(400));
  expect(state.status).toBe('idle');
  expect(requests).toHaveLength(25);
  expect(summaries.length).toBeLessThan(20);
  const resets = await events('history.reset');
  expect(resets.length).toBeGreaterThan(0);
  for (const { summary } of resets) expect(summary.excerpt).toBe(true);
});

test('results that are larger than the window are cut before the model gets them', async () => {
  const { requests, summaries } = await play('read it all', [
    ['huge.txt', 'huge.txt', 'huge.txt', 'small.txt'].reduce(
      (so, file_path) => so.call('Read', { file_path }),
      reply(),
    ),
  ]);
  expect(requests[1].results.map(({ text }) => text.includes('cut to fit'))).toEqual([
    true,
    true,
    true,
    false,
  ]);
  expect(summaries).toEqual([]);
});

test('a message that is larger than the window is cut, and its writer is told', async () => {
  const { state, requests, events } = await play(`Start. ${lines(9000, 'pasted')} End.`, []);
  expect(state.status).toBe('idle');
  expect(requests[0].text).toMatch(/Start\..*characters cut.*End\./s);
  expect((await events('notice.posted'))[0].text).toContain('too long');
});

test.each([
  ['refuses a request as too long', httpError(400, { message: 'prompt is too long: 9 tokens > 8 maximum' })],
  ['runs out of room in a reply', say('Half a').stop('model_context_window_exceeded')],
])('when the API %s, the turn goes on from a summary', async (_, overflow) => {
  const { state, requests } = await play('go far', [read('small.txt'), overflow]);
  expect(state.status).toBe('idle');
  expect(requests[2].text).toMatch(/The short version.*go far/s);
});

test('an API that finds every request too long ends the turn, and the next message works', async () => {
  const tooLong = httpError(400, { message: 'prompt is too long: 9 tokens > 8 maximum' });
  const { state, summaries, events, send } = await play('hopeless', Array(3).fill(tooLong));
  expect(state.status).toBe('error');
  expect(summaries).toHaveLength(2);
  expect((await events('turn.ended'))[0].error.code).toBe('prompt_too_long');
  expect((await send('again')).status).toBe('idle');
});

test('the approved plan and the mode come back after a summary', async () => {
  const plan = '1. Dredge the harbour.\n2. Paint `the pier`.';
  model.script('make a plan', [
    call('ExitPlanMode', { plan }),
    call('Compact', {}),
    say('Short.'),
    say('Done.'),
  ]);
  const id = await api.createSession(projectId, { mode: 'plan', offline: true });
  await api.send(id, 'make a plan');
  await api.untilIdle(id);
  await api.request('POST', `/sessions/${id}/plan/reviews`, { version: 1, decision: 'approve' });
  expect((await api.untilIdle(id)).status).toBe('idle');
  const { step, text } = model.requestsFor('make a plan').at(-1);
  expect(step).toBe(0);
  expect(text).toContain(plan);
  expect(text).toContain('The network is switched off: no host can be reached or asked for.');
});

test('after a summary the latest request comes back, and a finished one does not', async () => {
  const { requests, send } = await play('the first task', [say('Finished.'), call('Compact', {})]);
  await send('the second task');
  expect(requests[2].text).toContain('the second task');
  expect(sent(requests[2])).not.toContain('the first task');
});
