import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { agentShell } from '@/e2e/support/agent-shell';
import { startPackageHost } from '@/e2e/support/outside';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { TerminalSocket } from '@/e2e/support/terminal';
import { packageFile } from '@/server/platform/package-files';

const folder = mkdtempSync(join(tmpdir(), 'berth-toolchains-'));
const packages = await startPackageHost(folder, '127.0.0.2');
const { model, api } = await sharedBerth({ env: { NODE_EXTRA_CA_CERTS: packages.authorityFile } });
beforeAll(() => api.request('PUT', '/installation/network', { privateHosts: [packages.host] }));
afterAll(() => {
  packages.close();
  rmSync(folder, { recursive: true });
});

async function open(files = {}) {
  const projectId = await api.createProject(files);
  await api.request('PUT', `/projects/${projectId}/rules`, { allow: [`WebFetch(domain:${packages.host})`] });
  return agentShell(api, model, await api.createSession(projectId));
}

test('Yarn 4 installs through the proxy', async () => {
  const shell = await open({
    'yarn.cjs': readFileSync(packageFile('node_modules', '@yarnpkg', 'cli-dist', 'bin', 'yarn.js')),
    'package.json': '{}',
    '.yarnrc.yml': `npmRegistryServer: ${packages.url}/npm\nenableTelemetry: false\nnpmMinimalAgeGate: 0\n`,
  });
  expect(
    await shell.run(`node yarn.cjs add greeting && node yarn.cjs node -e 'require("greeting")'`),
  ).toContain('hello from npm');
});

test("the server's Java runs, goes through the proxy, trusts its authorities and keeps its own options", async () => {
  const shell = await open({
    'Fetch.java': `class Fetch {
      public static void main(String[] urls) throws Exception {
        new java.net.URI(urls[0]).toURL().openStream().transferTo(System.out);
        System.out.println(System.getProperty("shop"));
      }
    }`,
  });
  await shell.run('echo export JAVA_TOOL_OPTIONS=-Dshop=open > ~/.profile');
  // Java never takes a proxy to 127.*, but does to the same address written like this.
  const url = packages.url.replace(packages.host, `[::ffff:${packages.host}]`);
  const fetched = shell.run(`java Fetch.java ${url}/hello`);
  await shell.answer({ decision: 'allow' });
  expect(await fetched).toContain('hello from curl\nopen');
});

test('corepack enable puts its programs first on PATH', async () => {
  const shell = await open();
  expect(await shell.run('corepack enable && readlink -f "$(command -v pnpm)" "$(command -v yarn)"')).toMatch(
    /^\S+\/corepack\/dist\/pnpm\.js\n\S+\/corepack\/dist\/yarn\.js\s*$/,
  );
});

test("commands and terminals find what a profile adds to PATH, also in plan mode, and the profile's other effects stay out", async () => {
  const profile =
    'echo noise; cd /; set -e; false; read; export PATH="$(cat ~/version):$PATH"; trap "echo bye" ERR';
  const shell = await open({
    profile,
    'one/greet': '#!/bin/sh\necho one',
    'two/greet': '#!/bin/sh\necho two',
  });
  await shell.run('chmod +x */greet; cp profile ~/.profile; echo $PWD/one > ~/version');
  expect(await shell.run('false; greet; pwd; echo $PWD/two > ~/version')).toMatch(/^one\n\/workspace\s*$/);
  const terminal = await TerminalSocket.open(api, shell.id);
  await terminal.run('echo "[$(greet)]"', '[two]');
  terminal.socket.close();
  await api.request('PUT', `/sessions/${shell.id}/mode`, { mode: 'plan' });
  expect(await shell.run('greet')).toMatch(/^two\s*$/);
});

test('a profile that exits stops no command', async () => {
  const shell = await open();
  await shell.run('echo exit 1 > ~/.bashrc');
  expect(await shell.run('echo still')).toMatch(/^still\s*$/);
});
