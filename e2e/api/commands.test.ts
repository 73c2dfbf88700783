import { beforeAll, expect, test } from 'vitest';
import { call, hang, newGate, say, wait } from '@/e2e/model/scripted-model';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const FILES = {
  'CLAUDE.md': 'Name every harbour after a fish. '.repeat(100),
  'a.txt': 'alpha',
  '.claude/commands/greet.md':
    '---\ndescription: Greets someone\nargument-hint: [name]\n---\nGreet $ARGUMENTS, using @a.txt',
  '.claude/commands/broken.md': 'Look: !`ls no-such-folder`',
  '.claude/commands/slow.md': 'Look: !`echo ran >> runs.txt; sleep 600`',
  '.claude/commands/clear.md': 'Never used.',
};

const { model, berth } = await sharedBerth();
let projectId;

beforeAll(async () => {
  projectId = await berth.api.createProject(FILES);
});

const sent = (request) => JSON.stringify(request.body.messages);

/** A session whose requests get `steps` in turn, and then "Done.". */
async function begin(steps = [], { project = projectId, ...options } = {}) {
  const requests = [];
  model.otherwise((request) => steps[requests.push(request) - 1] ?? say('Done.'));
  const id = await berth.api.createSession(project, options);
  const post = async (text, messageId) =>
    (await berth.api.request('POST', `/sessions/${id}/messages`, { text, id: messageId })).json();
  return {
    id,
    requests,
    post,
    output: async (text) => (await post(text)).output,
    turn: (text) => post(text).then(() => berth.api.untilIdle(id)),
    events: async (type) => (await berth.api.events(id)).filter((event) => event.type === type),
  };
}

test('/clear waits for the work before it, then the agent forgets history and todos', async () => {
  const gate = newGate();
  const todos = [{ content: 'Paint the boat', status: 'pending' }];
  const { id, requests, post, turn, events } = await begin([wait(gate).call('TodoWrite', { todos })]);
  await post('The old task');
  await gate.reached;
  await post('/clear');
  gate.open();
  expect(await berth.api.untilIdle(id)).toMatchObject({ status: 'idle', todos: [] });
  expect(requests).toHaveLength(2);
  const [reset] = await events('history.reset');
  expect(reset).toMatchObject({ reason: 'cleared', content: [] });
  expect(reset.tokens.after).toBeLessThan(reset.tokens.before);

  await turn('The new task');
  expect(requests[2].body.messages).toHaveLength(1);
  expect(sent(requests[2])).not.toMatch(/old task|boat|\/clear/);
  expect(requests[2].system).toContain('harbour');
});

test('/compact on an idle session writes a summary and starts no work', async () => {
  const { requests, turn, events } = await begin([say('Painted.'), say('The boat is blue.')]);
  await turn('/compact');
  expect(await events('summary.abandoned')).toHaveLength(1);
  await turn('Paint the boat');
  expect((await turn('/compact the colour')).status).toBe('idle');
  expect(requests).toHaveLength(2);
  expect(requests[1].text).toContain('the colour');
  expect(await events('history.reset')).toMatchObject([
    { summary: { text: 'The boat is blue.', trigger: 'person' } },
  ]);
  await turn('Next');
  expect(requests[2].opening).toContain('The boat is blue.');
  expect(sent(requests[2])).not.toContain('/compact');
});

test('commands that show or switch answer while a call waits, once each, and the model never hears of them', async () => {
  const { id, requests, post, output, turn, events } = await begin([call('Bash', { command: 'touch b' })], {
    mode: 'default',
  });
  const { pending, usage } = await turn('Make b');
  expect((await post('/cost', 'one')).output).toEqual({
    kind: 'cost',
    models: [{ model: 'claude-sonnet-5-6', calls: 1, usage }],
  });
  const { parts } = await output('/context');
  const tokens = Object.fromEntries(parts.map(({ part, tokens }) => [part, tokens]));
  const counted = usage.inputTokens + usage.cacheWriteTokens + usage.cacheReadTokens;
  expect((tokens.system + tokens.tools + tokens.instructions + tokens.history) / counted).toBeCloseTo(1, 1);
  expect(parts[2]).toMatchObject({ part: 'instructions', shares: [{ name: 'CLAUDE.md' }] });
  expect(tokens.instructions).toBeGreaterThan(500);
  expect((await output('/model')).models.map(({ current }) => current)).toEqual([true, false]);
  expect(await output('/model claude')).toMatchObject({
    kind: 'refused',
    text: expect.stringContaining('More than one'),
  });
  expect((await output('/model gpt')).kind).toBe('refused');
  expect((await output('/model HAIKU')).kind).toBe('done');

  await berth.restart();
  expect(await post('/cost', 'one')).toEqual({ id: 'one' });
  expect(await events('command.answered')).toHaveLength(6);
  await berth.api.request('POST', `/approvals/${pending[0].id}`, { decision: 'allow' });
  await berth.api.untilIdle(id);
  expect(requests[1].body.model).toBe('claude-haiku-5-5');
  expect(sent(requests[1])).not.toMatch(/\/(cost|context|model)/);
  expect((await output('/cost')).models).toHaveLength(2);
});

