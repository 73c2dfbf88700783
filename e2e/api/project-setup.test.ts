import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { hook, trustAll } from '@/e2e/support/hooks';
import { startSite } from '@/e2e/support/outside';
import { noticesOf, playTurn } from '@/e2e/support/play-turn';
import { publishingSession } from '@/e2e/support/publishing-session.mjs';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const SECRET = 'pw_live_Zq81xTr4vN0c';
const MASK = '[masked secret: TOKEN]';

const { model, berth, api } = await sharedBerth();

const get = async (path) => (await api.request('GET', path)).json();
const runOf = async (session) => (await get(`/sessions/${session}/setup`)).run;
const endOf = (session) => until('the set-up to end', async () => (await runOf(session))?.end);
const logged = (session, text) => until(text, async () => (await runOf(session))?.log.includes(text));
const makeFile = (session, name) =>
  api.request('PUT', `/sessions/${session}/file?path=${name}`, new Uint8Array());
const awaitFile = (name) => `until test -e ${name}; do sleep 0.05; done`;
const runAgain = async (session) => (await api.request('POST', `/sessions/${session}/setup/run`)).status;
const resultsOf = (requests) => requests.slice(1).map(({ results }) => results.at(-1).text);

async function projectWith(choices, files = {}) {
  const project = await api.createProject(files);
  await api.request('PUT', `/projects/${project}/variables/TOKEN`, { value: `${SECRET}\n` });
  await api.request('PUT', `/projects/${project}/variables/STAGE`, { value: 'a $b "c"', secret: false });
  expect((await api.request('PUT', `/projects/${project}/setup`, choices)).status).toBe(200);
  return project;
}

test('the set-up runs once, with a live log; only the commands that need it wait for it', async () => {
  const command = `echo run >> runs\r\necho "$STAGE $TOKEN"\r\n${awaitFile('go')}; echo built > out`;
  const session = await api.createSession(await projectWith({ command }, { 'a.txt': 'alpha\n' }));
  const from = model.requests.length;
  model.script([
    call('Read', { file_path: 'a.txt' }),
    call('Bash', { command: 'ls a.txt && cat a.txt && git log --oneline | wc -l' }),
    call('Bash', { command: 'cat out' }),
    say('Done.'),
  ]);
  await api.send(session, 'Go.');
  await logged(session, `a $b "c" ${MASK}`);
  await until('the third request', () => model.requests.length === from + 3);
  expect(await runAgain(session)).toBe(409);
  await makeFile(session, 'go');
  await api.untilIdle(session);
  expect(resultsOf(model.requests.slice(from))).toEqual(['1\talpha', 'a.txt\nalpha\n1', 'built']);

  await api.request('POST', `/sessions/${session}/sandbox/stop`);
  const runs = async () =>
    resultsOf(await playTurn(model, api, session, [call('Bash', { command: 'cat runs' })]))[0];
  expect(await runs()).toBe('run');
  expect(await runOf(session)).toMatchObject({ log: `a $b "c" ${MASK}`, end: { exitCode: 0 } });
  expect(await runAgain(session)).toBe(202);
  expect(await runs()).toBe('run\nrun');
});

test("its connections pass the session's rules, and a failure is told to people and the agent", async () => {
  const site = await startSite('127.0.0.2');
  try {
    await api.request('PUT', '/installation/network', { privateHosts: [site.host] });
    const project = await projectWith({ command: `curl -fs ${site.url} > page` });
    const shell = agentShell(api, model, await api.createSession(project, { mode: 'plan' }));
    expect((await shell.card()).request).toMatchObject({ kind: 'network', host: site.host });
    await shell.answer({ decision: 'deny' });
    expect(await endOf(shell.id)).toEqual({ outcome: 'exited', exitCode: 22 });
    expect(site.requests).toEqual([]);
    expect(await noticesOf(api, shell.id)).toEqual([expect.stringContaining('exited with code 22')]);
    expect(await shell.run('echo goes on')).toBe('goes on');
    expect(JSON.stringify(model.requests.at(-1).body)).toMatch(
      /set-up command exited with code 22.*denied this host/,
    );

    await api.request('PUT', `/projects/${project}/rules`, {
      allow: [`WebFetch(domain:${site.host})`],
      ask: [],
      deny: [],
    });
    await runAgain(shell.id);
    expect(await shell.run('cat page')).toContain('hello from');
    expect(JSON.stringify(model.requests.at(-1).body)).toContain('was run again, and succeeded');
  } finally {
    site.close();
  }
});

