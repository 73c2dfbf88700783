import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { refusal, startApp } from '@/e2e/support/app';
import { OperationFailure } from '@/lib/executor/operation';
import { logger } from '@/server/platform/logger';
import { SandboxError } from '@/server/sandbox/sandbox';
import { defineRoute } from './route';

const MEGABYTE = 1024 * 1024;
const note = z.object({ text: z.string(), extra: z.unknown().optional() });
const faults = {
  stale: new OperationFailure('stale', 'The file changed.'),
  sandbox: new SandboxError('The container died.'),
  bug: new Error('An internal detail'),
};
const common = { summary: 'A route of this test', access: 'user' };
const routes = [
  defineRoute('post', '/echo', { ...common, body: note, response: note, handle: ({ body }) => body }),
  defineRoute('post', '/fail', {
    ...common,
    query: z.object({ kind: z.enum(Object.keys(faults)) }),
    handle: ({ query }) => Promise.reject(faults[query.kind]),
  }),
  defineRoute('post', '/bytes', {
    ...common,
    body: 'bytes',
    maxBodyBytes: MEGABYTE,
    response: 'bytes',
    async handle({ body }) {
      const chunks = [];
      for await (const chunk of body) chunks.push(chunk);
      return new Response(Buffer.concat(chunks), { headers: { etag: '"1"', 'content-type': 'text/html' } });
    },
  }),
];

let app;
beforeAll(async () => {
  app = await startApp({ routes });
});
afterAll(() => app.close());

const post = (path, body?, headers?) => app.admin.request('POST', path, body, headers);

/** Sends this many megabytes with no length, and never ends the body. */
function postUnending(path, megabytes, token = app.adminToken) {
  const body = new ReadableStream({
    start: (stream) => stream.enqueue(Buffer.alloc(megabytes * MEGABYTE, ' ')),
  });
  const headers = { authorization: `Bearer ${token}` };
  return fetch(`${app.url}/api/v1${path}`, { method: 'POST', headers, body, duplex: 'half' });
}

test('every published route states its access, and refuses a stranger unless it is public', async () => {
  const { paths } = await (await app.stranger.request('GET', '/openapi.json')).json();
  expect(paths['/api/v1/projects/{id}/members/{userId}'].put).toMatchObject({
    'x-access': 'project:manage',
    parameters: [{ name: 'id' }, { name: 'userId' }],
    requestBody: { content: { 'application/json': { schema: { required: ['role'] } } } },
  });
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(operations)) {
      const { status } = await fetch(app.url + path.replaceAll(/\{\w+\}/g, 'x'), {
        method: method.toUpperCase(),
      });
      expect(status === 401, `${method} ${path}`).toBe(operation['x-access'] !== 'public');
    }
  }
});

test('access is refused without waiting for the body', async () => {
  expect(await refusal(postUnending('/echo', 0.01, 'wrong'))).toMatch(/^401 /);
});

test('JSON is read whatever its content type, also behind a BOM', async () => {
  const body = Buffer.from('\uFEFF{"text": "größe"}\r\n');
  const response = await post('/echo', body, { 'content-type': 'application/x-www-form-urlencoded' });
  expect(await response.json()).toEqual({ text: 'größe' });
});

test.each([
  ['/echo', undefined, /^400 text: It is missing$/],
  ['/echo', { text: 1 }, /^400 text: It must be text/],
  ['/echo', '[]', /^400 The body: It must be an object/],
  ['/echo', '{"password": hunter2}', /^400 The body is not valid JSON(?!.*hunter2)/],
  ['/echo', Buffer.from('{"text": "gr\xf6"}', 'latin1'), /^400 The body is not valid UTF-8/],
  ['/echo', Buffer.from('\uFEFF{}', 'utf16le'), /^400 The body is not valid UTF-8/],
  ['/fail?kind=other', undefined, /^400 kind: /],
  ['/fail?kind=stale', undefined, /^412 The file changed/],
  ['/fail?kind=sandbox', undefined, /^503 The container died/],
  ['/nothing', undefined, /^404 No such route: POST \/api\/v1\/nothing/],
])('the refusal of %s names the cause (%#)', async (path, body, expected) => {
  expect(await refusal(post(path, body))).toMatch(expected);
});

test('an unexpected error is logged and not shown', async () => {
  const logged = vi.spyOn(logger, 'error').mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  expect(await refusal(post('/fail?kind=bug'))).toMatch(/^500 Berth failed unexpectedly/);
  expect(logged).toHaveBeenCalledWith({ err: faults.bug }, expect.any(String));
});

test('JSON may nest 64 levels and no more, and brackets in text do not count', async () => {
  const nested = (levels) =>
    `{"text": "\\"${'['.repeat(99)}\\\\", "extra": ${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}`;
  expect((await post('/echo', nested(64))).status).toBe(200);
  expect(await refusal(post('/echo', nested(65)))).toMatch(/^400 .* 64 levels/);
  expect(await refusal(post('/echo', nested(1e6)))).toMatch(/^400 .* 64 levels/);
});

test('a body over its limit is refused, whether or not it states its length', async () => {
  expect(await refusal(post('/echo', { text: 'x'.repeat(10 * MEGABYTE) }))).toMatch(/^413 .* 10 MB/);
  expect(await refusal(postUnending('/echo', 11))).toMatch(/^413 .* 10 MB/);
  expect(await refusal(post('/bytes', Buffer.alloc(MEGABYTE + 1)))).toMatch(/^413 .* 1 MB/);
  expect(await refusal(postUnending('/bytes', 2))).toMatch(/^413 .* 1 MB/);
});

test('bytes pass unchanged, keep their ETag, and cannot run as a page', async () => {
  const bytes = Buffer.alloc(MEGABYTE, 0xfe);
  const response = await post('/bytes', bytes);
  expect(bytes.equals(Buffer.from(await response.arrayBuffer()))).toBe(true);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    etag: '"1"',
    'cache-control': 'no-store',
    'content-security-policy': expect.stringContaining('sandbox'),
    'x-content-type-options': 'nosniff',
  });
});

test('only a large JSON reply is compressed', async () => {
  const encodingFor = async (text) => (await post('/echo', { text })).headers.get('content-encoding');
  expect([await encodingFor('x'), await encodingFor('x'.repeat(1e5))]).toEqual([null, 'gzip']);
});

test("a user's 201st request in a second is refused, and nobody else's", async () => {
  const { api } = await app.admin.createUser();
  // The second lasts as long as the test needs, however slow the machine.
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  for (let count = 0; count < 200; count++) expect((await api.request('GET', '/me')).status).toBe(200);
  expect(await refusal(api.request('GET', '/me'))).toMatch(/^429 .* 200 requests a second/);
  expect((await app.admin.request('GET', '/me')).status).toBe(200);
  vi.advanceTimersByTime(1001);
  expect((await api.request('GET', '/me')).status).toBe(200);
});
