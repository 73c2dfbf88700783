import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { listen } from '@/e2e/support/listen';
import { Outbound } from '@/server/sandbox/network/outbound';
import { Api, endOfLog, quotaOf } from './api';
import { detectForge, frontPagesOf, usualApiUrl } from './detect';

const TOKEN = 'the-token';
const outbound = new Outbound({ network: {}, privateHosts: () => ['127.0.0.1'] });

/** `answer` gives a status, a body and headers. */
async function serve(answer, kind = 'github', way = outbound) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    const [status, body, headers] = answer(request, response) ?? [];
    if (status)
      response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${await listen(server)}`;
  const login = { kind, apiUrl: `${url}/api`, token: TOKEN, repository: 'team/app' };
  return { url, login, requests, api: new Api(way, login) };
}

const NOON = 'Mon, 01 Jan 2024 12:00:00 GMT';
const inAnHour = String(Date.parse(NOON) / 1000 + 3600);
const aboutAnHour = expect.closeTo(3_600_000, -4);

test.each([
  [
    "GitHub's quota, by its own clock",
    403,
    {},
    { date: NOON, 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': inAnHour },
    'rate-limit',
    aboutAnHour,
  ],
  [
    "GitLab's quota",
    429,
    'Retry later',
    { date: NOON, 'ratelimit-remaining': '0', 'ratelimit-reset': inAnHour },
    'rate-limit',
    aboutAnHour,
  ],
  ['a wait in seconds', 403, {}, { 'retry-after': '7' }, 'rate-limit', 7000],
  [
    'a wait until a date',
    429,
    {},
    { date: NOON, 'retry-after': NOON.replace('12:', '13:') },
    'rate-limit',
    aboutAnHour,
  ],
  [
    'a secondary limit without a time',
    403,
    { message: 'You have exceeded a secondary rate limit.' },
    {},
    'rate-limit',
    60_000,
  ],
  [
    'a refusal with quota left',
    403,
    {},
    { 'x-ratelimit-remaining': '9', 'x-ratelimit-reset': inAnHour },
    'forbidden',
    undefined,
  ],
  [
    'an expired token',
    401,
    { error: 'invalid_token', error_description: 'Token is expired.' },
    {},
    'bad-token',
    undefined,
  ],
  ['a deleted issue', 410, {}, {}, 'not-found', undefined],
  ["a proxy's page", 502, '<html>Bad gateway', {}, 'unavailable', undefined],
  ['maintenance', 503, '', { 'retry-after': '30' }, 'unavailable', 30_000],
  ['a login page', 200, '<html>Sign in', {}, 'not-understood', undefined],
  ['other JSON', 200, { id: 'x' }, {}, 'not-understood', undefined],
])('%s is told apart', async (_, status, body, headers, fault, waitMs) => {
  const { api } = await serve(() => [status, body, headers]);
  const temporary = fault === 'rate-limit' || fault === 'unavailable';
  await expect(api.get(z.object({ id: z.number() }), '/x')).rejects.toMatchObject({
    fault,
    waitMs,
    temporary,
  });
});

test('a complaint is short, never repeats the token, and says how long to wait', async () => {
  const { api } = await serve(() => [
    429,
    { message: `${TOKEN} ${'x'.repeat(9000)}` },
    { 'retry-after': '600' },
  ]);
  await expect(api.send('POST', '/x')).rejects.toThrow(
    /^GitHub answered 429: \[token\] x{492}\n.* in 10 minutes\.$/,
  );
});

test('an answer that breaks off may come whole later, and a private address is never asked', async () => {
  const broken = await serve(
    (_, response) => void response.writeHead(200).write('[', () => response.destroy()),
  );
  await expect(broken.api.send('GET', '/x')).rejects.toMatchObject({ temporary: true });

  const guarded = new Outbound({ network: {}, privateHosts: () => [] });
  const { api, url, requests } = await serve(() => [200, { version: '1.25.5' }], 'gitea', guarded);
  await expect(api.send('GET', '/x')).rejects.toMatchObject({
    temporary: false,
    status: 403,
    code: 'private_address',
  });
  expect([await detectForge(guarded, url), requests]).toEqual([undefined, []]);
});

test('neither a link nor a redirect takes the token to another origin', async () => {
  const other = await serve(() => [200, 'The log\n']);
  const { api } = await serve(({ url }) => {
    if (url === '/api/log') return [302, '', { location: `${other.url}/log` }];
    return url.includes('?page=1&') ? [200, [1], { link: `<${other.url}/2>; rel="next"` }] : [200, [2]];
  });
  expect(await api.list(z.array(z.number()), '/list')).toEqual([1, 2]);
  expect(await api.tail('/log', 100)).toEqual({ text: 'The log\n', cut: false });
  expect(other.requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([
    ['/log', undefined],
  ]);
});

test('a list without an end is refused, and not passed off as whole', async () => {
  const { api } = await serve(() => [200, [1], { 'x-next-page': '2' }], 'gitlab');
  await expect(api.list(z.array(z.number()), '/list')).rejects.toThrow('too many to read');
});

test('what has not changed is asked for by its tag, and the quota is remembered', async () => {
  let state = 'open';
  const reset = Math.round(Date.now() / 1000) + 3600;
  const quota = {
    'x-ratelimit-remaining': '41',
    'x-ratelimit-limit': '5000',
    'x-ratelimit-reset': String(reset),
  };
  const { api, login, requests } = await serve(({ headers }) =>
    headers['if-none-match'] === state ? [304, '', quota] : [200, { state }, { etag: state, ...quota }],
  );
  const ask = (asker = api) => asker.get(z.object({ state: z.string() }), '/pull');
  expect([await ask(), await ask()]).toEqual([{ state }, { state }]);
  await ask(new Api(outbound, { ...login, token: 'another' }));
  state = 'closed';
  expect(await ask()).toEqual({ state });
  expect(requests.map(({ headers }) => headers['if-none-match'])).toEqual([
    undefined,
    'open',
    undefined,
    'open',
  ]);
  expect(quotaOf(login)).toMatchObject({ remaining: 41, limit: 5000 });
  expect(quotaOf({ ...login, token: 'a third' })).toBeUndefined();
});

test('a log that is larger than any answer may be gives its end', async () => {
  const megabyte = `${'x'.repeat(1023)}\n`.repeat(1024);
  const { api } = await serve(
    (_, response) => void Readable.from([...Array(40).fill(megabyte), 'Failed\n']).pipe(response),
  );
  expect(await api.tail('/log', 2000)).toEqual({ text: `${'x'.repeat(1023)}\nFailed\n`, cut: true });
});

test('a log reads as a terminal would show it', async () => {
  const log =
    '\uFEFFone\r\nsection_start:1:test\r\u001B[0K\u001B[32mtwo\u001B[0m\n10%\r100%\r\n\0\u0007é\tend';
  const bytes = [...Buffer.from(log)].map((byte) => Buffer.of(byte));
  expect(await endOfLog(bytes, 1000)).toEqual({ text: 'one\ntwo\n100%\né\tend', cut: false });
});

test.each([
  ['gitea', '/api/v1/version', 200, { version: '11.0.1+gitea-1.22.0' }],
  ['gitea', '/api/v1/version', 403, { message: 'Only signed in user is allowed to call APIs.' }],
  ['github', '/api/v3/meta', 200, { installed_version: '3.17.0' }],
  [undefined, '/api/v1/version', 200, '<html>'],
  [undefined, '/api/v1/version', 302, ''],
])('it is %s that answers %s with %i and %j', async (kind, path, status, body) => {
  const { url, requests } = await serve((request) =>
    request.url === `/git${path}` ? [status, body, { location: '/elsewhere' }] : [404, ''],
  );
  expect((await detectForge(outbound, `${url}/git`))?.kind).toBe(kind);
  expect(
    requests.filter((request) => request.headers.authorization || !request.url.startsWith('/git/api/')),
  ).toEqual([]);
});

test.each([
  ['github', 'https://github.com', 'https://api.github.com'],
  ['github', 'https://ssh.github.com', 'https://api.github.com'],
  ['github', 'https://acme.ghe.com', 'https://api.acme.ghe.com'],
  ['github', 'https://git.example.com', 'https://git.example.com/api/v3'],
  ['gitlab', 'https://altssh.gitlab.com', 'https://gitlab.com/api/v4'],
  ['gitlab', 'https://example.com:8443/gitlab/', 'https://example.com:8443/gitlab/api/v4'],
  ['gitea', 'https://codeberg.org', 'https://codeberg.org/api/v1'],
])('the API of %s at %s is %s', (kind, webUrl, apiUrl) => {
  expect(usualApiUrl(kind, webUrl)).toBe(apiUrl);
});

test("a forge is looked for in the folders before a repository's owner", () => {
  expect(frontPagesOf('https://example.com/team/app.git')).toEqual(['https://example.com']);
  expect(frontPagesOf('https://example.com/git/team/app.git')).toEqual([
    'https://example.com',
    'https://example.com/git',
  ]);
});
