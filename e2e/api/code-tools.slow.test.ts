import { randomUUID } from 'node:crypto';
import { imageSize } from 'image-size';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { startSite } from '@/e2e/support/outside';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';
import { textOf } from '@/lib/protocol/content';

const { model, berth, api } = await sharedBerth({ backend: 'docker' });
let projectId;
let id;
let marker;

beforeAll(async () => {
  projectId = await api.createProject({
    'tsconfig.json': '{"compilerOptions": {"strict": true, "module": "preserve"}}',
    'price.ts': 'export const price = 1;\n',
    'total.ts': "import { price } from './price';\nexport const total: number = price;\n",
    'price.py': 'price = 1\n',
    'total.py': 'from price import price\ntotal: int = price\n',
    'untouched.ts': "export const broken: number = 'before the session';\n",
    'notes.md': '# Notes\n',
  });
  id = await api.createSession(projectId);
  marker = randomUUID();
});

/** One call in a turn of its own. `meanwhile` runs once the message is in. */
async function turn(tool, input, meanwhile?, rest = [say('Done.')]) {
  const { seq } = await api.session(id);
  model.script(marker, [call(tool, input), ...rest]);
  await api.send(id, marker);
  await meanwhile?.();
  await until('the turn to end', async () => (await api.session(id)).status === 'idle', 55_000);
  const result = (await api.events(id, seq)).find(({ type }) => type === 'tool.finished');
  return { ...result, text: textOf(result.content) };
}

const run = (code, meanwhile?) => turn('ExecuteCode', { code }, meanwhile);
const check = async (file_path?) => (await turn('Diagnostics', { file_path })).text;
const save = (path, text) => api.request('PUT', `/sessions/${id}/file?path=${path}`, Buffer.from(text));
const setMode = async (mode) =>
  expect((await api.request('PUT', `/sessions/${id}/mode`, { mode })).status).toBe(200);
const answer = (decision) => agentShell(api, model, id).answer(decision);

