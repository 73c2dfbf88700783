// Checkpoints outlast what happens to the sandbox and to the server.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { rewindable } from '@/e2e/support/checkpoints';
import { noticesOf, playTurn } from '@/e2e/support/play-turn';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const FILES = { '.gitignore': '.env\n*.log\nbuild/\n', 'a.txt': 'alpha\n' };
/** Enough for a rewind or a fork to be caught in the middle. */
const MANY = 'mkdir many; for n in $(seq 1500); do echo $n > many/$n; done';

const { model, berth, api } = await sharedBerth();
let project;

beforeAll(async () => {
  project = await api.createProject(FILES);
});

const start = async (projectId = project, options = {}) =>
  rewindable(api, model, await api.createSession(projectId, options));
const latest = async (session) => (await session.checkpoints()).checkpoints.at(-1).id;
const storeOf = ({ id }) => join(berth.dataDir, 'checkpoints', `${id}.git`);

function query(sql, id) {
  const database = new Sqlite(join(berth.dataDir, 'berth.db'), { readonly: true });
  try {
    return database.prepare(sql).pluck().get(id);
  } finally {
    database.close();
  }
}
/** Until the test ends, the database refuses events of this type. */
function refuseEvents(type) {
  const change = (sql) => new Sqlite(join(berth.dataDir, 'berth.db')).exec(sql).close();
  change(`create trigger refuse before insert on events when new.type = '${type}'
    begin select raise(abort, 'refused'); end`);
  onTestFinished(() => void change('drop trigger refuse'));
}
const volumeOf = ({ id }) =>
  join(berth.dataDir, 'sandboxes', query('select sandbox_id from sessions where id = ?', id));
const untilCopied = ({ id }) =>
  until('the copies', () => query('select count(due) from turn_checkpoints where session_id = ?', id) === 0);

test('a rewind brings back a small ignored file after ~/.berth is deleted, and removes none but in Undo', async () => {
  const session = await start();
  await session.run('head -c 2000000 /dev/zero > large.log; mkdir build; echo 1 > build/out');
  await session.write({ '.env': 'KEY=1\n', 'notes.txt': 'mine\n' });
  await session.run('rm -rf ~/.berth; git clean -fdxq; echo new > new.log');
  expect(await session.changed('turn')).toEqual(['notes.txt']);

  const { undoId } = await session.rewind(await latest(session));
  expect(await session.run('cat .env notes.txt new.log; ls')).toBe(
    'KEY=1\nmine\nnew\na.txt\nnew.log\nnotes.txt',
  );
  await session.rewind(undoId);
  expect(await session.run('ls -A')).toBe('.git\n.gitignore\na.txt\nnew.log');
});

test.each([
  [
    'points it elsewhere',
    "git -c user.name=a -c user.email=a@b commit-tree -m '[]' $(git mktree </dev/null) | tee refs/checkpoints/*",
  ],
  ['empties its store', 'rm -rf objects/*'],
])("the server's copy of a checkpoint counts when a command %s", async (_what, damage) => {
  const session = await start();
  await session.write({ 'a.txt': 'mine\n' });
  await session.run(`echo spoilt > a.txt; (cd ~/.berth/checkpoints; ${damage})`);
  await session.rewind(await latest(session));
  expect(await session.read('a.txt')).toBe('mine\n');
});

test("a turn's end is listed apart, and a rewind to it keeps that turn", async () => {
  const session = await start();
  await session.run('echo one > a.txt');
  await session.write({ 'a.txt': 'edited\n' });
  await session.run('echo two > a.txt');
  const { checkpoints, turnEnds } = await session.checkpoints();
  expect([checkpoints.length, turnEnds.length]).toEqual([2, 2]);

  await session.rewind(turnEnds[0].id, 'both');
  expect(await session.read('a.txt')).toBe('one\n');
  await session.run('true');
  expect(model.requests.at(-1).body.messages.length).toBe(7);
  const after = await session.checkpoints();
  expect(after.turnEnds.map(({ rewound }) => rewound)).toEqual([false, true, false]);
});