test('a secret reaches commands, and neither the model, the log, a socket nor the database', async () => {
  const hooks = {
    SessionStart: [hook('echo "export COPY=x$TOKEN" >> "$CLAUDE_ENV_FILE"; echo "started with $TOKEN"')],
    PostToolUse: [hook('echo "hook saw $TOKEN" >&2; exit 1', { matcher: 'Grep' })],
  };
  const project = await projectWith(
    {
      command: 'printf "KEY=%s\\nMODE=live\\n" "$TOKEN" > .env; printf "%490s%s\\n" long "$TOKEN" > long.txt',
    },
    { '.claude/settings.json': JSON.stringify({ hooks }) },
  );
  await trustAll(api, project);
  const session = await api.createSession(project);
  const socket = await api.stream(session);
  const halves = (between) => `printf "a %s" "\${TOKEN:0:9}"; ${between}; printf "%s z\\n" "\${TOKEN:9}"`;
  const from = model.requests.length;
  const turn = playTurn(model, api, session, [
    call('Bash', { command: `${halves('sleep 0.4')}; echo \${#COPY}; sleep 0.2` }),
    call('Read', { file_path: '.env' }),
    call('Write', { file_path: '.env', content: `KEY=${MASK}\nMODE=test\n` }),
    call('Bash', { command: `echo "KEY=${MASK}" > .env` }),
    call('Edit', { file_path: '.env', old_string: 'live', new_string: 'test', replace_all: true }),
    call('Edit', { file_path: '.env', old_string: 'MODE=live', new_string: 'MODE=test' }),
    call('Grep', { pattern: 'long', path: 'long.txt', output_mode: 'content' }),
    call('Bash', {
      command: `${halves(`touch half; ${awaitFile('go')}`)}; touch whole; sleep 300`,
      run_in_background: true,
    }),
    call('Bash', { command: awaitFile('half') }),
    call('BashOutput', { id: '1' }),
    call('Bash', { command: `touch go; ${awaitFile('whole')}` }),
    call('BashOutput', { id: '1' }),
  ]);
  const [split, read, write, redirect, rename, edit, grep, , , firstHalf, , secondHalf] = resultsOf(
    await turn,
  );
  expect(split).toBe(`a ${MASK} z\n${SECRET.length + 1}`);
  expect(read).toBe(`1\tKEY=${MASK}\n2\tMODE=live`);
  for (const refused of [write, redirect]) expect(refused).toContain('writing it would destroy the value');
  expect(rename).toContain('matches inside a masked secret');
  expect(edit).toContain('Made 1 replacement');
  expect(await api.readFile(session, '.env')).toBe(`KEY=${SECRET}\nMODE=test\n`);
  expect(grep).toContain(`long${MASK}`);
  expect([firstHalf, secondHalf].map((text) => text.split('\n')[0])).toEqual(['a', `${MASK} z`]);
  expect(await get(`/sessions/${session}/jobs/1/output`)).toEqual({ output: `a ${MASK} z\n` });
  await api.request('POST', `/sessions/${session}/jobs/1/stop`);

  const live = socket.frames.filter(({ type }) => type === 'tool.output').map(({ text }) => text);
  expect(live.join('')).toContain(`a ${MASK} z`);
  const events = JSON.stringify(await api.events(session));
  expect(events).toContain(`hook saw ${MASK}`);
  expect(events).toContain(`started with ${MASK}`);
  const { variables } = await get(`/projects/${project}/variables`);
  expect(variables).toEqual([
    { name: 'STAGE', secret: false, value: 'a $b "c"' },
    { name: 'TOKEN', secret: true },
  ]);
  const files = ['berth.db', 'berth.db-wal'].map((name) => readFileSync(join(berth.dataDir, name), 'latin1'));
  const everything = [
    JSON.stringify([model.requests.slice(from).map(({ body }) => body), socket.frames]),
    ...files,
    berth.output,
  ];
  for (const half of [SECRET.slice(0, 9), SECRET.slice(9)])
    expect(everything.join().includes(half)).toBe(false);
  await socket.close();
});

test("a local MCP server's secret is masked too, from the moment that it is saved", async () => {
  const project = await api.createProject({ 'a.txt': 'key-of-the-server production' });
  const session = await api.createSession(project);
  const read = async () =>
    resultsOf(await playTurn(model, api, session, [call('Bash', { command: 'cat a.txt' })]))[0];
  expect(await read()).toBe('key-of-the-server production');
  const added = await api.request('POST', '/mcp-servers', {
    name: 'issue-list',
    launch: { type: 'stdio', command: 'true' },
    projectIds: [project],
    secrets: { API_KEY: 'key-of-the-server\n', NODE_ENV: 'production' },
  });
  expect(await read()).toBe('[masked secret: mcp__issue_list__API_KEY] production');
  await api.request('DELETE', `/mcp-servers/${(await added.json()).id}`);
  expect(await read()).toMatch(/^\[masked secret: mcp__issue_list__API_KEY__former_\d+] production$/);
});

