import { beforeAll, expect, test } from 'vitest';
import { call, httpError, newGate, reply, say } from '@/e2e/model/scripted-model';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const { model, api } = await sharedBerth();
let projectId;

beforeAll(async () => {
  projectId = await api.createProject({ 'a.txt': 'alpha\n' });
});

/** Answers a chore, and gives the list that its requests join. */
function answer(name, step) {
  const asked = [];
  model.chore(name, (request) => asked.push(request) && step);
  return asked;
}

async function turn(text, steps, project = projectId) {
  model.script(text, steps);
  const id = await api.createSession(project);
  await api.send(id, text);
  return id;
}

const eventsOf = async (id, type) => (await api.events(id)).filter((event) => event.type === type);
const draft = async (id, kind) => (await api.request('POST', `/sessions/${id}/drafts`, { kind })).json();

test("the small model writes the title without tools, at the session's expense, and the turn does not wait", async () => {
  const gate = newGate();
  const asked = answer('title', reply().wait(gate).say('"Mend the <b>harbour</b> wall."\nAnything else?'));
  const id = await turn('please mend that wall', [say('Done.')]);
  expect(await api.untilIdle(id)).toMatchObject({ status: 'idle', title: 'please mend that wall' });
  gate.open();
  await until('the title', async () => (await api.session(id)).title === 'Mend the <b>harbour</b> wall');
  expect(asked).toMatchObject([{ body: { model: 'claude-haiku-5-5', tools: [] } }]);
  expect(await eventsOf(id, 'usage.metered')).toMatchObject([{ model: 'claude-haiku-5-5' }]);
});

test("a project's secret in the first message is masked in the title", async () => {
  const project = await api.createProject({ 'a.txt': 'alpha' });
  await api.request('PUT', `/projects/${project}/variables/KEY`, { value: 'not-for-lists', secret: true });
  const id = await api.createSession(project);
  const gate = newGate();
  model.script('Try the key', [reply().wait(gate)]);
  await api.send(id, 'Try the key not-for-lists');
  await gate.reached;
  expect((await api.session(id)).title).toBe('Try the key [masked secret: KEY]');
  await api.interrupt(id);
});

test('a title that a person chose meanwhile stays', async () => {
  const gate = newGate();
  answer('title', reply().wait(gate).say('Too late'));
  const id = await turn('name it myself', [say('Done.')]);
  await gate.reached;
  await api.request('PATCH', `/sessions/${id}`, { title: 'Mine' });
  gate.open();
  await until('the chore', async () => (await eventsOf(id, 'usage.metered')).length === 1);
  expect((await api.session(id)).title).toBe('Mine');
});

test('a longer turn gets a status line from its last steps', async () => {
  const asked = answer('status', say('Looking around the harbour…'));
  const gate = newGate();
  const look = (pattern) => call('Glob', { pattern });
  const id = await turn('look around', [
    look('one'),
    look('two'),
    look('three'),
    look('four'),
    reply().wait(gate).say('Done.'),
  ]);
  const [note] = await until('the status', async () => {
    const notes = await eventsOf(id, 'status.noted');
    return notes.length > 0 && notes;
  });
  gate.open();
  await api.untilIdle(id);
  expect(note.text).toBe('Looking around the harbour');
  expect(asked.map(({ text }) => text)).toEqual([expect.stringMatching(/one.*two.*three/s)]);
});

test.each([
  ['fail', httpError(500)],
  ['hang', reply().hang()],
  ['call a tool', call('Bash', { command: 'touch no' })],
])('chores that %s leave the turn and the title alone', async (how, step) => {
  const titles = answer('title', step);
  answer('status', step);
  const id = await turn(`chores that ${how}`, [...Array(4).fill(call('LS', {})), say('Done.')]);
  expect(await api.untilIdle(id)).toMatchObject({ status: 'idle', title: `chores that ${how}` });
  await until('the chore', () => titles.length > 0);
  expect(await eventsOf(id, 'tool.started')).toHaveLength(4);
  expect(await eventsOf(id, 'model.retrying')).toEqual([]);
});

test('recaps come from the conversation and from git, and a commit message from every change', async () => {
  const change = call('Bash', { command: 'echo beta >> a.txt; echo gamma > new.txt' });
  const id = await turn('add some letters', [change, say('I added two.')]);
  await api.untilIdle(id);
  for (const [kind, material] of [
    ['conversation-recap', /add some letters.*Bash.*I added two/s],
    ['history-recap', /^\w{7} \d{4}-.*1 file changed/ms],
    ['commit-message', /\+beta.*new\.txt.*\+gamma/s],
  ]) {
    const asked = answer(kind, say(`A ${kind}`));
    expect(await draft(id, kind)).toEqual({ text: `A ${kind}` });
    expect(asked[0].text).toMatch(material);
  }
  model.script('add some letters', [call('Bash', { command: 'git status --short' }), say('Done.')]);
  await api.send(id, 'and the index?');
  await api.untilIdle(id);
  expect(model.requestsFor('add some letters').at(-1).results[0].text).toBe(' M a.txt\n?? new.txt');
});

test("a commit message is drafted without files' text where a rule denies reading some", async () => {
  const guarded = await api.createProject({ 'a.txt': 'alpha\n' });
  await api.request('PUT', `/projects/${guarded}/rules`, { deny: ['Read(.env)'] });
  const id = await api.createSession(guarded);
  await api.request('PUT', `/sessions/${id}/file?path=.env`, 'KEY=hush');
  const asked = answer('commit-message', say('Add settings'));
  await draft(id, 'commit-message');
  expect(asked[0].text).toContain('.env');
  expect(asked[0].text).not.toContain('hush');
});

test('a draft that cannot be written says why', async () => {
  const id = await api.createSession(projectId);
  expect((await draft(id, 'commit-message')).error.message).toContain('no uncommitted changes');
  expect((await draft(id, 'conversation-recap')).error.message).toContain('no conversation');
  answer('history-recap', httpError(404));
  expect((await draft(id, 'history-recap')).error.message).toContain('claude-haiku-5-5');
});
