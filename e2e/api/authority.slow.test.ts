// Nothing runs or spends for a person who may not drive the session, whatever would start it.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { call, hang, httpError, newGate, say, wait } from '@/e2e/model/scripted-model';
import { refusal } from '@/e2e/support/app';
import { addPerson } from '@/e2e/support/people';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { scriptTeam, senderOf, tasksOf, teamOf } from '@/e2e/support/team';
import { until } from '@/e2e/support/until';

const { model, berth, api } = await sharedBerth();

const get = async (path) => (await api.request('GET', path)).json();
const setDisabled = ({ id }, disabled) => api.request('PATCH', `/users/${id}`, { disabled });
const job = (command) => call('Bash', { command, run_in_background: true });
const asked = (id, count) => until('the request', () => model.requestsFor(id).length === count);
const jobEnds = async (id) => (await get(`/sessions/${id}/jobs`)).jobs.map(({ end }) => end?.outcome);
const notices = async (id) =>
  (await api.events(id)).flatMap(({ type, text }) => (type === 'notice.posted' ? [text] : []));

/** As when the loss of a right has been stored, and not yet acted on. */
function disableUnannounced({ id }) {
  const database = new Sqlite(join(berth.dataDir, 'berth.db'));
  database.prepare('update users set disabled = 1 where id = ?').run(id);
  database.close();
}

async function together({ files = { 'a.txt': 'alpha\n' }, ...options } = {}) {
  const projectId = await api.createProject(files);
  const owner = await addPerson(api, { name: 'Owner', projectId });
  const driver = await addPerson(api, { name: 'Driver', projectId });
  const id = await owner.api.createSession(projectId, options);
  await owner.api.request('PUT', `/sessions/${id}/drivers/${driver.id}`);
  return { id, projectId, owner, driver };
}

test.each([
  ["Owner's account is disabled", 'PATCH', { disabled: true }, { disabled: false }],
  ['Owner is no longer in the project', 'DELETE', undefined, { role: 'developer' }],
  ['Owner may no longer drive this session', 'PUT', { role: 'reviewer' }, { role: 'developer' }],
])(
  '%s: the turn and the jobs end, and nothing starts until that is undone',
  async (why, method, loss, undoing) => {
    const { id, projectId, owner, driver } = await together();
    const path = method === 'PATCH' ? `/users/${owner.id}` : `/projects/${projectId}/members/${owner.id}`;
    model.script(id, [job('sleep 600'), hang(), say('Back.')]);
    await owner.api.send(id, id);
    await asked(id, 2);
    await owner.api.send(id, 'Still in the inbox.');

    await api.request(method, path, loss);
    expect(await api.session(id)).toMatchObject({ status: 'idle', queued: [] });
    expect(await jobEnds(id)).toEqual(['stopped']);
    expect(await notices(id)).toEqual([
      `${why}, so the agent did not get their message.`,
      expect.stringContaining(`${why}, so nothing runs in their session.`),
    ]);

    await driver.api.send(id, 'From the driver.');
    await api.untilIdle(id);
    expect((await notices(id))[2]).toContain(why);
    const recap = driver.api.request('POST', `/sessions/${id}/drafts`, { kind: 'conversation-recap' });
    expect(await refusal(recap)).toContain(`409 ${why}`);
    expect(model.requestsFor(id)).toHaveLength(2);

    await api.request(method === 'PATCH' ? method : 'PUT', path, undoing);
    await owner.api.send(id, 'Again.');
    expect((await api.untilIdle(id)).status).toBe('idle');
    const history = JSON.stringify(model.requestsFor(id)[2].body.messages);
    expect(history).toContain('From the driver.');
    expect(history).not.toContain('Still in the inbox.');
  },
);

test("a disabled driver's message is withheld, and the owner's turn and job go on", async () => {
  const { id, owner, driver } = await together();
  const gate = newGate();
  model.script(id, [job('sleep 600'), wait(gate).say('Done.')]);
  await owner.api.send(id, id);
  await gate.reached;
  await driver.api.send(id, 'Delete everything.');
  await setDisabled(driver, true);
  gate.open();

  await api.untilIdle(id);
  const events = await api.events(id);
  expect(events.filter(({ type }) => type === 'turn.ended')).toMatchObject([{ outcome: 'finished' }]);
  expect(events.filter(({ withheld }) => withheld)).toMatchObject([{ text: 'Delete everything.' }]);
  expect(model.requestsFor(id)).toHaveLength(2);
  expect(await jobEnds(id)).toEqual([undefined]);
  // A later restart would lose the job, which wakes the agent.
  await api.request('POST', `/sessions/${id}/jobs/1/stop`);
});

test("Stop does not bring a disabled driver's message into the history", async () => {
  const { id, owner, driver } = await together();
  model.script(id, [hang(), say('Here.')]);
  await owner.api.send(id, id);
  await asked(id, 1);
  await driver.api.send(id, 'Delete everything.');
  disableUnannounced(driver);
  expect((await owner.api.request('POST', `/sessions/${id}/interrupt`)).ok).toBe(true);

  await owner.api.send(id, 'Again.');
  await api.untilIdle(id);
  expect(JSON.stringify(model.requestsFor(id)[1].body.messages)).not.toContain('Delete everything.');
});

