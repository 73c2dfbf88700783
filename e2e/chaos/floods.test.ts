import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import fc from 'fast-check';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { hang, startScriptedModel } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { startBerth } from '@/e2e/support/berth';
import { until } from '@/e2e/support/until';
import { clientFrame } from '@/lib/protocol/frames';
import { cases } from './plan';

const MB = 2 ** 20;
const HEAP_MB = 256;
const PEAK_MB = 512;

let model, berth, api, projectId, id;

beforeAll(async () => {
  model = await startScriptedModel();
  berth = await startBerth({ model, env: { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` } });
  api = berth.api;
  projectId = await api.createProject({ 'src/a.txt': 'alpha\n' });
  id = await api.createSession(projectId);
});
afterEach(async () => {
  expect(await api.readFile(id, 'src/a.txt')).toBe('alpha\n');
  const [, peakKb] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${berth.pid}/status`, 'utf8'));
  expect(peakKb / 1024).toBeLessThan(PEAK_MB);
  expect(berth.output).not.toContain('"level":50');
  model.assertClean();
});
afterAll(async () => {
  await berth?.dispose();
  await model?.close();
});

/** Sends a body that states no length and never ends. Gives the answer, and how much had been sent by then. */
async function sendForEver(method, path) {
  // Without keep-alive Node closes at once, and a failed write can come before the answer is read.
  const headers = { authorization: `Bearer ${berth.adminToken}`, connection: 'keep-alive' };
  const sending = request(`${berth.url}/api/v1${path}`, { method, headers, agent: false });
  const chunk = Buffer.alloc(MB, ' ');
  let sentMb = 0;
  const more = () => {
    sending.write(chunk);
    sentMb++;
  };
  sending.on('drain', more).on('error', () => {});
  more();
  const [response] = await once(sending, 'response');
  sending.destroy();
  return { status: response.statusCode, sentMb };
}

test('input past each limit is refused with the limit, by a server with little memory', async () => {
  const answer = async (method, path, body) => {
    const response = await api.request(method, path, body);
    return `${response.status} ${(await response.json()).error.message}`;
  };
  const messages = `/sessions/${id}/messages`;
  const rules = `/projects/${projectId}/rules`;
  const list = (item, count) => `{"allow":[${`${item},`.repeat(count)}${item}]}`;
  expect(await answer('POST', messages, { text: 'x'.repeat(9 * MB) })).toMatch(/^413 .*1 MB/);
  expect(await answer('PUT', rules, ' '.repeat(10 * MB + 1))).toMatch(/^413 .*10 MB/);
  expect(await answer('PUT', rules, '['.repeat(9 * MB))).toMatch(/^400 .*64 levels/);
  expect(await answer('PUT', rules, list('1', 4 * MB))).toMatch(/^413 .*50000 values/);
  expect(await answer('PUT', rules, list('{}', 3 * MB))).toMatch(/^413 .*50000 values/);
  expect(await answer('PUT', rules, list('1', 49_000))).toMatch(/^400 allow/);

  for (const [method, path, limitMb] of [
    ['POST', messages, 10],
    ['PUT', `/sessions/${id}/file?path=large`, 100],
    ['POST', '/sign-in', 1],
  ]) {
    const { status, sentMb } = await sendForEver(method, path);
    expect(status, path).toBe(413);
    // The system's buffers take some.
    expect(sentMb, path).toBeLessThan(limitMb + 50);
  }
  expect((await api.request('GET', `/sessions/${id}/file?path=large`)).status).toBe(404);

  const guess = { email: 'nobody@example.com', password: 'not the password' };
  const guesses = Array.from({ length: 40 }, () =>
    berth.as().request('POST', '/sign-in', guess, { origin: berth.url }),
  );
  expect((await Promise.all(guesses)).filter(({ status }) => status === 429)).toHaveLength(30);
});

test('any frame on a socket is followed or answered with a short error', async () => {
  const socket = await api.stream(id);
  await socket.frame('caught-up');
  const folder = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('', 'src', '..', '/', 'src/a.txt', 'a\0b'),
  );
  const watch = fc.record({
    type: fc.constant('watch'),
    folders: fc.oneof(fc.array(folder), fc.jsonValue()),
  });
  const texts = fc.sample(
    fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.json(),
      watch.map((frame) => JSON.stringify(frame)),
    ),
    cases(200),
  );
  texts.push('['.repeat(MB - 1), `{"type":"watch","folders":[${'1,'.repeat(400_000)}1]}`);
  const isValid = async (text) => clientFrame.validate(JSON.parse(text));
  const valid = await Promise.all(texts.map((text) => isValid(text).catch(() => false)));

  for (const text of [...texts, '{"type":"watch","folders":["last",0]}']) socket.send(text);
  await socket.frame('error', ({ message }) => message.includes('50000 values'));
  const errors = () => socket.frames.filter(({ type }) => type === 'error');
  await until('the last answer', () => errors().at(-1).message.includes('folders.1'));
  expect(errors()).toHaveLength(valid.filter((is) => !is).length + 1);
  expect(errors().filter(({ message }) => message.length > 1000)).toEqual([]);
  await socket.close();
});

test('a command with endless output ends at its timeout, while another session works', async () => {
  const [loud, quiet] = [
    agentShell(api, model, await api.createSession(projectId)),
    agentShell(api, model, id),
  ];
  const socket = await api.stream(loud.id);
  const result = loud.run('yes', 1500);
  await socket.frame('tool.output');
  expect(await quiet.run('echo heard')).toBe('heard');
  expect(await result).toContain('Timed out');
  expect(JSON.stringify(socket.frames).length).toBeLessThan(MB);
});

test('a socket that stops reading is dropped and catches up later, while its neighbour stays', async () => {
  const session = await api.createSession(projectId);
  const { url, headers } = api.socketAt(`/sessions/${session}/stream`);
  const stalled = new WebSocket(url, { headers }).on('error', () => {});
  const before = [];
  stalled.on('message', (data) => before.push(JSON.parse(data)));
  const closed = new Promise((resolve) => stalled.on('close', resolve));
  await until('the marker', () => before.some(({ type }) => type === 'caught-up'));
  stalled.pause();
  const reading = await api.stream(session);

  model.script('flood', [hang()]);
  await api.send(session, 'flood');
  await until('the request', () => model.requestsFor('flood').length > 0);
  for (let count = 0; count < 30; count++) await api.send(session, 'x'.repeat(1_000_000), `long-${count}`);
  stalled.resume();
  expect(await closed).toBe(1006);

  const seqs = (frames) => frames.flatMap(({ seq }) => seq ?? []);
  const again = await api.stream(session, seqs(before).at(-1));
  const { lastSeq } = await again.frame('caught-up');
  await reading.frame('message.queued', ({ messageId }) => messageId === 'long-29');
  expect(seqs(again.frames).length).toBeGreaterThan(0);
  expect(seqs([...before, ...again.frames])).toEqual(
    Array.from({ length: lastSeq }, (_, index) => index + 1),
  );
});
