import sharp from 'sharp';
import { beforeAll, expect, test } from 'vitest';
import { call, hang, say } from '@/e2e/model/scripted-model';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const { model, api } = await sharedBerth();
let projectId;

beforeAll(async () => {
  projectId = await api.createProject({
    '.gitignore': 'build/',
    'src/sum.js': 'one\r\ntwo\r\nthree\r\nfour\r\n',
    'my notes/CLAUDE.md': 'Notes are in French.',
    'my notes/to do.md': 'Buy rope',
    'keys/secret.txt': 'the combination',
    'keys/public.txt': 'the address',
    ...Object.fromEntries([1, 2, 3].map((n) => [`big${n}.txt`, `${'x'.repeat(99)}\n`.repeat(900)])),
  });
  await api.request('PUT', `/projects/${projectId}/rules`, {
    allow: [],
    ask: [],
    deny: ['Read(secret.txt)'],
  });
});

const picture = (width, height) =>
  sharp({ create: { width, height, channels: 3, background: 'teal' } })
    .png()
    .toBuffer();
const imagesIn = (request) =>
  request.body.messages.flatMap(({ content }) => content).filter(({ type }) => type === 'image');

async function begin(...steps) {
  const requests = [];
  model.otherwise((request) => steps[requests.push(request) - 1] ?? say('Done.'));
  const id = await api.createSession(projectId);
  const post = (body) => api.request('POST', `/sessions/${id}/messages`, body);
  return {
    id,
    requests,
    post,
    upload: (bytes) => api.request('POST', `/sessions/${id}/images?name=shot.png`, bytes),
    /** Gives the message as it was delivered. */
    turn: async (body) => {
      expect((await post(body)).status).toBe(202);
      await api.untilIdle(id);
      return (await api.events(id)).findLast(({ type }) => type === 'message.delivered');
    },
  };
}

test('mentions attach lines, files and folders, and count as read', async () => {
  const { id, requests, post, turn } = await begin(
    call('Edit', { file_path: 'src/sum.js', old_string: 'two', new_string: '2' }),
  );
  const { mentions } = await turn({
    text: 'Ask @alice about @src/sum.js#L2-3, @"my notes/to do.md" and @src/.',
  });
  expect(mentions.map(({ kind, problem }) => problem ?? kind)).toEqual(['file', 'file', 'folder']);
  expect(requests[0].text).toMatch(/2\ttwo\n3\tthree.*1\tBuy rope.*\nsum\.js\n/s);
  expect(requests[0].text).not.toContain('four');
  expect(requests[0].text).toContain('Notes are in French.');
  const context = await (await post({ text: '/context' })).json();
  expect(context.output.parts[2].shares).toMatchObject([{ name: 'my notes/CLAUDE.md' }]);
  expect(await api.readFile(id, 'src/sum.js')).toBe('one\r\n2\r\nthree\r\nfour\r\n');
});

test('a mention or a selection gets past neither a deny rule nor the edge of the workspace', async () => {
  const { requests, post, turn } = await begin(
    call('Bash', { command: 'ln -s keys/sec?et.txt alias.txt; ln -s /etc/passwd out.txt' }),
  );
  await api.request('PUT', `/projects/${projectId}/rules`, { allow: [], ask: [], deny: [] });
  await turn({ text: 'Make links' });
  await api.request('PUT', `/projects/${projectId}/rules`, {
    allow: [],
    ask: [],
    deny: ['Read(secret.txt)'],
  });
  const { mentions } = await turn({
    text: '@keys/secret.txt @alias.txt @out.txt @../etc/passwd @gone.txt @keys',
  });
  expect(mentions.map(({ problem }) => problem)).toEqual([
    expect.stringContaining('Read(secret.txt)'),
    expect.stringContaining('Read(secret.txt)'),
    expect.stringContaining('outside the workspace'),
    expect.stringContaining('outside the workspace'),
    'There is no such file or folder.',
    undefined,
  ]);
  expect(requests[2].text).not.toMatch(/combination|:x:|\nsecret\.txt/);
  expect(requests[2].text).toContain('public.txt');

  const selecting = (path) => ({
    text: 'This',
    selection: { path, lines: { first: 2, last: 3 }, text: 'not saved yet' },
  });
  const refusals = await Promise.all(
    ['keys/secret.txt', 'alias.txt', 'out.txt'].map((path) => post(selecting(path))),
  );
  expect(refusals.map(({ status }) => status)).toEqual([403, 403, 400]);
  await turn(selecting('src/sum.js'));
  expect(requests[3].text).toContain('<selection path="/workspace/src/sum.js" lines="2-3">\nnot saved yet');
});

