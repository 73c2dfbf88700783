import { beforeAll, expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const { model, berth, api } = await sharedBerth({ backend: 'docker' });
let projectId;

beforeAll(async () => {
  projectId = await api.createProject({ 'a.txt': 'alpha\n' });
});

const WAITS = 'echo begun; echo once >> runs; until [ -e go ]; do sleep 0.05; done; echo the end; exit 3';
const inBackground = (command) => call('Bash', { command, run_in_background: true });

async function begin(marker, steps) {
  model.script(marker, steps);
  const id = await api.createSession(projectId);
  const get = async (path) => (await api.request('GET', `/sessions/${id}/jobs${path}`)).json();
  const send = async (text) => {
    await api.send(id, text);
    expect((await api.untilIdle(id)).status).toBe('idle');
  };
  await send(marker);
  return {
    id,
    get,
    send,
    requests: () => model.requestsFor(marker),
    release: () => api.request('PUT', `/sessions/${id}/file?path=go`, ''),
    printed: (text) => until(text, async () => (await get('/1/output')).output.includes(text)),
    ended: () => until('the job to end', async () => (await get('')).jobs[0].end),
  };
}

test('a job outlives its turn and a crash of the server, and its end wakes the agent once', async () => {
  const session = await begin('wake me up', [inBackground(WAITS), say('Waiting.'), say('It failed.')]);
  expect(session.requests()[1].results[0].text).toContain('Started job 1');
  await session.printed('begun');
  await berth.kill();
  await berth.restart();

  await session.release();
  expect(await session.ended()).toMatchObject({ outcome: 'exited', exitCode: 3 });
  await api.untilIdle(session.id);
  expect(session.requests()).toHaveLength(3);
  expect(session.requests()[2].text).toMatch(/^<system-reminder>\nJob 1 exited with code 3.*begun\nthe end/s);
  expect(session.requests()[2].text).not.toContain('sandbox has been stopped');
  expect(await api.readFile(session.id, 'runs')).toBe('once\n');
});

test('polling a job is no loop, and a summary restates the job once', async () => {
  const polls = [call('BashOutput', { id: '1' }), call('Bash', { command: 'sleep 0' })];
  const session = await begin('keep it up', [
    inBackground('sleep 986'),
    ...polls.flatMap((poll) => Array(5).fill(poll)),
    call('Compact', {}),
    say('A summary.'),
    call('LS', {}),
    say('Done.'),
  ]);
  const texts = session.requests().map(({ text }) => text);
  expect(texts.join()).not.toContain('the same result');
  expect(texts.slice(-2).map((text) => text.includes('- Job 1: sleep 986'))).toEqual([true, false]);
});

test('BashOutput gives only what is new, KillShell ends the whole tree, and neither is told twice', async () => {
  const session = await begin('watch it', [inBackground('sleep 987 & seq 1 9000; wait'), say('Started.')]);
  await session.printed('9000');
  model.script('watch it', [
    call('BashOutput', { bash_id: 1 }),
    call('BashOutput', { id: '1' }).call('BashOutput', { id: '7' }),
    call('KillShell', { id: '1' }).call('Bash', { command: 'pgrep -c -x sleep' }),
    say('Stopped.'),
  ]);
  await session.send('look');
  const later = session.requests().slice(3);
  expect(later.flatMap(({ results }) => results.map(({ text }) => text))).toEqual([
    expect.stringMatching(/^\[\d+ characters cut\. All of it is in .*\n9000\n\[Job 1 is running\.\]$/s),
    '[No new output.]\n[Job 1 is running.]',
    'You have no job 7. Job 1 is running.',
    '[Job 1 was stopped.]',
    expect.stringMatching(/^0\n/),
  ]);
  expect(later.map(({ text }) => text).join()).not.toContain('Job 1');
});

test('a job that ends during a turn is told at the next step', async () => {
  const steps = [
    inBackground('echo quick'),
    async () => {
      const { sessions } = await (await api.request('GET', '/sessions')).json();
      const { id } = sessions.find(({ status }) => status === 'running');
      await until('its end', async () => (await api.events(id)).some(({ type }) => type === 'job.ended'));
      return call('LS', {});
    },
    say('Done.'),
  ];
  const session = await begin('during a turn', steps);
  expect(session.requests().filter(({ text }) => text.includes('Job 1 exited with code 0'))).toHaveLength(1);
  expect((await api.events(session.id)).filter(({ type }) => type === 'turn.ended')).toHaveLength(1);
});

test("after Stop a job's end waits for a person's next message", async () => {
  const session = await begin('hush now', [
    inBackground(WAITS),
    say('Waiting.'),
    say('Heard.'),
    say('Nothing new.'),
  ]);
  await api.interrupt(session.id);
  await session.release();
  await session.ended();
  expect((await api.session(session.id)).status).toBe('idle');
  expect(session.requests()).toHaveLength(2);
  await session.send('and?');
  await session.send('and now?');
  expect(session.requests().map(({ text }) => text.includes('Job 1 exited'))).toEqual([
    false,
    false,
    true,
    false,
  ]);
});

test.each([
  ['a person', (id) => api.request('POST', `/sessions/${id}/jobs/1/stop`)],
  ['plan mode', (id) => api.request('PUT', `/sessions/${id}/mode`, { mode: 'plan' })],
])('a job that %s stops keeps its output, and wakes nobody', async (who, stop) => {
  const session = await begin(`stopped by ${who}`, [inBackground(WAITS), say('Waiting.'), say('I see.')]);
  await session.printed('begun');
  await stop(session.id);
  expect(await session.ended()).toMatchObject({ outcome: 'stopped' });
  expect(await session.get('/1/output')).toEqual({ output: 'begun\n' });
  await session.send('what happened?');
  expect(session.requests()[2].text).toMatch(/what happened.*Job 1 was stopped/s);
});

test("a subagent's jobs end with it", async () => {
  model.script('the errand', [inBackground(WAITS), say('Started it.')]);
  const session = await begin('delegate it', [
    call('Agent', { description: 'Errand', prompt: 'the errand' }),
    say('Done.'),
  ]);
  expect(await session.ended()).toMatchObject({ outcome: 'stopped' });
});

test('the agent hears of a job that was lost with its sandbox', async () => {
  const session = await begin('lose it', [
    inBackground('until [ -e go ]; do sleep 0.05; done; kill -9 $PPID'),
    say('Waiting.'),
    say('Lost.'),
  ]);
  // The sandbox may die before it has answered.
  await session.release().catch(() => {});
  expect(await session.ended()).toMatchObject({ outcome: 'lost' });
  await api.untilIdle(session.id);
  expect(session.requests().some(({ text }) => text.includes('Job 1 was lost'))).toBe(true);
});

test('BashOutput waits for a text and for a port, and says when a job ends or time runs out first', async () => {
  const serve = `node -e "require('http').createServer().listen(4567)"`;
  const flood = `printf '\\e[32mReady\\e[0m '; sleep 0.05; echo in 5ms; seq 1 20000`;
  const gate = (file) => `until [ -e ${file} ]; do sleep 0.02; done`;
  const waiting = (id, count) =>
    until('a wait', async () => {
      const started = (await api.events(id)).filter(({ type }) => type === 'tool.started');
      return started.length === count;
    });
  model.script('wait for it', [
    inBackground(`${gate('one')}; ${flood}; ${gate('two')}; ${serve}`),
    call('BashOutput', { id: '1', until_text: 'ready in' }),
    call('BashOutput', { id: '1', until_port: 4567 }),
    call('BashOutput', { id: '1', until_text: 'ready in', timeout: 1 }),
    inBackground(`${gate('three')}; echo no database; exit 1`),
    call('BashOutput', { id: '2', until_port: 4568 }),
    say('Done.'),
  ]);
  const id = await api.createSession(projectId);
  await api.send(id, 'wait for it');
  for (const [file, calls] of Object.entries({ one: 2, two: 3, three: 6 })) {
    await waiting(id, calls);
    await api.request('PUT', `/sessions/${id}/file?path=${file}`, '');
  }
  await api.untilIdle(id);

  const [, , text, port, late, , ended] = model
    .requestsFor('wait for it')
    .map(({ results }) => results[0]?.text);
  expect(text).toContain('[The wait for the text "ready in" is over.]');
  expect(port).toContain('[The wait for port 4567 to listen is over.]\n[Job 1 is running.]');
  expect(late).toContain('Gave up waiting for the text "ready in" after 1 ms.');
  expect(ended).toMatch(/no database\n\[It ended before the wait for port 4568.*Job 2 exited with code 1/s);
});
