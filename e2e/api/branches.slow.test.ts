// Chosen and existing branches, pull requests that are carried on, and updates by rebase.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { rewindable } from '@/e2e/support/checkpoints';
import { startGitea } from '@/e2e/support/gitea';
import { addPerson } from '@/e2e/support/people';
import { ask, publishingSession } from '@/e2e/support/publishing-session.mjs';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { scriptTeam, tasksOf } from '@/e2e/support/team';
import { until } from '@/e2e/support/until';

const { model, berth, api } = await sharedBerth();
let gitea;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea?.close());

const lines = (first = 'first', last = 'last') => `${first}\n${'middle\n'.repeat(8)}${last}\n`;
const REBASE = { how: 'rebase' };

async function addProject() {
  const remote = createRepository(berth.folder, { 'shared.txt': lines(), 'logo.bin': '\0base' });
  const { id } = await ask(api, 'POST', '/projects', { name: 'app', gitUrl: remote.path });
  return {
    id,
    remote,
    create: (fields = {}) => ask(api, 'POST', '/sessions', { projectId: id, ...fields }),
    open: (fields = {}) => open(id, fields),
    /** Subjects, oldest first. */
    history: (branch) => remote.git('log', '--reverse', '--format=%s', `main..${branch}`).split('\n'),
    proposed: (branch) => remote.git('diff', '--name-only', `main...${branch}`).split('\n'),
    colleagueOn(branch, subject, files) {
      remote.git('checkout', '--quiet', ...(remote.git('branch', '--list', branch) ? [] : ['-b']), branch);
      remote.commit(subject, files);
      remote.git('checkout', '--quiet', 'main');
    },
  };
}

async function open(projectId, fields) {
  const session = await publishingSession(model, api, projectId, fields);
  return { ...session, ...rewindable(api, model, session.id), write: session.write };
}

test('a bad name, a clash and the default branch are refused by their cause, and leave no session', async () => {
  const { id, remote, create } = await addProject();
  remote.git('branch', 'fix/login');
  remote.git('tag', 'v1');
  remote.git('branch', 'pages', remote.git('commit-tree', '-m', 'Pages', 'HEAD^{tree}'));
  const causes = [
    [{ branch: ' main ' }, 'main is the default branch'],
    [{ branch: 'Main' }, 'has the branch "main"'],
    [{ branch: 'refs/heads/main' }, 'without a prefix'],
    [{ branch: 'my work' }, 'cannot contain spaces'],
    [{ branch: '' }, 'cannot be empty'],
    [{ branch: 'fix' }, 'has the branch "fix/login"'],
    [{ branch: 'v1' }, 'is a tag'],
    [{ branch: 'fix/login', ref: 'v1' }, 'the branch that it goes into'],
    [{ branch: 'pages' }, 'shares no history with main'],
  ];
  for (const [fields, cause] of causes)
    expect(await create(fields)).toMatchObject({ status: 400, message: expect.stringContaining(cause) });
  expect(await create({ pullRequest: 1 })).toMatchObject({ code: 'no_forge' });
  expect((await ask(api, 'GET', `/sessions?projectId=${id}`)).sessions).toEqual([]);

  // Its host would make the first branch that it gets the default.
  remote.git('init', '--quiet', '--bare', 'empty.git');
  const empty = await ask(api, 'POST', '/projects', { name: 'empty', gitUrl: `${remote.path}/empty.git` });
  expect((await create({ projectId: empty.id, branch: 'work' })).message).toContain('no default branch yet');
});

