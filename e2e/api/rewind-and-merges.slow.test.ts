// A rewind, a fork and Changes, where other people's work has been merged into the workspace.
import { expect, test } from 'vitest';
import { rewindable } from '@/e2e/support/checkpoints';
import { noticesOf, playTurn } from '@/e2e/support/play-turn';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const lines = (first = 'first', last = 'last') => `${first}\n${'middle\n'.repeat(8)}${last}\n`;
const FILES = {
  '.gitattributes': '*.bat text eol=crlf\n',
  'shared.txt': lines(),
  'moved.txt': lines('top', 'bottom').replaceAll('middle', 'centre'),
  'run.bat': 'one\r\n',
  'logo.bin': '\0base',
};
const GIT_STATE =
  'git status --porcelain; git ls-files --stage; git rev-parse HEAD; cat .git/MERGE_{HEAD,MSG} shared.txt';

const { model, berth, api } = await sharedBerth();

async function start(setup) {
  const remote = createRepository(berth.folder, FILES);
  const project = await (await api.request('POST', '/projects', { name: 'app', gitUrl: remote.path })).json();
  if (setup) await api.request('PUT', `/projects/${project.id}/setup`, { command: setup });
  const session = rewindable(api, model, await api.createSession(project.id));
  const { branch } = await api.session(session.id);
  const step = async (path, body = {}) => {
    const answer = await session.ask('POST', path, body);
    expect(answer).toMatchObject({ status: 200 });
    return answer;
  };
  return {
    ...session,
    remote,
    update: (from = 'base') => step('/publish/update', { from }),
    push: () => step('/publish/push'),
    async commit(files = {}, message = 'Work') {
      await session.write(files);
      await step('/publish/commit', { message });
    },
    preview: async (id) => (await session.ask('GET', `/checkpoints/${id}`)).changes,
    fork: async (checkpointId) =>
      rewindable(api, model, (await session.ask('POST', '/forks', { checkpointId })).id),
    /** What a pull request would show. */
    proposed: () => remote.git('diff', '--name-only', `main...${branch}`).split('\n').filter(Boolean),
    colleagueOnBranch(files) {
      remote.git('checkout', '--quiet', branch);
      remote.commit('A suggestion', files);
      remote.git('checkout', '--quiet', 'main');
    },
  };
}

test("a rewind to before an update takes back the session's work alone, and the branch deletes nothing of colleagues'", async () => {
  const session = await start();
  const { remote } = session;
  await session.commit({
    'shared.txt': lines('mine'),
    'moved.txt': FILES['moved.txt'].replace('top', 'mine'),
  });
  const before = await session.mark();
  await session.commit({ 'later.txt': 'later\n', 'shared.txt': lines('later') });
  remote.git('mv', 'moved.txt', 'renamed.txt');
  remote.commit('Theirs', {
    'theirs.txt': 'theirs\n',
    'shared.txt': lines('first', 'theirs'),
    'run.bat': 'two\r\n',
  });
  await session.update();
  expect(await session.changed('turn')).toEqual(['later.txt', 'shared.txt']);
  expect(await session.changed('session')).toEqual(['later.txt', 'renamed.txt', 'shared.txt']);

  expect(await session.preview(before)).toMatchObject({
    files: [
      { path: 'later.txt', change: 'added' },
      { path: 'shared.txt', change: 'modified' },
    ],
    conflicts: [],
    keepsMerged: true,
  });
  const { undoId } = await session.rewind(before);
  expect(await session.read('shared.txt')).toBe(lines('mine', 'theirs'));
  expect(await session.read('run.bat')).toBe('two\r\n');
  await session.commit();
  await session.push();
  expect(session.proposed()).toEqual(['renamed.txt', 'shared.txt']);

  const fork = await session.fork(await session.mark());
  expect(model.requests.at(-2).text).toContain('merged since that point is still in the files');
  expect(await fork.changed('session')).toEqual(['renamed.txt', 'shared.txt']);
  expect(await fork.read('theirs.txt')).toBe('theirs\n');

  await session.rewind(undoId);
  expect(await session.read('shared.txt')).toBe(lines('later', 'theirs'));
});

