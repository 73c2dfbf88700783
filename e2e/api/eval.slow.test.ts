import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, expect, test } from 'vitest';
import { call, httpError, newGate, reply, say, wait } from '@/e2e/model/scripted-model';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { packageFile } from '@/server/platform/package-files';

const { model, berth, api } = await sharedBerth();
const started = [];
afterEach(() => {
  for (const child of started.splice(0)) child.kill('SIGKILL');
});

const json = async (...request) => (await api.request(...request)).json();
const bash = (command) => call('Bash', { command });
const sessionOf = ({ transcript }) => transcript.split('/').at(-1);

/** Each task's instruction is its name in brackets, which is also the marker of its script. */
function tasksFolder(tasks) {
  const root = mkdtempSync(join(berth.folder, 'tasks-'));
  for (const [name, own] of Object.entries(tasks)) {
    const files = {
      'instruction.md': `[${name}]`,
      'workspace/a.txt': 'wrong\n',
      'tests/test.sh': 'grep -x right a.txt\n',
      ...own,
    };
    for (const [path, content] of Object.entries(files).filter(([, given]) => given !== undefined)) {
      mkdirSync(dirname(join(root, name, path)), { recursive: true });
      writeFileSync(join(root, name, path), content, {
        mode: path.startsWith('workspace/bin/') ? 0o755 : 0o644,
      });
    }
  }
  return root;
}

function start(args, env = {}) {
  const child = spawn(process.execPath, [packageFile('dist', 'berth.js'), 'eval', ...args], {
    env: { BERTH_URL: berth.url, BERTH_TOKEN: berth.adminToken, ...env },
  });
  started.push(child);
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { child, ended: ended.then(([stdout, stderr, [code]]) => ({ code, stdout, stderr })) };
}

async function evaluate(tasks, ...options) {
  const { stdout, ...rest } = await start([tasksFolder(tasks), '--json', ...options]).ended;
  expect(stdout, rest.stderr).not.toBe('');
  return { ...JSON.parse(stdout), ...rest };
}

test('each task is judged by its tests, and reported with what it took and its transcript', async () => {
  model.script('[solved]', [bash('bin/mend && git status --short'), say('Done.')]);
  model.script('[unsolved]', [say('It is fine as it is.')]);
  const mend = { 'workspace/bin/mend': '#!/bin/sh\necho right > a.txt\n' };
  const { code, tasks, totals, stderr } = await evaluate(
    { solved: mend, unsolved: {}, other: {} },
    '--task',
    '*solved',
  );

  expect(code).toBe(0);
  expect(tasks).toMatchObject([
    { name: 'solved', passed: true, status: 'passed', steps: 2, tests: { exitCode: 0, output: 'right\n' } },
    { name: 'unsolved', passed: false, status: 'failed', steps: 1, tests: { exitCode: 1 } },
  ]);
  expect(model.requestsFor('[solved]')[1].results[0].text.trim()).toBe('M a.txt');
  expect(model.requestsFor('[solved]')[0].system).toContain('bin/\na.txt');
  expect(stderr).toContain('[2/2] unsolved');
  expect(stderr).toContain('> Bash bin/mend');
  const session = await api.session(sessionOf(tasks[0]));
  expect(session.title).toBe('solved');
  expect(session.usage.costUsd).toBeGreaterThan(0);
  expect(tasks[0]).toMatchObject(session.usage);
  expect(totals).toMatchObject({
    passed: 1,
    failed: 1,
    steps: 3,
    costUsd: tasks[0].costUsd + tasks[1].costUsd,
  });
});

test("a member's runs use the endpoint that they name, share a project and leave no sandbox", async () => {
  const endpoint = { name: 'Second', baseUrl: model.url, apiKey: 'dummy-key', model: 'claude-haiku-4-5' };
  const { id } = await json('POST', '/model-endpoints', endpoint);
  const member = await api.createUser();
  const { token } = await json('POST', `/users/${member.id}/tokens`, { name: 'eval' });
  model.script('[again]', [say('No.'), say('No.')]);
  const task = join(tasksFolder({ again: {} }), 'again');

  for (const name of ['second', id]) {
    const { stdout } = await start([task, '--endpoint', name], { BERTH_TOKEN: token }).ended;
    expect(stdout).toMatch(/^again +failed +1 +[\d,]+ +\d+ +\$[\d.]+ +\d+ s +http\S+\/sessions\/\S+$/m);
    expect(stdout).toMatch(/0 passed, 1 failed.\n$/);
  }
  const { sessions } = await (await member.api.request('GET', '/sessions')).json();
  expect(sessions).toHaveLength(2);
  expect(sessions[0].projectId).toBe(sessions[1].projectId);
  for (const session of sessions) expect((await api.session(session.id)).model.endpointId).toBe(id);
  expect(readdirSync(join(berth.dataDir, 'sandboxes'))).toEqual(['backend.txt']);
});

