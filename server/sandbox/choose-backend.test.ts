import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testSandboxes } from '@/e2e/support/sandboxes';
import { shell } from '@/e2e/support/shell';

async function withoutEngine() {
  const sandboxes = await testSandboxes('bubblewrap');
  onTestFinished(() => sandboxes.close());
  return { sandboxes, dockerHost: `unix://${join(sandboxes.settings.dataDir, 'no-engine.sock')}` };
}

test('auto takes bubblewrap when no engine answers, and says what it lacks', async () => {
  const { sandboxes, dockerHost } = await withoutEngine();
  await sandboxes.restart({ backend: 'auto', dockerHost });
  expect(await shell(sandboxes.create(), 'echo hi')).toBe('hi');
  expect(sandboxes.status).toMatchObject({ name: 'bubblewrap', phase: 'ready' });
  expect(sandboxes.status.lacks.join()).toContain('memory');
});

test('auto takes Docker when an engine answers, unless sessions already have their files elsewhere', async () => {
  const { sandboxes } = await withoutEngine();
  await sandboxes.restart({ backend: 'auto', known: () => new Set(['a-session']) });
  expect(sandboxes.status.name).toBe('bubblewrap');
  await sandboxes.restart({ backend: 'auto' });
  expect(sandboxes.status.name).toBe('docker');
  await sandboxes.restart();
});

test.each([
  [400, { message: 'client version 1.24 is too old' }, 'client version 1.24 is too old'],
  [403, { message: 'authorization denied by plugin' }, 'authorization denied by plugin'],
  [200, { OSType: 'windows', Architecture: 'x86_64', NCPU: 2 }, 'it does not run Linux containers'],
])(
  'auto stops the start, and names the cause, when an engine answers %i with %o',
  async (status, body, cause) => {
    const { sandboxes, dockerHost } = await withoutEngine();
    const engine = createServer((_request, response) => response.writeHead(status).end(JSON.stringify(body)));
    await once(engine.listen(dockerHost.replace('unix://', '')), 'listening');
    onTestFinished(() => void engine.close());
    await expect(sandboxes.restart({ backend: 'auto', dockerHost })).rejects.toThrow(
      new RegExp(`cannot be used .*${cause}.*\n.*BERTH_SANDBOX=bubblewrap`),
    );
    await sandboxes.restart({ backend: 'auto', dockerHost, known: () => new Set(['a-session']) });
    expect(sandboxes.status.name).toBe('bubblewrap');
  },
);

test('Docker without an engine names the address and what to do', async () => {
  const { sandboxes, dockerHost } = await withoutEngine();
  await sandboxes.restart({ backend: 'docker', dockerHost });
  await expect(shell(sandboxes.create(), 'true')).rejects.toThrow(
    /No Docker engine answers at unix:.*Start Docker/,
  );
  await sandboxes.restart();
});

test('a missing bubblewrap gives the command that installs it, and is found once it is there', async () => {
  const { sandboxes } = await withoutEngine();
  vi.stubEnv('PATH', sandboxes.settings.dataDir);
  onTestFinished(() => vi.unstubAllEnvs());
  await sandboxes.restart();
  const sandbox = sandboxes.create();
  await expect(shell(sandbox, 'true')).rejects.toThrow('sudo apt-get install -y bubblewrap');
  vi.unstubAllEnvs();
  expect(await shell(sandbox, 'echo hi')).toBe('hi');
});