test('a rewind to before an open merge closes it, and Undo opens it again exactly', async () => {
  const session = await start();
  await session.commit({ 'shared.txt': lines('mine'), 'logo.bin': '\0mine' });
  const before = await session.mark();
  session.remote.commit('Theirs', {
    'theirs.txt': 'theirs\n',
    'shared.txt': lines('theirs'),
    'logo.bin': '\0theirs',
  });
  expect(await session.update()).toMatchObject({ operation: 'merge' });
  for (const scope of ['session', 'turn', 'uncommitted'])
    expect(await session.changed(scope), scope).toEqual(['logo.bin', 'shared.txt']);
  const open = await session.run(GIT_STATE);
  const during = await session.mark();

  expect(await session.preview(before)).toMatchObject({ merge: 'closes', conflicts: [] });
  const { undoId } = await session.rewind(before);
  expect(await session.run('git status --porcelain; ls .git/MERGE_HEAD 2>/dev/null; echo clean')).toBe(
    'clean',
  );
  expect(await session.rewind(undoId)).toEqual({
    status: 200,
    undoId: expect.any(String),
    files: 2,
    conflicts: [],
  });
  expect(await session.run(GIT_STATE)).toBe(open);

  // Once the merge is committed it stays so, and what was undecided then must not pass for decided.
  await session.write({ 'shared.txt': lines('both'), 'logo.bin': '\0both' });
  await session.run('git commit -qam Merge');
  expect((await session.rewind(during)).conflicts).toEqual(['logo.bin', 'shared.txt']);
  expect(await session.read('logo.bin')).toBe('\0theirs');

  expect((await session.rewind(before)).conflicts).toEqual([]);
  expect([await session.read('shared.txt'), await session.read('logo.bin')]).toEqual([
    lines('both'),
    '\0both',
  ]);
});

test('where a checkpoint conflicts with merged work, both sides are kept and the person is told', async () => {
  const session = await start();
  await session.write({ 'shared.txt': lines('mine'), 'logo.bin': '\0mine' });
  const before = await session.mark();
  await session.run('git checkout -q .');
  session.remote.commit('Theirs', { 'shared.txt': lines('theirs'), 'logo.bin': '\0theirs' });
  await session.update();

  const conflicts = ['logo.bin', 'shared.txt'];
  expect(await session.preview(before)).toMatchObject({ conflicts });
  expect(await session.rewind(before)).toMatchObject({ conflicts });
  expect(await session.read('shared.txt')).toMatch(/^<{7} checkpoint\nmine\n={7}\ntheirs\n>{7} merged\n/);
  expect(await session.read('logo.bin')).toBe('\0theirs');
  expect(await noticesOf(api, session.id)).toEqual(expect.arrayContaining(conflicts));
  expect(await (await session.fork(before)).read('logo.bin')).toBe('\0mine');
});

test("what a colleague pushed to the session's branch stays, and the session's own pushed work goes back", async () => {
  const session = await start();
  const before = await session.mark();
  await session.commit({ 'own.txt': 'own\n' });
  await session.push();
  session.colleagueOnBranch({ 'theirs.txt': 'theirs\n' });
  await session.update('branch');
  expect([await session.changed('session'), await session.changed('turn')]).toEqual([
    ['own.txt'],
    ['own.txt'],
  ]);
  session.remote.commit('On the base', { 'base.txt': 'base\n' });
  await session.update();

  const fork = await session.fork(await session.mark());
  expect(await fork.changed('session')).toEqual(['own.txt']);
  expect([await fork.read('theirs.txt'), await fork.read('base.txt')]).toEqual(['theirs\n', 'base\n']);

  await session.rewind(before);
  await session.commit();
  await session.push();
  expect(session.proposed()).toEqual(['theirs.txt']);
});

test.each([
  { kind: 'refused', overwrites: false, status: 409 },
  { kind: 'forced', overwrites: true, status: 200 },
])(
  "a colleague's merged commit stays theirs after a $kind push to a tip that the workspace never had",
  async ({ overwrites, status }) => {
    const session = await start();
    await session.commit({ 'own.txt': 'own\n' });
    await session.push();
    const before = await session.mark();
    await session.commit({ 'later.txt': 'later\n' });
    session.colleagueOnBranch({ 'theirs.txt': 'theirs\n' });
    await session.update('branch');
    session.colleagueOnBranch({ 'unseen.txt': 'unseen\n' });
    const { pushedCommit } = await session.ask('GET', '/publish?fetch=true');
    const push = overwrites ? { replacing: pushedCommit } : {};
    expect(await session.ask('POST', '/publish/push', push)).toMatchObject({ status });

    expect(await session.changed('session')).toEqual(['later.txt', 'own.txt']);
    await session.rewind(before);
    expect([await session.read('theirs.txt'), await session.changed('session')]).toEqual([
      'theirs\n',
      ['own.txt'],
    ]);
  },
);

test("what a fork took over stays colleagues' work after its repository is rebuilt, and in a fork of it", async () => {
  const session = await start();
  await session.commit({ 'own.txt': 'own\n' });
  await session.push();
  session.colleagueOnBranch({ 'theirs.txt': 'theirs\n' });
  await session.update('branch');
  const fork = await session.fork(await session.mark());
  const checkpointId = await fork.mark();
  await fork.run('rm -rf .git');
  await fork.rewind(checkpointId);
  expect(await fork.changed('session')).toEqual(['own.txt']);

  const second = rewindable(api, model, (await fork.ask('POST', '/forks', { checkpointId })).id);
  expect([await second.changed('session'), await second.read('theirs.txt')]).toEqual([
    ['own.txt'],
    'theirs\n',
  ]);
});

