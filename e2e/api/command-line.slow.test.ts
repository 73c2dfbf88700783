import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { call, httpError, newGate, say, wait } from '@/e2e/model/scripted-model';
import { hook, trustAll } from '@/e2e/support/hooks';
import { listen } from '@/e2e/support/listen';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';
import { packageFile } from '@/server/platform/package-files';

const { model, berth } = await sharedBerth();
let project, command;
const started = [];

beforeAll(async () => {
  project = ['--project', await berth.api.createProject({ 'a.txt': 'alpha' })];
  // Alone in a folder, with neither the server's bundle nor any package to load.
  mkdirSync(join(berth.folder, 'dist'));
  command = join(berth.folder, 'dist', 'berth.js');
  copyFileSync(packageFile('dist', 'berth.js'), command);
  copyFileSync(packageFile('package.json'), join(berth.folder, 'package.json'));
});
afterEach(() => {
  for (const child of started.splice(0)) child.kill('SIGKILL');
  model.assertClean();
});

/** Standard input stays open unless there is `input`. */
function run(args, { env = {}, input } = {}) {
  const child = spawn(process.execPath, [command, 'run', ...args], {
    env: { BERTH_URL: `${berth.url}/`, BERTH_TOKEN: berth.adminToken, ...env },
  });
  started.push(child);
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text));
  if (input !== undefined) child.stdin.on('error', () => {}).end(input);
  const says = (text) => until(`"${text}"`, () => printed.stderr.includes(text));
  return {
    child,
    says,
    session: () => until('the link', () => /\/sessions\/([\w-]+)\n/.exec(printed.stderr)?.[1]),
    ended: once(child, 'close').then(([code]) => ({ code, ...printed })),
  };
}

async function runUntilAsked(marker, gate = newGate(), flags = []) {
  model.script(marker, [wait(gate).say('Late.')]);
  const running = run([...project, ...flags, marker]);
  await gate.reached;
  return running;
}

test('the reply goes to standard output and progress to standard error, without terminal escapes', async () => {
  model.script('What is in a.txt?', [
    say('Looking\x1b[2J.').call('Bash', { command: 'cat a.txt # \x1b]0;title\x07' }),
    say('It says ').stop('max_tokens'),
    say('\x1b[31malpha\x1b[0m\x1b]52;c;aGk=\x07\r\x9b, 100%s é.'),
  ]);
  const running = run([...project, 'What is in a.txt?']);
  const { code, stdout, stderr } = await running.ended;
  expect({ code, stdout }).toEqual({ code: 0, stdout: 'It says alpha, 100%s é.\n' });
  expect(stderr).toContain(`Session: ${berth.url}/sessions/${await running.session()}\n`);
  expect(stderr).toContain('Looking.\n> Bash cat a.txt # ⟨U+001B⟩]0;title⟨U+0007⟩\n');
  expect(stderr).not.toMatch(/[^\P{Cc}\n]/u);
});

test('it says what waits for a person and where, and goes on with their answers', async () => {
  const options = [{ label: 'Red' }, { label: 'Blue' }];
  model.script('Paint it.\n\nfrom a pipe', [
    call('Bash', { command: 'touch b.txt' }),
    call('AskUserQuestion', { questions: [{ question: 'Which colour?', options }] }),
    say('Painted.'),
  ]);
  const running = run([...project, '--mode', 'default', 'Paint it.', '-'], { input: 'from a pipe' });
  const session = await running.session();
  for (const { wanted, answers } of [
    { wanted: 'approve: Bash touch b.txt' },
    { wanted: 'answer: Which colour?', answers: ['Red'] },
  ]) {
    await running.says(`Waiting for a person to ${wanted}\nAnswer at ${berth.url}/sessions/${session}\n`);
    const [{ id }] = (await berth.api.session(session)).pending;
    await berth.api.request('POST', `/approvals/${id}`, { decision: 'allow', answers });
  }
  expect(await running.ended).toMatchObject({ code: 0, stdout: 'Painted.\n' });
});

test('the exit code tells a failure, Ctrl-C, a Stop from elsewhere and a closed output apart', async () => {
  model.script('doomed', [httpError(400, { message: 'No good' })]);
  const failed = await run(project, { input: 'doomed' }).ended;
  expect(failed).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('No good') });
  expect(await run([...project, '/nonesuch']).ended).toMatchObject({ code: 1, stdout: '' });

  const interrupted = await runUntilAsked('interrupt me');
  interrupted.child.kill('SIGINT');
  expect((await interrupted.ended).code).toBe(130);
  expect((await berth.api.events(await interrupted.session())).at(-1).outcome).toBe('interrupted');

  const stopped = await runUntilAsked('stop me');
  await berth.api.interrupt(await stopped.session());
  expect((await stopped.ended).code).toBe(4);

  const deleted = await runUntilAsked('delete me');
  const doomed = await deleted.session();
  // The model can be asked before the command's socket is open.
  await until('the command to follow', async () => (await berth.api.session(doomed)).present.length > 0);
  await berth.api.request('DELETE', `/sessions/${doomed}`);
  expect(await deleted.ended).toMatchObject({ code: 3, stderr: expect.stringContaining('was deleted') });

  const gate = newGate();
  const unheard = await runUntilAsked('nobody listens', gate);
  unheard.child.stdout.destroy();
  gate.open();
  expect(await unheard.ended).toMatchObject({ code: 141, stderr: expect.stringContaining('was closed') });
});