test('/plan gives the agent its task in plan mode, and /go returns to the mode before', async () => {
  const { id, requests, output, turn } = await begin([], { mode: 'acceptEdits' });
  expect((await turn('/plan Build a pier')).mode).toBe('plan');
  expect(requests[0].opening).toMatch(/^Build a pier/);
  expect((await output('/go')).kind).toBe('done');
  expect(await berth.api.session(id)).toMatchObject({ mode: 'acceptEdits', status: 'idle' });
  expect(requests).toHaveLength(1);
});

test('/go does not get round the approvals that a project requires', async () => {
  const project = await berth.api.createProject();
  await berth.api.request('PATCH', `/projects/${project}`, { planApprovals: 1 });
  const { id, requests, output } = await begin([], { project });
  for (const text of ['/go', '/go and build it']) {
    expect(await output(text)).toMatchObject({
      kind: 'refused',
      text: expect.stringContaining('needs a plan approved'),
    });
  }
  expect((await berth.api.untilIdle(id)).mode).toBe('plan');
  expect(requests).toEqual([]);
});

test('an unknown command keeps its text from the model, and a path goes to it', async () => {
  const { requests, output, turn, events } = await begin();
  expect(await output('/compcat a long thought')).toEqual({
    kind: 'unknown',
    text: 'There is no command /compcat. Did you mean /compact?',
  });
  expect((await output('/clear and then this')).kind).toBe('refused');
  expect((await events('command.answered')).map(({ text }) => text)).toEqual([
    '/compcat a long thought',
    '/clear and then this',
  ]);
  const plain = ['/etc/hosts is wrong', '/tmp is full', ' /clear means what?'];
  for (const text of plain) await turn(text);
  expect(requests.map(({ text }) => text.split('\n')[0])).toEqual(plain);
});

test("/init and the repository's commands expand, and one that fails starts no work", async () => {
  const { requests, output, turn, events } = await begin();
  const { commands } = await output('/help');
  expect(commands.filter(({ path }) => path).map(({ name }) => name)).toEqual(['broken', 'greet', 'slow']);
  expect((await turn('/broken')).status).toBe('idle');
  expect((await events('notice.posted')).at(-1).text).toMatch(/^\/broken did not run.*no-such-folder/s);
  await turn('/greet the harbour master');
  expect(requests[0].text).toMatch(/^Greet the harbour master.*1\talpha/s);
  await turn('/init in French');
  expect(requests[1].text).toMatch(/^Draft a `CLAUDE.md`.*in French/s);
});

test('commands that wait at Stop do not run, and do not reach the model as text', async () => {
  const { id, requests, post, turn, events } = await begin([hang()]);
  await post('Start');
  await until('the request', () => requests.length === 1);
  for (const text of ['/compact', '/greet Ann', '/clear', '/plan A pier', 'And a boat']) await post(text);
  await berth.api.interrupt(id);
  expect(await berth.api.session(id)).toMatchObject({ status: 'idle', queued: [] });
  expect(await events('notice.posted')).toHaveLength(3);
  await turn('Carry on');
  expect(sent(requests[1])).toMatch(/Start.*A pier.*And a boat.*Carry on/);
  expect(sent(requests[1])).not.toMatch(/\/compact|\/clear|\/plan|Ann/);
});

test("a restart keeps a waiting command, and does not run a command's shell line twice", async () => {
  const { id, requests, post, events } = await begin();
  const runs = () => berth.api.readFile(id, 'runs.txt').catch(() => '');
  await post('/slow');
  await post('/greet Ann');
  await until('the shell line', async () => (await runs()) !== '');
  await berth.restart();
  await berth.api.untilIdle(id);
  expect(await runs()).toBe('ran\n');
  expect((await events('notice.posted')).at(-1).text).toContain('/slow did not run');
  expect(requests.map(({ text }) => text.slice(0, 9))).toEqual(['Greet Ann']);
});
