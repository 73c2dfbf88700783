import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { refusal } from '@/e2e/support/app';
import { startBerth } from '@/e2e/support/berth';
import { addPerson, signInAs } from '@/e2e/support/people';
import { enterPreview, PREVIEWED_APP, visitPreview } from '@/e2e/support/preview';
import { TerminalSocket } from '@/e2e/support/terminal';
import { until } from '@/e2e/support/until';

let berth, api, projectId, id;

const ports = async () => (await (await api.request('GET', `/sessions/${id}/ports`)).json()).ports;

beforeAll(async () => {
  berth = await startBerth();
  api = berth.api;
  projectId = await api.createProject({ 'app.mjs': PREVIEWED_APP });
  id = await api.createSession(projectId);
  const terminal = await TerminalSocket.open(api, id);
  // Like a database, the first speaks another protocol, and the second hangs up on a stranger.
  const other = (port, words) =>
    `node -e "net.createServer((s) => s.on('error', () => {}).end('${words}')).listen(${port})" &`;
  await terminal.run(`${other(4001, '-ERR')} ${other(4002, '')}`);
  await terminal.run(
    'until : </dev/tcp/127.0.0.1/4001 && : </dev/tcp/127.0.0.1/4002; do sleep .1; done; echo up$?',
    'up0',
  );
  await terminal.run('node app.mjs 127.0.0.1 4004 & node app.mjs ::1 4006');
  await until('both ports', async () => (await ports()).length >= 2);
});
afterAll(() => berth?.dispose());

const visit = (address) => visitPreview(berth, address);
const enter = (port, ...caller) => enterPreview(berth, id, port, ...caller);
const askTicket = (body) => api.request('POST', `/sessions/${id}/previews`, body);
const ticket = async (body) => (await (await askTicket(body)).json()).url;

test('only HTTP ports are listed, and reached on either loopback address as if from localhost', async () => {
  expect(await ports()).toEqual([4004, 4006].map((port) => ({ port, program: 'node' })));
  for (const port of [4004, 4006]) {
    const { get, origin, cookie } = await enter(port);
    const headers = { origin, cookie: `a=1; ${cookie}; b=2`, 'x-forwarded-user': 'viewer' };
    const seen = JSON.parse(await text(await get('/api/v1/me', { method: 'POST', body: 'é', headers })));
    expect(seen).toMatchObject({ method: 'POST', url: '/api/v1/me', body: 'é' });
    expect(seen.headers).toMatchObject({
      host: `localhost:${port}`,
      origin: `http://localhost:${port}`,
      cookie: 'a=1; b=2',
    });
    expect(seen.headers).not.toHaveProperty('x-forwarded-user');
  }
  const { get } = await enter(4004);
  expect(await text(await get('/large'))).toHaveLength(8_000_000);
  expect(await text(await get('/garbage'))).toContain('gave no HTTP answer');
  expect(await text(await (await enter(4005)).get('/'))).toContain('listening on port 4005');
});

