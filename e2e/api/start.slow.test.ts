import { expect, onTestFinished, test } from 'vitest';
import { call } from '@/e2e/model/scripted-model';
import { rewindable } from '@/e2e/support/checkpoints';
import { addPerson } from '@/e2e/support/people';
import { playTurn } from '@/e2e/support/play-turn';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

// Only a container outlives its server.
const { model, berth, api } = await sharedBerth({ backend: 'docker' });

/** It reads its page once, and counts its starts outside the workspace. */
const FILES = {
  'page.txt': 'first',
  'app.js': `const fs = require('fs');
    const page = fs.readFileSync('page.txt');
    fs.appendFileSync(process.env.HOME + '/starts', 'x');
    require('http').createServer((_, reply) => reply.end(page)).listen(3000, () => console.log('Serving', process.env.SHOP));`,
};
const WEB = { name: 'web', command: 'node app.js', port: 3000 };
const ASK = 'curl -s localhost:3000; echo " $(cat ~/starts)"';

async function open(setup = { start: [WEB] }, { byDeveloper = false } = {}) {
  const projectId = await api.createProject(FILES);
  await api.request('PUT', `/projects/${projectId}/variables/SHOP`, { value: 'hidden-name', secret: true });
  expect((await api.request('PUT', `/projects/${projectId}/setup`, setup)).status).toBe(200);
  const owner = byDeveloper ? await addPerson(api, { name: 'Owner', projectId }) : undefined;
  const id = await (owner?.api ?? api).createSession(projectId);
  const session = rewindable(api, model, id);
  const stateOf = async (name) =>
    (await session.ask('GET', '/start')).commands.find((one) => one.name === name);
  return {
    ...session,
    projectId,
    owner,
    stateOf,
    output: async (name) => (await session.ask('GET', `/start/output?name=${name}`)).output,
    act: async (action, name) =>
      (await api.request('POST', `/sessions/${id}/start/${action}`, { name })).status,
    reaches: (status, name = 'web') =>
      until(`${name} to be ${status}`, async () => {
        const state = await stateOf(name);
        return state.status === status && state;
      }),
  };
}

test('the app comes up after set-up, and the agent is told of it, reads it and restarts it', async () => {
  const session = await open({ command: 'printf built > page.txt', start: [WEB] });
  const requests = await playTurn(model, api, session.id, [
    call('Bash', { command: `${ASK}; printf mended > page.txt` }),
    call('BashOutput', { id: 'web', until_text: 'serving' }),
    call('KillShell', { id: 'web', restart: true }),
    call('Bash', { command: ASK }),
  ]);
  const [, first, read, restarted, second] = requests.map(({ results }) => results[0]?.text);
  expect(requests[0].system).toContain('- web, at http://localhost:3000: node app.js');
  expect([first, second]).toEqual(['built x', 'mended xx']);
  expect(read).toMatch(/^Serving .*The start command web is running/s);
  expect(restarted).toContain('The start command web is running');
  expect(await session.output('web')).toMatch(/^Serving \S/);
  expect(read + (await session.output('web'))).not.toContain('hidden-name');
});

test('one that exits or whose port is taken names the cause, to people and once to the agent', async () => {
  const broken = { name: 'worker', command: 'echo no queue; exit 4', port: 3001 };
  const session = await open({ start: [WEB, broken, { name: 'seed', command: 'true' }] });
  expect((await session.reaches('failed', 'worker')).detail).toBe(
    'It exited with code 4 before port 3001 opened.',
  );
  expect(await session.output('worker')).toBe('no queue\n');
  await session.reaches('done', 'seed');
  await session.reaches('running');

  expect(await session.act('stop', 'web')).toBe(204);
  const requests = await playTurn(model, api, session.id, [
    call('Bash', { command: 'node app.js', run_in_background: true }),
    call('BashOutput', { id: '1', until_port: 3000 }),
  ]);
  expect(requests.map(({ text }) => /worker has failed.*no queue/s.test(text))).toEqual([true, false, false]);
  expect(await session.act('restart', 'web')).toBe(202);
  expect((await session.reaches('failed')).detail).toBe(
    'It was not started, because port 3000 is taken by node.',
  );
  expect(await session.act('restart', 'nothing')).toBe(404);
});

