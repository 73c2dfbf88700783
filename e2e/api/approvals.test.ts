import { expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { refusal } from '@/e2e/support/app';
import { addPerson } from '@/e2e/support/people';
import { sharedBerth } from '@/e2e/support/shared-berth';

const { model, berth, api } = await sharedBerth();

const run = (command) => call('Bash', { command });

/** Starts a turn in a new project's session, and gives the means to steer it. */
async function begin(marker, steps, { mode = 'default', projectId, owner = api } = {}) {
  model.script(marker, [...steps, say('Done.')]);
  const project = projectId ?? (await api.createProject({ 'a.txt': 'alpha\n' }));
  const id = await owner.createSession(project, { mode });
  await api.send(id, marker);
  const card = async () => (await api.untilIdle(id)).pending[0];
  return {
    id,
    projectId: project,
    card,
    answer: async (body) => api.request('POST', `/approvals/${(await card()).id}`, body),
    results: async () => {
      expect((await api.untilIdle(id)).status).toBe('idle');
      return model.requestsFor(marker).flatMap(({ results }) => results.map(({ text }) => text));
    },
    decisions: async () => (await api.events(id)).flatMap(({ decision }) => (decision ? [decision] : [])),
  };
}

test('a card names the part that needs approval, and allowing it once covers one call', async () => {
  const turn = await begin('allow it one time', [run('ls && node -p 6*7'), run('node -p 1')]);
  const card = await turn.card();
  expect((await api.session(turn.id)).status).toBe('waiting');
  expect(card).toMatchObject({
    kind: 'tool',
    request: { parts: [{ text: 'node -p 6*7' }], suggestedRules: ['Bash(node -p 6\\*7)'] },
  });
  await turn.answer({ decision: 'allow' });
  expect((await api.request('POST', `/approvals/${card.id}`, { decision: 'deny' })).status).toBe(409);
  await turn.answer({ decision: 'deny', reason: 'Use Python.' });

  expect(await turn.results()).toEqual([
    expect.stringContaining('42'),
    expect.stringContaining('Use Python.'),
  ]);
  expect(await turn.decisions()).toMatchObject([
    { outcome: 'allow', by: 'person', person: { id: expect.any(String) }, mode: 'default' },
    { outcome: 'deny', by: 'person', reason: 'Use Python.' },
  ]);
  expect(model.requestsFor('allow it one time')[0].text).toContain('The mode is now `default`');
});

test('a session grant stays in its session, and a project grant reaches the next', async () => {
  const first = await begin('grant one', [run('touch a'), run('touch b')]);
  await first.answer({ decision: 'allow', scope: 'session', rules: ['Bash(touch:*)'] });
  await first.results();
  expect((await first.decisions())[1]).toMatchObject({ by: 'rule', rule: 'Bash(touch:*)', layer: 'session' });

  const second = await begin('grant two', [run('touch c')], { projectId: first.projectId });
  const broken = await second.answer({ decision: 'allow', scope: 'project', rules: ['Bash(touch'] });
  expect((await broken.json()).error.message).toContain('"Bash(touch"');
  await second.answer({ decision: 'allow', scope: 'project' });
  await second.results();

  const third = await begin('grant three', [run('touch c')], { projectId: first.projectId });
  await third.results();
  expect(await third.decisions()).toMatchObject([{ by: 'rule', rule: 'Bash(touch:*)', layer: 'project' }]);
});

test('a change of mode decides a waiting call and takes its card down', async () => {
  const turn = await begin('switch', [
    call('Write', { file_path: 'b.txt', content: 'beta' }),
    run('rm a.txt'),
  ]);
  const { id } = await turn.card();
  const socket = await api.stream(turn.id);
  await api.request('PUT', `/sessions/${turn.id}/mode`, { mode: 'acceptEdits' });
  await socket.frame('approval.requested', ({ approvalId }) => approvalId !== id);
  await api.request('PUT', `/sessions/${turn.id}/mode`, { mode: 'dontAsk' });
  await socket.frame('turn.ended');

  expect(await turn.results()).toEqual([
    expect.stringContaining('Created'),
    expect.stringContaining('asks nobody'),
  ]);
  expect(await api.readFile(turn.id, 'a.txt')).toBe('alpha\n');
  expect((await api.request('POST', `/approvals/${id}`, { decision: 'allow' })).status).toBe(409);
});

test('Stop clears what is pending, and the call never runs', async () => {
  const turn = await begin('interrupt the wait', [run('rm a.txt')]);
  await turn.card();
  await api.interrupt(turn.id);
  expect(await api.session(turn.id)).toMatchObject({ status: 'idle', pending: [] });
  await api.send(turn.id, 'go on');
  expect(await turn.results()).toEqual([expect.stringContaining('never started')]);
});

const inboxOf = async (person) => (await (await person.api.request('GET', '/approvals')).json()).approvals;
const save = (id, path, text) => api.request('PUT', `/sessions/${id}/file?path=${path}`, Buffer.from(text));

async function team() {
  const projectId = await api.createProject({ 'a.txt': 'alpha\n' });
  const join = (role) => addPerson(api, { projectId, role });
  return {
    projectId,
    owner: await join('developer'),
    developer: await join('developer'),
    reviewer: await join('reviewer'),
    maintainer: await join('maintainer'),
    outsider: await addPerson(api),
  };
}

test('each file tool shows the diff that it then makes, and writes nothing before', async () => {
  const edit = (from, to) => ({ old_string: from, new_string: to });
  const turn = await begin('previews', [
    call('Read', { file_path: 'a.txt' }),
    call('Edit', { file_path: 'a.txt', ...edit('alpha', 'beta') }),
    call('MultiEdit', { file_path: 'a.txt', edits: [edit('beta', 'gamma'), edit('gamma', 'delta')] }),
    call('Write', { file_path: 'a.txt', content: 'delta\nend\n' }),
    call('Write', { file_path: 'new/b.txt', content: 'new\n' }),
  ]);
  const shown = [];
  for (const before of ['alpha\n', 'beta\n', 'delta\n', 'delta\nend\n']) {
    shown.push((await turn.card()).request.diff);
    expect(await api.readFile(turn.id, 'a.txt')).toBe(before);
    expect((await api.request('GET', `/sessions/${turn.id}/folder?path=new`)).status).toBe(404);
    await turn.answer({ decision: 'allow' });
  }
  await turn.results();
  expect(shown.map(({ hunks }) => hunks[0].lines)).toEqual([
    ['-alpha', '+beta'],
    ['-beta', '+delta'],
    [' delta', '+end'],
    ['+new'],
  ]);
  const made = (await api.events(turn.id)).flatMap(({ details }) =>
    details?.kind === 'diff' ? [details] : [],
  );
  expect(made).toMatchObject(shown);
});

test('a change that cannot be made asks nobody, and one whose file changed meanwhile is not made', async () => {
  const turn = await begin('overtaken', [
    call('Write', { file_path: 'a.txt', content: 'unread' }),
    call('Read', { file_path: 'a.txt' }),
    call('Edit', { file_path: 'a.txt', old_string: 'alpha', new_string: 'beta' }),
  ]);
  expect((await turn.card()).request.tool).toBe('Edit');
  await save(turn.id, 'a.txt', 'alpha and more\n');
  await turn.answer({ decision: 'allow' });
  expect(await turn.results()).toEqual([
    expect.stringContaining('You have not read it'),
    expect.anything(),
    expect.stringContaining('has changed since'),
  ]);
  expect(await api.readFile(turn.id, 'a.txt')).toBe('alpha and more\n');
});

test('an approved edit applies to the content and the path that its card showed, also after a restart', async () => {
  const edit = call('Edit', { file_path: '@a.txt:1', old_string: 'alpha', new_string: 'beta' });
  const turn = await begin('shown content', [
    call('Read', { file_path: 'a.txt' }),
    run('echo more >> a.txt'),
    edit,
  ]);
  await turn.answer({ decision: 'allow' });
  const card = await turn.card();
  expect(card.request).toMatchObject({ tool: 'Edit', input: { file_path: '/workspace/a.txt' } });
  await berth.restart();
  expect((await turn.card()).id).toBe(card.id);
  await turn.answer({ decision: 'allow' });
  expect((await turn.results()).at(-1)).toContain('Made 1 replacement');
  expect(await api.readFile(turn.id, 'a.txt')).toBe('beta\nmore\n');
});

test('in plan mode Write reaches /tmp, and nothing else', async () => {
  const write = (file_path) => call('Write', { file_path, content: 'scratch' });
  const steps = [
    write('/tmp/a'),
    run('cat /tmp/a; ln -s /workspace /tmp/w'),
    write('/tmp/w/b'),
    write('~/b'),
  ];
  const turn = await begin('scratch only', steps, { mode: 'plan' });
  const outcomes = ['Created', 'scratch', 'plan mode', 'plan mode'];
  expect(await turn.results()).toEqual(outcomes.map((text) => expect.stringContaining(text)));
});

test('a mention of some lines does not let Write replace the file', async () => {
  const projectId = await api.createProject({ 'a.txt': 'one\ntwo\n' });
  const steps = [call('Write', { file_path: 'a.txt', content: 'one\n' })];
  const turn = await begin('See @a.txt#L1', steps, { projectId });
  expect(await turn.results()).toEqual([expect.stringContaining('in full: 2.')]);
});

test.each([false, true])(
  'an approved write does not follow a link that was turned (restart: %s)',
  async (restart) => {
    const turn = await begin(`turned link ${restart}`, [
      run('mkdir one two && ln -s one link && ln -s two other'),
      call('Write', { file_path: 'link/b.txt', content: 'beta' }),
    ]);
    await turn.answer({ decision: 'allow' });
    expect((await turn.card()).request.path).toBe('/workspace/one/b.txt');
    await api.request('DELETE', `/sessions/${turn.id}/file?path=link`);
    await api.request('POST', `/sessions/${turn.id}/move`, { from: 'other', to: 'link' });
    if (restart) await berth.restart();
    await turn.answer({ decision: 'allow' });
    expect((await turn.results())[1]).toContain('now leads to /workspace/two/b.txt');
  },
);

test('edited rules must cover the call, and only a maintainer grants for the project', async () => {
  const { projectId, owner } = await team();
  const turn = await begin('covering', [run('touch a && mkdir b')], { projectId, owner: owner.api });
  const { id } = await turn.card();
  const grant = (scope, rules) =>
    owner.api.request('POST', `/approvals/${id}`, { decision: 'allow', scope, rules });
  expect(await refusal(grant('session', ['Bash(touch:*)', 'Bash(mkdir c)']))).toMatch(
    /^400 .* would not cover “mkdir b”/,
  );
  expect(await refusal(grant('project'))).toMatch(/^403 .*maintainer/);
  expect((await (await api.request('GET', `/sessions/${turn.id}/rules`)).json()).allow).toEqual([]);
  expect((await grant('session', ['Bash(touch:*)', 'Bash(mkdir:*)'])).status).toBe(200);
  await turn.results();
});

test('the inbox holds what each person can answer, and follows the session live', async () => {
  const { projectId, owner, ...others } = await team();
  const socket = await owner.api.socket('/approvals/live');
  await socket.frame('approvals');

  const turn = await begin('gathered', [run('touch a')], { projectId, owner: owner.api });
  const { id } = await turn.card();
  const entry = { id, addressed: true, session: { id: turn.id, title: 'gathered' } };
  expect(await inboxOf(owner)).toMatchObject([entry]);
  for (const person of Object.values(others)) expect(await inboxOf(person)).toEqual([]);
  expect(await inboxOf({ api })).toMatchObject([{ id, addressed: false }]);

  await api.request('DELETE', `/sessions/${turn.id}`);
  const inboxes = () => socket.frames.flatMap(({ approvals }) => (approvals ? [approvals] : []));
  await expect.poll(inboxes).toMatchObject([[], [entry], []]);
  await api.request('PATCH', `/users/${owner.id}`, { disabled: true });
  expect(await socket.closed).toBe(4401);
});

test('a maintainer answers what only they may, and sees no more of a private session than the card', async () => {
  const { projectId, owner, maintainer, ...others } = await team();
  const rules = { ask: ['Bash(touch:*)'], maintainerOnly: ['Bash(touch:*)'] };
  await api.request('PUT', `/projects/${projectId}/rules`, rules);
  const turn = await begin('a private matter', [run('touch a')], { projectId, owner: owner.api });
  const { id } = await turn.card();
  const allow = (person) => person.api.request('POST', `/approvals/${id}`, { decision: 'allow' });

  expect(await refusal(allow(owner))).toMatch(/^403 .*maintainer/);
  for (const person of Object.values(others)) expect((await allow(person)).status).toBe(404);
  for (const person of [owner, ...Object.values(others)]) expect(await inboxOf(person)).toEqual([]);
  expect(await inboxOf(maintainer)).toMatchObject([
    { id, addressed: true, session: { title: null }, rights: { view: false, maintain: true } },
  ]);
  expect(await (await allow(maintainer)).json()).toEqual({ id });
  expect((await maintainer.api.request('GET', `/sessions/${turn.id}`)).status).toBe(404);
  await turn.results();
  expect(await turn.decisions()).toMatchObject([{ person: { id: maintainer.id }, layer: 'project' }]);
});

test('a plan is in the inbox of those whose approval it still needs', async () => {
  const { projectId, owner, developer, reviewer, outsider } = await team();
  await api.request('PATCH', `/projects/${projectId}`, { planApprovals: 2 });
  const steps = [call('ExitPlanMode', { plan: 'Do it.' })];
  const turn = await begin('two approvals', steps, { projectId, owner: owner.api, mode: 'plan' });
  await turn.card();
  const counts = () =>
    Promise.all([owner, developer, reviewer, outsider].map(async (person) => (await inboxOf(person)).length));
  const approve = (person) =>
    person.api.request('POST', `/sessions/${turn.id}/plan/reviews`, { version: 1, decision: 'approve' });

  expect(await counts()).toEqual([0, 1, 1, 0]);
  await approve(reviewer);
  expect(await counts()).toEqual([0, 1, 0, 0]);
  await approve(developer);
  expect(await counts()).toEqual([0, 0, 0, 0]);
  await turn.results();
});

test('approvals and questions wait through any number of restarts', async () => {
  const options = [{ label: 'Red' }, { label: 'Blue' }];
  const asking = await begin('colour', [
    call('AskUserQuestion', { questions: [{ question: 'Which?', options }] }),
  ]);
  const running = await begin('restart', [run('echo one >> log').call('Read', { file_path: 'log' })]);
  const cards = [await asking.card(), await running.card()];
  for (const _ of [1, 2, 3]) {
    await berth.kill();
    await berth.restart();
  }
  expect([await asking.card(), await running.card()]).toEqual(cards);

  expect((await asking.answer({ decision: 'allow', answers: [] })).status).toBe(400);
  await asking.answer({ decision: 'allow', answers: ['Blue'] });
  await running.answer({ decision: 'allow' });
  expect(await asking.results()).toEqual([expect.stringMatching(/Which\?\s+Blue/)]);
  expect((await running.results())[1].match(/one/g)).toHaveLength(1);
});
