import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { startBerth } from '@/e2e/support/berth';
import { startSite } from '@/e2e/support/outside';
import { until } from '@/e2e/support/until';

let model;
let berth;
let api;
let projectId;
let site;
let other;

const namePrivate = (privateHosts) => api.request('PUT', '/installation/network', { privateHosts });

beforeAll(async () => {
  model = await startScriptedModel();
  [berth, site, other] = await Promise.all([
    startBerth({ model }),
    startSite('127.0.0.2'),
    startSite('127.0.0.3'),
  ]);
  api = berth.api;
  projectId = await api.createProject({ 'a.txt': 'alpha\n' });
  await namePrivate([site.host, other.host]);
});
afterEach(() => model.assertClean());
afterAll(async () => {
  site?.close();
  other?.close();
  await berth?.dispose();
  await model?.close();
});

const open = async (options, project = projectId) =>
  agentShell(api, model, await api.createSession(project, options));
const eventsOf = async ({ id }, wanted) => (await api.events(id)).filter(({ type }) => type === wanted);
const setPolicy = async ({ id }, stance) =>
  expect((await api.request('PUT', `/sessions/${id}/mode`, { mode: 'sandbox', ...stance })).status).toBe(200);
const awaitFile = (name) => `until test -e ${name}; do sleep 0.05; done`;
const makeFile = ({ id }, name) => api.request('PUT', `/sessions/${id}/file?path=${name}`, new Uint8Array());
const fileMade = ({ id }, name) =>
  until(name, async () => (await api.request('GET', `/sessions/${id}/file?path=${name}`)).ok);
const noCards = ({ id }) => until('the card to go', async () => (await api.session(id)).pending.length === 0);

test("a command's connections share one card, and once covers that command alone", async () => {
  const shell = await open();
  const before = site.requests.length;
  const first = shell.run(`curl -s ${site.url} & curl -sp ${site.url} & wait; curl -s ${site.url}`);
  expect((await shell.card()).request).toMatchObject({
    kind: 'network',
    host: site.host,
    port: site.port,
    suggestedRules: [`WebFetch(domain:${site.host})`],
  });
  expect(site.requests).toHaveLength(before);
  await shell.answer({ decision: 'allow' });
  expect((await first).match(/hello from/g)).toHaveLength(3);

  const second = shell.run(`curl -sp ${site.url}; curl -sp ${site.url}`);
  await shell.answer({ decision: 'deny', reason: 'Use the vendored copy.' });
  expect(await second).toMatch(/127\.0\.0\.2:\d+.*denied this host, and said: Use the vendored copy\./);
  expect(site.requests).toHaveLength(before + 3);
  expect(await eventsOf(shell, 'approval.requested')).toHaveLength(2);
  expect(await eventsOf(shell, 'network.decided')).toMatchObject([
    { host: site.host, decision: { outcome: 'allow', by: 'person' } },
    { host: site.host, decision: { outcome: 'deny', by: 'person' } },
  ]);
});

test('hundreds of connections at once, as npm makes them, all get through on one card', async () => {
  const shell = await open();
  const script = `
import os, socket, urllib.parse
proxy = urllib.parse.urlparse(os.environ['HTTPS_PROXY'])
clients = [socket.create_connection((proxy.hostname, proxy.port)) for _ in range(400)]
for client in clients: client.sendall(b'CONNECT ${site.host}:${site.port} HTTP/1.1\\r\\n\\r\\n')
print(sum(client.recv(12).endswith(b'200') for client in clients))`;
  const result = shell.run(`python3 <<'END'${script}\nEND`);
  await shell.answer({ decision: 'allow' });
  expect((await result).trim()).toBe('400');
  expect(await eventsOf(shell, 'approval.requested')).toHaveLength(1);
});

