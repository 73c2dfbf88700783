import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { startScriptedModel } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { startBerth } from '@/e2e/support/berth';
import { startCompanyProxy, startPackageHost, startSite } from '@/e2e/support/outside';
import { openDatabase } from '@/server/db/database';
import { findSession } from '@/server/db/sessions';
import { connectEngine } from '@/server/sandbox/docker/engine';
import { LABEL } from '@/server/sandbox/labels';

const IMAGE_BUILD_MS = 900_000;
const HOST = '127.0.0.2';
const PROXY_PASSWORD = 'gate@keeper-7f3a';
const GREETINGS = ['curl', 'git', 'npm', 'pip'].map((tool) => `hello from ${tool}`).join('\n');

const folder = mkdtempSync(join(tmpdir(), 'berth-outside-'));
let model;
let berth;
let projectId;
let shell;
let packages;
let site;
let proxy;

beforeAll(async () => {
  [model, packages, site, proxy] = await Promise.all([
    startScriptedModel(),
    startPackageHost(folder, HOST),
    startSite(HOST),
    startCompanyProxy(HOST, PROXY_PASSWORD),
  ]);
  berth = await startBerth({
    model,
    backend: 'docker',
    env: { NODE_EXTRA_CA_CERTS: packages.authorityFile },
  });
  await berth.api.request('PUT', '/installation/network', { privateHosts: [HOST] });
  projectId = await berth.api.createProject({ 'a.txt': 'alpha\n' });
  shell = agentShell(berth.api, model, await berth.api.createSession(projectId));
}, IMAGE_BUILD_MS);
afterEach(() => model.assertClean());
afterAll(async () => {
  for (const server of [packages, site, proxy]) server?.close();
  await berth?.dispose();
  await model?.close();
  rmSync(folder, { recursive: true });
});

async function fetchWithEveryTool() {
  const result = shell.run(`set -e; cd "$(mktemp -d)"
    curl -sS ${packages.url}/hello
    git clone -q ${packages.gitUrl} clone; cat clone/greeting
    NODE_NO_WARNINGS=1 npm install --loglevel=error --no-audit --cache=cache --registry=${packages.url}/npm/ greeting > /dev/null
    node -e 'require("greeting")'
    pip install -q --no-cache-dir --target=. --index-url=${packages.url}/simple/ greeting
    python3 -c 'import greeting'; cd /workspace`);
  await shell.answer({ decision: 'allow' });
  return result;
}

async function containersOf(sessionId) {
  const database = openDatabase(berth.dataDir);
  const { sandboxId } = findSession(database, sessionId);
  database.$client.close();
  const { docker } = await connectEngine(process.env.DOCKER_HOST);
  const found = await docker.listContainers({ filters: { label: [`${LABEL.sandbox}=${sandboxId}`] } });
  return Promise.all(found.map(({ Id }) => docker.getContainer(Id).inspect()));
}

test('curl, git, npm and pip reach an approved host that has a private authority', async () => {
  expect(await fetchWithEveryTool()).toBe(GREETINGS);
  expect(proxy.requests).toEqual([]);
});

test("they do so behind the company's proxy too, in a container that an earlier server started", async () => {
  await berth.restart({ HTTPS_PROXY: proxy.url });
  expect(await fetchWithEveryTool()).toBe(GREETINGS);
  expect(proxy.requests.length).toBeGreaterThanOrEqual(4);
  expect(new Set(proxy.requests)).toEqual(new Set([`CONNECT ${new URL(packages.url).host}`]));

  const plain = shell.run(`curl -s ${site.url}/plain`);
  await shell.answer({ decision: 'allow' });
  expect(await plain).toBe(`hello from ${HOST}`);
  expect(proxy.requests.at(-1)).toBe(`GET ${site.url}/plain`);
});

test("no secret of the server is in a container's environment or files", async () => {
  await berth.restart({ HTTPS_PROXY: proxy.url });
  const secrets = [berth.adminToken, model.apiKey, PROXY_PASSWORD.slice(5), 'BEGIN PRIVATE KEY'];
  const patterns = secrets.map((secret) => `-e '${secret}'`).join(' ');
  // The planted file shows that the search can find one.
  const found = await shell.run(`echo '${secrets[0]}' > ~/planted
    grep -rlsF -D skip ${patterns} /proc/[0-9]*/environ /workspace /home /tmp /etc /run /opt/berth/lib /dev/shm
    rm ~/planted; test ! -e ${berth.dataDir}`);
  expect(found).toBe('/home/berth/planted');
  const configuration = JSON.stringify(await containersOf(shell.id));
  for (const secret of secrets) expect(configuration).not.toContain(secret);
});

test('a container has no network but the proxy, in either scope', async () => {
  const before = site.requests.length;
  const probe = `tail -n +2 /proc/net/route; curl -s --noproxy '*' ${site.url}; echo $?`;
  expect(await shell.run(probe)).toBe('7');
  await berth.api.request('PUT', `/sessions/${shell.id}/mode`, { mode: 'plan' });
  expect(await shell.run(`${probe}; curl -s ${site.url}; echo $?`)).toBe('7\n7');
  await berth.api.request('PUT', `/sessions/${shell.id}/mode`, { mode: 'sandbox' });
  expect(site.requests).toHaveLength(before);
  // An engine without a bridge would pass the probes with any mode.
  expect((await containersOf(shell.id)).map(({ HostConfig }) => HostConfig.NetworkMode)).toEqual([
    'none',
    'none',
  ]);
});

test("a container has no sight of another session's files or processes", async () => {
  const neighbour = agentShell(berth.api, model, await berth.api.createSession(projectId));
  const look = `find / \\( -path /proc -o -path /sys -o -path /usr \\) -prune -o -name 'only-mine' -print 2> /dev/null | wc -l; pgrep -cx tail; true`;
  expect(await shell.run(`touch only-mine ~/only-mine /tmp/only-mine; tail -f /dev/null & ${look}`)).toBe(
    '3\n1',
  );
  expect(await neighbour.run(look)).toBe('0\n0');

  const writable = async ({ id }) =>
    (await containersOf(id)).flatMap(({ Mounts }) => Mounts.filter(({ RW }) => RW).map(({ Name }) => Name));
  expect(new Set([...(await writable(shell)), ...(await writable(neighbour))]).size).toBe(4);
});