test('mentions that would crowd the window are named and left unread', async () => {
  const { turn } = await begin();
  const { mentions } = await turn({ text: '@big1.txt @big2.txt @big3.txt' });
  expect(mentions.map(({ seen }) => seen !== undefined)).toEqual([true, true, false]);
  expect(mentions[2].problem).toContain('more than one message can carry');
});

test('an image is shrunk, stays out of the state, and outlives Stop', async () => {
  const { id, requests, post, upload, turn } = await begin(hang());
  const image = await (await upload(await picture(4000, 1000))).json();
  expect(image).toMatchObject({ name: 'shot.png', width: 2000, height: 500 });
  await post({ text: '', imageIds: [image.id] });
  await until('the request', () => requests.length === 1);
  const served = Buffer.from(
    await (await api.request('GET', `/sessions/${id}/images/${image.id}`)).arrayBuffer(),
  );
  expect(imagesIn(requests[0]).map(({ source }) => source.data)).toEqual([served.toString('base64')]);

  for (const _twice of [1, 2]) await post({ id: 'again', text: 'Look again', imageIds: [image.id] });
  const state = await (await api.request('GET', `/sessions/${id}`)).json();
  expect(state.queued).toMatchObject([{ images: [image] }]);
  expect(JSON.stringify(state).length).toBeLessThan(2000);
  await api.interrupt(id);
  await turn({ text: 'Well?' });
  expect(imagesIn(requests[1])).toHaveLength(2);
  const { output } = await (await post({ text: '/context' })).json();
  expect(output.parts.at(-1).shares).toContainEqual({ name: 'Images', tokens: expect.any(Number) });
});

test("bad, huge and other sessions' images are refused with the cause", async () => {
  const [{ id, post, upload }, other] = [await begin(), await begin()];
  const good = await picture(300, 300);
  const { id: own } = await (await upload(good)).json();
  const { id: foreign } = await (await other.upload(good)).json();
  const cases = [
    [upload(Buffer.from('<svg/>')), 415, 'shot.png is not a PNG'],
    [upload(good.subarray(0, 200)), 400, 'shot.png cannot be shown'],
    [upload(Buffer.alloc(33 * 1024 * 1024)), 413, '32 MB'],
    [post({ text: 'Look', imageIds: [foreign] }), 400, 'no image'],
    [post({ text: 'Look', imageIds: Array(11).fill(own) }), 400, 'at most 10'],
    [post({ text: '/cost', imageIds: [own] }), 400, 'takes no images'],
    [api.request('GET', `/sessions/${id}/images/${foreign}`), 404, 'No such image'],
  ];
  for (const [asked, status, cause] of cases) {
    const answer = await asked;
    expect([answer.status, (await answer.json()).error.message]).toEqual([
      status,
      expect.stringContaining(cause),
    ]);
  }
});

test('paths are found by some of their letters, new ones too, and ignored ones never', async () => {
  const { id } = await begin();
  const find = async (query) =>
    (await (await api.request('GET', `/sessions/${id}/paths?query=${query}`)).json()).paths;
  expect(await find('todo')).toEqual(['my notes/to do.md']);
  expect(await find('keys/')).toEqual(['keys/', 'keys/public.txt', 'keys/secret.txt']);
  for (const path of ['build/fresh.js', 'src/fresh.js'])
    await api.request('PUT', `/sessions/${id}/file?path=${path}`, 'x');
  await expect.poll(() => find('fresh')).toEqual(['src/fresh.js']);
});