describe('ExecuteCode', () => {
  test('prints, values and tracebacks come back as plain text, and variables last', async () => {
    const first = await run('import sys\nx = 21\nprint("grüß"); print("warned", file=sys.stderr)');
    expect(first.text).toMatch(/^grüß\nwarned\n\[This ran in a new kernel/);
    expect(await run('from price import price\nx * 2 * price')).toMatchObject({ text: '42', isError: false });
    const raised = await run('1 / 0');
    expect(raised).toMatchObject({ isError: true, details: { kind: 'cell', outcome: 'raised' } });
    expect(raised.text).toMatch(/^Traceback[^]*1 \/ 0[^]*ZeroDivisionError: division by zero$/);
    expect(raised.text).not.toMatch(/\[\d+m/);
    expect((await run('input()')).text).toContain('does not support input');
    expect((await run('for n in range(50_000): print(n)')).text).toMatch(/^0\n[^]*\[Cut: [^]*\n49999$/);
  });

  test('a plot reaches the model as an image within its limits, and a damaged one as a note', async () => {
    const { content, text } = await run(
      [
        'import matplotlib.pyplot as plt',
        'plt.figure(figsize=(40, 2)); plt.plot([1, 3, 2]); plt.show()',
        'display({"image/png": "bm90IGFuIGltYWdl"}, raw=True)',
      ].join('\n'),
    );
    const images = content.filter(({ type }) => type === 'image');
    expect(images.map(({ source }) => imageSize(Buffer.from(source.data, 'base64')).width)).toEqual([2000]);
    expect(JSON.stringify(model.requests.at(-1).body)).toContain(images[0].source.data);
    expect(text).toContain('Image 2 is not a PNG');
  });

  test('a timeout, Stop and a restart of the server each keep the variables', async () => {
    const endless = 'import time\nprint("working", flush=True)\ntime.sleep(600)';
    const late = await turn('ExecuteCode', { code: endless, timeout: 500 });
    expect(late.details).toMatchObject({ outcome: 'interrupted', timedOut: true });

    const socket = await api.stream(id, (await api.session(id)).seq);
    const stopOnOutput = async () => {
      await until('live output', () => socket.frames.some(({ text }) => text === 'working\n'));
      await api.interrupt(id);
    };
    const stopped = await turn('ExecuteCode', { code: endless }, stopOnOutput, []);
    expect(stopped.text).toMatch(/^working\n[^]*KeyboardInterrupt[^]*keeps its variables/);

    await berth.restart();
    expect((await run('x')).text).toBe('21');
    expect((await api.events(id)).filter(({ type }) => type === 'history.reset')).toEqual([]);
  });

  test("a host is asked about for each cell, and a refusal is told in that cell's result", async () => {
    const site = await startSite('127.0.0.2');
    onTestFinished(() => site.close());
    await api.request('PUT', '/installation/network', { privateHosts: [site.host] });
    const code = `import urllib.request\nurllib.request.urlopen("${site.url}").read()`;
    expect((await run(code, () => answer({ decision: 'allow' }))).text).toContain('hello from');
    const refused = await run(code, () => answer({ decision: 'deny', reason: 'Not twice.' }));
    expect(refused.text).toContain('Not twice.');
    expect(site.requests).toHaveLength(1);
  });

  test('it asks in the default mode, where Diagnostics does not', async () => {
    await setMode('default');
    await run('x = 0', () => answer({ decision: 'deny' }));
    expect(await check()).toContain('No file has changed');
    await setMode('sandbox');
    expect((await run('x')).text).toBe('21');
  });

  test('plan mode ends the kernel, and its own cannot write', async () => {
    await setMode('plan');
    expect((await run('open("made.txt", "w")')).text).toMatch(/Read-only file system[^]*new kernel/);
    await setMode('sandbox');
    expect((await run('x')).text).toMatch(/NameError[^]*new kernel/);
  });

  test('a kernel that dies, or ignores an interrupt, is reported and replaced', async () => {
    expect((await run('import os; os._exit(3)')).text).toMatch(
      /kernel exited with code 3.*variables are lost/,
    );
    expect((await run('exit()')).details.outcome).toBe('died');
    const deaf =
      'import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nprint("alive")\ntime.sleep(600)';
    const { text } = await turn('ExecuteCode', { code: deaf, timeout: 500 });
    expect(text).toMatch(/^alive\n\[Timed out[^]*ignored the interrupt/);
  });
});

describe('Diagnostics', () => {
  test.each([
    ['ts', "export const price = 'one';\n", "total.ts:2:14: error 2322: Type 'string' is not assignable"],
    ['py', "price = 'one'\n", 'total.py:2:14: error reportAssignmentType: '],
  ])('a change to an imported .%s file shows at once, and so does its repair', async (end, broken, error) => {
    const sound = await api.readFile(id, `price.${end}`);
    expect(await check(`total.${end}`)).toBe('Checked 1 file: no problems.');
    await save(`price.${end}`, broken);
    expect(await check(`total.${end}`)).toContain(error);
    await save(`price.${end}`, sound);
    expect(await check(`total.${end}`)).toBe('Checked 1 file: no problems.');
  });

  test.each([
    ['ts', "export const price = 'one';\n"],
    ['py', "price = 'one'\n"],
  ])('the files that import a changed or deleted .%s file are checked', async (end, broken) => {
    const sound = await api.readFile(id, `price.${end}`);
    await save(`price.${end}`, broken);
    for (const path of [`price.${end}`, undefined])
      expect(await check(path)).toContain(`Checked 2 files: 1 problem.\ntotal.${end}:2:14: error`);
    await turn('Bash', { command: `rm price.${end}` });
    expect(await check()).toContain(`Checked 1 file: 1 problem.\ntotal.${end}:1:`);
    await save(`price.${end}`, sound);
  });

  test('a new file, an installed package and a changed setting show at once', async () => {
    await save('app.ts', "import './late';\nimport { n } from 'numbers';\nexport const f = (a) => a + n;\n");
    expect(await check('app.ts')).toMatch(/3 problems[^]*\.\/late[^]*numbers[^]*7006/);
    await save('late.ts', '');
    expect(await check('app.ts')).toContain('2 problems');
    await save('node_modules/numbers/index.d.ts', 'export const n: number;\n');
    expect(await check('app.ts')).toContain('1 problem');
    await save('tsconfig.json', '{"compilerOptions": {"strict": false, "module": "preserve"}}');
    expect(await check('app.ts')).toContain('no problems');
  });

  test('without a path it checks the changed files, in any encoding, but none that may not be read', async () => {
    await save('wide.ts', Buffer.from("\ufeff// é\r\nexport const a: number = '';\r\n", 'utf16le'));
    await save('secret.ts', "import './wide';\nexport const key: number = 'hunter2';\n");
    await save('new.py', 'missing\n');
    await api.request('PUT', `/projects/${projectId}/rules`, {
      allow: [],
      ask: [],
      deny: ['Read(secret.ts)'],
    });
    const text = await check();
    expect(text).toMatch(/wide\.ts:2:14: error 2322[^]*new\.py:1:1: error reportUndefinedVariable/);
    expect(text).not.toMatch(/secret|untouched/);
    expect(await check('secret.ts')).toContain('Read(secret.ts)');
  });

  test('in a worktree it checks the changes there, and their importers', async () => {
    const tree = '.claude/worktrees/task-1';
    const open = `echo /.claude/worktrees/ >>.git/info/exclude && git worktree add -q --detach ${tree}`;
    await turn('Bash', { command: `${open} && cd ${tree} && echo "export const price = '';" >price.ts` });
    const text = await check();
    await turn('Bash', { command: 'cd /workspace' });
    expect(text).toContain('Checked 2 files: 1 problem.\ntotal.ts:2:14: error');
  });

  test('a file that cannot be checked is named with the cause', async () => {
    expect(await check('notes.md')).toContain('notes.md is not a file that a language server here checks');
    expect(await check('gone.ts')).toBe('/workspace/gone.ts does not exist.');
  });

  test('the route gives the problems of one version of a file', async () => {
    const get = (route, path) => api.request('GET', `/sessions/${id}/${route}?path=${path}`);
    const { hash } = await (await get('text', 'untouched.ts')).json();
    expect(await (await get('diagnostics', 'untouched.ts')).json()).toMatchObject({
      hash,
      total: 1,
      problems: [{ severity: 'error', line: 1, column: 14, endLine: 1, endColumn: 20, code: '2322' }],
    });
    expect(await (await get('diagnostics', 'notes.md')).json()).toEqual({
      hash: null,
      problems: [],
      total: 0,
    });
    expect((await get('diagnostics', '../outside.ts')).status).toBe(400);
  });
});

test('an image without their programs offers neither tool', async () => {
  const offered = () => model.requests.at(-1).body.tools.map(({ name }) => name);
  expect(offered()).toEqual(expect.arrayContaining(['ExecuteCode', 'Diagnostics']));
  const { BERTH_BASE_IMAGE: base = 'debian-packages' } = process.env;
  await berth.restart({ BERTH_IMAGE: base === 'debian-packages' ? 'berth-base:trixie' : base });
  model.script(marker, [say('Done.')]);
  await api.send(id, marker);
  await api.untilIdle(id);
  expect(offered().filter((name) => ['Bash', 'ExecuteCode', 'Diagnostics'].includes(name))).toEqual(['Bash']);
  expect(offered()).not.toContain('Browser');
});