test("the shell command of a driver's slash command ends when they are disabled", async () => {
  const files = { '.claude/commands/slow.md': 'After !`sleep 600`, go on.' };
  const { id, owner, driver } = await together({ files });
  await driver.api.send(id, '/slow');
  await until('the command', async () => (await api.events(id)).some(({ type }) => type === 'tool.started'));
  await setDisabled(driver, true);
  await api.untilIdle(id);

  model.script(id, [say('Here.')]);
  await owner.api.send(id, id);
  await api.untilIdle(id);
  expect(model.requestsFor(id).map(({ text }) => text.includes('go on.'))).toEqual([false]);
});

test("a driver's subagent and job end with their invitation, and another's job does not resume their work", async () => {
  const { id, owner, driver } = await together();
  const task = `task-${driver.id}`;
  model.script(id, [
    job('until [ -e go ]; do sleep 0.05; done'),
    say('Started.'),
    job('sleep 600'),
    call('Agent', { description: 'Look', prompt: task }),
    say('Carrying on.'),
  ]);
  model.script(task, [hang()]);
  await owner.api.send(id, id);
  await api.untilIdle(id);
  await driver.api.send(id, 'Mine now.');
  await asked(task, 1);

  await owner.api.request('DELETE', `/sessions/${id}/drivers/${driver.id}`);
  expect(await api.session(id)).toMatchObject({ status: 'idle', atWork: [] });
  expect(await jobEnds(id)).toEqual([undefined, 'stopped']);
  expect(await notices(id)).toEqual([expect.stringMatching(/^Driver may no longer drive this session/)]);
  await api.request('PUT', `/sessions/${id}/file?path=go`, Buffer.from(''));
  await until('the job', async () => (await jobEnds(id))[0] === 'exited');
  await api.untilIdle(id);
  expect(model.requestsFor(id)).toHaveLength(4);

  await owner.api.send(id, 'Go on.');
  await api.untilIdle(id);
  expect(model.requestsFor(id)).toHaveLength(5);
});