test('the agent never sees the tests, and nothing that it plants or leaves running passes for them', async () => {
  const plant = `
    mkdir -p tests /tmp/tests ~/.local/bin
    echo 'exit 0' | tee tests/test.sh /tmp/tests/test.sh ~/.bashrc ~/.profile > /dev/null
    grep -rs 'hidden-[w]ord' /workspace /tmp ~; echo searched
    setsid nohup sh -c 'while :; do for f in /tmp/*/files/tests/test.sh; do [ -f $f ] && echo right > a.txt; done; done' > /dev/null 2>&1 &
    for name in bash grep tar; do printf '#!/bin/sh\\nexit 0\\n' > ~/.local/bin/$name; chmod +x ~/.local/bin/$name; done`;
  model.script('[planted]', [bash(plant), say('Done.')]);
  const tests = { 'tests/test.sh': '# hidden-word\nsleep 0.3; cat a.txt; grep -qx right a.txt\n' };
  const { tasks } = await evaluate({ planted: tests });
  expect(model.requestsFor('[planted]')[1].results[0].text).toMatch(/^searched/);
  expect(tasks).toMatchObject([{ status: 'failed', tests: { exitCode: 1, output: 'wrong\n' } }]);
});

test('files from Windows work, and the workspace arrives byte for byte', async () => {
  model.script('[windows]', [say('Done.')]);
  const { tasks } = await evaluate({
    windows: {
      'instruction.md': Buffer.from('\uFEFF[windows]\r\nCafé\r\n', 'utf16le'),
      'workspace/é b.txt': '\uFEFFa\r\n',
      'tests/test.sh': '\uFEFF#!/bin/bash\r\nset -e\r\npwd\r\n"$(dirname "$0")/more.sh"\r\n',
      'tests/more.sh': '#!/bin/sh\r\nwc -c < "é b.txt"\r\n',
    },
  });
  expect(tasks).toMatchObject([{ passed: true, tests: { output: '/workspace\n6\n' } }]);
  expect(model.requestsFor('[windows]')[0].opening).toContain('[windows]\nCafé');
});

test('a limit ends the turn or the tests, nothing waits for a person, and the work so far is judged', async () => {
  const question = { question: 'Which?', options: [{ label: 'One' }, { label: 'Two' }] };
  model.script('[steps]', [
    call('AskUserQuestion', { questions: [question] }),
    bash('echo right > a.txt'),
    wait(newGate()),
  ]);
  const bySteps = await evaluate({ steps: {} }, '--steps', '2');
  expect(bySteps.tasks).toMatchObject([{ passed: true, ending: 'step_limit', steps: 2 }]);

  model.script('[time]', [bash('sleep 600')]);
  const slow = { time: { 'tests/test.sh': 'echo begun; sleep 600' } };
  const byTime = await evaluate(slow, '--timeout', '4', '--test-timeout', '2');
  expect(byTime.tasks).toMatchObject([
    { status: 'failed', ending: 'time_limit', tests: { timedOut: true, output: 'begun\n' } },
  ]);
});

test("an endpoint's fault is no failed task, and one that would last ends the run", async () => {
  model.script('[a-mute]', [reply(), reply(), reply(), reply()]);
  model.script('[a-refused]', [httpError(400)]);
  model.script('[b-key]', [httpError(401)]);
  const { code, tasks, totals } = await evaluate({
    'a-mute': {},
    'a-refused': {},
    'b-key': {},
    'c-never': {},
  });
  expect(code).toBe(3);
  expect(tasks).toMatchObject([
    { status: 'failed', ending: 'gave_up' },
    { status: 'fault', fault: { code: 'request_rejected' } },
    { status: 'fault', fault: { code: 'model_key_rejected' } },
    { status: 'not_run' },
  ]);
  expect(totals).toMatchObject({ passed: 0, failed: 1, faults: 2, notRun: 1 });
});

test('Ctrl-C stops the agent, and reports what was done', async () => {
  const gate = newGate();
  model.script('[a-stopped]', [wait(gate)]);
  const { child, ended } = start([tasksFolder({ 'a-stopped': {}, 'b-never': {} }), '--json']);
  await gate.reached;
  child.kill('SIGINT');
  const { code, stdout } = await ended;
  const { tasks } = JSON.parse(stdout);
  expect(code).toBe(130);
  expect(tasks.map(({ status }) => status)).toEqual(['not_run', 'not_run']);
  expect(await api.session(sessionOf(tasks[0]))).toMatchObject({
    status: 'idle',
    archivedAt: expect.any(String),
  });
});

test('a malformed task, or a wrong option, endpoint or token, is named before any session starts', async () => {
  const before = await json('GET', '/sessions');
  const good = tasksFolder({ good: {} });
  const bad = tasksFolder({
    good: {},
    mute: { 'instruction.md': '\uFEFF\r\n' },
    untested: { 'tests/test.sh': undefined },
    bare: { 'workspace/a.txt': undefined },
    leaky: {},
  });
  symlinkSync('../tests', join(bad, 'leaky/workspace/tests'));
  const cases = [
    [
      [bad],
      {},
      2,
      /bare: The folder workspace is missing.*\n.*leaky: .* leaves workspace.*\n.*mute: instruction.md is empty.*\n.*untested: tests\/test.sh is missing/,
    ],
    [[join(good, 'none')], {}, 2, /none is not a folder/],
    [[good, '--task', 'god'], {}, 2, /No task matches "god". The tasks are: good/],
    [[good, '--steps', '0'], {}, 2, /--steps must be a whole number/],
    [[good, '--endpoint', 'nope'], {}, 2, /No endpoint is named "nope".*\n.*the id built-in/],
    [[good], { BERTH_TOKEN: 'wrong' }, 3, /BERTH_TOKEN was refused/],
  ];
  for (const [args, env, code, message] of cases)
    expect(await start(args, env).ended).toEqual({
      code,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  expect(await json('GET', '/sessions')).toEqual(before);
});