test('a secret that was replaced or removed stays out of the log, exports and pushes, until it is said to be none', async () => {
  const project = await api.createProject({});
  const session = await publishingSession(model, api, project);
  const path = `/projects/${project}/variables/WORD`;
  await session.run('echo orchid-garden >one.txt; echo marmalade-skies >two.txt');
  for (const value of ['orchid-garden', 'marmalade-skies']) await api.request('PUT', path, { value });
  await api.request('DELETE', path);

  const mask = String.raw`\[masked secret: WORD__former_\d+]`;
  const masked = await session.run('cat one.txt two.txt');
  expect(masked).toMatch(new RegExp(`^${mask}\n${mask}`));
  expect(await session.run(`echo '${masked}' >one.txt`)).toContain('Nothing was done');
  const exported = await (await api.request('GET', `/sessions/${session.id}/export`)).text();
  expect(exported).toContain('echo [redacted] >one.txt; echo [redacted] >two.txt');
  expect((await session.commit({})).findings).toMatchObject([
    { path: 'one.txt', kind: 'a former value of WORD' },
    { path: 'two.txt', kind: 'a former value of WORD' },
  ]);

  await api.request('PUT', path, { value: 'orchid-garden', secret: false });
  expect(await session.run('cat one.txt two.txt')).toMatch(new RegExp(`^orchid-garden\n${mask}`));
});

test('a value too short to mask is refused, unless it is said to be no secret', async () => {
  const path = `/projects/${await api.createProject({})}/variables/PORT`;
  const refused = await api.request('PUT', path, { value: '3000' });
  expect([refused.status, await refused.text()]).toEqual([
    400,
    expect.stringContaining('If PORT is no secret'),
  ]);
  expect((await api.request('PUT', path, { value: '3000', secret: false })).ok).toBe(true);
});

test('a devcontainer.json from Windows waits for trust, also after it has changed', async () => {
  const saved = (word) =>
    Buffer.from(
      `\uFEFF// Tools\r\n{\r\n"image": "node:24", "features": {},\r\n"postCreateCommand": {"a": "echo ${word} > a", "b": ["touch", "b c"]},\r\n}`,
      'utf16le',
    );
  const repository = createRepository(berth.folder, { '.devcontainer/devcontainer.json': saved('één') });
  const { id: project } = await (
    await api.request('POST', '/projects', { name: 'dev', gitUrl: repository.path })
  ).json();
  const shell = agentShell(api, model, await api.createSession(project));
  expect(await shell.run('ls; echo end')).toBe('end');
  await trustAll(api, project);
  expect(await shell.run('cat a "b c"')).toBe('één');
  expect(await noticesOf(api, shell.id)).toEqual([
    expect.stringContaining('ignores "features"'),
    expect.stringContaining('until a maintainer trusts it'),
    expect.stringContaining('image and limits are not used: bubblewrap'),
  ]);

  repository.commit('Change the set-up', { '.devcontainer/devcontainer.json': saved('two') });
  await api.request('POST', `/projects/${project}/repository/fetch`);
  expect(await runAgain(shell.id)).toBe(409);
  expect((await get(`/projects/${project}/setup`)).inForce).toEqual({ limits: { memoryMb: 4096, cpus: 4 } });
});

test('what cannot be used is refused with its cause', async () => {
  const project = await api.createProject();
  const { id, api: maintainer } = await api.createUser();
  await api.request('PUT', `/projects/${project}/members/${id}`, { role: 'maintainer' });
  const dockerfile = { image: { kind: 'dockerfile', dockerfile: 'FROM scratch' } };
  for (const [path, body, status, cause] of [
    ['setup', { memoryMb: 8193 }, 400, 'at most 8192 MiB'],
    ['setup', { cpus: 0 }, 400, 'cpus'],
    ['setup', { memory: 512 }, 400, 'memory'],
    ['setup', { image: { kind: 'name', name: 'node; ls' } }, 400, 'is not a name'],
    ['setup', dockerfile, 403, 'only an admin'],
    ['variables/A-B', { value: '' }, 400, 'cannot name a variable'],
    ['variables/PATH', { value: '/x' }, 400, 'Berth sets PATH'],
    ['variables/A', { value: 'a\0' }, 400, 'NUL'],
    ['variables/A', { value: 'short', secret: true }, 400, 'at least 8'],
  ] as const) {
    const answer = await maintainer.request('PUT', `/projects/${project}/${path}`, body);
    expect([answer.status, (await answer.json()).error.message]).toEqual([
      status,
      expect.stringContaining(cause),
    ]);
  }
  await api.request('PUT', '/installation/sandboxes', { dockerfiles: 'maintainers' });
  expect((await maintainer.request('PUT', `/projects/${project}/setup`, dockerfile)).status).toBe(200);
});

test('a set-up can be stopped, and one that a crash cut short is not run again unasked', async () => {
  const session = await api.createSession(
    await projectWith({ command: 'echo run | tee -a runs; sleep 300' }),
  );
  await logged(session, 'run');
  await api.request('POST', `/sessions/${session}/setup/stop`);
  expect(await runOf(session)).toMatchObject({ log: 'run', end: { outcome: 'stopped' } });
  await runAgain(session);
  await logged(session, 'run');
  await berth.kill();
  await berth.restart();
  expect(await endOf(session)).toMatchObject({ outcome: 'lost' });
  expect(await agentShell(api, model, session).run('cat runs; echo $TOKEN')).toBe(`run\nrun\n${MASK}`);
});
