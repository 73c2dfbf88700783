import { afterEach, beforeEach, expect, test } from 'vitest';
import { call, hang, httpError, newGate, say, startScriptedModel, think } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { until } from '@/e2e/support/until';
import { openDatabase } from '@/server/db/database';
import { findSession, insertSession } from '@/server/db/sessions';
import { SessionLog } from '@/server/log/session-log';

let model;
let berth;

beforeEach(async () => {
  model = await startScriptedModel();
});
afterEach(async () => {
  await berth?.dispose();
  await model.close();
  model.assertClean();
});

async function start(backend = 'bubblewrap', env = {}) {
  berth = await startBerth({ model, backend, env });
  const { api } = berth;
  return { api, id: await api.createSession(await api.createProject({ 'a.txt': 'alpha\n' })) };
}

const ofType = (events, wanted) => events.filter(({ type }) => type === wanted);

test.each(['bubblewrap', 'docker'])(
  'on %s, kill -9 during a command loses no message and runs nothing twice',
  async (backend) => {
    const { api, id } = await start(backend);
    model.script([
      think('Go.')
        .call('Bash', { command: 'echo ran >> runs; echo begun; sleep 600' })
        .call('Bash', { command: 'echo next >> runs' }),
      call('Bash', {
        command: 'while pgrep -fx "sleep 600" > /dev/null; do sleep 0.1; done; cat runs',
        timeout: 30_000,
      }),
      say('Done.'),
    ]);
    const socket = await api.stream(id);
    await api.send(id, 'first');
    await socket.frame('tool.output');
    await api.send(id, 'second', 'second');
    await berth.kill();
    await berth.restart();
    await api.send(id, 'second', 'second');

    expect((await api.untilIdle(id)).status).toBe('idle');
    const [, resumed, last] = model.requests;
    expect(resumed.results.map(({ text }) => text)).toEqual([
      expect.stringContaining('outcome is unknown'),
      expect.stringContaining('never started'),
    ]);
    expect(resumed.text).toBe('second');
    expect(last.results).toMatchObject([{ isError: false, text: expect.stringMatching(/^ran\s*$/) }]);
    expect(ofType(await api.events(id), 'message.delivered').map(({ text }) => text)).toEqual([
      'first',
      'second',
    ]);
  },
);

test('a git that died with the sandbox leaves no lock in the way of the next', async () => {
  const { api, id } = await start();
  const editor = `sh -c 'echo begun; sleep 600' --`;
  model.script([
    call('Bash', { command: `echo beta > a.txt; GIT_EDITOR="${editor}" git commit --all` }),
    call('Bash', { command: 'git commit --all --quiet --message Beta && git log -1 --format=%s' }),
    say('Done.'),
  ]);
  const socket = await api.stream(id);
  await api.send(id, 'Commit.');
  await socket.frame('tool.output');
  await berth.kill();
  await berth.restart();
  await api.untilIdle(id);
  expect(model.requests.at(-1).results).toMatchObject([{ text: expect.stringMatching(/^Beta\s*$/) }]);
});

test('a log cut after any event recovers into a valid request, with each message once', async () => {
  const { api, id } = await start();
  const read = { file_path: 'a.txt' };
  const todos = [{ content: 'Edit', status: 'in_progress' }];
  model.script([
    think('Plan.')
      .say('Looking.')
      .call('TodoWrite', { todos })
      .call('Read', read)
      .call('Grep', { pattern: 'a' }),
    httpError(529, { headers: { 'retry-after': '0' } }),
    async () => {
      await api.send(id, 'message two');
      return think('Edit.')
        .call('Edit', { ...read, old_string: 'alpha', new_string: 'beta' })
        .call('Nothing');
    },
    think('Long.').say('Half').call('Write', '{"file_').stop('max_tokens'),
    say('Pausing.').stop('pause_turn'),
    call('Bash', { command: 'echo begun; sleep 600' }).call('Read', read),
    say('No.').stop('refusal'),
    think('End.').say('Done.'),
  ]);
  const socket = await api.stream(id);
  await api.send(id, 'message one');
  await socket.frame('tool.output');
  await api.interrupt(id);
  for (const text of ['message three', 'message four']) {
    await api.send(id, text);
    await api.untilIdle(id);
  }
  const events = await api.events(id);
  expect(events.length).toBeGreaterThan(35);
  await berth.kill();

  const database = openDatabase(berth.dataDir);
  const cuts = events.map(({ seq }) => {
    const copy = { id: `cut-${seq}`, sandboxId: `cut-${seq}`, status: 'idle', checkedOut: false };
    const row = insertSession(database, { ...findSession(database, id), ...copy });
    const payloads = events
      .slice(0, seq)
      .map(({ seq: _s, version: _v, at: _a, agentId: _i, userId: _u, ...payload }) => payload);
    new SessionLog(database, row).append('main', payloads);
    return { id: row.id, kept: events.slice(0, seq) };
  });
  database.$client.close();
  model.otherwise(think('Again.').say('Recovered.'));
  await berth.restart();

  for (const cut of cuts) {
    await api.untilIdle(cut.id);
    await api.send(cut.id, `after ${cut.id}`);
    expect((await api.untilIdle(cut.id)).status, cut.id).toBe('idle');
    const request = model.requests.find(({ text }) => text.split('\n').includes(`after ${cut.id}`));
    const sent = JSON.stringify(request.body.messages).match(/message \w+/g);
    expect(sent, cut.id).toEqual(ofType(cut.kept, 'message.queued').map(({ text }) => text));
    expect(ofType(await api.events(cut.id), 'tool.started'), cut.id).toHaveLength(
      ofType(cut.kept, 'tool.started').length,
    );
  }
}, 180_000);

