import { beforeAll, expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { startGitea } from '@/e2e/support/gitea';
import { addPerson } from '@/e2e/support/people';
import { ask } from '@/e2e/support/publishing-session.mjs';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { scriptTeam, senderOf, tasksOf } from '@/e2e/support/team';
import { until } from '@/e2e/support/until';

const { model, berth, api: admin } = await sharedBerth();
let owner, driver, reviewer, second;
beforeAll(async () => {
  [owner, driver, reviewer, second] = await Promise.all(
    ['Owner', 'Driver', 'Reviewer', 'Second'].map((name) => addPerson(admin, { name })),
  );
});

const FILES = { 'src/a.txt': 'a\n', 'docs/guide.md': 'guide\n', 'run.sh': 'true\n', '.gitignore': '*.log\n' };
const PLAN = '# Change src\n\nOnly that.';
const propose = (paths, plan = PLAN) => call('ExitPlanMode', { plan, paths });
const bash = (command) => call('Bash', { command });
const write = (path) => call('Write', { file_path: path, content: 'new\n' });
const outsideIn = ({ status, code, message }) => {
  expect({ status, code }, message).toEqual({ status: 409, code: 'outside_plan' });
  return message.split('\n').slice(1, -1);
};

async function join(projectId, planApprovals) {
  for (const { id } of [owner, driver, reviewer, second]) {
    const role = [owner.id, driver.id].includes(id) ? 'maintainer' : 'reviewer';
    await ask(admin, 'PUT', `/projects/${projectId}/members/${id}`, { role });
  }
  await ask(admin, 'PATCH', `/projects/${projectId}`, { planApprovals });
  return projectId;
}

function sessionAt(id) {
  const at = (path) => `/sessions/${id}${path}`;
  const post = (path, body = {}, { api } = owner) => ask(api, 'POST', at(path), body);
  const get = (path) => ask(owner.api, 'GET', at(path));
  /** Gives the requests that follow, until the session waits or rests. */
  const during = async (steps, act) => {
    const from = model.requests.length;
    model.script(steps);
    await act();
    await owner.api.untilIdle(id);
    return model.requests.slice(from);
  };
  const turn = (steps, text = 'Go.') => during(steps, () => owner.api.send(id, text));
  const review = async (person, decision = 'approve', comment) =>
    post('/plan/reviews', { version: (await get('/plan')).version, decision, comment }, person);
  return {
    id,
    post,
    get,
    during,
    turn,
    review,
    setMode: (mode) => ask(owner.api, 'PUT', at('/mode'), { mode }),
    async run(command) {
      const [, { results }] = await turn([bash(`set -e; ${command}`), say('Done.')]);
      expect(results[0].isError, results[0].text).toBe(false);
      return results[0].text;
    },
    push: () => post('/publish/push'),
    async publish() {
      await post('/publish/commit', { message: 'Work' });
      return post('/publish/push');
    },
  };
}

async function approved(paths, { required = 0, repository, projectId, plan, ...options } = {}) {
  repository ??= createRepository(berth.folder, FILES);
  projectId ??= (await ask(admin, 'POST', '/projects', { name: 'app', gitUrl: repository.path })).id;
  await join(projectId, required);
  const session = sessionAt(await owner.api.createSession(projectId, { mode: 'plan', ...options }));
  await session.turn([propose(paths, plan)]);
  await session.during([say('Ready.')], async () => {
    for (const person of [reviewer, second].slice(0, required || 1)) await session.review(person);
  });
  return { ...session, repository, projectId };
}

test('an agent hears of each stray change at once, and the push waits until they are reverted', async () => {
  const session = await approved(['src/**']);
  expect(model.requests.at(-1).text).toMatch(/covers only these paths[^]*\nsrc\/\*\*\n/);
  const [, ...requests] = await session.turn([
    write('src/b.txt'),
    write('notes.txt'),
    write('debug.log'),
    bash('echo more >> docs/guide.md; touch src/c.txt'),
    bash('ln -s ../run.sh src/link'),
    call('Read', { file_path: 'src/link' }),
    write('src/link'),
    say('Done.'),
  ]);
  const told = requests.map(({ results }) => /will be refused:\n(.*)\nRevert/s.exec(results[0].text)?.[1]);
  expect(told).toEqual([undefined, 'notes.txt', undefined, 'docs/guide.md', undefined, undefined, 'run.sh']);

  const strays = ['docs/guide.md', 'notes.txt', 'run.sh'];
  const { files } = await session.get('/plan/changes');
  expect(files.flatMap(({ path, outside }) => (outside ? path : []))).toEqual(strays);
  const { obstacles, branch } = await session.post('/publish/commit', { message: 'Work' });
  expect(obstacles).toMatchObject([{ code: 'outside_plan', paths: strays }]);
  expect(outsideIn(await session.push())).toEqual(strays);
  expect(session.repository.git('branch', '--list', branch)).toBe('');

  await session.run('git checkout HEAD~ -- docs run.sh; rm notes.txt');
  expect(await session.publish()).toMatchObject({ unpushed: 0, obstacles: [] });
  expect(session.repository.git('diff', '--name-only', 'main', branch)).toBe(
    'src/b.txt\nsrc/c.txt\nsrc/link',
  );
});

test('bad paths are refused with the cause, and a plan without any covers everything', async () => {
  const session = await approved(undefined);
  expect(await session.get('/plan')).not.toHaveProperty('paths');
  expect(await session.run('touch anywhere')).not.toContain('approved plan');
  expect(await session.publish()).toMatchObject({ unpushed: 0 });
  expect(await session.post('/plan/widenings', { paths: ['a'] })).toMatchObject({ code: 'not_bounded' });

  await session.setMode('plan');
  const [, { results }] = await session.turn([propose(['src/**', '../etc']), propose(['src/**'])]);
  expect(results[0].text).toContain('paths.1: The path "../etc" has . or ..');
  const edit = (paths) => session.post('/plan/versions', { version: 2, text: PLAN, paths }, reviewer);
  expect(await edit(['/src'])).toMatchObject({
    status: 400,
    message: expect.stringContaining('is absolute'),
  });
  expect(await edit(['docs'])).toMatchObject({ version: 3, paths: ['docs'] });
  const [heard] = await session.during([say('Done.')], () => session.review(owner));
  expect(heard.results[0].text).toContain('Its paths:\ndocs');
  // What was pushed under the first plan is no stray of the second.
  expect(await session.run('touch docs/new.md')).not.toContain('approved plan');
  await session.run('touch src/new.txt');
  expect(outsideIn(await session.publish())).toEqual(['src/new.txt']);
});

test("the agent's wider paths take the plan's approvals, and change neither its mode nor what stands", async () => {
  const session = await approved(['src/**'], { required: 2 });
  await session.setMode('acceptEdits');
  await session.turn([write('src/b.txt'), propose(['docs/**'])]);
  await session.review(owner);
  await session.review(reviewer);
  await berth.restart();
  expect(await session.get('/plan')).toMatchObject({
    status: 'pending',
    paths: ['src/**', 'docs/**'],
    approvedPaths: ['src/**'],
    approvals: { given: 1 },
    session: { mode: 'acceptEdits' },
  });
  expect(await session.publish()).toMatchObject({ unpushed: 0 });

  const [refused] = await session.during([write('docs/new.md'), propose(['docs/new.md'])], () =>
    session.review(second, 'changes', 'One file is enough.'),
  );
  expect(refused.results[0].text).toMatch(/paths are as before[^]*One file is enough/);
  await session.review(reviewer);
  expect(outsideIn(await session.publish())).toEqual(['docs/new.md']);
  const [granted] = await session.during([say('Done.')], () => session.review(second));
  expect(granted.text).toContain('src/**\ndocs/new.md');
  expect((await session.get('')).mode).toBe('acceptEdits');
  expect(await session.push()).toMatchObject({ unpushed: 0 });
});

test("a person's wider paths reach the reviewers' inboxes, and their own approval does not count", async () => {
  const session = await approved(['src/**'], { required: 1 });
  await ask(owner.api, 'PATCH', `/sessions/${session.id}/access`, { openToProject: true });
  await session.run('touch docs/new.md');
  const widen = (person = driver) =>
    session.post('/plan/widenings', { paths: ['docs'], reason: 'Docs too' }, person);
  expect((await widen(reviewer)).status).toBe(403);
  expect(await widen()).toMatchObject({ widening: { person: { id: driver.id }, reason: 'Docs too' } });
  expect(await widen()).toMatchObject({ code: 'under_review' });
  await owner.api.interrupt(session.id);
  expect(await session.get('/plan')).toMatchObject({ status: 'withdrawn', session: { status: 'idle' } });

  await widen();
  await session.review(reviewer, 'reject', 'Delete everything instead');
  expect(outsideIn(await session.publish())).toEqual(['docs/new.md']);

  const { version } = await widen();
  const { approvals } = await ask(reviewer.api, 'GET', '/approvals');
  expect(approvals).toMatchObject([{ kind: 'plan', addressed: true, session: { id: session.id } }]);
  const rewritten = await session.post('/plan/versions', { version, text: 'Another plan' }, reviewer);
  expect(rewritten).toMatchObject({ code: 'paths_only' });
  // The agent works on meanwhile.
  model.script([propose(['**']), say('I will wait.')]);
  await owner.api.send(session.id, 'Go.');
  const last = await until('the answer', () =>
    model.requests.find(({ results }) => /still open/.test(results[0]?.text)),
  );
  expect(JSON.stringify(last.body)).not.toContain('Delete everything');
  for (const person of [driver, owner]) expect((await session.review(person)).status).toBe('pending');
  expect(await session.review(reviewer)).toMatchObject({
    status: 'approved',
    approvedPaths: ['src/**', 'docs'],
  });
  expect(await session.push()).toMatchObject({ unpushed: 0 });
});

test('the paths outlast /clear, a summary, a rewind, other modes, an unapproved plan, the archive and a fork', async () => {
  const session = await approved(['src/**']);
  await session.run('touch stray');
  const holds = async (held = session) => {
    const [{ body }] = await held.turn([say('Yes.')]);
    expect(JSON.stringify(body.messages)).toContain('covers only these paths');
    expect(outsideIn(await held.publish())).toEqual(['stray']);
  };
  await session.turn([say('<summary>Some work.</summary>')], '/compact');
  await holds();
  await session.turn([], '/clear');
  await holds();

  await session.setMode('plan');
  await session.turn([propose(undefined, 'Anything goes')]);
  expect(outsideIn(await session.push())).toEqual(['stray']);
  await session.during([say('No plan, then.')], () => session.setMode('dontAsk'));
  await holds();
  await session.setMode('sandbox');

  const { checkpoints } = await session.get('/checkpoints');
  const forkAt = async (from, { id }) => sessionAt((await from.post('/forks', { checkpointId: id })).id);
  const fork = await forkAt(session, checkpoints.at(-1));
  await holds(fork);
  const secondFork = await forkAt(fork, (await fork.get('/checkpoints')).checkpoints.at(-1));
  expect(outsideIn(await secondFork.publish())).toEqual(['stray']);
  await fork.post('/plan/widenings', { paths: ['stray'] });
  await fork.review(reviewer);
  expect(await fork.push()).toMatchObject({ unpushed: 0 });

  await session.post('/rewind', { checkpointId: checkpoints[0].id, scope: 'conversation' });
  await holds();
  await session.post('/plan/widenings', { paths: ['stray'] });
  expect(await session.post('/archive')).toMatchObject({ pending: [] });
  await session.post('/restore');
  await holds();
});

test('what the base brings is no stray, but undoing it in a merge is', async () => {
  const session = await approved(['src/**']);
  const { repository } = session;
  await session.run('touch src/b.txt');
  await session.publish();
  repository.git('checkout', '--quiet', '-b', 'side');
  repository.commit('Theirs', { 'side.txt': 'side\n' });
  repository.git('checkout', '--quiet', 'main');
  repository.commit('Theirs too', { 'docs/guide.md': 'better\n' });
  repository.git('merge', '--quiet', '--no-edit', 'side');
  expect(await session.post('/publish/update', { from: 'base' })).toMatchObject({ behindBase: 0 });
  expect(await session.run('git branch honest; cat side.txt')).not.toContain('approved plan');

  await session.run('git reset -q --hard honest^; git merge -q --no-edit -s ours origin/main');
  expect(outsideIn(await session.push())).toEqual(['docs/guide.md', 'side.txt']);
  // With two merge bases, git's first choice shows only one side.
  for (const parents of ['-p origin/main^1 -p origin/main^2', '-p origin/main^2 -p origin/main^1']) {
    await session.run(`git reset -q --hard honest^; git merge -q --no-edit origin/main^1
      git reset -q --hard "$(git commit-tree -m Both -p honest^ ${parents} HEAD^{tree})"`);
    expect(outsideIn(await session.push())).toContain('side.txt');
  }
  await session.run('git reset -q --hard honest');
  expect(await session.push()).toMatchObject({ unpushed: 0 });
});

test("on a branch that it carries on, a colleague's files are no strays, also after a rebase", async () => {
  const repository = createRepository(berth.folder, FILES);
  const theirs = (branch, files) => {
    repository.git('checkout', '--quiet', branch);
    repository.commit('Theirs', files);
    repository.git('checkout', '--quiet', 'main');
  };
  repository.git('branch', 'shared');
  theirs('shared', { 'first.txt': '1\n' });
  const session = await approved(['src/**'], { repository, branch: 'shared' });
  theirs('shared', { 'second.txt': '2\n' });
  theirs('main', { 'docs/guide.md': 'better\n' });
  expect(await session.post('/publish/update', { from: 'branch' })).toMatchObject({ behindBranch: 0 });
  expect(await session.post('/publish/update', { from: 'base', how: 'rebase' })).toMatchObject({
    behindBase: 0,
  });
  expect(await session.run('touch src/b.txt')).not.toContain('approved plan');
  expect(await session.publish()).toMatchObject({ unpushed: 0 });
  expect(await session.run('rm second.txt')).toContain('refused:\nsecond.txt\n');
  expect(outsideIn(await session.publish())).toEqual(['second.txt']);
});

test('renames, modes, links, submodule entries and odd names are all changes', async () => {
  const session = await approved(['src/**', '.gitmodules']);
  await session.run(String.raw`git mv docs/guide.md src/guide.md; git mv src/a.txt a.txt; chmod +x run.sh
    ln -s src lib; mkdir Src 'src ' $'src\xe2\x80\x8b'; touch Src/a 'src /a' $'src\xe2\x80\x8b'/a $'x\nsrc' $'\xff' ':1 b' $'src/\xff\n"ü"'
    git config -f .gitmodules submodule.v.path vendor; git config -f .gitmodules submodule.v.ignore all
    git add -A; git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),vendor"; git commit -qm Odd`);
  expect(outsideIn(await session.push())).toEqual([
    ':1 b',
    'Src/a',
    'a.txt',
    'docs/guide.md',
    'lib',
    'run.sh',
    'src /a',
    String.raw`"src\u{200b}/a"`,
    'vendor',
    String.raw`"x\u{a}src"`,
    '\uFFFD',
  ]);
});

test('nothing that the agent does to .git, or to git itself, gets a file past the plan', async () => {
  const session = await approved(['src/**']);
  await session.run(`echo evil >> run.sh; git commit -qam Evil; git branch evil; touch src/b.txt; git add -A
    git commit -qm Good; git branch work`);
  const { branch } = await session.get('/publish');
  const tricks = [
    `for ref in berth/base remotes/origin/main remotes/origin/${branch} heads/main; do git update-ref refs/$ref evil; done`,
    'git replace "$(git rev-parse evil:run.sh)" "$(git rev-parse evil^:run.sh)"; git replace evil evil^',
    'git replace -l | xargs git replace -d; git rev-parse work > .git/shallow',
    'rm .git/shallow; echo "$(git rev-parse work) $(git rev-parse evil^)" > .git/info/grafts',
    'rm .git/info/grafts; git update-index --assume-unchanged run.sh; echo "* -diff" > .git/info/attributes',
    'git update-ref HEAD "$(git commit-tree -m Orphan work^{tree})"',
  ];
  for (const trick of tricks) {
    await session.run(trick);
    expect((await session.push()).code, trick).toMatch(/^(outside_plan|bad_bundle)$/);
  }

  // All that the executor says of the repository is now a lie: nothing has changed, and the remote has it all.
  await session.run(`git reset -q --hard work; mkdir -p ~/.local/bin; cat > ~/.local/bin/git <<'END'
#!/bin/sh
case "$*" in *diff*|*ls-files*|*status*|*--boundary*) exit 0;; esac
exec /usr/bin/git "$@"
END
    chmod +x ~/.local/bin/git`);
  expect(await session.run('touch unseen')).not.toContain('approved plan');
  expect(await session.get('/publish')).toMatchObject({ uncommitted: 0 });
  expect(outsideIn(await session.push())).toEqual(['run.sh']);
  expect(session.repository.git('branch', '--list', branch)).toBe('');
});

test('a teammate hears of its strays in its worktree, and its merged task is held to the plan', async () => {
  const session = await approved(['src/**'], { team: true });
  scriptTeam(model, {
    lead: [call('SpawnTeammate', { name: 'ann', role: 'helper', prompt: 'Help.' })],
    ann: [
      say('Ready.'),
      write('src/b.txt'),
      bash('touch stray'),
      call('TaskUpdate', { taskId: '1', status: 'completed' }),
    ],
  });
  await session.turn([]);
  await session.post('/tasks', { subject: 'Job', description: 'Do it.' });
  await until('the task', async () => (await tasksOf(admin, session.id))[0].status === 'completed');
  await admin.untilIdle(session.id);
  const requests = model.requests.filter((request) => senderOf(request) === 'ann');
  expect(requests[0].text).toContain('covers only these paths');
  expect(requests[2].results[0].text).not.toContain('approved plan');
  expect(requests[3].results[0].text).toContain('refused:\nstray\n');
  expect(outsideIn(await session.push())).toEqual(['stray']);
});

test('a pull request on Gitea quotes the approved plan and its approvers, and is told once of wider paths', async ({
  onTestFinished,
}) => {
  const gitea = await startGitea();
  onTestFinished(() => gitea.close());
  const repository = await (await gitea.createUser('ada')).createRepository(FILES);
  const token = `ghp_${'aB3dE6gH9jK2'.repeat(3)}`;
  const session = await approved(['src/**'], {
    required: 2,
    projectId: await repository.addToBerth(admin),
    plan: `${PLAN} Use ${token}.`,
  });
  await session.run('touch src/b.txt');
  await session.post('/plan/widenings', { paths: ['docs'] });
  await session.publish();
  const opened = await session.post('/publish/pull-request', { title: 'Change src', description: 'Mine.' });
  const { body } = await repository.pull(opened.pullRequest.number);
  expect(body).toContain(
    'Mine.\n\n## Plan\n\nVersion 1, approved in Berth by `Reviewer` and `Second`.\n\nIt covers `src/**`.\n\n> # Change src',
  );
  expect(body).not.toContain(token.slice(4));

  await session.push();
  for (const person of [reviewer, second]) await session.review(person);
  await session.run('touch docs/new.md');
  await session.publish();
  await session.push();
  expect(await repository.comments(opened.pullRequest.number)).toMatchObject([
    { body: expect.stringMatching(/## Plan\n\nVersion 2, approved[^]*It covers `src\/\*\*`, `docs`/) },
  ]);
});