test('the agent is told once of a command that is added later, also if that holds a secret', async () => {
  const session = await open({});
  await playTurn(model, api, session.id, []);
  const start = [{ ...WEB, command: 'node app.js hidden-name' }];
  await api.request('PUT', `/projects/${session.projectId}/setup`, { start });
  const requests = await playTurn(model, api, session.id, [call('KillShell', { id: 'web', restart: true })]);
  expect(requests.map(({ text }) => text.includes('- web, at'))).toEqual([true, false]);
  expect(requests[1].results[0].text).toContain('The start command web is running');
});

test('a rewind starts it on the rewound files, and an archive ends it until the session is restored', async () => {
  const session = await open();
  const checkpoint = await session.mark();
  await session.reaches('running');
  await session.write({ 'page.txt': 'second' });
  await session.act('restart', 'web');
  expect(await session.run(ASK)).toBe('second xx');

  expect((await session.rewind(checkpoint)).status).toBe(200);
  expect(await session.run(ASK)).toBe('first xxx');

  expect((await api.request('POST', `/sessions/${session.id}/archive`)).ok).toBe(true);
  expect(await session.stateOf('web')).toMatchObject({ status: 'stopped' });
  expect(await session.act('restart', 'web')).toBe(409);
  expect((await api.request('POST', `/sessions/${session.id}/restore`)).ok).toBe(true);
  await session.reaches('running');
});

test('a rewind runs no command that has been changed or removed since', async () => {
  const marking = (name, end) => ({ name, command: `echo ${name} >> ~/marks; ${end}` });
  const session = await open({ start: [marking('gone', 'sleep 999'), marking('old', 'exit 1')] });
  await session.reaches('failed', 'old');
  const checkpoint = await session.mark();
  const start = [{ name: 'old', command: 'echo mended >> ~/marks' }];
  await api.request('PUT', `/projects/${session.projectId}/setup`, { start });

  await session.rewind(checkpoint);
  await session.reaches('done', 'old');
  await until('the removed one to end', async () => !(await session.stateOf('gone')));
  expect(await session.run('sort ~/marks')).toBe('gone\nmended\nold');
});

test('in plan mode the agent can read it, and not restart it', async () => {
  const session = await open();
  await session.reaches('running');
  await api.send(session.id, '/plan');
  const [, read, refused] = await playTurn(model, api, session.id, [
    call('BashOutput', { id: 'web', until_port: 3000 }),
    call('KillShell', { id: 'web', restart: true }),
  ]);
  expect(read.results[0].text).toContain('The start command web is running');
  expect(refused.results[0].text).toContain('while the workspace is read-only');
});

test('a killed server starts no second copy, and ends the app when its owner is disabled', async () => {
  const session = await open(undefined, { byDeveloper: true });
  await session.reaches('running');
  await berth.kill();
  await berth.restart();
  await session.reaches('running');
  expect(await session.output('web')).toContain('Serving');
  expect(await session.run(ASK)).toBe('first x');

  await api.request('PATCH', `/users/${session.owner.id}`, { disabled: true });
  await session.reaches('stopped');
  expect((await session.ask('GET', '/ports')).ports).toEqual([]);
  expect(await session.act('restart', 'web')).toBe(409);
});

test('it does not keep an idle sandbox alive, and is back when that wakes', async () => {
  await berth.restart({ BERTH_SANDBOX_IDLE_SECONDS: '2' });
  onTestFinished(() => berth.restart({ BERTH_SANDBOX_IDLE_SECONDS: undefined }));
  const session = await open();
  expect(await session.run(ASK)).toBe('first x');
  await until('the idle stop', async () => (await api.session(session.id)).sandbox.phase === 'stopped');
  expect(await session.stateOf('web')).toMatchObject({ status: 'stopped' });
  expect(await session.run(ASK)).toBe('first xx');
});
