import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { testSandboxes } from '@/e2e/support/sandboxes';
import { shell } from '@/e2e/support/shell';
import { until } from '@/e2e/support/until';
import { runCommand } from '@/lib/executor/commands';

let sandboxes;
let sandbox;
beforeAll(async () => {
  sandboxes = await testSandboxes('bubblewrap');
  sandbox = sandboxes.create();
});
afterAll(() => sandboxes.close());

const run = (command, more = {}) =>
  sandbox.call(runCommand, { id: randomUUID(), command, cwd: '/workspace', byAgent: true, ...more });

/** Runs a command, and gives the process id of the shell that then waits for the next. */
async function spareAfter(env) {
  const mark = randomUUID();
  const next = { ...env, ROUND: mark };
  await run('true', { env: next });
  const find = `grep -lsz '^ROUND=${mark}$' /proc/[0-9]*/environ | cut -d/ -f3`;
  return { pid: await until('a spare shell', async () => (await shell(sandbox, find)) || false), env: next };
}

test("an agent's next command runs in a shell that was started ahead, and cannot tell", async () => {
  await shell(sandbox, "mkdir -p 'a b'");
  const { pid, env } = await spareAfter();
  const command =
    'echo "$$|$PWD|${OLDPWD-none}|$(printenv BERTH_COMMAND | cut -d/ -f2)|$LINENO"; cd ..; exit 3';
  expect(await run(command, { id: 'mine', cwd: '/workspace/a b', env })).toMatchObject({
    output: `${pid}|/workspace/a b|none|mine|1\n`,
    exitCode: 3,
    cwd: '/workspace',
  });
});

test('a variable that was changed or withdrawn does not linger', async () => {
  const { pid, env } = await spareAfter({ ONE: 'old', TWO: 'secret' });
  const { output } = await run(`while [ -e /proc/${pid} ]; do sleep 0.01; done; echo "$ONE \${TWO-gone}"`, {
    env: { ROUND: env.ROUND, ONE: 'new' },
  });
  expect(output).toBe('new gone\n');
});

test('a command runs although the waiting shell was killed', async () => {
  const { pid, env } = await spareAfter();
  await shell(sandbox, `kill -9 ${pid}; while [ -e /proc/${pid} ]; do sleep 0.01; done`);
  expect(await run('echo fine', { env })).toMatchObject({ output: 'fine\n', exitCode: 0 });
});

test('the file that BASH_ENV names is read as it is when the command starts', async () => {
  const env = { BASH_ENV: '/workspace/start.sh' };
  await run('echo WORD=old > start.sh', { env });
  await shell(sandbox, 'sleep 0.1; echo WORD=new > start.sh');
  expect((await run('echo $WORD', { env })).output).toBe('new\n');
});

test('CDPATH and a function named cd do not mislead the start of a command', async () => {
  const env = { CDPATH: '/usr', 'BASH_FUNC_cd%%': '() { echo no; }' };
  expect((await run('pwd', { env })).output).toBe('/workspace\n');
});
