import { beforeAll, expect, test } from 'vitest';
import { call, httpError, newGate, say, think } from '@/e2e/model/scripted-model';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const { model, api } = await sharedBerth();
let projectId;

beforeAll(async () => {
  projectId = await api.createProject({
    'CLAUDE.md': 'Indent with tabs. {{root}} $&\n',
    'src/a.txt': 'alpha\n',
  });
});

async function begin(text, steps, project = projectId) {
  model.script(text, steps);
  const id = await api.createSession(project);
  await api.send(id, text, 'first');
  return id;
}

async function run(text, steps, project) {
  const id = await begin(text, steps, project);
  const state = await api.untilIdle(id);
  return { id, state, requests: model.requestsFor(text) };
}

const eventsOf = async (id, type) => (await api.events(id)).filter((event) => event.type === type);
const readA = { file_path: '/workspace/src/a.txt' };
const withoutCacheMarks = (value) =>
  JSON.parse(JSON.stringify(value, (key, field) => (key === 'cache_control' ? undefined : field)));

test('each request extends the one before it and reads it from the cache', async () => {
  const { id, state, requests } = await run('grow', [
    think('Look first.').call('Read', readA),
    think('Now edit.').call('Edit', { ...readA, old_string: 'alpha', new_string: 'beta' }),
    say('Done.'),
  ]);

  expect(state).toMatchObject({ status: 'idle', title: 'grow' });
  expect(await api.readFile(id, 'src/a.txt')).toBe('beta\n');
  for (const [index, { body, usage }] of requests.slice(1).entries()) {
    const before = withoutCacheMarks(requests[index].body);
    const now = withoutCacheMarks(body);
    expect({ ...now, messages: now.messages.slice(0, before.messages.length) }).toEqual(before);
    expect(usage.cache_read_input_tokens).toBeGreaterThan(usage.cache_creation_input_tokens);
  }
  expect(state.usage.cacheReadTokens).toBeGreaterThan(0);
  expect(state.usage.costUsd).toBeGreaterThan(0);
  expect(await eventsOf(id, 'turn.ended')).toMatchObject([{ outcome: 'finished', messageIds: ['first'] }]);
  expect(await eventsOf(id, 'tool.started')).toMatchObject(
    ['Read', 'Edit'].map((name) => ({ name, paths: [readA.file_path], decision: { outcome: 'allow' } })),
  );
});

test('the system prompt holds the date, the files, the commits and CLAUDE.md word for word', async () => {
  const [{ system }] = (await run('briefing', [say('Hi.')])).requests;
  expect(system).toMatch(/Date: \d{4}-\d\d-\d\d/);
  expect(system).toMatch(/^src\/$/m);
  expect(system).toMatch(/Recent commits:\n[0-9a-f]{7,} \S/);
  expect(system).toContain('Indent with tabs. {{root}} $&');
});

test.each([
  ['AGENTS.md alone', { 'AGENTS.md': 'Use pnpm.' }],
  ['a CLAUDE.md that imports AGENTS.md', { 'CLAUDE.md': '@AGENTS.md\n', 'AGENTS.md': 'Use pnpm.' }],
  ['a CLAUDE.md saved as UTF-16', { 'CLAUDE.md': Buffer.from('\ufeffUse pnpm.\r\n', 'utf16le') }],
])('instructions come from %s', async (name, files) => {
  const { requests } = await run(name, [say('Hi.')], await api.createProject(files));
  expect(requests[0].system).toContain('<instructions>\nUse pnpm.\n</instructions>');
});

test('instructions written in the editor before the first message count', async () => {
  model.script('own notes', [say('Hi.')]);
  const id = await api.createSession(projectId);
  await api.request('PUT', `/sessions/${id}/file?path=CLAUDE.md`, Buffer.from('Indent with spaces.'));
  await api.send(id, 'own notes');
  await api.untilIdle(id);
  expect(model.requestsFor('own notes')[0].system).toContain('Indent with spaces.');
});

test('read-only calls start together, and the others wait their turn', async () => {
  const { id, requests } = await run('batches', [
    call('Read', readA)
      .call('Grep', { pattern: 'alpha' })
      .call('Bash', { command: 'cd src && echo gamma > a.txt' })
      .call('Read', { file_path: 'a.txt' }),
    say('Done.'),
  ]);
  const order = (await api.events(id))
    .filter(({ type }) => type.startsWith('tool.'))
    .map(({ type }) => type.slice(5));
  expect(order.join(' ')).toBe('started started finished finished started finished started finished');
  expect(requests[1].results[0].text).toContain('alpha');
  expect(requests[1].results[3].text).toContain('gamma');
});