test('the server stores what changed, refuses what fails its checks, and deletes all with the session', async () => {
  const session = await start();
  await session.run('echo one > a.txt');
  await session.run('true');
  await untilCopied(session);
  const env = { PATH: process.env.PATH, GIT_DIR: storeOf(session) };
  // Two commits, their one tree of their own, and one file.
  expect(execFileSync('git', ['count-objects', '-v'], { env, encoding: 'utf8' })).toContain('in-pack: 4\n');

  await session.run(String.raw`printf '[submodule "x"]\npath = x\nurl = -option\n' > .gitmodules`);
  await untilCopied(session);
  expect(await noticesOf(api, session.id)).toContainEqual(
    expect.stringMatching(/could not be copied.*gitmodulesUrl/),
  );
  expect(
    readdirSync(join(storeOf(session), 'objects/pack')).filter((name) => name.startsWith('tmp')),
  ).toEqual([]);

  await api.request('DELETE', `/sessions/${session.id}`);
  expect(existsSync(storeOf(session))).toBe(false);
});

test('a copy that a killed server owed is made, and a lost volume comes back from it with its commits', async () => {
  const session = await start();
  await session.run(`echo beta > a.txt; git commit -qam Unpushed; echo KEY=1 > .env; ${MANY}`);
  await berth.kill();
  await berth.restart();
  await untilCopied(session);
  await berth.kill();
  rmSync(volumeOf(session), { recursive: true });
  await berth.restart();

  expect(await session.read('many/1500')).toBe('1500\n');
  expect(await noticesOf(api, session.id)).toContainEqual(
    expect.stringContaining('from the last checkpoint'),
  );
  expect(await session.run('git log -1 --format=%s; git status --porcelain; cat .env')).toBe(
    'Unpushed\n?? many/\nKEY=1',
  );
});

test('a rewind that a kill interrupts is undone, a fork is finished, and a save during a rewind is kept', async () => {
  const session = await start();
  await session.run(MANY);
  const [before, after] = [await latest(session), await session.mark()];
  const count = (each) => each.run('ls many | wc -l; ls -A');
  const whole = await count(session);
  const aside = join(volumeOf(session), 'workspace/.berth-rewind/old');
  const halfWay = () => until('files to move', () => existsSync(aside) && readdirSync(aside).length > 0);

  const cut = session.rewind(before, 'both').catch(() => 'cut');
  await halfWay();
  await berth.kill();
  expect(await cut).toBe('cut');
  await berth.restart();
  expect(await count(session)).toBe(whole);
  expect(await noticesOf(api, session.id)).toEqual([expect.stringContaining('rewind was undone')]);

  const forking = session.ask('POST', '/forks', { checkpointId: after }).catch(() => 'cut');
  const forkId = await until('the fork', () =>
    query('select session_id from intents where kind = ?', 'fork'),
  );
  await berth.kill();
  expect(await forking).toBe('cut');
  await berth.restart();
  const fork = rewindable(api, model, forkId);
  await until('the repair', async () =>
    (await noticesOf(api, forkId)).some((text) => text.includes('fork was finished')),
  );
  expect(await fork.changed('session')).toHaveLength(1500);

  const rewinding = session.rewind(before);
  await halfWay();
  await session.write({ 'many/1500': 'saved\n' });
  expect(await rewinding).toMatchObject({ status: 200, files: 1500 });
  expect(await session.read('many/1500')).toBe('saved\n');
});

test('a rewind to the first message keeps what the set-up made, and not what the agent wrote meanwhile', async () => {
  const slow = await api.createProject(FILES);
  const command = 'until [ -e agent.txt ]; do sleep 0.05; done; echo made > made.txt; echo locked >> a.txt';
  await api.request('PUT', `/projects/${slow}/setup`, { command });
  const session = await start(slow);
  await playTurn(model, api, session.id, [
    call('Bash', { command: 'ls; cat a.txt' }),
    call('Write', { file_path: 'agent.txt', content: 'agent' }),
    call('Bash', { command: 'rm made.txt; touch command.txt' }),
  ]);
  await session.rewind(await latest(session));
  expect(
    await Promise.all(['made.txt', 'a.txt', 'agent.txt', 'command.txt'].map((path) => session.read(path))),
  ).toEqual(['made\n', 'alpha\nlocked\n', undefined, undefined]);
});

