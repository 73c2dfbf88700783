import { beforeAll, expect, test } from 'vitest';
import { call, newGate, say } from '@/e2e/model/scripted-model';
import { sharedBerth } from '@/e2e/support/shared-berth';

const { model, berth, api } = await sharedBerth();
let projectId;

beforeAll(async () => {
  projectId = await api.createProject({ 'src/a.txt': 'alpha\n' });
});

const stored = (frames) => frames.filter((frame) => 'seq' in frame);
const look = call('LS', { path: '/workspace' });

test('a client that joins late gets the gap, the reply in progress, the marker, then live events', async () => {
  const gate = newGate();
  model.script('late', [look, say('So far').wait(gate).say('and the rest')]);
  const id = await api.createSession(projectId);
  const early = await api.stream(id);
  await api.send(id, 'late');
  await early.frame('reply.delta', ({ text }) => text.endsWith('far'));

  const late = await api.stream(id, 2);
  await late.frame('caught-up');
  expect(late.frames.slice(-3)).toMatchObject([
    { type: 'reply.delta', text: 'So far' },
    { type: 'session.state', state: { status: 'running' } },
    { type: 'caught-up' },
  ]);
  gate.open();
  await late.frame('session.state', ({ state }) => state.status === 'idle');
  await early.frame('turn.ended');

  const events = await api.events(id);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  expect(stored(early.frames)).toEqual(events);
  expect(stored(late.frames)).toEqual(events.slice(2));
});

test('clients that connect at any moment of a long turn each get every event once', async () => {
  const id = await api.createSession(projectId);
  const sockets = [];
  const joinAndLook = () => {
    sockets.push(api.stream(id));
    return Array(9)
      .fill('./'.repeat(sockets.length))
      .reduce((so, path) => so.call('LS', { path }), look);
  };
  model.script('many', [...Array(25).fill(joinAndLook), say('Done.')]);
  await api.send(id, 'many');
  await api.untilIdle(id);

  const events = await api.events(id);
  expect(events.length).toBeGreaterThan(500);
  for (const socket of await Promise.all([...sockets, api.stream(id)])) {
    await socket.frame('turn.ended');
    expect(stored(socket.frames).map(({ seq }) => seq)).toEqual(events.map(({ seq }) => seq));
    await socket.close();
  }

  const pages = [];
  for (let before = events.length + 1, more = true; more; before = pages[0][0].seq) {
    const page = await (await api.request('GET', `/sessions/${id}/events?before=${before}&limit=50`)).json();
    pages.unshift(page.events);
    more = page.more;
  }
  expect(pages.flat()).toEqual(events);
  expect(new Set(pages.slice(1).map(([first]) => first.type))).not.toContain('tool.finished');
});

test('a watched folder reports what a command changes in it', async () => {
  model.script('touch', [call('Bash', { command: 'touch src/new.txt' }), say('Done.')]);
  const id = await api.createSession(projectId);
  const socket = await api.stream(id);
  socket.send({ type: 'watch', folders: ['', 'src'] });
  await socket.frame('files.changed', ({ all }) => all);
  await api.send(id, 'touch');
  expect((await socket.frame('files.changed', ({ all }) => !all)).paths).toContain('src/new.txt');
  await api.untilIdle(id);
});

test('a malformed frame gets an error, and an oversized one closes only its socket', async () => {
  const id = await api.createSession(projectId);
  const socket = await api.stream(id);
  socket.send('{"type": "watch"}');
  expect((await socket.frame('error')).message).toContain('folders');
  socket.send('x'.repeat(2 * 1024 * 1024));
  expect(await socket.closed).toBe(1009);
  await (await api.stream(id)).frame('caught-up');
});

test('a socket needs a sign-in, access to the session, and our own origin', async () => {
  const id = await api.createSession(projectId);
  const stranger = await api.createUser();
  await expect(berth.as().stream(id)).rejects.toThrow('401');
  await expect(berth.as('wrong').stream(id)).rejects.toThrow('401');
  await expect(stranger.api.stream(id)).rejects.toThrow('404');
  await expect(api.stream(id, 0, { origin: 'https://example.com' })).rejects.toThrow('403');
  await expect(api.stream(id, -1)).rejects.toThrow('400');
  await (await api.stream(id, 0, { origin: berth.url })).frame('caught-up');
});
