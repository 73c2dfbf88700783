import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { beforeAll, expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { editorText, folderListing, MAX_UPLOAD_BYTES } from '@/lib/protocol/files';

const { model, berth } = await sharedBerth();
let session: string;

beforeAll(async () => {
  session = await berth.api.createSession(await berth.api.createProject({ 'src/a.txt': 'a\n' }));
  model.script([
    call('Bash', { command: 'ln -s /etc out; ln -s src in; ln -s src/a.txt link; mkfifo pipe' }),
    say('Done.'),
  ]);
  await berth.api.send(session, 'Make the links.');
  await berth.api.untilIdle(session);
});

const route = (kind: string, path: string) => `/sessions/${session}/${kind}?path=${encodeURIComponent(path)}`;
const ask = (method: string, kind: string, path: string, body?: unknown, headers?: Record<string, string>) =>
  berth.api.request(method, route(kind, path), body, headers);
const status = async (...args: Parameters<typeof ask>) => (await ask(...args)).status;
const bytesOf = async (path: string) => Buffer.from(await (await ask('GET', 'file', path)).arrayBuffer());
const open = (path: string) => berth.api.json(editorText, 'GET', route('text', path));
const list = async (path: string) =>
  (await berth.api.json(folderListing, 'GET', route('folder', path))).entries;
const move = async (from: string, to: string) =>
  (await berth.api.request('POST', `/sessions/${session}/move`, { from, to })).status;

test('bytes come back as they were sent, under any name', async () => {
  const bytes = randomBytes(3_000_000);
  const path = 'new/资料 "a"+%20#[id]\n.bin';
  expect(await status('PUT', 'file', path, bytes)).toBe(200);
  expect((await bytesOf(path)).equals(bytes)).toBe(true);
  expect(await status('PUT', 'file', 'empty')).toBe(200);
  expect(await bytesOf('empty')).toHaveLength(0);
});

test('a page in the workspace is served as a download', async () => {
  await ask('PUT', 'file', 'page.html', '<script>alert(1)</script>');
  expect(Object.fromEntries((await ask('GET', 'file', 'page.html')).headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-disposition': "attachment; filename*=UTF-8''page.html",
    'x-content-type-options': 'nosniff',
    'content-security-policy': expect.stringContaining('sandbox'),
  });
});

test('an ETag saves a download and guards a write', async () => {
  expect(await status('PUT', 'file', 'tag', 'x', { 'if-match': '*' })).toBe(412);
  expect(await status('PUT', 'file', 'tag', 'one', { 'if-none-match': '*' })).toBe(200);
  expect(await status('PUT', 'file', 'tag', 'x', { 'if-none-match': '*' })).toBe(412);
  const etag = (await ask('GET', 'file', 'tag')).headers.get('etag') ?? '';
  expect(await status('GET', 'file', 'tag', undefined, { 'if-none-match': etag })).toBe(304);

  const writes = await Promise.all(
    ['a', 'b', 'c'].map((text) => status('PUT', 'file', 'tag', text, { 'if-match': etag })),
  );
  expect(writes.toSorted((a, b) => a - b)).toEqual([200, 412, 412]);
  expect(await status('DELETE', 'file', 'tag', undefined, { 'if-match': etag })).toBe(412);
  const fresh = await ask('GET', 'file', 'tag', undefined, { 'if-none-match': etag });
  expect(await fresh.text()).toBe('abc'[writes.indexOf(200)]);
});

test("the editor's save keeps the encoding, the BOM and the endings of untouched lines", async () => {
  await ask('PUT', 'file', 'menu.rc', Buffer.from('\ufeffMenü\r\nunix\nlast\r\n', 'utf16le'));
  const { text, hash, encoding } = await open('menu.rc');
  expect({ text, encoding }).toEqual({ text: 'Menü\nunix\nlast\n', encoding: 'utf-16le' });

  expect(await status('PUT', 'text', 'menu.rc', { text: 'Menüs\nunix\nlast\nmore\n', hash })).toBe(200);
  expect(await status('PUT', 'text', 'menu.rc', { text: 'stale', hash })).toBe(412);
  expect(await status('PUT', 'text', 'menu.rc', { text: 'not new', hash: null })).toBe(412);
  expect((await bytesOf('menu.rc')).toString('utf16le')).toBe('\ufeffMenüs\r\nunix\nlast\r\nmore\r\n');
});

test('a character that the encoding cannot hold is named, and nothing is saved', async () => {
  await ask('PUT', 'file', 'old.txt', Buffer.from('café\n', 'latin1'));
  const answer = await ask('PUT', 'text', 'old.txt', {
    text: 'café 語\n',
    hash: (await open('old.txt')).hash,
  });
  expect([answer.status, (await answer.json()).error.message]).toEqual([
    400,
    expect.stringContaining('U+8A9E'),
  ]);
  expect((await open('old.txt')).text).toBe('café\n');
});

test('what cannot be opened as text says why', async () => {
  await ask('PUT', 'file', 'blob', Buffer.alloc(10));
  await ask('PUT', 'file', 'huge', Buffer.alloc(6_000_000, 'a'));
  const statuses = await Promise.all(
    ['blob', 'huge', 'missing', 'src', 'pipe'].map((path) => status('GET', 'text', path)),
  );
  expect(statuses).toEqual([415, 413, 404, 400, 400]);
});

test('folders are made, listed, moved and deleted, and a move replaces nothing', async () => {
  expect(await status('POST', 'folder', 'tree/z')).toBe(204);
  for (const name of ['a10', 'a9']) await ask('PUT', 'text', `tree/${name}`, { text: name, hash: null });
  expect((await list('tree')).map(({ name }) => name)).toEqual(['z', 'a9', 'a10']);
  expect(await list('')).toContainEqual({ name: 'in', kind: 'folder', link: true });

  expect(await move('tree/a9', 'tree/a10')).toBe(409);
  expect(await move('tree', 'tree/z/tree')).toBe(400);
  expect(await move('tree', 'moved/tree')).toBe(204);
  expect((await open('moved/tree/a10')).text).toBe('a10');
  expect(await status('DELETE', 'file', 'moved')).toBe(204);
  expect(await status('GET', 'folder', 'moved')).toBe(404);
});

test('moving or deleting a link leaves its target alone', async () => {
  expect(await move('link', 'renamed')).toBe(204);
  expect(await status('DELETE', 'file', 'renamed')).toBe(204);
  expect((await open('in/a.txt')).text).toBe('a\n');
});

test.each(['../tmp/x', '/tmp/x', 'out/x', 'a\0b'])('no route takes the path %j', async (path) => {
  const statuses = await Promise.all([
    ...['file', 'text', 'folder'].map((kind) => status('GET', kind, path)),
    status('PUT', 'file', path, 'x'),
    status('PUT', 'text', path, { text: 'x', hash: null }),
    status('POST', 'folder', path),
    status('DELETE', 'file', path),
    move(path, 'x'),
    move('src/a.txt', path),
  ]);
  expect(statuses).toEqual(Array(9).fill(400));
});

test('the workspace itself cannot be deleted', async () => {
  expect(await status('DELETE', 'file', 'src/..')).toBe(400);
});

test('an upload that turns out too large is refused, and the old file stays', async () => {
  const headers = { authorization: `Bearer ${berth.adminToken}`, 'transfer-encoding': 'chunked' };
  const upload = httpRequest(`${berth.url}/api/v1${route('file', 'src/a.txt')}`, { method: 'PUT', headers });
  upload.write(Buffer.alloc(MAX_UPLOAD_BYTES + 1));
  const [answer] = await once(upload, 'response');
  upload.destroy();
  expect(answer.statusCode).toBe(413);
  expect((await open('src/a.txt')).text).toBe('a\n');
});

test('files are closed to those who may not see the session', async () => {
  const { api } = await berth.api.createUser();
  expect((await api.request('GET', route('file', 'src/a.txt'))).status).toBe(404);
  expect((await berth.as().request('PUT', route('file', 'src/a.txt'), 'x')).status).toBe(401);
});