test('a grant for the session or the project covers later commands, and no other host', async () => {
  const project = await api.createProject();
  const shell = await open({}, project);
  const both = shell.run(`curl -s ${site.url} ${other.url}`);
  await shell.answer({ decision: 'allow', scope: 'session' });
  await shell.answer({ decision: 'allow', scope: 'project' });
  expect(await both).toBe('hello from 127.0.0.2\nhello from 127.0.0.3');
  expect(await shell.run(`curl -s ${site.url}`)).toBe('hello from 127.0.0.2');

  const next = await open({}, project);
  const again = next.run(`curl -s ${other.url} ${site.url}`);
  expect((await next.card()).request.host).toBe(site.host);
  await setPolicy(next, { mode: 'dontAsk' });
  expect(await again).toMatch(/^hello from 127\.0\.0\.3.*dontAsk mode asks nobody/s);
});

test('the timeout stands still while a person decides, and runs on afterwards', async () => {
  const shell = await open();
  const result = shell.run(`curl -s ${site.url}; sleep 60`, 1500);
  await shell.card();
  const startedLater = await open();
  expect(await startedLater.run('sleep 60', 1500)).toMatch(/Timed out after 1500 ms/);
  await shell.answer({ decision: 'allow' });
  expect(await result).toMatch(/^hello from.*Timed out after 1500 ms/s);
});

test('a card outlasts a retry, and goes when its connections do', async () => {
  const shell = await open();
  const retried = shell.run(
    `curl -sp ${site.url} & ${awaitFile('go')}; kill $!; wait; touch gave-up; curl -sp ${site.url}`,
  );
  await shell.card();
  await makeFile(shell, 'go');
  await fileMade(shell, 'gave-up');
  await shell.answer({ decision: 'allow' });
  expect(await retried).toContain('hello from');
  expect(await eventsOf(shell, 'approval.requested')).toHaveLength(1);

  for (const flags of ['s', 'sp']) {
    const abandoned = shell.run(`curl -${flags} ${site.url} & ${awaitFile(flags)}; kill $!`);
    await shell.card();
    await makeFile(shell, flags);
    await abandoned;
    await noCards(shell);
  }
  expect(await eventsOf(shell, 'approval.withdrawn')).toHaveLength(2);
});

test("a job asks for itself, Stop clears its card, and the next command's result tells of it", async () => {
  const shell = await open();
  await shell.run(`(${awaitFile('go')}; curl -sp ${site.url}; touch over) &`);
  const allowed = shell.run(`curl -s ${site.url}; touch go; ${awaitFile('over')}`);
  await shell.answer({ decision: 'allow' });
  await shell.answer({ decision: 'deny' });
  expect(await allowed).toMatch(/^hello from.*denied this host/s);

  await shell.run(`rm go over; (${awaitFile('go')}; curl -sp ${site.url}; touch over) &`);
  await makeFile(shell, 'go');
  await shell.card();
  await api.interrupt(shell.id);
  expect(await shell.run(awaitFile('over'))).toContain('was withdrawn');
  expect((await api.session(shell.id)).pending).toEqual([]);
});

test('plain HTTP carries a large body both ways, to the host that was approved', async () => {
  const shell = await open();
  const result = shell.run(
    `head -c 20000000 /dev/urandom > /tmp/big
    for way in '' -p; do curl -s $way -T - ${site.url}/echo < /tmp/big | cmp - /tmp/big && echo same; done
    curl -s -H 'Host: elsewhere' -H 'Proxy-Authorization: Basic eA==' ${site.url}`,
  );
  await shell.answer({ decision: 'allow' });
  expect(await result).toBe('same\nsame\nhello from 127.0.0.2');
  expect(site.requests.at(-1).headers.host).toBe(`${site.host}:${site.port}`);
  expect(site.requests.at(-1).headers).not.toHaveProperty('proxy-authorization');
});

test('what is no proxy request gets an answer that says so', async () => {
  const shell = await open();
  // Bash's own printf writes line by line, and the proxy may hang up after the first.
  const send = (line) =>
    `exec 5<>/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}; env printf '${line}\\r\\nHost: x\\r\\n\\r\\n' >&5; head -1 <&5`;
  const lines = ['CONNECT *:443 HTTP/1.1', 'CONNECT no-port HTTP/1.1', 'GET / HTTP/1.1', 'nonsense'];
  expect((await shell.run(lines.map(send).join('\n'))).match(/400 Bad Request/g)).toHaveLength(4);
  expect(await eventsOf(shell, 'approval.requested')).toEqual([]);
});

