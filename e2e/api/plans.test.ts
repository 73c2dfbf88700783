import { beforeAll, expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { refusal } from '@/e2e/support/app';
import { sharedBerth } from '@/e2e/support/shared-berth';

const { model, berth } = await sharedBerth();
let admin;
let owner;
let reviewer;
let second;

beforeAll(async () => {
  admin = berth.api;
  [owner, reviewer, second] = [await admin.createUser(), await admin.createUser(), await admin.createUser()];
});

const PLAN = '# Plan\n\n1. Change a.txt\n2. Run the tests';
const propose = (plan = PLAN) => call('ExitPlanMode', { plan });
const needs = (projectId, planApprovals) =>
  admin.request('PATCH', `/projects/${projectId}`, { planApprovals });
const setMode = (id, mode) => owner.api.request('PUT', `/sessions/${id}/mode`, { mode });
const modeOf = async (id) => (await admin.session(id)).mode;
const read = async (path) => (await admin.request('GET', path)).json();

async function teamProject(planApprovals, files = { 'a.txt': 'alpha\n' }) {
  const projectId = await admin.createProject(files);
  for (const [{ id }, role] of [
    [owner, 'developer'],
    [reviewer, 'reviewer'],
    [second, 'reviewer'],
  ]) {
    await admin.request('PUT', `/projects/${projectId}/members/${id}`, { role });
  }
  expect((await needs(projectId, planApprovals)).status).toBe(200);
  return projectId;
}

/** Plays the steps in a new session until it first waits or ends. */
async function begin(marker, steps, { required = 0, mode = 'plan', files } = {}) {
  model.script(marker, steps);
  const projectId = await teamProject(required, files);
  const id = await owner.api.createSession(projectId, { mode });
  await owner.api.send(id, marker);
  await admin.untilIdle(id);
  const post = (person, part, body) => person.api.request('POST', `/sessions/${id}/plan/${part}`, body);
  return {
    id,
    projectId,
    post,
    review: (person, version, decision = 'approve', comment) =>
      post(person, 'reviews', { version, decision, comment }),
    plan: () => read(`/sessions/${id}/plan`),
    heard: async () => {
      await admin.untilIdle(id);
      const { results, text } = model.requestsFor(marker).at(-1);
      return [...results.map((result) => result.text), text].join('\n');
    },
  };
}

test('comments and edits go back to the agent, and where no approvals are required the owner decides', async () => {
  const turn = await begin('revise it', [
    propose(PLAN.replaceAll('\n', '\r\n')),
    propose('Second try'),
    say('Done.'),
  ]);
  expect(await turn.plan()).toMatchObject({ version: 1, text: PLAN, status: 'pending' });
  expect((await admin.session(turn.id)).pending).toMatchObject([{ kind: 'plan' }]);

  await turn.post(reviewer, 'comments', { version: 1, text: 'Which tests?', lines: { first: 4, last: 4 } });
  await turn.post(reviewer, 'versions', { version: 1, text: `${PLAN}\n3. Write it down` });
  expect(await refusal(turn.post(owner, 'versions', { version: 1, text: 'Mine' }))).toMatch(
    /^409 .*version 2/,
  );
  expect((await turn.review(owner, 1)).status).toBe(409);
  await turn.review(reviewer, 2, 'changes', 'Smaller steps.');
  const heard = await turn.heard();
  for (const part of [
    'asked for changes',
    '> 2. Run the tests\n\nWhich tests?',
    'Smaller steps.',
    '3. Write it down',
  ]) {
    expect(heard).toContain(part);
  }
  expect(await read(`/sessions/${turn.id}/plan/versions/1`)).toEqual({ version: 1, text: PLAN });

  await owner.api.request('PUT', `/sessions/${turn.id}/plan/next-mode`, { mode: 'acceptEdits' });
  expect(await (await turn.review(owner, 3)).json()).toMatchObject({ status: 'approved' });
  expect(await turn.heard()).toMatch(/Version 4 of the plan is approved[^]*`acceptEdits`/);
  expect(await turn.heard()).not.toContain('was edited');
  expect(await turn.heard()).not.toContain('Which tests?');
  expect(await refusal(turn.review(reviewer, 4, 'reject'))).toMatch(/^409 .*already been approved/);
  expect((await turn.post(reviewer, 'comments', { version: 3, text: 'Now delete it all' })).status).toBe(409);
});

test('an approval covers one version, and those of the owner and the editors do not count', async () => {
  const turn = await begin('two people', [propose(), say('Done.')], { required: 2, mode: 'dontAsk' });
  expect(await refusal(setMode(turn.id, 'sandbox'))).toMatch(/^403 .*approved by 2 people/);
  const { modes } = await read(`/sessions/${turn.id}/modes`);
  expect(modes.filter((choice) => !choice.refusal)).toEqual([{ mode: 'plan' }]);
  const [{ id: approvalId }] = (await admin.session(turn.id)).pending;
  expect((await owner.api.request('POST', `/approvals/${approvalId}`, { decision: 'allow' })).status).toBe(
    400,
  );

  await turn.review(reviewer, 1);
  await turn.post(second, 'versions', { version: 1, text: 'By the second' });
  await turn.post(owner, 'versions', { version: 2, text: 'By the second, then the owner' });
  expect((await turn.plan()).approvals.given).toBe(0);
  for (const person of [owner, second, reviewer, reviewer]) await turn.review(person, 3);
  const plan = await turn.plan();
  expect(plan).toMatchObject({ status: 'pending', approvals: { required: 2, given: 1 } });
  expect(plan.reviews.map(({ discounted }) => discounted)).toEqual([
    undefined,
    'owner',
    'editor',
    undefined,
    undefined,
  ]);

  await berth.restart();
  await turn.review({ api: admin }, 3);
  expect(await turn.heard()).toContain('By the second, then the owner');
  expect(await modeOf(turn.id)).toBe('dontAsk');
  const { entries } = await read(`/audit?category=plan&projectId=${turn.projectId}`);
  expect(entries.filter(({ action }) => action === 'plan.reviewed')).toHaveLength(6);
  expect(entries[0]).toMatchObject({ action: 'plan.approved', sessionId: turn.id });
  expect((await admin.events(turn.id)).findLast(({ type }) => type === 'plan.decided')).toMatchObject({
    version: 1,
    planVersion: 3,
  });
});

test('approvals cover only the mode that their version has', async () => {
  const turn = await begin('another mode', [propose(), say('Done.')], { required: 2, mode: 'default' });
  const choose = (mode) => owner.api.request('PUT', `/sessions/${turn.id}/plan/next-mode`, { mode });
  await turn.review(reviewer, 1);
  await choose('default');
  expect(await turn.plan()).toMatchObject({ version: 1, approvals: { given: 1 } });

  await choose('sandbox');
  expect(await refusal(turn.review(second, 1))).toMatch(/^409 .*version 2/);
  expect(await turn.plan()).toMatchObject({
    text: PLAN,
    approvals: { given: 0 },
    versions: [{ nextMode: 'default' }, { nextMode: 'sandbox', modeOnly: true }],
  });
  for (const person of [reviewer, second]) await turn.review(person, 2);
  await turn.heard();
  expect(await modeOf(turn.id)).toBe('sandbox');
});

test('the approval of someone who has left the project starts no work', async () => {
  const turn = await begin('one has left', [propose()], { required: 2 });
  await turn.review(reviewer, 1);
  await admin.request('DELETE', `/projects/${turn.projectId}/members/${reviewer.id}`);
  await turn.review(second, 1);
  expect(await turn.plan()).toMatchObject({
    status: 'pending',
    approvals: { given: 1 },
    reviews: [{ discounted: 'lapsed' }, { person: { id: second.id } }],
  });
});

test("the project gets a private session's plan and its base's files, and nothing else of it", async () => {
  const projectId = await teamProject(1, { 'a.txt': 'alpha\n', 'src/b.txt': 'beta\n' });
  const id = await owner.api.createSession(projectId);
  expect(await modeOf(id)).toBe('plan');
  expect(await refusal(owner.api.request('GET', `/sessions/${id}/plan`))).toBe(
    '404 This session has no plan yet.',
  );
  const ask = (part) => reviewer.api.request('GET', `/sessions/${id}${part}`);
  expect(await refusal(ask('/plan/base'))).toBe('404 No such session.');
  for (const path of ['.env', 'src/b.txt'])
    await owner.api.request('PUT', `/sessions/${id}/file?path=${path}`, Buffer.from('private'));
  model.script('open up', [propose()]);
  await owner.api.send(id, 'open up');
  await admin.untilIdle(id);

  const plan = await (await ask('/plan')).json();
  expect(plan).toMatchObject({ text: PLAN, session: { title: null }, rights: { view: false } });
  const base = async (path) => (await ask(`/plan/base?path=${path}`)).json();
  expect((await base('')).entries.map(({ name }) => name)).toEqual(['src', 'a.txt']);
  expect(await base('src/b.txt')).toEqual({ kind: 'file', text: 'beta\n' });
  for (const path of ['.env', '../a.txt', 'a.txt/b'])
    expect((await base(path)).error.message).toBe('No such file.');
  for (const part of ['', '/events', '/file?path=.env', '/plan/changes'])
    expect(await refusal(ask(part))).toBe('404 No such session.');
  expect((await owner.api.request('PATCH', `/projects/${projectId}`, { planApprovals: 0 })).status).toBe(403);
  const stranger = await admin.createUser();
  const approval = { version: 1, decision: 'approve' };
  expect((await stranger.api.request('POST', `/sessions/${id}/plan/reviews`, approval)).status).toBe(404);

  const comment = (body) =>
    refusal(
      reviewer.api.request('POST', `/sessions/${id}/plan/comments`, { version: 1, text: 'Hm', ...body }),
    );
  expect(await comment({ lines: { first: 2, last: 9 } })).toMatch(/^400 .*lines 1 to 4/);
  expect(await comment({ text: ' ' })).toMatch(/^400 .*needs some text/);
  expect(await comment({ version: 7 })).toMatch(/^404 .*no such version/);
  for (const count of [-1, 1.5, '1']) expect((await needs(projectId, count)).status).toBe(400);
});

test('Stop withdraws the plan and keeps its comments for the agent; a rejection leaves plan mode on', async () => {
  const turn = await begin('stop it', [propose(), propose(), say('Understood.')], { required: 1 });
  await turn.post(reviewer, 'comments', { version: 1, text: 'Mind the encoding.' });
  await owner.api.interrupt(turn.id);
  expect((await turn.plan()).status).toBe('withdrawn');
  expect(await refusal(turn.review(reviewer, 1))).toMatch(/^409 .*withdrawn/);

  await owner.api.send(turn.id, 'Send it again.');
  expect(await turn.heard()).toContain('Mind the encoding.');
  await turn.review(reviewer, 2, 'reject', 'Not this quarter.');
  expect(await turn.heard()).toMatch(/rejected version 2[^]*Not this quarter/);
  expect(await turn.heard()).not.toContain('Mind the encoding.');
  expect((await setMode(turn.id, 'default')).status).toBe(403);
});

test('leaving plan mode ends a review, and outside it there is none to ask for', async () => {
  const turn = await begin('leave early', [propose(), propose(), say('Done.')]);
  await setMode(turn.id, 'sandbox');
  expect(await turn.heard()).toContain('not in plan mode');
  expect(model.requestsFor('leave early')[1].results[0].text).toContain('without a decision');
  expect(await turn.plan()).toMatchObject({ version: 1, status: 'withdrawn' });
});

test("a change of the project's number holds for the sessions that exist", async () => {
  const steps = [say('Hello.'), propose(), say('Done.'), propose('Another plan')];
  const turn = await begin('change the number', steps, { mode: 'acceptEdits' });
  await needs(turn.projectId, 2);
  expect(await modeOf(turn.id)).toBe('plan');
  await owner.api.send(turn.id, 'Plan it.');
  await turn.heard();
  await turn.review(reviewer, 1);
  await needs(turn.projectId, 1);
  expect(await turn.heard()).toContain('is approved');
  expect(await modeOf(turn.id)).toBe('acceptEdits');

  for (const mode of ['plan', 'plan', 'sandbox']) expect((await setMode(turn.id, mode)).status).toBe(200);
  const changes = (await admin.events(turn.id)).filter(({ type }) => type === 'stance.changed');
  expect(changes.map(({ person }) => person.id)).toEqual(['built-in-admin', owner.id, owner.id, owner.id]);
  await needs(turn.projectId, 2);
  expect(await modeOf(turn.id)).toBe('plan');
  await needs(turn.projectId, 1);
  await owner.api.send(turn.id, 'Plan more.');
  await turn.heard();
  expect((await setMode(turn.id, 'sandbox')).status).toBe(403);
});

test('bypassPermissions waits for an admin, and a forbidden mode gives way to a stricter one', async () => {
  const projectId = await teamProject(0);
  const { allowed } = await read('/modes');
  const allow = (modes) => admin.request('PUT', '/modes', { allowed: modes });
  const start = owner.api.request('POST', '/sessions', { projectId, mode: 'bypassPermissions' });
  expect(await refusal(start)).toBe('403 An admin has not allowed the mode Bypass.');
  expect(await refusal(allow(['sandbox']))).toMatch(/^400 .*cannot be forbidden/);

  await allow([...allowed, 'bypassPermissions']);
  const id = await owner.api.createSession(projectId, { mode: 'bypassPermissions', offline: true });
  await allow(['default', 'plan', 'acceptEdits']);
  expect(await admin.session(id)).toMatchObject({ mode: 'acceptEdits', offline: true });
  expect((await admin.events(id)).map(({ text }) => text)).toContain(
    'An admin has forbidden the mode Bypass, so the session is now in Accept edits.',
  );
  expect((await setMode(id, 'sandbox')).status).toBe(403);
  expect(await modeOf(await owner.api.createSession(projectId))).toBe('acceptEdits');
  await allow(allowed);
});

test("a repository's default mode holds once it is trusted, as far as the admin allows", async () => {
  for (const [defaultMode, expected] of [
    ['plan', 'plan'],
    ['bypassPermissions', 'sandbox'],
  ]) {
    const projectId = await teamProject(0, {
      '.claude/settings.json': JSON.stringify({ permissions: { defaultMode } }),
    });
    expect((await read(`/projects/${projectId}/modes`)).defaultMode).toBe('sandbox');
    for (const { name, hash } of (await read(`/projects/${projectId}/trust`)).pieces) {
      await admin.request('POST', `/projects/${projectId}/trust`, { name, hash });
    }
    expect(await modeOf(await owner.api.createSession(projectId))).toBe(expected);
  }
});

test('committed, uncommitted and untracked changes are compared with the approved plan', async () => {
  const files = { 'a.txt': 'a\n', 'b.txt': 'b\n', 'gone.txt': 'c\n', '.gitignore': '*.log\n' };
  const command = `echo x >> b.txt && git commit -qam b && git checkout -q HEAD~ b.txt && echo x >> a.txt &&
    rm gone.txt && mkdir docs && touch docs/new.md 'ü "q".txt' out.log`;
  const steps = [
    propose('Change a.txt, and add pages under docs/.'),
    call('Bash', { command }),
    say('Done.'),
  ];
  const turn = await begin('stray', steps, { files });
  expect((await admin.request('GET', `/sessions/${turn.id}/plan/changes`)).status).toBe(409);
  await turn.review(owner, 1);
  await turn.heard();
  expect(await modeOf(turn.id)).toBe('sandbox');
  expect((await read(`/sessions/${turn.id}/plan/changes`)).files).toEqual([
    { path: 'b.txt', change: 'modified', named: 'no' },
    { path: 'gone.txt', change: 'deleted', named: 'no' },
    { path: 'ü "q".txt', change: 'added', named: 'no' },
    { path: 'docs/new.md', change: 'added', named: 'folder' },
    { path: 'a.txt', change: 'modified', named: 'file' },
  ]);
});
