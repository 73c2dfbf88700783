import { randomUUID } from 'node:crypto';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { agentShell } from '@/e2e/support/agent-shell';
import { trustAll } from '@/e2e/support/hooks';
import { startSite } from '@/e2e/support/outside';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';
import { connectEngine } from '@/server/sandbox/docker/engine';

const FROM = 'ARG BERTH_IMAGE\nFROM ${BERTH_IMAGE}\nUSER root\n';

const { model, berth, api } = await sharedBerth({ backend: 'docker' });
let docker;

beforeAll(async () => {
  ({ docker } = await connectEngine(process.env.DOCKER_HOST));
  await api.request('PUT', '/installation/sandboxes', { buildNetwork: 'none' });
});

const buildOf = (project) =>
  until('the image', async () => {
    const { build } = await (await api.request('GET', `/projects/${project}/setup`)).json();
    return build?.phase !== 'building' && build;
  });
const choose = (project, choices) => api.request('PUT', `/projects/${project}/setup`, choices);
const dockerfile = (steps) => ({ kind: 'dockerfile', dockerfile: FROM + steps });
const open = async (project) => agentShell(api, model, await api.createSession(project));

/** Other tests share the engine, so a variable of the image finds it. */
async function containerWith(variable) {
  const all = await docker.listContainers({ filters: { label: ['berth.scope=writable'] } });
  const seen = await Promise.allSettled(all.map(({ Id }) => docker.getContainer(Id).inspect()));
  return seen.find(({ value }) => value?.Config.Env.includes(variable)).value;
}

test('a Dockerfile is built once for its content, and its sandboxes have its programs and the limits', async () => {
  const mark = `MARK=${randomUUID()}`;
  const image = dockerfile(
    `RUN mkdir /tools && cp /bin/echo /tools/greet && ls /sys/class/net\nENV PATH=/tools:$PATH ${mark}`,
  );
  const project = await api.createProject();
  await choose(project, { image, memoryMb: 1024, cpus: 0.75, command: 'greet set up > note' });
  await api.request('PUT', '/installation/sandboxes', {
    buildNetwork: 'none',
    ceiling: { memoryMb: 768, cpus: 2 },
  });
  const shell = await open(project);
  expect(await shell.run('cat note; id -u')).toBe('set up\n1000');
  const build = await buildOf(project);
  expect(build).toMatchObject({ phase: 'ready', log: expect.stringMatching(/RUN mkdir.*\nlo\n/s) });
  // Until then, the preparation has a container of that image too.
  await until('the prepared workspace', async () => {
    const { prepared } = await (await api.request('GET', `/projects/${project}/setup`)).json();
    return prepared.status === 'ready';
  });
  const { HostConfig, Image } = await containerWith(mark);
  const info = await docker.info();
  expect(HostConfig).toMatchObject({
    Memory: info.MemoryLimit ? 768 * 1024 ** 2 : 0,
    NanoCpus: info.CpuCfsQuota ? 0.75e9 : 0,
    NetworkMode: 'none',
  });

  await berth.restart();
  expect(await shell.run('greet again')).toBe('again');
  expect(await buildOf(project)).toEqual(build);
  const twin = await api.createProject();
  await choose(twin, { image });
  expect(await buildOf(twin)).toEqual({ phase: 'ready', log: '' });

  const name = `berth-test-${randomUUID()}`;
  await docker.getImage(Image).tag({ repo: name });
  onTestFinished(() => docker.getImage(name).remove());
  const named = await api.createProject({ '.devcontainer.json': JSON.stringify({ image: name }) });
  await trustAll(api, named);
  expect(await (await open(named)).run('greet by name')).toBe('by name');
});

test('an image that cannot be used says why, and its session goes on once it is mended', async () => {
  const project = await api.createProject();
  await choose(project, { image: dockerfile('RUN echo no such package && exit 7') });
  expect(await buildOf(project)).toMatchObject({
    phase: 'failed',
    failure: expect.stringContaining('non-zero code: 7'),
    log: expect.stringContaining('\nno such package\n'),
  });
  const shell = await open(project);
  expect(await shell.run('true')).toMatch(/project's image is not usable.*code: 7.*Set-up tab/);

  await choose(project, { image: dockerfile('RUN rm /usr/bin/git') });
  expect((await buildOf(project)).failure).toContain('The image has no git.');

  const registry = await startSite('127.0.0.2');
  onTestFinished(() => registry.close());
  await choose(project, { image: { kind: 'name', name: `${registry.host}:${registry.port}/tools` } });
  expect((await buildOf(project)).failure).toMatch(/127\.0\.0\.2.*admin/);
  expect(registry.requests).toEqual([]);

  await choose(project, { image: dockerfile('RUN sleep 300') });
  const waiting = shell.run('echo mended');
  await until('the wait', async () =>
    (await api.session(shell.id)).sandbox.detail?.includes("Waiting for the project's"),
  );
  await choose(project, {});
  expect(await waiting).toBe('mended');
});