test('a turn that finishes without a call that was refused has an exit code of its own', async () => {
  model.script('unattended', [
    call('Bash', { command: 'touch b.txt' }),
    call('Bash', { command: 'ls' }),
    say('I was not allowed to.'),
  ]);
  expect(await run([...project, '--mode', 'dontAsk', 'unattended']).ended).toEqual({
    code: 5,
    stdout: 'I was not allowed to.\n',
    stderr: expect.stringContaining('stayed refused'),
  });
});

test('a prompt that never reaches the agent is a failure, with its cause', async () => {
  const screen = hook('if grep -q hunter2; then echo No passwords. >&2; exit 2; fi');
  const id = await berth.api.createProject({
    '.claude/settings.json': JSON.stringify({ hooks: { UserPromptSubmit: [screen] } }),
    '.claude/commands/broken.md': 'Look: !`ls no-such-folder`',
  });
  await trustAll(berth.api, id);
  const causes = { 'It is hunter2': 'blocked the prompt. No passwords.', '/broken': '/broken did not run' };
  for (const [prompt, cause] of Object.entries(causes)) {
    const ended = await run(['--project', id, prompt]).ended;
    expect(ended).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(cause) });
  }
});

test('--json prints every event once across a kill of the server, and a second Ctrl-C leaves at once', async () => {
  const patient = await runUntilAsked('survive', newGate(), ['--json']);
  const hasty = await runUntilAsked('hasty');
  const impatient = await runUntilAsked('impatient', newGate(), ['--reconnect', '0']);
  await berth.kill();

  expect(await impatient.ended).toMatchObject({ code: 3, stderr: expect.stringContaining('may go on at') });
  hasty.child.kill('SIGINT');
  await hasty.says('Press Ctrl-C again');
  hasty.child.kill('SIGINT');
  expect(await hasty.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('may go on at') });

  model.otherwise(say('Back \x1b\x9b.'));
  await berth.restart();
  const { code, stdout, stderr } = await patient.ended;
  const events = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(code).toBe(0);
  expect(stderr).toContain('Connected again.');
  expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  expect(events).toEqual((await berth.api.events(await patient.session())).slice(0, events.length));
  expect(events.at(-1)).toMatchObject({ type: 'turn.ended', outcome: 'finished' });
});

test('bad flags, settings and answers are named, and start no session', async () => {
  const other = createServer((_request, response) => response.end('<html>'));
  const otherUrl = `http://127.0.0.1:${await listen(other)}`;
  const count = async () => (await (await berth.api.request('GET', '/sessions')).json()).sessions.length;
  const before = await count();
  const hi = [...project, 'hi'];
  const cases = [
    [['hi'], {}, 2, '--project is missing'],
    [[...hi, '--jsno'], {}, 2, '--jsno'],
    [[...hi, '--mode', 'yolo'], {}, 2, '--mode must be one of sandbox'],
    [project, { input: ' \n' }, 2, 'empty'],
    [project, { input: 'x'.repeat(1_100_000) }, 2, '1 MB'],
    [hi, { env: { BERTH_URL: 'berth.example.com' } }, 2, 'BERTH_URL must be'],
    [hi, { env: { BERTH_TOKEN: '' } }, 2, 'BERTH_TOKEN must be'],
    [hi, { env: { BERTH_TOKEN: 'wrong' } }, 3, 'BERTH_TOKEN was refused'],
    [hi, { env: { BERTH_URL: otherUrl } }, 3, 'not as Berth does'],
    [['--project', 'nonesuch', 'hi'], {}, 3, 'No such project.\n--project takes'],
    [hi, { env: { BERTH_URL: `${berth.url}/projects/x` } }, 3, "not a page's"],
    [hi, { env: { BERTH_URL: otherUrl.replace('http', 'https') } }, 3, 'does not speak HTTPS'],
    [[...hi, '--ref', 'nonesuch'], {}, 3, 'no branch, tag or commit'],
  ];
  const outcomes = await Promise.all(cases.map(([args, options]) => run(args, options).ended));
  expect(outcomes).toEqual(
    cases.map(([, , code, text]) => ({ code, stdout: '', stderr: expect.stringContaining(text) })),
  );
  expect(await count()).toBe(before);

  await new Promise((closed) => other.close(closed).closeAllConnections());
  const gone = await run(hi, { env: { BERTH_URL: otherUrl } }).ended;
  expect(gone).toMatchObject({ code: 3, stderr: expect.stringContaining('ECONNREFUSED') });
});
