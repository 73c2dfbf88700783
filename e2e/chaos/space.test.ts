import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { call, newGate, say, startScriptedModel, wait } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { startBerth } from '@/e2e/support/berth';
import { until } from '@/e2e/support/until';
import { isRoot } from '@/scripts/setup/system-packages.mjs';
import { damageIn } from './aftermath';
import { plan } from './plan';

let model;

beforeEach(async () => {
  model = await startScriptedModel();
});
afterEach(async () => {
  await model.close();
  model.assertClean();
});

const ofType = async (api, id, wanted) => (await api.events(id)).filter(({ type }) => type === wanted);

test('a workspace that outgrows its quota is stopped, keeps its files, and can get back under it', async () => {
  const berth = await startBerth({ model, backend: plan.backend, env: { BERTH_WORKSPACE_MB: '10' } });
  onTestFinished(() => berth.dispose());
  const { api } = berth;
  const projectId = await api.createProject({ 'a.txt': 'alpha\n' });
  const [shell, neighbour] = await Promise.all(
    [1, 2].map(async () => agentShell(api, model, await api.createSession(projectId))),
  );
  const stops = (count) =>
    until('the quota to stop it', async () => {
      const notices = await ofType(api, shell.id, 'notice.posted');
      return (
        notices.length === count &&
        (await api.session(shell.id)).sandbox.phase === 'stopped' &&
        notices.at(-1).text
      );
    });
  await neighbour.run('head -c 8M /dev/zero > large; sleep 600 &');

  const grow = 'head -c 6M /dev/zero > large; head -c 6M /dev/zero > ~/cache; sleep 600';
  model.script('grow', [call('Bash', { command: grow })]);
  await api.send(shell.id, 'grow');
  expect(await stops(1)).toMatch(/takes 1\d MB, over its quota of 10 MB.*files are kept/);
  expect((await api.session(shell.id)).status).toBe('idle');

  model.otherwise(say('Done.'));
  const run = async (command) => {
    model.script('grow', [call('Bash', { command })]);
    await api.send(shell.id, 'Go on.');
    await api.untilIdle(shell.id);
    return model.requests.at(-1).results[0]?.text;
  };
  // Long enough for another look at the size, which has not grown.
  expect(await run('sleep 1.5; wc -c < large')).toBe(String(6 * 2 ** 20));
  expect(model.requests.at(-2).text).toContain('their quota is 10 MB');
  await run('head -c 3M /dev/zero > more; sleep 600');
  await stops(2);

  for (const path of ['large', 'more'])
    await api.request('DELETE', `/sessions/${shell.id}/file?path=${path}`);
  expect(await run('head -c 2M /dev/zero > small; sleep 1.5; cat a.txt')).toBe('alpha');
  expect(await neighbour.run('pgrep -cx sleep')).toBe('1');
});

// Mounting a small disk takes root.
test.runIf(isRoot)(
  'a full disk is refused clearly, damages nothing, and work goes on once there is room',
  async () => {
    const disk = mkdtempSync(join(tmpdir(), 'berth-disk-'));
    const dataDir = join(disk, 'data');
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=320m', 'tmpfs', disk]);
    onTestFinished(() => {
      execFileSync('umount', ['--lazy', disk]);
      rmdirSync(disk);
    });
    const berth = await startBerth({ model, env: { BERTH_DATA_DIR: dataDir } });
    onTestFinished(() => berth.dispose());
    const { api } = berth;
    const projectId = await api.createProject({ 'a.txt': 'alpha\n' });
    const [id, spare] = [await api.createSession(projectId), await api.createSession(projectId)];
    await api.readFile(spare, 'a.txt');
    const untilWaiting = (count) =>
      until('the notice', async () => (await ofType(api, id, 'notice.posted'))[count - 1]);
    const post = (path, body) => api.request('POST', path, body);

    // The agent fills it, and a person deletes the file.
    model.script([call('Bash', { command: 'cat /dev/zero > large' }), say('Oh.')]);
    await api.send(id, 'Fill it.');
    expect((await untilWaiting(1)).text).toContain("The server's disk is full");
    const refusals = [
      post(`/sessions/${id}/messages`, { text: 'Lost?' }),
      post('/sessions', { projectId }),
      post('/projects', { name: 'another' }),
      api.request('PUT', `/sessions/${id}/file?path=b.txt`, Buffer.from('beta')),
    ];
    for (const refusal of await Promise.all(refusals)) {
      expect([refusal.status, await refusal.text()]).toEqual([507, expect.stringContaining('disk is full')]);
    }
    expect((await api.request('DELETE', `/sessions/${id}/file?path=large`)).status).toBe(204);
    expect((await api.untilIdle(id)).status).toBe('idle');
    expect(model.requests[1].results[0].text).toContain('No space left on device');

    // Something else fills it during a reply, and the server is killed and started on it.
    const fill = () =>
      expect(() => appendFileSync(join(disk, 'filler'), Buffer.alloc(320 * 2 ** 20))).toThrow('ENOSPC');
    const gate = newGate();
    model.script([
      wait(gate)
        .say(Array.from({ length: 5000 }, (_, n) => `L${n}.`).join(' '))
        .call('Read', { file_path: 'a.txt' }),
      say('Done.'),
    ]);
    await api.send(id, 'Read it.');
    await gate.reached;
    fill();
    gate.open();
    await untilWaiting(2);
    await berth.kill();
    fill();
    await berth.restart();
    expect(await api.readFile(id, 'a.txt')).toBe('alpha\n');
    fill();
    expect((await api.request('DELETE', `/sessions/${spare}`)).status).toBe(204);
    rmSync(join(disk, 'filler'));
    expect((await api.untilIdle(id)).status).toBe('idle');

    expect((await ofType(api, id, 'message.delivered')).map(({ text }) => text)).toEqual([
      'Fill it.',
      'Read it.',
    ]);
    expect(await ofType(api, id, 'model.replied')).toHaveLength(4);
    await api.createSession(projectId);
    await berth.stop();
    expect(damageIn(dataDir)).toEqual([]);
  },
);
