import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { call, startScriptedModel } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { refusal } from '@/e2e/support/app';
import { startBerth } from '@/e2e/support/berth';
import { trustAll } from '@/e2e/support/hooks';
import { startSite } from '@/e2e/support/outside';
import { addPerson } from '@/e2e/support/people';
import { playTurn } from '@/e2e/support/play-turn';
import { enterPreview, PREVIEWED_APP } from '@/e2e/support/preview';
import { TerminalSocket } from '@/e2e/support/terminal';
import { until } from '@/e2e/support/until';

let model, berth, api, projectId, site;

const namePrivate = (client) => client.request('PUT', '/installation/network', { privateHosts: [site.host] });

beforeAll(async () => {
  model = await startScriptedModel();
  [berth, site] = await Promise.all([
    startBerth({ model, env: { BERTH_SANDBOX_IDLE_SECONDS: '1' } }),
    startSite('127.0.0.2'),
  ]);
  api = berth.api;
  projectId = await api.createProject({ '.claude/settings.json': '{"env": {"STAGE": "alpha"}}' });
  await trustAll(api, projectId);
  await namePrivate(api);
});
afterAll(async () => {
  site?.close();
  await berth?.dispose();
  await model?.close();
});

const listed = async (client, id) =>
  (await (await client.request('GET', `/sessions/${id}/terminals`)).json()).terminals;
const runs = (terminal, name) =>
  until(name, () => terminal.frames.findLast(({ type }) => type === 'state')?.program === name);

test('a terminal is a real one: it is resized, interrupted, found again as it was, and ended', async () => {
  const id = await api.createSession(projectId);
  const first = await TerminalSocket.open(api, id);
  first.send({ type: 'resize', columns: 91, rows: 17 });
  await first.run('echo $(tty) $(stty size) $TERM $STAGE 日本😀', '17 91 xterm-256color alpha 日本😀');
  expect(first.text).toMatch(/\/dev\/pts\/\d/);
  await first.run('kept=42; sleep 300');
  await runs(first, 'sleep');
  first.send({ type: 'keys', text: '\x03' });
  await first.run('echo status $?', 'status 130');

  first.socket.send('{"type":"resize","columns":0,"rows":0}');
  expect(await first.closed).toBe(1007);
  const second = await TerminalSocket.attach(api, first.path);
  await second.shows('status 130');
  expect(second.frames.find(({ text }) => text)).toMatchObject({ type: 'screen', columns: 91, rows: 17 });
  await second.run('echo $((kept + 1))', '43');

  await second.run('exit');
  expect(await second.closed).toBe(1000);
  expect(second.frames.at(-1)).toEqual({ type: 'ended' });
  expect(await listed(api, id)).toEqual([]);
  expect(await refusal(api.request('DELETE', first.path))).toBe('404 No such terminal.');
  const tiny = api.request('POST', `/sessions/${id}/terminals`, { columns: 1, rows: 1 });
  expect(await refusal(tiny)).toMatch(/^400 columns/);
});

test('the agent is told once which of its files a person changed in the terminal', async () => {
  const names = ['changed', 'removed', 'same'];
  const id = await api.createSession(
    await api.createProject(Object.fromEntries(names.map((name) => [name, 'a']))),
  );
  const terminal = await TerminalSocket.open(api, id);
  await playTurn(
    model,
    api,
    id,
    names.map((file_path) => call('Read', { file_path })),
  );
  await terminal.run('echo b > changed; rm removed; touch same; echo $((6 * 7))done', '42done');

  const [told] = await playTurn(model, api, id, []);
  expect(told.text).toMatch(
    /used the terminal.*\n\n\/workspace\/changed\n\/workspace\/removed \(deleted\)\n</,
  );
  await terminal.run('echo $((6 * 8))done', '48done');
  expect((await playTurn(model, api, id, []))[0].text).toBe('Go.');
  terminal.socket.close();
});

test('the agent is told once that its sandbox has stopped, also with the server', async () => {
  const id = await api.createSession(projectId);
  const toldIn = async (steps) =>
    (await playTurn(model, api, id, steps)).map(({ text }) => text.includes('sandbox has been stopped'));
  expect(await toldIn([call('Bash', { command: 'true' })])).toEqual([false, false]);
  await until('the sandbox to stop', async () => (await api.session(id)).sandbox.phase === 'stopped');
  expect(await toldIn([call('Bash', { command: 'true' })])).toEqual([true, false]);
  await berth.restart();
  expect(await toldIn([call('Bash', { command: 'true' })])).toEqual([true, false]);
});

test('a stalled client is sent little and then the screen, and unread input blocks nothing', async () => {
  const id = await api.createSession(projectId);
  const terminal = await TerminalSocket.open(api, id);
  await terminal.shows('$');
  terminal.drawing = false;
  await terminal.run('seq 400000; touch printed');
  await until('the end', async () => (await api.request('GET', `/sessions/${id}/file?path=printed`)).ok);
  expect(terminal.text.length).toBeLessThan(600_000);
  expect(terminal.text).not.toContain('399999');
  terminal.drawing = true;
  terminal.send({ type: 'drawn', chars: 10_000_000 });
  await terminal.shows('399999\r\n400000');

  await terminal.run(
    'stty raw -echo; echo raw$?; until [ -e go ]; do sleep .1; done; head -c 1500000 | wc -c',
    'raw0',
  );
  for (let piece = 0; piece < 50; piece++) terminal.send({ type: 'keys', text: 'x'.repeat(30_000) });
  const before = terminal.frames.length;
  await api.request('PUT', `/sessions/${id}/file?path=go`, new Uint8Array());
  await until('the count', () => terminal.frames.slice(before).some(({ text }) => text?.includes('1500000')));
  await api.request('DELETE', terminal.path);
});