test('files are not rewound while the set-up runs, and keep what it made after a rewind of the conversation', async () => {
  const slow = await api.createProject(FILES);
  const command = 'echo made > made.txt; until [ -e go.log ]; do sleep 0.05; done';
  await api.request('PUT', `/projects/${slow}/setup`, {
    command: `until [ -e agent.txt ]; do sleep 0.05; done; ${command}`,
  });
  const session = await start(slow);
  await playTurn(model, api, session.id, [call('Write', { file_path: 'agent.txt', content: 'agent' })]);
  await until('the set-up', () => session.read('made.txt'));
  const first = await latest(session);
  expect(await session.rewind(first)).toMatchObject({ status: 409, error: { code: 'setup_running' } });
  expect(await session.rewind(first, 'conversation')).toMatchObject({ status: 200 });

  await session.write({ 'go.log': '' });
  await until('its end', async () => (await session.ask('GET', '/setup')).run.end);
  expect(await session.rewind(first)).toMatchObject({ status: 200 });
  expect([await session.read('made.txt'), await session.read('agent.txt')]).toEqual(['made\n', undefined]);
});

test('a rewind that cannot be recorded puts the files back', async () => {
  const session = await start();
  await session.run('echo changed > a.txt; echo new > new.txt');
  refuseEvents('session.rewound');
  expect(await session.rewind(await latest(session))).toMatchObject({ status: 500 });
  expect(await session.run('cat a.txt new.txt')).toBe('changed\nnew');
});

test('a fork whose log cannot be written leaves no session', async () => {
  const session = await start();
  const checkpointId = await session.mark();
  const count = () => query('select count(*) from sessions where project_id = ?', project);
  const before = count();
  refuseEvents('session.forked');
  expect(await session.ask('POST', '/forks', { checkpointId })).toMatchObject({ status: 500 });
  expect(count()).toBe(before);
});

test('checkpoints that a failed repair kept from being taken are neither offered nor taken later', async () => {
  const session = await start();
  await api.request('POST', `/sessions/${session.id}/archive`);
  writeFileSync(join(berth.dataDir, 'archives', `${session.id}.tar.gz`), 'damaged');
  await api.request('POST', `/sessions/${session.id}/restore`);
  await until('the restore to fail', async () => (await api.session(session.id)).sandbox.phase === 'failed');
  model.script([say('Hello.')]);
  await api.send(session.id, 'Hello.');
  await api.untilIdle(session.id);
  await untilCopied(session);
  expect(await session.checkpoints()).toMatchObject({
    checkpoints: [{ filesLost: expect.stringContaining('could not be unpacked') }],
    turnEnds: [],
  });
  await api.request('DELETE', `/sessions/${session.id}`);
});

test('a team rewinds its files, and neither its conversation nor into a fork', async () => {
  const session = await start(project, { team: true });
  await session.run('echo team > a.txt');
  const checkpointId = await latest(session);
  expect(await session.rewind(checkpointId, 'both')).toMatchObject({ error: { code: 'team_session' } });
  expect(await session.ask('POST', '/forks', { checkpointId })).toMatchObject({
    error: { code: 'team_session' },
  });
  expect(await session.rewind(checkpointId)).toMatchObject({ status: 200, files: 1 });
  expect(await session.run('cat a.txt')).toBe('alpha');
});

const untilEditsCopied = ({ id }) =>
  until('the edits', () => query('select count(*) from uncopied_edits where session_id = ?', id) === 0);

async function loseVolume(session) {
  await berth.kill();
  rmSync(volumeOf(session), { recursive: true });
  await berth.restart();
}

test('saves outlast a lost volume, also if the server was killed or stopped just after them', async () => {
  const session = await start();
  const then = {
    running: () => untilEditsCopied(session),
    killed: () =>
      berth
        .kill()
        .then(() => berth.restart())
        .then(() => untilEditsCopied(session)),
    stopped: () => berth.stop(),
  };
  for (const [text, step] of Object.entries(then)) {
    await session.write({ 'a.txt': text });
    await step();
    await loseVolume(session);
    expect(await session.read('a.txt')).toBe(text);
  }
  expect(await session.checkpoints()).toEqual({ checkpoints: [], turnEnds: [] });
  const env = { PATH: process.env.PATH, GIT_DIR: storeOf(session) };
  const kept = execFileSync('git', ['for-each-ref', 'refs/checkpoints'], { env, encoding: 'utf8' });
  expect(kept.trim().split('\n')).toHaveLength(2);
});

test('a sandbox does not stop for idleness before a save is copied', async () => {
  await berth.restart({ BERTH_SANDBOX_IDLE_SECONDS: '1' });
  onTestFinished(() => berth.restart({ BERTH_SANDBOX_IDLE_SECONDS: undefined }));
  const session = await start();
  await session.write({ 'a.txt': 'saved' });
  await until('it to stop', async () => (await api.session(session.id)).sandbox.phase === 'stopped');
  await loseVolume(session);
  expect(await session.read('a.txt')).toBe('saved');
});