test('a message typed during a turn is delivered after the results, and a repeated id is one message', async () => {
  const gate = newGate();
  const id = await begin('steer', [call('Read', readA).wait(gate), say('Noted.')]);
  await gate.reached;
  await Promise.all([api.send(id, 'also this', 'second'), api.send(id, 'also this', 'second')]);
  expect((await api.session(id)).queued).toMatchObject([{ messageId: 'second' }]);
  gate.open();
  await api.untilIdle(id);
  await api.send(id, 'also this', 'second');

  expect(model.requestsFor('steer')[1]).toMatchObject({ text: 'also this', results: [{ isError: false }] });
  expect(await eventsOf(id, 'turn.ended')).toMatchObject([{ messageIds: ['first', 'second'] }]);
  expect((await api.session(id)).status).toBe('idle');
});

test('Stop keeps the text so far and the waiting message, and starts no new turn', async () => {
  const id = await begin('stop a reply', [say('Half a thought').hang(), say('Carrying on.')]);
  const socket = await api.stream(id);
  await socket.frame('reply.delta');
  await api.send(id, 'waiting', 'second');
  await api.interrupt(id);

  expect(await api.session(id)).toMatchObject({ status: 'idle', queued: [] });
  expect(await eventsOf(id, 'turn.ended')).toMatchObject([
    { outcome: 'interrupted', messageIds: ['first', 'second'] },
  ]);
  await api.send(id, 'go on');
  await api.untilIdle(id);
  const next = model.requestsFor('stop a reply')[1];
  expect(next.body.messages[1].content[0].text).toMatch(/^Half/);
  expect(next.text).toMatch(/^waiting\n.*pressed Stop.*go on$/s);
  await socket.close();
});

test('Stop ends a running command, keeps its output, and never starts the next call', async () => {
  const id = await begin('stop a command', [
    call('Bash', { command: 'echo begun; sleep 600' }).call('Bash', { command: 'touch second' }),
    call('Bash', { command: 'ls; pgrep -c sleep; true' }),
    say('Done.'),
  ]);
  const socket = await api.stream(id);
  await socket.frame('tool.output');
  await api.interrupt(id);
  await api.send(id, 'look');
  await api.untilIdle(id);

  const [, afterStop, afterLook] = model.requestsFor('stop a command');
  expect(afterStop.results[0].text).toContain('begun');
  expect(afterStop.results[1].text).toContain('never started');
  expect(afterLook.results[0].text).toMatch(/^CLAUDE.md\nsrc\n0\b/);
  await socket.close();
});

test('Stop in an idle session changes nothing', async () => {
  const id = await api.createSession(projectId);
  await api.interrupt(id);
  expect(await api.events(id)).toEqual([]);
});

test('open todos bring a reminder after three steps without an update', async () => {
  const todos = [{ content: 'Fix it', status: 'in_progress', activeForm: 'Fixing it' }];
  const look = call('Read', readA);
  const finish = call('TodoWrite', { todos: [{ ...todos[0], status: 'completed' }] });
  const steps = [
    call('TodoWrite', { todos }),
    look,
    look,
    look,
    look,
    finish,
    look,
    look,
    look,
    say('Done.'),
  ];
  const { state, requests } = await run('todos', steps);

  const reminded = requests.flatMap(({ text }, index) =>
    text.includes('[in_progress] Fix it') ? [index] : [],
  );
  expect(reminded).toEqual([4]);
  expect(requests.filter(({ text }) => text.includes('<system-reminder>'))).toHaveLength(1);
  expect(state.todos).toMatchObject([{ status: 'completed' }]);
});

test('an agent that repeats a failing call is told, then paused, and a message carries on', async () => {
  const missing = call('Read', { file_path: '/workspace/missing.txt' });
  const { id, state, requests } = await run('stuck', [...Array(6).fill(missing), say('Sorry.')]);
  expect(requests).toHaveLength(6);
  expect(requests[3].text).toContain('failed 3 times in a row');
  expect(state.status).toBe('error');
  expect(await eventsOf(id, 'turn.ended')).toMatchObject([{ error: { code: 'repeating' } }]);

  await api.send(id, 'try something else');
  expect((await api.untilIdle(id)).status).toBe('idle');
});