test("it goes on in plan mode, and reaches the network only by the session's rules", async () => {
  const agent = agentShell(api, model, await api.createSession(projectId));
  const terminal = await TerminalSocket.open(api, agent.id);
  await terminal.run('sleep 300 & echo started $?', 'started 0');
  await agent.run('sleep 301 >/dev/null 2>&1 &');
  const setPolicy = (stance) => api.request('PUT', `/sessions/${agent.id}/mode`, stance);
  await setPolicy({ mode: 'plan' });
  await terminal.run(
    'while pgrep -fx "sleep 301"; do sleep .1; done; echo mine > b.txt; echo left $(pgrep -c sleep)',
    'left 1',
  );
  expect(await api.readFile(agent.id, 'b.txt')).toBe('mine\n');

  await terminal.run(`curl -s ${site.url}`);
  expect((await agent.card()).request).toMatchObject({ kind: 'network', host: site.host });
  await agent.answer({ decision: 'allow' });
  await terminal.shows('hello from');
  await setPolicy({ mode: 'sandbox', offline: true });
  await terminal.run(`curl -s ${site.url}`, 'This host is refused');
  expect(await agent.run('echo quiet')).not.toContain(site.host);
  await api.request('DELETE', terminal.path);
});

test("it is its opener's alone, and ends with their right to drive, also while nobody looks", async () => {
  const id = await api.createSession(projectId);
  const guest = await addPerson(api, { projectId });
  await api.request('PATCH', `/sessions/${id}/access`, { openToProject: true });
  await api.request('PUT', `/sessions/${id}/drivers/${guest.id}`);
  const own = await TerminalSocket.open(api, id);
  const [shown, hidden] = [
    await TerminalSocket.open(guest.api, id),
    await TerminalSocket.open(guest.api, id),
  ];
  await hidden.run('trap "" HUP TERM; setsid sleep 302; sleep 302');
  await runs(hidden, 'sleep');
  hidden.socket.close();

  expect(await listed(api, id)).toHaveLength(1);
  const borrowed = await TerminalSocket.attach(api, shown.path);
  await borrowed.closed;
  expect(borrowed.frames).toEqual([{ type: 'ended', cause: 'This terminal has ended.' }]);

  await api.request('DELETE', `/sessions/${id}/drivers/${guest.id}`);
  expect(await shown.closed).toBe(4404);
  await own.run('while pgrep -fx "sleep 302"; do sleep .1; done; echo shells $(pgrep -cx bash)', 'shells 1');
  await api.request('DELETE', `/sessions/${id}`);
  await own.closed;
});

test('it keeps the sandbox awake while it is shown or busy, and says so when the sandbox is stopped', async () => {
  const [looked, busy, forgotten] = await Promise.all(
    [1, 2, 3].map(async () => {
      const id = await api.createSession(projectId);
      return { id, terminal: await TerminalSocket.open(api, id) };
    }),
  );
  await busy.terminal.run('sleep 300');
  await runs(busy.terminal, 'sleep');
  busy.terminal.socket.close();
  await busy.terminal.closed;
  forgotten.terminal.socket.close();
  await until('idleness', async () => (await listed(api, forgotten.id)).length === 0);
  for (const { id } of [looked, busy]) expect((await api.session(id)).sandbox.phase).toBe('running');

  await api.request('POST', `/sessions/${looked.id}/sandbox/stop?scope=writable`);
  await looked.terminal.closed;
  expect(looked.terminal.frames.at(-1)).toEqual({ type: 'ended', cause: expect.stringMatching(/stopped/) });
});

test('archiving ends it, so none is listed after a restore', async () => {
  const id = await api.createSession(projectId);
  const terminal = await TerminalSocket.open(api, id);
  expect((await api.request('POST', `/sessions/${id}/archive`)).ok).toBe(true);
  await terminal.closed;
  expect(terminal.frames.at(-1)).toEqual({ type: 'ended', cause: 'The session was archived.' });
  await api.request('POST', `/sessions/${id}/restore`);
  expect(await listed(api, id)).toEqual([]);
  await (await TerminalSocket.open(api, id)).run('echo $((6 * 7))', '42');
});

test('on Docker it outlives the server, with its screen, proxy and app', { timeout: 900_000 }, async () => {
  const docker = await startBerth({ backend: 'docker' });
  onTestFinished(() => docker.dispose());
  const project = await docker.api.createProject({ 'app.mjs': PREVIEWED_APP });
  await namePrivate(docker.api);
  const rules = { allow: [`WebFetch(domain:${site.host})`], ask: [], deny: [] };
  await docker.api.request('PUT', `/projects/${project}/rules`, rules);
  const id = await docker.api.createSession(project);
  const before = await TerminalSocket.open(docker.api, id);
  await before.run('node app.mjs 127.0.0.1 4004 & kept=$((6 * 7)); echo before $kept', 'before 42');

  await docker.kill();
  await docker.restart();
  const after = await TerminalSocket.attach(docker.api, before.path);
  await after.shows('before 42');
  await after.run(`echo after $kept $(curl -s ${site.url})`, 'after 42 hello from');
  const { get } = await enterPreview(docker, id, 4004);
  await until('the app', async () => (await get('/')).resume().statusCode === 200);
});