test('a turn is given up after three crashes without a completed step, and the next message carries on', async () => {
  const { api, id } = await start();
  model.script([hang(), hang(), hang(), say('Back.')]);
  await api.send(id, 'fragile');
  for (const count of [1, 2, 3]) {
    await until('the request', () => model.requests.length === count);
    await berth.kill();
    await berth.restart();
  }
  expect((await api.untilIdle(id)).status).toBe('error');
  expect((await api.events(id)).at(-1)).toMatchObject({ type: 'turn.ended', error: { code: 'crashed' } });
  await api.send(id, 'again');
  expect((await api.untilIdle(id)).status).toBe('idle');
});

test('after a restart the agent still has its history, working directory, read files, todos and cost', async () => {
  const { api, id } = await start();
  const todos = [{ content: 'Edit', status: 'pending' }];
  model.script([
    think('Look.')
      .call('Read', { file_path: 'a.txt' })
      .call('Bash', { command: 'mkdir sub && cd sub' })
      .call('TodoWrite', { todos }),
    say('Ready.'),
    call('Edit', { file_path: '../a.txt', old_string: 'alpha', new_string: 'beta' }),
    say('Done.'),
  ]);
  await api.send(id, 'before');
  const before = await api.untilIdle(id);
  await berth.restart();

  const { usage, sandbox: _, ...rest } = await api.session(id);
  expect(before).toMatchObject({
    ...rest,
    todos,
    usage: { ...usage, costUsd: expect.closeTo(usage.costUsd, 9) },
  });
  await api.send(id, 'after');
  await api.untilIdle(id);
  expect(await api.readFile(id, 'a.txt')).toBe('beta\n');
  expect(model.requests[2].usage.cache_read_input_tokens).toBeGreaterThan(0);
});

test('SIGTERM lets commands and replies finish, starts no others, and waits for no person', async () => {
  const { api, id } = await start('bubblewrap', { BERTH_DRAIN_SECONDS: '600' });
  const { projectId } = await api.session(id);
  const [talking, asking] = [
    await api.createSession(projectId),
    await api.createSession(projectId, { mode: 'default' }),
  ];
  const gate = newGate();
  model.script('delegate', [call('Agent', { description: 'Work', prompt: 'Run them.' }), say('Done.')]);
  model.script('Run them.', [
    call('Bash', { command: 'echo begun; sleep 1.5; echo whole' }).call('Bash', { command: 'echo next' }),
    say('Ran.'),
  ]);
  model.script('talk', [say('First half,').wait(gate).say('second half.')]);
  model.script('ask me', [call('Bash', { command: 'touch b.txt' })]);
  await api.send(talking, 'talk');
  await api.send(asking, 'ask me');
  const { pending } = await api.untilIdle(asking);
  await gate.reached;
  const socket = await api.stream(id);
  await api.send(id, 'delegate');
  await socket.frame('tool.output');

  const stopping = berth.stop();
  await until('the drain', () => berth.output.includes('Berth is stopping'));
  await socket.frame('tool.finished');
  gate.open();
  await stopping;
  expect(await socket.closed).toBe(1012);
  expect(model.requests).toHaveLength(4);

  await berth.restart({ BERTH_DRAIN_SECONDS: '1' });
  expect((await api.untilIdle(id)).status).toBe('idle');
  expect(model.requestsFor('Run them.')[1].results.map(({ text }) => text)).toEqual([
    'begun\nwhole',
    expect.stringContaining('never started'),
  ]);
  expect((await api.untilIdle(talking)).status).toBe('idle');
  expect(model.requestsFor('talk')).toHaveLength(1);
  expect((await api.session(asking)).pending).toEqual(pending);

  // A reply that never ends holds it up only until the limit.
  model.script('talk', [hang()]);
  await api.send(talking, 'more');
  await until('the request', () => model.requestsFor('talk').length === 2);
  await berth.stop();
});

test('a second server refuses a data folder or a port that is in use', async () => {
  await start();
  await expect(startBerth({ env: { BERTH_DATA_DIR: berth.dataDir } })).rejects.toThrow(
    'Another Berth is using it',
  );
  await expect(startBerth({ env: { PORT: new URL(berth.url).port } })).rejects.toThrow('set PORT');
});