test('the agent hears when a person changes a file that it has read', async () => {
  const { id } = await run('shared file', [call('Read', readA), say('Read.'), say('Noted.')]);
  await api.request('PUT', `/sessions/${id}/file?path=src/a.txt`, Buffer.from('mine\n'));
  await api.request('PUT', `/sessions/${id}/file?path=unread.txt`, Buffer.from('mine\n'));
  await api.send(id, 'next');
  await api.untilIdle(id);
  const { text } = model.requestsFor('shared file')[2];
  expect(text).toContain('/workspace/src/a.txt');
  expect(text).not.toContain('unread.txt');
});

test('calls that cannot run get a result that names the cause', async () => {
  const { requests } = await run('bad calls', [
    call('Teleport')
      .call('Read', { limit: 7 })
      .call('Read', '{"file_path": "src/a')
      .call('Read', { file_path: '../etc/passwd' })
      .call('Bash', { command: 'ln -s /etc out' })
      .call('Write', { file_path: 'out/x', content: '' }),
    say('Done.'),
  ]);
  expect(requests[1].results.filter(({ isError }) => isError).map(({ text }) => text)).toEqual([
    expect.stringMatching(/no tool named Teleport.*Read/),
    expect.stringContaining('file_path: required'),
    expect.stringContaining('not a valid JSON object'),
    expect.stringContaining('/etc/passwd, which is outside the workspace'),
    expect.stringContaining('/etc/x, which is outside the workspace'),
  ]);
});

test('no call of a reply that was cut off runs, and the model is asked to go on', async () => {
  const cut = say('Writing.')
    .call('Bash', { command: 'touch ran' })
    .call('Write', '{"file_path": "b')
    .stop('max_tokens');
  const { id, state, requests } = await run('cut off', [cut, say('Done.')]);
  expect(state.status).toBe('idle');
  expect(requests[1].text).toContain('cut off');
  expect(await eventsOf(id, 'tool.started')).toEqual([]);
});

test.each([
  ['stop_sequence', 1, undefined],
  ['a_future_reason', 1, undefined],
  ['refusal', 1, 'refused'],
  ['max_tokens', 4, 'unfinished_replies'],
  ['schema_enforcement_failed', 4, 'unfinished_replies'],
  ['pause_turn', 10, 'unfinished_replies'],
])(
  'the stop reason %s ends the turn after %i replies, and the session goes on',
  async (reason, count, code) => {
    const steps = [...Array(count).fill(think('Hm.').say('Some text.').stop(reason)), say('Fine.')];
    const { id, requests } = await run(`reason ${reason}`, steps);
    expect(requests).toHaveLength(count);
    expect((await eventsOf(id, 'turn.ended'))[0].error?.code).toBe(code);
    await api.send(id, 'again');
    expect((await api.untilIdle(id)).status).toBe('idle');
  },
);

test('thinking that the API rejects is dropped for good, once', async () => {
  const rejected = httpError(400, {
    message: 'messages.1.content.0: The block is bound to a different conversation',
  });
  const steps = [think('Old.').call('Read', readA), rejected, call('Read', readA), rejected];
  const { id, state, requests } = await run('rebound', steps);
  expect(requests.map(({ body }) => JSON.stringify(body.messages).includes('Old.'))).toEqual([
    false,
    true,
    false,
    false,
  ]);
  expect(await eventsOf(id, 'history.reset')).toHaveLength(1);
  expect(state.status).toBe('error');
});

test('messages that are empty, too large or malformed are refused by name', async () => {
  const id = await api.createSession(projectId);
  const answer = async (body) => {
    const response = await api.request('POST', `/sessions/${id}/messages`, body);
    return `${response.status} ${(await response.json()).error.message}`;
  };
  expect(await answer({ text: ' \n' })).toMatch(/^400 .*needs some text/);
  expect(await answer({ text: 'é'.repeat(600_000) })).toMatch(/^413 .*1 MB/);
  expect(await answer('{"text": ')).toMatch(/^400 .*JSON/);
  expect(await api.events(id)).toEqual([]);
});

test('deleting a session in the middle of a turn ends its request and its sockets', async () => {
  const id = await begin('doomed', [say('Working').hang()]);
  const socket = await api.stream(id);
  const request = await until('the request', () => model.requestsFor('doomed')[0]);
  expect((await api.request('DELETE', `/sessions/${id}`)).status).toBe(204);
  await request.closed;
  expect(await socket.closed).toBe(4404);
  expect((await api.request('GET', `/sessions/${id}`)).status).toBe(404);
});
