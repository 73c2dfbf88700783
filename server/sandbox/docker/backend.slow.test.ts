import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { testSandboxes } from '@/e2e/support/sandboxes';
import { shell } from '@/e2e/support/shell';
import { until } from '@/e2e/support/until';
import { SandboxError } from '@/server/sandbox/sandbox';
import { archive } from './archive';
import { connectEngine, follow, MISSING, unless } from './engine';
import { namesOf } from './names';

const IMAGE_BUILD_MS = 900_000;

let sandboxes;
let docker;
let imageId;
let registry;
const leftovers = { images: [], volumes: new Set() };

const containerOf = (id, owner = sandboxes) =>
  docker.getContainer(namesOf(owner.installationId, id).container);
const inspect = (id, owner) => unless([MISSING], containerOf(id, owner).inspect());
const sh = (command, options) => shell(sandboxes.get('main'), command, options);
const runtimeOf = async (id) =>
  (await inspect(id)).Mounts.find((mount) => mount.Destination === '/opt/berth').Name;

/** A registry's address at which nothing listens. */
async function closedPort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return `127.0.0.1:${port}`;
}

/** An image in which every Node program first runs `preload`. */
async function imageWith(name, preload) {
  const Dockerfile = `FROM ${imageId}\nCOPY preload.cjs /\nENV NODE_OPTIONS=--require=/preload.cjs`;
  const files = [
    { name: 'Dockerfile', content: Dockerfile },
    { name: 'preload.cjs', content: `// ${name}\n${preload}` },
  ];
  await follow(await docker.buildImage(archive(files), { t: name, forcerm: true }));
  leftovers.images.push(name);
}

beforeAll(async () => {
  ({ docker } = await connectEngine(process.env.DOCKER_HOST));
  registry = await closedPort();
  sandboxes = await testSandboxes('docker');
  await sh('echo kept > work');
  imageId = (await inspect('main')).Image;
}, IMAGE_BUILD_MS);

beforeEach(() => sandboxes.restart());

afterAll(async () => {
  await sandboxes.close();
  for (const name of leftovers.volumes) await unless([MISSING], docker.getVolume(name).remove());
  for (const name of leftovers.images) await docker.getImage(name).remove();
});

test('a container has an init, limits and labels, and mounts nothing of the host', async () => {
  const { HostConfig, Mounts, Config } = await inspect('main');
  expect(HostConfig).toMatchObject({
    Init: true,
    NetworkMode: 'none',
    Privileged: false,
    ReadonlyRootfs: true,
  });
  // An engine that cannot enforce a limit says so instead.
  const limits = [HostConfig.Memory, HostConfig.NanoCpus, HostConfig.PidsLimit].filter((limit) => limit > 0);
  await sh('true');
  expect(limits.length + sandboxes.status.lacks.length).toBe(3);
  expect(Mounts.map(({ Type }) => Type)).toEqual(['volume', 'volume', 'volume', 'volume']);
  expect(Config.Labels['berth.installation']).toBe(sandboxes.installationId);
});

test('after kill -9 of a server, the next finds its container and its jobs, but not its command', async () => {
  const options = JSON.stringify({ settings: sandboxes.settings, installationId: sandboxes.installationId });
  const program = `import { shell } from '@/e2e/support/shell';
    import { openSandboxes } from '@/server/sandbox/sandboxes';
    const sandbox = (await openSandboxes({ ...${options}, known: () => new Set(['main']) })).get('main');
    await shell(sandbox, 'tail -f /dev/null &');
    await shell(sandbox, 'echo started; sleep 4242', { onProgress: console.log });`;
  const server = spawn(process.execPath, ['--import=tsx', '--input-type=module', '--eval', program], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => server.kill('SIGKILL'));
  await once(server.stdout, 'data');
  server.kill('SIGKILL');

  await until('the command to end', async () => (await sh('pgrep -cx sleep || true')) === '0');
  await until('the old relay to end', async () => (await sh('pgrep -cx berth-relay')) === '1');
  expect(await sh('pgrep -cx tail')).toBe('1');
});

