import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '@/e2e/support/listen';
import { issueCertificate, startCompanyProxy } from '@/e2e/support/outside';
import { Outbound } from './outbound';
import { fetchOverLink, followRequest, guardedFetch } from './request';

const HOST = '127.0.0.2';
const { signal } = new AbortController();

/** Every name leads to `HOST`, and only those under `corp.test` may. */
const outboundWith = (network = {}) =>
  new Outbound({ network, privateHosts: () => ['*.corp.test'], resolve: async () => [HOST] });

async function serve(answer, server = createServer()) {
  const seen = [];
  const open = new Set();
  server.on('connection', (socket) => open.add(socket.on('close', () => open.delete(socket))));
  server.on('request', (request, response) => {
    const { method, url, headers } = request;
    void text(request).then((body) => {
      seen.push({ method, url, headers, body });
      answer(response, url);
    });
  });
  onTestFinished(() => server.close().closeAllConnections());
  const port = await listen(server, HOST);
  return { port, url: `http://api.corp.test:${port}`, seen, open };
}

const moving = (response, location, status = 307) => response.writeHead(status, { location }).end();

test('a redirect passes the guard, and takes the token no further than its origin', async () => {
  const site = await serve((response, path) =>
    path === '/' ? response.end('here') : moving(response, `http:/${path}:${site.port}/`),
  );
  const ask = (host) =>
    guardedFetch(outboundWith())(`${site.url}/${host}`, { headers: { authorization: 'token' } });
  for (const host of ['api.corp.test', 'other.corp.test'])
    expect(await (await ask(host)).text()).toBe('here');
  for (const host of ['inner.test', HOST])
    await expect(ask(host)).rejects.toMatchObject({ code: 'private_address' });
  await expect(ask('me@api.corp.test')).rejects.toThrow('it is not an HTTP address');
  const arrived = site.seen.filter(({ url }) => url === '/');
  expect(arrived.map(({ headers }) => [headers.host, headers.authorization])).toEqual([
    [`api.corp.test:${site.port}`, 'token'],
    [`other.corp.test:${site.port}`, undefined],
  ]);
  await vi.waitFor(() => expect(site.open.size).toBe(0));
});

test('an upload is sent again after a 307, and a body is not dropped for a 302', async () => {
  const site = await serve((response, path) =>
    path === '/' ? response.end() : moving(response, '/', Number(path.slice(1))),
  );
  const upload = {
    method: 'PUT',
    body: () => Readable.from(['con', 'tent']),
    headers: { 'content-length': '7' },
    signal,
  };
  const send = async (path) => (await followRequest(outboundWith(), new URL(site.url + path), upload)).status;
  expect([await send('/307'), await send('/302')]).toEqual([200, 302]);
  expect(site.seen.map(({ method, url, body }) => `${method} ${url} ${body}`)).toEqual([
    'PUT /307 content',
    'PUT / content',
    'PUT /302 content',
  ]);
});

test('a request keeps to its link, also with a port that browsers refuse, or when the host asks for another', async () => {
  const site = await serve((response, path) => response.writeHead(Number(path.slice(1))).end());
  const ask = async (path) => {
    const link = await outboundWith().connect({ host: 'api.corp.test', port: site.port }, 'http', signal);
    return fetchOverLink(link, new URL(`http://${HOST}:10080${path}`), { signal });
  };
  expect((await ask('/200')).status).toBe(200);
  await expect(ask('/421')).rejects.toThrow('it gave no usable answer');
  expect(site.seen.map(({ headers }) => headers.host)).toEqual([`${HOST}:10080`, `${HOST}:10080`]);
});

test.each([
  [
    'unpacks to too much',
    'over 32 MB',
    (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(33 * 2 ** 20))),
  ],
  ['is cut off', 'broke off', (response) => response.write('{', () => response.destroy())],
])('an answer that %s is refused', async (_, cause, answer) => {
  const site = await serve(answer);
  await expect(guardedFetch(outboundWith())(site.url)).rejects.toThrow(cause);
});

test('a certificate must be from a trusted authority, and for the name that was asked for', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'berth-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const { authorityFile: extraCaFile, ...tls } = issueCertificate(folder, 'api.corp.test');
  const site = await serve((response) => response.end('here'), createHttpsServer(tls));
  const ask = (host, network) => guardedFetch(outboundWith(network))(`https://${host}:${site.port}`);
  expect(await (await ask('api.corp.test', { extraCaFile })).text()).toBe('here');
  await expect(ask('api.corp.test')).rejects.toThrow('certificate');
  await expect(ask('other.corp.test', { extraCaFile })).rejects.toThrow('does not match');
  expect(site.seen).toHaveLength(1);
  await vi.waitFor(() => expect(site.open.size).toBe(0));
});

test("the company's proxy gets the whole URL and its login, and its refusal is named", async () => {
  const site = await serve((response) => response.end('here'));
  const proxy = await startCompanyProxy(HOST, 'secret');
  onTestFinished(proxy.close);
  const ask = (httpsProxy) => guardedFetch(outboundWith({ httpsProxy }))(`${site.url}/a?b`);
  expect(await (await ask(proxy.url)).text()).toBe('here');
  expect(proxy.requests).toEqual([`GET ${site.url}/a?b`]);
  await expect(ask(proxy.url.replace('secret', 'wrong'))).rejects.toThrow('a proxy asks for a login');
});