test('a restart resumes no turn and no set-up of a disabled owner, and an admin can take the session', async () => {
  const { id, projectId, owner } = await together();
  model.script(id, [hang(), say('For the admin.')]);
  await owner.api.send(id, id);
  await asked(id, 1);
  await api.readFile(id, 'a.txt');
  await api.request('PUT', `/projects/${projectId}/setup`, { command: 'touch ready' });
  await berth.kill();
  disableUnannounced(owner);
  await berth.restart();

  const setups = async () => (await api.events(id)).filter(({ type }) => type === 'setup.started');
  expect((await api.untilIdle(id)).status).toBe('idle');
  expect(await notices(id)).toEqual([expect.stringMatching(/^Owner's account is disabled/)]);
  await api.readFile(id, 'a.txt');
  expect(await refusal(api.request('POST', `/sessions/${id}/setup/run`))).toMatch(/^409 Owner's account/);
  expect([model.requestsFor(id).length, await setups()]).toEqual([1, []]);

  await api.request('PUT', `/sessions/${id}/owner`, { userId: 'built-in-admin' });
  await api.send(id, 'Mine now.');
  await api.untilIdle(id);
  expect(model.requestsFor(id)).toHaveLength(2);
});

test('a team rests while its owner is disabled, and carries on with its tasks afterwards', async () => {
  const { id, owner, driver } = await together({ team: true });
  const hire = call('TaskCreate', { subject: 'The job', description: 'Do it.' }).call('SpawnTeammate', {
    name: 'ann',
    role: 'helper',
    prompt: 'Help.',
  });
  scriptTeam(model, {
    lead: [hire],
    ann: [say('Ready.'), hang(), call('TaskUpdate', { taskId: '1', status: 'completed' })],
  });
  const ofAnn = () => model.requests.filter((request) => senderOf(request) === 'ann');
  await owner.api.send(id, 'Go.');
  await until('ann to be at work', () => ofAnn().length === 2);

  await setDisabled(owner, true);
  await driver.api.request('POST', `/sessions/${id}/teammates/ann/messages`, { text: 'Hello?' });
  await api.untilIdle(id);
  expect(await teamOf(api, id)).toMatchObject({ paused: true, teammates: [{ status: 'idle', taskId: '1' }] });
  expect(ofAnn()).toHaveLength(2);

  await setDisabled(owner, false);
  await owner.api.send(id, 'Go on.');
  await api.untilIdle(id);
  expect(await tasksOf(api, id)).toMatchObject([{ status: 'completed' }]);
});

test('a teammate whose second try at a request finds the owner disabled keeps its place and its task', async () => {
  const { id, owner } = await together({ team: true });
  const overloaded = () => {
    disableUnannounced(owner);
    return httpError(529);
  };
  scriptTeam(model, {
    lead: [
      call('TaskCreate', { subject: 'The job' }).call('SpawnTeammate', {
        name: 'cy',
        role: 'helper',
        prompt: 'Help.',
      }),
    ],
    cy: [say('Ready.'), overloaded, call('TaskUpdate', { taskId: '1', status: 'completed' })],
  });
  await owner.api.send(id, 'Go.');
  await until('the refusal', async () =>
    (await api.events(id)).some(({ error }) => error?.code === 'no_authority'),
  );
  await api.untilIdle(id);
  expect(await teamOf(api, id)).toMatchObject({ paused: true, teammates: [{ status: 'idle', taskId: '1' }] });

  await setDisabled(owner, false);
  await owner.api.send(id, 'Go on.');
  await api.untilIdle(id);
  expect(await tasksOf(api, id)).toMatchObject([{ status: 'completed' }]);
});

test("a team that waits at its owner's cap carries on for a new owner", async () => {
  const { id, owner, driver } = await together({ team: true });
  const gate = newGate();
  const hire = { name: 'bo', role: 'helper', prompt: 'Help.' };
  scriptTeam(model, {
    lead: [call('TaskCreate', { subject: 'The job' }).call('SpawnTeammate', hire)],
    bo: [say('Ready.'), wait(gate).call('LS', {}), call('TaskUpdate', { taskId: '1', status: 'completed' })],
  });
  await owner.api.send(id, 'Go.');
  await gate.reached;
  await api.request('PUT', `/users/${owner.id}/caps`, { monthUsd: 0 });
  gate.open();
  expect((await api.untilIdle(id)).status).toBe('error');

  await owner.api.request('PUT', `/sessions/${id}/owner`, { userId: driver.id });
  await driver.api.request('POST', `/handovers/${id}`, { decision: 'accept' });
  await api.untilIdle(id);
  expect(await tasksOf(api, id)).toMatchObject([{ status: 'completed' }]);
});

test("unsetting BERTH_ADMIN_TOKEN ends Automation's turns and tokens, until it is set again", async () => {
  const admin = await addPerson(api, { installationRole: 'admin' });
  const made = await api.request('POST', '/users/built-in-admin/tokens', { name: 'spare' });
  const spare = berth.as((await made.json()).token);
  const id = await api.createSession(await api.createProject({ 'a.txt': '' }));
  model.script(id, [hang(), say('Back.')]);
  await api.send(id, id);
  await asked(id, 1);

  await berth.restart({ BERTH_ADMIN_TOKEN: undefined });
  await admin.api.untilIdle(id);
  const [requests, { status }] = [model.requestsFor(id).length, await spare.request('GET', '/me')];
  await berth.restart({ BERTH_ADMIN_TOKEN: berth.adminToken });
  expect([requests, status]).toEqual([1, 401]);
  expect(await notices(id)).toEqual([expect.stringMatching(/^Automation's account is disabled/)]);

  await spare.send(id, 'Again.');
  await api.untilIdle(id);
  expect(model.requestsFor(id)).toHaveLength(2);
});

test('a team that waits at a monthly cap carries on when the month turns', async () => {
  // The server's clock stands at the time that the file holds, if it holds one.
  const [clock, preload] = ['clock', 'clock.cjs'].map((name) => join(berth.folder, name));
  const setClock = (time) => {
    writeFileSync(`${clock}.new`, String(time));
    renameSync(`${clock}.new`, clock);
  };
  setClock('');
  writeFileSync(
    preload,
    `const Real = Date;
    const now = () => Number(require('node:fs').readFileSync(${JSON.stringify(clock)}, 'utf8')) || Real.now();
    globalThis.Date = new Proxy(Real, {
      construct: (_, given, kind) => Reflect.construct(Real, given.length > 0 ? given : [now()], kind),
      get: (_, key) => (key === 'now' ? now : Real[key]),
    });`,
  );
  await berth.restart({ NODE_OPTIONS: `--require ${preload}` });
  onTestFinished(() => berth.restart({ NODE_OPTIONS: undefined }));

  const { id, owner } = await together({ team: true });
  const gate = newGate();
  const hire = { name: 'di', role: 'helper', prompt: 'Help.' };
  scriptTeam(model, {
    lead: [call('TaskCreate', { subject: 'The job' }).call('SpawnTeammate', hire)],
    di: [say('Ready.'), wait(gate).call('LS', {}), call('TaskUpdate', { taskId: '1', status: 'completed' })],
  });
  await owner.api.send(id, 'Go.');
  await gate.reached;
  const today = new Date();
  const nextMonth = Date.UTC(today.getUTCFullYear(), today.getUTCMonth() + 1);
  setClock(nextMonth - 100);
  await api.request('PUT', `/users/${owner.id}/caps`, { monthUsd: 0.000_001 });
  gate.open();
  expect((await api.untilIdle(id)).status).toBe('error');

  setClock(nextMonth);
  const resumed = ({ type, text }) => type === 'message.delivered' && text.includes('allows more now');
  await until('the team to be woken', async () => (await api.events(id)).some(resumed));
  await api.request('PUT', `/users/${owner.id}/caps`, {});
  await api.untilIdle(id);
  expect(await tasksOf(api, id)).toMatchObject([{ status: 'completed' }]);
});
