import { expect, onTestFinished, test, vi } from 'vitest';
import { testSandboxes } from '@/e2e/support/sandboxes';
import { shell } from '@/e2e/support/shell';
import { connectEngine } from '@/server/sandbox/docker/engine';
import { namesOf } from '@/server/sandbox/docker/names';

const release = vi.hoisted(() => ({ isOlder: true, mark: `older-${process.pid}` }));

// An earlier release's executor: the same program with one more line, which its commands can see.
vi.mock('@/server/sandbox/runtime-files', async (original) => {
  const real = await original();
  const aged = ({ name, content }) => ({
    name,
    content:
      release.isOlder && name === 'executor.mjs'
        ? `process.env.EXECUTOR = '${release.mark}';\n${content}`
        : content,
  });
  return { ...real, runtimeScripts: async () => (await real.runtimeScripts()).map(aged) };
});

test('a container with an older executor is made anew on its volumes', { timeout: 900_000 }, async () => {
  const { docker } = await connectEngine(process.env.DOCKER_HOST);
  const sandboxes = await testSandboxes('docker');
  const sh = (command) => shell(sandboxes.get('main'), command);
  const inspect = () => docker.getContainer(namesOf(sandboxes.installationId, 'main').container).inspect();
  expect(await sh('echo work >file; echo home >~/file; echo "$EXECUTOR"')).toBe(release.mark);
  const older = await inspect();
  onTestFinished(async () => {
    await sandboxes.close();
    await docker
      .getVolume(older.Mounts.find(({ Destination }) => Destination === '/opt/berth').Name)
      .remove();
  });

  await sandboxes.restart();
  await sh('true');
  expect((await inspect()).Id).toBe(older.Id);

  release.isOlder = false;
  await sandboxes.restart();
  expect(await sh('cat file ~/file; echo "${EXECUTOR:-current}"')).toBe('work\nhome\ncurrent');
  expect((await inspect()).Id).not.toBe(older.Id);
});