test('a ticket works once and a pass for one origin, and other pages cannot use it', async () => {
  const url = await ticket({ port: 4004, path: '//elsewhere.localhost/é?q' });
  const { origin } = new URL(url);
  expect(origin).toBe(`http://4004-${id}.localhost:${new URL(berth.url).port}`);
  expect((await visit(url)).headers.location).toBe(`${origin}//elsewhere.localhost/%C3%A9?q`);
  expect((await visit(url)).statusCode).toBe(401);
  expect((await visit((await ticket({ port: 4004 })).replace('4004-', '4006-'))).statusCode).toBe(401);
  expect((await visit(origin)).statusCode).toBe(401);

  const [one, other] = [await enter(4004), await enter(4006)];
  expect((await other.get('/', { headers: { cookie: one.cookie } })).statusCode).toBe(401);
  expect((await api.as().request('GET', '/projects', undefined, { cookie: one.cookie })).status).toBe(401);
  expect((await one.get('/', { headers: { 'sec-fetch-site': 'same-site' } })).statusCode).toBe(403);
  await expect(once(one.socket({ origin: other.origin }), 'open')).rejects.toThrow('403');

  expect(await refusal(askTicket({ port: 70_000 }))).toMatch(/^400 port/);
  expect(await refusal(askTicket({ port: 4004, path: '@elsewhere.localhost' }))).toMatch(/^400 path/);
  expect(await refusal(askTicket({ port: 28_128 }))).toMatch(/^400 .* Berth's own/);
});

test("an app's headers reach no further than its own origin", async () => {
  const { get, origin } = await enter(4004);
  const wanted = new URLSearchParams([
    ['set-cookie', 'a=1; Domain=localhost; SameSite=Strict; HttpOnly'],
    ['set-cookie', '__Host-berth-preview=mine'],
    ['clear-site-data', '"*"'],
    ['x-accel-redirect', '/files'],
    ['x-frame-options', 'DENY'],
    ['content-security-policy', "frame-ancestors *; img-src 'self'"],
    ['cache-control', 'public, max-age=60'],
    ['location', 'http://localhost:4004/next'],
  ]);
  const { headers } = await get(`/?${wanted}`);
  expect(headers).toMatchObject({
    'set-cookie': ['a=1; HttpOnly; Secure; SameSite=None; Partitioned'],
    'content-security-policy': expect.stringMatching(/^img-src 'self', frame-ancestors 'self' http:[^*]+$/),
    'cache-control': 'private, max-age=60',
    location: `${origin}/next`,
  });
  expect(Object.keys(headers).filter((name) => /^(clear|x-)/.test(name))).toEqual([]);
});

test('a viewer is told of, and can open, only the ports that a driver has shown', async () => {
  const other = await api.createSession(projectId);
  const terminal = await TerminalSocket.open(api, other);
  await terminal.run('node app.mjs 127.0.0.1 5173 & node app.mjs 127.0.0.1 9229');
  await api.request('PATCH', `/sessions/${other}/access`, { openToProject: true });
  const viewer = (await addPerson(api, { projectId })).api;
  const listed = async (caller) =>
    (await (await caller.request('GET', `/sessions/${other}/ports`)).json()).ports.map(({ port }) => port);
  const ask = (caller, body) => caller.request('POST', `/sessions/${other}/previews`, body);
  await until('both ports', async () => (await listed(api)).length === 2);

  expect(await refusal(ask(viewer, { port: 5173 }))).toMatch(/^403 Port 5173 is not shown/);
  await ask(api, { port: 5173 });
  await ask(api, { port: 9229, show: false });
  expect(await listed(viewer)).toEqual([5173]);
  expect([(await ask(viewer, { port: 5173 })).status, (await ask(viewer, { port: 9229 })).status]).toEqual([
    201, 403,
  ]);

  await api.request('PATCH', `/sessions/${other}/ports`, { port: 5173, shown: false });
  await ask(api, { port: 5173 });
  expect(await listed(viewer)).toEqual([]);
  await api.request('DELETE', `/sessions/${other}`);
});

test('a reviewer sees it until it is hidden, the session closes or they sign out, and then their connections are cut', async () => {
  const show = (shown) => api.request('PATCH', `/sessions/${id}/ports`, { port: 4004, shown });
  const open = (openToProject) => api.request('PATCH', `/sessions/${id}/access`, { openToProject });
  const cookie = await signInAs(api, await addPerson(api, { projectId, role: 'reviewer' }));
  const signOut = () => api.as().request('POST', '/sign-out', {}, cookie);
  for (const [endAccess, status] of [
    [() => show(false), 403],
    [() => open(false), 404],
    [signOut, 401],
  ]) {
    await open(true);
    await show(true);
    const { get, socket } = await enter(4004, api.as(), cookie);
    const live = socket();
    expect(String(await once(live, 'message'))).toMatch(/^hi/);
    const endless = await get('/endless');
    const cut = Promise.all([once(live, 'close'), expect(text(endless)).rejects.toThrow('aborted')]);
    await endAccess();
    await cut;
    expect((await get('/')).statusCode).toBe(status);
  }
});

// HTTP/2 ends a connection after a burst of 1,000 reset streams.
test('over a thousand requests, finished or abandoned, leave the sandbox running', async () => {
  const { get } = await enter(4004);
  const load = async () => {
    for (let round = 0; round < 150; round++) {
      expect((await get('/')).resume().statusCode).toBe(200);
      expect((await get('/endless')).destroy().statusCode).toBe(200);
    }
  };
  await Promise.all(Array.from({ length: 8 }, load));
  expect(await ports()).toHaveLength(2);
});

test('a pass outlives a restart, and a hosted Berth has its previews under its own domain', async () => {
  const { get } = await enter(4004);
  await berth.restart();
  expect((await get('/')).statusCode).toBe(502);

  await berth.restart({
    BERTH_PUBLIC_URL: 'https://berth.example.com',
    BERTH_PREVIEW_DOMAIN: 'Apps.example.com',
  });
  expect(await ticket({ port: 4004 })).toMatch(`https://4004-${id}.apps.example.com/`);
});
