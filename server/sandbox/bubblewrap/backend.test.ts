import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { shell } from '@/e2e/support/shell';
import { buildExecutor } from '@/scripts/build/bundles.mjs';
import { Connection } from '@/server/sandbox/connection';
import { bubblewrapBackend, namespaceRemedy } from './backend';

test.skipIf(process.getuid() !== 0)('a data folder and a .env file in /usr cannot be read', async () => {
  await buildExecutor();
  const app = mkdtempSync('/usr/local/berth-test-');
  onTestFinished(() => rmSync(app, { recursive: true }));
  chmodSync(app, 0o755);
  mkdirSync(`${app}/data`);
  for (const name of ['.env', 'data/key', 'public']) writeFileSync(`${app}/${name}`, `${name}\n`);
  const backend = bubblewrapBackend(`${app}/data/sandboxes`, [`${app}/data`, `${app}/.env`]);
  await backend.prepare();

  const sandbox = await Connection.open(await backend.start('one', 'writable'));
  onTestFinished(() => backend.stop('one', 'writable'));
  expect(await shell(sandbox, `cd ${app}; cat .env data/key public 2>/dev/null; ls data`)).toBe('public');
});

test("the AppArmor step is given where the kernel's switch is on, and only there", async () => {
  const folder = mkdtempSync(`${tmpdir()}/berth-apparmor-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const value of ['0', '1']) writeFileSync(`${folder}/${value}`, `${value}\n`);
  expect(await namespaceRemedy(`${folder}/1`)).toMatch(/apparmor_parser -r \S+bwrap-userns-restrict$/);
  for (const name of ['0', 'absent'])
    expect(await namespaceRemedy(`${folder}/${name}`)).not.toMatch(/apparmor/i);
});