const denySite = ({ id }) =>
  api.request('PUT', `/sessions/${id}/rules`, { deny: [`WebFetch(domain:${site.host})`] });

test.each([
  ['going offline', (shell) => setPolicy(shell, { offline: true }), 'the network is switched off'],
  ['a new deny rule', denySite, 'forbids this host'],
])('%s cuts open connections and refuses new ones, whatever was granted', async (_name, forbid, cause) => {
  const shell = await open();
  const before = site.requests.length;
  const result = shell.run(`curl -sp ${site.url}/endless; echo "cut $?"; curl -sp ${site.url}`);
  await shell.answer({ decision: 'allow', scope: 'session' });
  await until('the download to begin', () => site.requests.length > before);
  await forbid(shell);
  expect(await result).toMatch(new RegExp(`cut (18|56).*${cause}`, 's'));
});

test('a private address is refused without a card unless an admin named it', async () => {
  onTestFinished(() => namePrivate([site.host, other.host]));
  await namePrivate([`${site.host}:${site.port}`]);
  const shell = await open();
  const before = other.requests.length;
  expect(await shell.run(`curl -sp ${other.url}`)).toContain('which only an admin may name');
  expect(other.requests).toHaveLength(before);
  expect(await eventsOf(shell, 'network.decided')).toMatchObject([{ decision: { outcome: 'deny' } }]);

  const refused = await namePrivate(['https://git.corp.example/']);
  expect([refused.status, (await refused.json()).error.message]).toEqual([
    400,
    expect.stringContaining('git.corp'),
  ]);
});

test('the card for a private name says beforehand that an admin must name it', async () => {
  const shell = await open();
  const result = shell.run(`curl -sp --noproxy '' http://localhost:${site.port}`);
  expect((await shell.card()).request).toMatchObject({ host: 'localhost', privateHost: 'likely' });
  await shell.answer({ decision: 'deny' });
  await result;
});

test("plan mode ends the agent's processes and its writing, while a person can still edit", async () => {
  const shell = await open();
  await shell.run('setsid tail -f /dev/null > /dev/null 2>&1 &');
  const running = shell.run('touch begun; sleep 4242');
  await fileMade(shell, 'begun');
  await setPolicy(shell, { mode: 'plan' });
  expect(await running).toContain('has become read-only');

  expect((await api.request('PUT', `/sessions/${shell.id}/file?path=a.txt`, Buffer.from('mine\n'))).ok).toBe(
    true,
  );
  expect(await shell.run(`echo x > a.txt; cat a.txt; curl -s ${site.url}`)).toMatch(
    /Read-only file system\nmine\n\[Exit code 7/,
  );
  await setPolicy(shell, {});
  expect(await shell.run('echo x > a.txt && pgrep -cx tail')).toMatch(/^0\s/);
});

test('an admin sees a running sandbox and stops it, and its network comes back with it', async () => {
  const shell = await open();
  const listed = async () =>
    (await (await api.request('GET', '/sandboxes')).json()).sandboxes.filter(
      ({ session }) => session.id === shell.id,
    );
  const running = shell.run(`curl -s ${site.url}`);
  await shell.card();
  expect(await listed()).toMatchObject([
    { scope: 'writable', state: { phase: 'running' }, project: { id: projectId } },
  ]);

  expect((await api.request('POST', `/sessions/${shell.id}/sandbox/stop`)).status).toBe(204);
  expect(await running).toContain('an admin, stopped it');
  expect(await listed()).toEqual([]);
  await noCards(shell);
  const again = shell.run(`curl -s ${site.url}`);
  await shell.answer({ decision: 'allow' });
  expect(await again).toContain('hello from');
});