test("colleagues' files that are committed although ignored are in a fork, and come back with a rewind", async () => {
  const session = await start();
  session.remote.commit('Theirs', { '.env.example': 'KEY=\n', 'dist/kept.js': 'kept\n' });
  session.remote.commit('Ignore', { '.gitignore': '.env*\ndist/\n' });
  await session.update();
  await session.write({ '.env.example': 'KEY=\nMINE=\n', 'dist/built.js': 'built\n' });
  const before = await session.mark();
  const fork = await session.fork(before);
  expect(await fork.run('git status --porcelain --ignored; cat .env.example')).toMatch(
    /^ ?M .env.example\nKEY=\nMINE=$/,
  );

  await session.run('rm -r dist');
  await session.rewind(before);
  expect(await session.read('dist/kept.js')).toBe('kept\n');
});

test("colleagues' work that was merged during the set-up stays in a rewind to the first message", async () => {
  const session = await start('until [ -e go ]; do sleep 0.05; done');
  await playTurn(model, api, session.id, []);
  await session.commit({ 'shared.txt': lines('mine') });
  session.remote.commit('Theirs', { 'shared.txt': lines('first', 'theirs') });
  await session.update();
  await session.write({ go: '' });
  await until('the set-up to end', async () =>
    (await api.events(session.id)).some(({ type }) => type === 'setup.ended'),
  );
  await session.rewind((await session.checkpoints()).checkpoints[0].id);
  expect(await session.read('shared.txt')).toBe(lines('first', 'theirs'));
});

test("an agent's own rebase keeps colleagues' work through a rewind, and its reset does not make that the session's", async () => {
  const session = await start();
  await session.commit({ 'own.txt': 'one\n' });
  const before = await session.mark();
  session.remote.commit('Theirs', { 'theirs.txt': 'theirs\n' });
  await session.update();
  const merged = await session.mark();
  await session.run('git reset -q --hard HEAD^');
  await session.rewind(merged);
  expect(await session.read('theirs.txt')).toBeUndefined();

  await session.run('git rebase -q origin/main; echo two > own.txt; git commit -qam Two');
  await session.rewind(before);
  expect([await session.read('own.txt'), await session.read('theirs.txt')]).toEqual(['one\n', 'theirs\n']);
});

test("a checkpoint in 0.1.0's form, which names no base, keeps colleagues' work too", async () => {
  const session = await start();
  await session.commit({ 'own.txt': 'one\n' });
  const before = await session.mark();
  await session.run(`echo two > own.txt; git commit -qam Two; ref=refs/checkpoints/${before}
    store() { git --git-dir ~/.berth/checkpoints -c user.name=a -c user.email=a@b "$@"; }
    store update-ref $ref $(store commit-tree -m '[]' $ref^{tree})`);
  session.remote.git(
    `--git-dir=${berth.dataDir}/checkpoints/${session.id}.git`,
    'update-ref',
    '-d',
    `refs/checkpoints/${before}`,
  );
  session.remote.commit('Theirs', { 'theirs.txt': 'theirs\n' });
  await session.update();
  await session.rewind(before);
  expect([await session.read('own.txt'), await session.read('theirs.txt')]).toEqual(['one\n', 'theirs\n']);
});

test('after rm -rf ~ /workspace, a rewind rebuilds the repository with its commits, though the base was force-pushed away', async () => {
  const session = await start();
  const { remote } = session;
  await session.commit({ 'own.txt': 'own\n' }, 'Unpushed');
  const before = await session.mark();
  remote.commit('Theirs', { 'theirs.txt': 'theirs\n' });
  await session.update();
  await session.write({ 'loose.txt': 'loose\n' });
  const history = await session.run('git log --format=%H; git status --porcelain');
  const tip = remote.git('rev-parse', 'HEAD');
  remote.git('reset', '--quiet', '--hard', 'HEAD^');
  remote.git('commit', '--quiet', '--amend', '--message', 'Rewritten');
  await session.ask('GET', '/publish?fetch=true');
  const { projectId } = await api.session(session.id);
  remote.git(`--git-dir=${berth.dataDir}/mirrors/${projectId}.git`, 'gc', '--quiet', '--prune=now');

  await session.run('rm -rf ~ /workspace');
  const wiped = (await session.checkpoints()).checkpoints.at(-1).id;
  expect((await session.preview(before)).files.map(({ path }) => path)).toContain('theirs.txt');
  expect(await session.rewind(wiped)).toMatchObject({ status: 200 });
  expect(await session.run('git log --format=%H; git status --porcelain')).toBe(history);
  expect(await session.changed('session')).toEqual(['loose.txt', 'own.txt']);

  remote.git('reset', '--quiet', '--hard', tip);
  await session.commit();
  await session.push();
  expect(session.proposed()).toEqual(['loose.txt', 'own.txt']);
});
