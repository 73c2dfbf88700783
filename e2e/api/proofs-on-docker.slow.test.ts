import { expect, onTestFinished, test } from 'vitest';
import { postgresImage } from '@/e2e/support/postgres-image';
import { lastProof, proofsOf, startTurnstile, untilPrepared } from '@/e2e/support/proofs';
import { publishingSession } from '@/e2e/support/publishing-session.mjs';
import { partsInDocker } from '@/e2e/support/remove-from-docker';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const image = await postgresImage();
const { model, berth, api } = await sharedBerth({ backend: 'docker' });

const CREATE = 'docker compose exec -T db psql -U postgres -c "CREATE TABLE notes ()"';

async function parts() {
  const { containers, volumes } = await partsInDocker(berth.dataDir, process.env.DOCKER_HOST);
  return [...containers.map(({ id }) => id), ...volumes.map(({ name }) => name)];
}

test('a proof has services of its own, and after a kill it runs again and leaves nothing in the engine', async () => {
  const turnstile = await startTurnstile();
  onTestFinished(() => turnstile.close());
  const projectId = await api.createProject({ '.gitignore': 'vendor\n' });
  await turnstile.allow(api, projectId);
  await api.request('PUT', `/projects/${projectId}/setup`, {
    command: 'mkdir vendor; touch vendor/made',
    services: [{ name: 'db', image, env: { POSTGRES_PASSWORD: 'password' }, ports: [5432] }],
    checks: [{ name: 'database', command: `test -e vendor/made; ${CREATE}; ${turnstile.command}` }],
  });
  await untilPrepared(api, projectId);
  const session = await publishingSession(model, api, projectId);
  expect(await session.run(CREATE)).toContain('CREATE TABLE');
  await session.commit({ 'a.txt': 'a' });
  const before = await parts();

  await session.post('/proofs');
  await until('the check', () => turnstile.arrivals === 1);
  expect((await parts()).length).toBeGreaterThan(before.length);
  await berth.kill();
  turnstile.open();
  await berth.restart();
  const ended = { status: 'passed', prepared: true, checks: [{ log: 'CREATE TABLE\n' }] };
  expect(await lastProof(api, session.id)).toMatchObject(ended);
  expect(await proofsOf(api, session.id)).toHaveLength(1);
  await until('the leftovers to go', async () => (await parts()).every((part) => before.includes(part)));
}, 180_000);