test("a project's pattern names sessions and forks, and some files are committed alone", async () => {
  const project = await addProject();
  const setPattern = (pattern) => ask(api, 'PUT', `/projects/${project.id}/branch-pattern`, { pattern });
  expect((await setPattern('{name}/x')).message).toContain('The pattern has "{name}"');
  await setPattern("设计/$work's-{date}");
  const session = await project.open();
  expect(session.branch).toMatch(/^设计\/\$work's-\d{4}-\d\d-\d\d$/);

  await session.run(
    "echo a >'*.txt'; echo b >staged.txt; git add staged.txt; echo c >other.txt; git mv logo.bin moved.bin",
  );
  const commit = (paths) => session.post('/publish/commit', { message: 'Some', paths });
  for (const path of ['shared.txt', 'absent', '../outside'])
    expect(await commit(['other.txt', path])).toMatchObject({
      status: 409,
      message: expect.stringContaining(path),
    });
  const { files } = await commit(['*.txt', 'logo.bin', 'moved.bin']);
  expect(files.map(({ path }) => path)).toEqual(['staged.txt', 'other.txt']);
  await session.post('/publish/push');
  expect(project.proposed(session.branch)).toEqual(['*.txt', 'moved.bin']);
  expect((await session.download('patch')).status).toBe(200);

  const fork = await session.post('/forks', { checkpointId: await session.mark() });
  expect(fork.branch).toBe(`${session.branch}-${fork.id.slice(0, 8)}`);

  project.remote.git('symbolic-ref', 'HEAD', `refs/heads/${session.branch}`);
  await ask(api, 'PATCH', `/projects/${project.id}`, { defaultBranch: session.branch });
  const { obstacles, pushedCommit } = await session.commit({});
  expect(obstacles).toMatchObject([{ code: 'default_branch' }]);
  expect(await session.post('/publish/push')).toMatchObject({ status: 409, code: 'default_branch' });
  expect(project.remote.git('rev-parse', session.branch)).toBe(pushedCommit);
});

test("two sessions carry on a colleague's branch, and no rewind, fork, archive or deletion loses anybody's work", async () => {
  const project = await addProject();
  const { remote } = project;
  project.colleagueOn('feature', 'Begun', { 'begun.txt': 'begun\n' });
  remote.commit('Base', { 'base.txt': 'base\n' });
  const first = await project.open({ branch: 'feature' });
  const second = await project.open({ branch: 'feature', ref: 'feature' });
  expect(await second.notices()).toContain('Another session pushes to feature too');
  const tip = remote.git('rev-parse', 'feature');
  expect(await first.state()).toMatchObject({
    base: 'main',
    head: tip,
    checkedOut: 'feature',
    unpushed: 0,
    behindBase: 1,
  });
  const before = await first.mark();
  expect(await first.changed('session')).toEqual([]);

  await first.commit({ 'first.txt': 'first\n' });
  await second.commit({ 'second.txt': 'second\n' });
  await second.post('/publish/push');
  expect(await first.post('/publish/push')).toMatchObject({ code: 'branch_moved' });
  await first.post('/publish/update', { from: 'branch' });
  await first.post('/publish/update');
  expect(await first.changed('session')).toEqual(['first.txt']);
  await first.rewind(before);
  await first.commit({});
  await first.post('/publish/push');
  expect(project.proposed('feature')).toEqual(['begun.txt', 'second.txt']);

  const fork = rewindable(api, model, (await first.post('/forks', { checkpointId: before })).id);
  expect([await fork.read('begun.txt'), await fork.changed('session')]).toEqual(['begun\n', []]);

  await second.post('/archive');
  remote.git('branch', '--delete', '--force', 'feature');
  await second.post('/restore');
  expect(await second.state('?fetch=true')).toMatchObject({ pushedCommit: null, unpushed: 2 });
  await second.post('/publish/push');
  expect(project.history('feature')).toEqual(['Begun', 'Work']);
});

test("without a forge, a developer overwrites no branch of others', and nobody pushes to the remote's default", async () => {
  const project = await addProject();
  const { id: projectId, remote } = project;
  project.colleagueOn('develop', 'Begun', { 'begun.txt': 'begun\n' });
  await ask(api, 'PATCH', `/projects/${projectId}`, { defaultBranch: 'develop' });
  const developer = await addPerson(api, { projectId });
  const session = await publishingSession(model, developer.api, projectId, { branch: 'main' });
  await session.commit({ 'a.txt': 'a\n' });
  expect(await session.post('/publish/push')).toMatchObject({ code: 'default_branch' });

  remote.git('checkout', '--quiet', 'develop');
  const replacing = remote.git('rev-parse', 'main');
  expect(await session.post('/publish/push', { replacing })).toMatchObject({ code: 'protected_branch' });
  expect(await session.post('/publish/push')).toMatchObject({ unpushed: 0 });
});

test("a rebase settles conflicts once, and its push never drops a colleague's commit", async () => {
  const project = await addProject();
  const { remote } = project;
  project.colleagueOn('feature', 'Begun', { 'begun.txt': 'begun\n' });
  const session = await project.open({ branch: 'feature' });
  const before = await session.mark();
  await session.commit({ 'shared.txt': lines('ours'), 'logo.bin': '\0ours' }, 'Clash\n\nWith a body.');
  const { head } = await session.commit({ 'shared.txt': lines('ours', 'later') }, 'Later');
  await session.post('/publish/push');
  remote.commit('Base', { 'shared.txt': lines('theirs'), 'logo.bin': '\0theirs', 'base.txt': 'base\n' });

  expect(await session.post('/publish/update', REBASE)).toMatchObject({
    rebasing: 'base',
    conflicts: { length: 2 },
  });
  const abandoned = await session.post('/publish/update/abandon');
  expect([abandoned.head, abandoned.rebasing, abandoned.uncommitted]).toEqual([head, undefined, 0]);
  await session.post('/publish/update', REBASE);
  expect(await session.post('/publish/commit')).toMatchObject({ code: 'conflicts' });
  await session.post('/publish/update/decide', { path: 'logo.bin', keep: 'theirs' });
  await session.write('shared.txt', lines('both', 'later'));
  expect(await session.post('/publish/commit')).toMatchObject({
    overwrites: true,
    behindBranch: 0,
    totalCommits: 3,
    uncommitted: 0,
  });

  project.colleagueOn('feature', 'Meanwhile', { 'meanwhile.txt': 'meanwhile\n' });
  expect(await session.post('/publish/push')).toMatchObject({ code: 'branch_moved' });
  expect(await session.post('/publish/update', { from: 'branch' })).toMatchObject({
    conflicts: [],
    overwrites: true,
  });
  expect(await session.post('/publish/push')).toMatchObject({ unpushed: 0, overwrites: false });
  expect(project.history('feature')).toEqual(['Begun', 'Clash', 'Later', 'Meanwhile']);
  expect(remote.git('rev-parse', 'feature~4')).toBe(remote.git('rev-parse', 'main'));
  expect(remote.git('show', 'feature~2:shared.txt')).toBe(lines('both').trim());
  const factsOf = (commit) => remote.git('log', '-1', '--format=%an %ae %at %B', commit);
  expect(factsOf('feature~2')).toBe(factsOf(`${head}~`));

  expect(await session.changed('session')).toEqual(['shared.txt']);
  await session.rewind(before);
  await session.commit({});
  await session.post('/publish/push');
  expect(project.proposed('feature')).toEqual(['begun.txt', 'meanwhile.txt']);
});

test('a rebase that was handed over or killed can be finished, and one that would hide dropped commits is refused', async () => {
  const project = await addProject();
  const { remote } = project;
  const session = await project.open();
  await session.commit({ 'shared.txt': lines('ours') });
  remote.commit('Base', { 'shared.txt': lines('theirs') });
  await session.post('/publish/update', REBASE);
  // The next git that moves the branch hangs with it locked.
  const hook = '.git/hooks/reference-transaction';
  const hang = `grep -q ${session.branch} && [ ! -e .git/reached ] && touch .git/reached && sleep 300; true`;
  const command = `echo both >shared.txt; echo fix >fix.txt; git add .; git commit -q --no-edit
    mkdir -p .git/hooks; printf '#!/bin/sh\\n%s\\n' '${hang}' >${hook}; chmod +x ${hook}`;
  model.script('conflicts of the open merge', [call('Bash', { command }), say('Merged.')]);
  await session.post('/publish/update/hand-over');
  await api.untilIdle(session.id);
  const { head, rebasing } = await session.state();
  expect(rebasing).toBe('base');

  const cut = Promise.allSettled([session.post('/publish/update', REBASE)]);
  await until(
    'git to get there',
    async () => (await api.request('GET', `/sessions/${session.id}/file?path=.git/reached`)).ok,
  );
  await berth.kill();
  await cut;
  await berth.restart();
  await until('the repair', async () => (await session.notices()).includes('rebase stopped at its merge'));
  expect(await session.state()).toMatchObject({ head, rebasing, uncommitted: 0 });
  await session.post('/publish/update', REBASE);
  await session.post('/publish/push');
  expect(project.history(session.branch)).toEqual(['Work', 'Keep what was changed in merges']);
  expect(project.proposed(session.branch)).toEqual(['fix.txt', 'shared.txt']);

  remote.git('commit', '--quiet', '--amend', '--message', 'Reworded');
  expect(await session.post('/publish/update', REBASE)).toMatchObject({ code: 'base_rewritten' });
});

test('a push that the remote took just before a kill still gets its proof', async () => {
  const { id, remote, open: start } = await addProject();
  await ask(api, 'PUT', `/projects/${id}/setup`, { checks: [{ name: 'there', command: 'test -f a.txt' }] });
  const session = await start();
  const { head } = await session.commit({ 'a.txt': 'a\n' });
  const inGit = (name) => join(remote.path, '.git', name);
  const hold = '#!/bin/sh\ntouch reached; while [ -e reached ] && [ ! -e go ]; do sleep 0.05; done';
  writeFileSync(inGit('hooks/post-receive'), hold, { mode: 0o755 });
  const cut = Promise.allSettled([session.post('/publish/push')]);
  await until('the remote to take it', () => existsSync(inGit('reached')));
  await berth.kill();
  writeFileSync(inGit('go'), '');
  await cut;
  await berth.restart();
  expect(await until('a proof', async () => (await session.ask('GET', '/proofs')).proofs[0])).toMatchObject({
    commit: head,
  });
});

test("on Gitea, an open pull request is carried on with its base, and a new one gets the repository's template", async () => {
  const [ada, stranger] = [await gitea.createUser(), await gitea.createUser()];
  const template = '\uFEFF---\r\nname: Change\r\n---\r\n## Why\r\n';
  const repository = await ada.createRepository(
    { '.gitea/PULL_REQUEST_TEMPLATE.md': template },
    { isPrivate: false },
  );
  await repository.commit({ 'release.txt': 'release\n' }, { branch: 'release', from: 'main' });
  await repository.commit({ 'fix.txt': 'fix\n' }, { branch: 'fix', from: 'release' });
  const pullRequest = await repository.openPull('Fix', 'fix', { base: 'release' });
  await (await repository.as(stranger).fork()).commit(
    { 'x.txt': 'x\n' },
    { branch: 'outside', from: 'main' },
  );
  const fromFork = await repository.as(stranger).openPull('Outside', `${stranger.login}:outside`);
  const projectId = await repository.addToBerth(api);
  const create = (number) => ask(api, 'POST', '/sessions', { projectId, pullRequest: number });
  expect((await ask(api, 'GET', `/projects/${projectId}/open-pulls`)).pulls).toEqual([
    { number: pullRequest, title: 'Fix', branch: 'fix', base: 'release' },
  ]);
  expect(await create(fromFork)).toMatchObject({ status: 409, code: 'from_fork' });

  const carried = {
    branch: 'fix',
    base: 'release',
    pullRequest: { number: pullRequest },
    changes: [{ path: 'fix.txt' }],
  };
  expect(await (await open(projectId, { branch: 'fix' })).state()).toMatchObject(carried);
  const session = await open(projectId, { pullRequest });
  expect(await session.state()).toMatchObject(carried);
  const { head } = await session.commit({ 'fix.txt': 'better\n' });
  await session.post('/publish/push');
  await until('the pull request to move', async () => (await repository.pull(pullRequest)).head.sha === head);
  expect(await session.post('/publish/pull-request', { title: 'Again' })).toMatchObject(carried);

  const rule = { rule_name: 'release', enable_push: true };
  await repository.call('POST', '/branch_protections', rule);
  const onRelease = await open(projectId, { branch: 'release' });
  await onRelease.commit({ 'release.txt': 'unreviewed\n' });
  expect(await onRelease.post('/publish/push')).toMatchObject({ status: 409, code: 'protected_branch' });
  expect(await repository.readFile('release.txt', 'release')).toBe('release\n');

  await repository.setState(pullRequest, 'closed');
  expect(await create(pullRequest)).toMatchObject({ status: 409, code: 'pull_closed' });
  const again = await session.post('/publish/pull-request', { title: 'Again' });
  expect(await repository.pull(again.pullRequest.number)).toMatchObject({
    base: { ref: 'release' },
    body: expect.stringMatching(`^## Why\n\n[^]*Opened for .+/sessions/${session.id}`),
  });
});

test("a team's task that is open during a rebase is merged afterwards, and only the session's branch leaves", async () => {
  const project = await addProject();
  project.colleagueOn('feature', 'Begun', { 'begun.txt': 'begun\n' });
  const session = await project.open({ branch: 'feature', team: true });
  project.remote.commit('Base', { 'base.txt': 'base\n' });
  const lead = [
    call('TaskCreate', { subject: 'Task', description: 'Write it.' }),
    call('TaskUpdate', { taskId: '1', status: 'in_progress' }),
    call('Bash', { command: 'echo task >task.txt; git add .; git commit -qm Task' }),
  ];
  scriptTeam(model, { lead });
  await api.send(session.id, 'Go.');
  await api.untilIdle(session.id);
  expect(await session.post('/publish/update', REBASE)).toMatchObject({ overwrites: true });
  await session.post('/publish/push');

  lead.push(call('TaskUpdate', { taskId: '1', status: 'completed' }));
  await api.send(session.id, 'Finish.');
  await api.untilIdle(session.id);
  expect(await tasksOf(api, session.id)).toMatchObject([{ status: 'completed' }]);
  await session.post('/publish/update', REBASE);
  await session.post('/publish/push');
  expect(project.history('feature')).toEqual(['Begun', 'Task']);
  expect(project.proposed('feature')).toEqual(['begun.txt', 'task.txt']);
  expect(project.remote.git('branch', '--format=%(refname:short)')).toBe('feature\nmain');
});
