import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { call, newGate, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { until } from '@/e2e/support/until';
import { connectEngine } from '@/server/sandbox/docker/engine';
import { installationOf } from '@/e2e/support/remove-from-docker';

let model;

beforeAll(async () => {
  model = await startScriptedModel();
});
afterAll(async () => {
  await model.close();
  model.assertClean();
});

async function withOnePlace({ onTestFinished }) {
  const berth = await startBerth({ model, env: { BERTH_MAX_SANDBOXES: '1' } });
  onTestFinished(() => berth.dispose());
  return { api: berth.api, projectId: await berth.api.createProject({ 'a.txt': 'alpha' }) };
}

test('on a full server new sessions queue in sight, and take the place of one that has gone idle', async (context) => {
  const { api, projectId } = await withOnePlace(context);
  const detailOf = async (id) => (await api.session(id)).sandbox.detail;
  const busy = newGate();
  const first = await api.createSession(projectId);
  model.script(first, [call('Bash', { command: 'echo kept > b.txt' }), say('Working.').wait(busy)]);
  await api.send(first, first);
  await busy.reached;

  const [gone, second] = [await api.createSession(projectId), await api.createSession(projectId)];
  model.script(second, [call('Read', { file_path: 'a.txt' }), say('Read.')]);
  await api.send(second, second);
  await until(
    'the queue',
    async () => (await detailOf(second)) === 'The server is full. 1 ahead of this session in the queue',
  );
  expect((await api.request('DELETE', `/sessions/${gone}`)).status).toBe(204);
  await until('it to move up', async () => (await detailOf(second)).includes('This session is next'));

  busy.open();
  expect((await api.untilIdle(second)).status).toBe('idle');
  expect(model.requestsFor(second)[1].results[0].text).toContain('alpha');
  expect(await detailOf(first)).toContain('to make room');
  await api.request('DELETE', `/sessions/${second}`);
  expect(await api.readFile(first, 'b.txt')).toBe('kept\n');
});

test('a session whose subagent waits for a person gives way, and goes on when answered', async (context) => {
  const { api, projectId } = await withOnePlace(context);
  const waiting = await api.createSession(projectId, { mode: 'default' });
  model.script(waiting, [
    call('Agent', { description: 'Copy', prompt: 'Copy the file.', subagent_type: 'general-purpose' }),
    say('Copied.'),
  ]);
  model.script('Copy the file.', [
    call('Read', { file_path: 'a.txt' }),
    call('Bash', { command: 'cp a.txt b.txt' }),
    say('Done.'),
  ]);
  await api.send(waiting, waiting);
  const approval = await until('the card', async () => (await api.session(waiting)).pending[0]);

  const other = await api.createSession(projectId);
  expect(await api.readFile(other, 'a.txt')).toBe('alpha');
  expect(await api.session(waiting)).toMatchObject({
    status: 'waiting',
    pending: [{ id: approval.id }],
    sandbox: { phase: 'stopped', detail: expect.stringContaining('waiting for a person') },
  });

  await api.request('DELETE', `/sessions/${other}`);
  await api.request('POST', `/approvals/${approval.id}`, { decision: 'allow' });
  expect((await api.untilIdle(waiting)).status).toBe('idle');
  expect(await api.readFile(waiting, 'b.txt')).toBe('alpha');
  expect(JSON.stringify(model.requestsFor('Copy the file.')[2].body.messages.at(-1))).toContain(
    'The sandbox has been stopped',
  );
});

test('a new session takes a warm container; the unused ones go at a stop, and after a crash', async ({
  onTestFinished,
}) => {
  const berth = await startBerth({ backend: 'docker', env: { BERTH_WARM_SANDBOXES: '1' } });
  onTestFinished(() => berth.dispose());
  const { docker } = await connectEngine(process.env.DOCKER_HOST);
  const filters = { label: [`berth.installation=${installationOf(berth.dataDir)}`] };
  const idsOf = (list) => [...new Set(list.map(({ Labels }) => Labels['berth.sandbox']))];
  const running = async () => idsOf(await docker.listContainers({ filters }));
  const withVolumes = async () => idsOf((await docker.listVolumes({ filters })).Volumes ?? []);
  const warm = (other) =>
    until('a warm sandbox', async () => {
      const [id] = JSON.parse(readFileSync(join(berth.dataDir, 'warm-sandboxes.json'), 'utf8'));
      return id !== other && (await running()).includes(id) && id;
    });

  const projectId = await berth.api.createProject({ 'a.txt': 'alpha' });
  const taken = await warm();
  const id = await berth.api.createSession(projectId);
  expect(await berth.api.readFile(id, 'a.txt')).toBe('alpha');

  const orphan = await warm(taken);
  await berth.kill();
  await berth.restart();
  await warm(orphan);
  await berth.stop();
  expect(await withVolumes()).toEqual([taken]);
  expect(idsOf(await docker.listContainers({ all: true, filters }))).toEqual([taken]);
}, 120_000);