test('a container that was killed, paused or removed from outside comes back with its files', async () => {
  await sh('true');
  await containerOf('main').kill();
  await until('the loss to be noticed', () => sandboxes.get('main').state.detail?.includes('code 137'));
  expect(await sh('cat work')).toBe('kept');

  await containerOf('main').remove({ force: true });
  await until('the loss to be noticed', () => sandboxes.get('main').state.phase === 'stopped');
  expect(await sh('cat work')).toBe('kept');

  await sandboxes.restart();
  await containerOf('main').pause();
  expect(await sh('cat work')).toBe('kept');
});

test('a container that an earlier server left running stops when idle', async () => {
  await sh('true');
  await sandboxes.restart({ idleSeconds: 0.01 });
  await until('the container to stop', async () => (await inspect('main')).State.Status === 'exited');
});

test("an orphan's container goes and its files stay, and another installation is left alone", async () => {
  const other = await testSandboxes('docker');
  onTestFinished(() => other.close());
  await Promise.all([sh('true'), shell(other.get('main'), 'true')]);
  await sandboxes.restart({ known: () => new Set() });
  await until('the orphan to go', async () => !(await inspect('main')));
  await sandboxes.restart();
  expect(await sh('cat work')).toBe('kept');
  expect((await inspect('main', other)).State.Running).toBe(true);
});

test("a base that cannot be pulled gives way to Debian's packages", { timeout: IMAGE_BUILD_MS }, async () => {
  const steps = [];
  await sandboxes.restart({
    baseImage: `${registry}/base:1`,
    onProgress: ({ detail }) => steps.push(detail),
  });
  const waits = [];
  sandboxes.get('main').onState(({ detail }) => waits.push(detail));
  expect(await sh('cat work; test -e /etc/debian_version')).toBe('kept');
  expect(steps.join('\n')).toMatch(/Could not pull 127\.0\.0\.1.*Using Debian's packages instead/);
  expect(waits.join('\n')).toMatch(/Waiting for set-up\. Could not pull/);
});

test('a missing image is named; once it is there, the container is made anew on its volumes', async () => {
  const image = `${registry}/later:${sandboxes.installationId}`;
  await sandboxes.restart({ image });
  await expect(sh('true')).rejects.toThrow(`Could not pull ${image}`);
  expect(sandboxes.status).toMatchObject({ phase: 'failed', detail: expect.stringContaining('BERTH_IMAGE') });

  await imageWith(image, '');
  expect(await sh('cat work; ls /preload.cjs')).toBe('kept\n/preload.cjs');
  expect(sandboxes.status.phase).toBe('ready');

  // As `docker system prune` would, under a running server.
  const runtime = await runtimeOf('main');
  leftovers.volumes.add(runtime);
  await containerOf('main').remove({ force: true });
  await docker.getVolume(runtime).remove();
  await until('the loss to be noticed', () => sandboxes.get('main').state.phase === 'stopped');
  expect(await sh('cat work')).toBe('kept');
});

test('a container that dies at start, or talks nonsense, gives an error that says so', async () => {
  const image = `${registry}/broken:${sandboxes.installationId}`;
  await imageWith(
    image,
    `const program = process.argv[1] ?? '';
    const dies = require('fs').existsSync('/workspace/work');
    if (dies && program.endsWith('executor.mjs')) {
      // It dies with nonsense in the stream, as when the engine's own error lands there.
      while (!require('fs').existsSync('/tmp/talked'));
      console.error('no can do'), process.exit(7);
    }
    if (program.endsWith('relay.mjs')) console.log('Welcome to this image!'.repeat(9)), require('fs').writeFileSync('/tmp/talked', '');`,
  );
  await sandboxes.restart({ image });
  const error = await sh('true').catch((reason) => reason);
  leftovers.volumes.add(await runtimeOf('main'));
  expect(error).toBeInstanceOf(SandboxError);
  expect(error.message).toBe(
    'The sandbox could not start. Its container exited with code 7. Its last output:\nno can do',
  );
  expect(sandboxes.get('main').state).toEqual({ phase: 'failed', detail: error.message });

  await expect(shell(sandboxes.get('chatty'), 'true')).rejects.toThrow('broke the protocol');
  expect((await inspect('chatty')).State.Running).toBe(false);
});
