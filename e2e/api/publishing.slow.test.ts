import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { call, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { standInGithub } from '@/e2e/support/forge-stand-ins/github';
import { standInGitlab } from '@/e2e/support/forge-stand-ins/gitlab';
import { forgeName } from '@/e2e/support/forges';
import { createCertificate, startHttpGitHost, startSshGitHost } from '@/e2e/support/git-servers';
import { oidOf, startLfsServer } from '@/e2e/support/lfs-server';
import { addPerson } from '@/e2e/support/people';
import { ask, publishingSession } from '@/e2e/support/publishing-session.mjs';
import { createRepository } from '@/e2e/support/repository';
import { until } from '@/e2e/support/until';

const TOKEN = 'git-token-that-stays-on-the-server';
const LOGIN = `Basic ${btoa(`x-access-token:${TOKEN}`)}`;
const LFS = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };
const root = mkdtempSync(join(tmpdir(), 'berth-remotes-'));
let model, berth, host, lfs, member;

beforeAll(async () => {
  const certificate = createCertificate(root);
  [model, host, lfs] = await Promise.all([
    startScriptedModel(),
    startHttpGitHost(root, TOKEN, certificate),
    startLfsServer(LOGIN),
  ]);
  berth = await startBerth({ model, env: { NODE_EXTRA_CA_CERTS: certificate.file } });
  member = await addPerson(berth.api, { name: 'Member' });
  await namePrivate(host.port, lfs.storagePort);
});
afterEach(() => {
  host.services = [];
  host.override = undefined;
  model.assertClean();
});
afterAll(async () => {
  await berth?.dispose();
  await model?.close();
  host?.close();
  lfs?.close();
  rmSync(root, { recursive: true });
});

function namePrivate(...ports) {
  return ask(berth.api, 'PUT', '/installation/network', {
    privateHosts: ports.map((port) => `127.0.0.1:${port}`),
  });
}

const urlOf = (repository) => `https://127.0.0.1:${host.port}/${forgeName(repository)}`;
const addProject = async (fields, api = member.api) =>
  (await ask(api, 'POST', '/projects', { name: 'app', ...fields })).id;

const open = (projectId, api = member.api, options = {}) => publishingSession(model, api, projectId, options);

const openHosted = async (repository) =>
  open(await addProject({ gitUrl: urlOf(repository), credential: TOKEN }));

function addSubmodule(parent, path, url, repository) {
  mkdirSync(join(parent.path, path), { recursive: true });
  parent.git('config', '--file=.gitmodules', `submodule.${path}.path`, path);
  parent.git('config', '--file=.gitmodules', `submodule.${path}.url`, url);
  parent.git('update-index', '--add', '--cacheinfo', `160000,${repository.git('rev-parse', 'HEAD')},${path}`);
  parent.commit(`Move ${path}`, {});
}

test('work is committed, downloaded and pushed over HTTPS, and each rejected push is explained', async () => {
  const remote = createRepository(root, { 'a.txt': 'alpha\n', 'old.txt': 'old\n' });
  const session = await openHosted(remote);
  const { branch } = session;
  expect(await session.post('/publish/push')).toMatchObject({ status: 409, code: 'nothing_to_push' });

  const odd = '-设计 [1].txt';
  await session.write(odd, 'new\n');
  await session.run(String.raw`rm old.txt; printf '\0\1' >raw; git tag stray; git branch -f main HEAD`);
  expect((await session.state()).files).toContainEqual({ path: odd, change: 'added' });
  expect(await session.post('/publish/commit', { message: ' ' })).toMatchObject({ status: 400 });
  const message = '#12 Say "$(id)"\n\nA body.';
  const { head } = await session.commit({}, message);

  await session.write('a.txt', 'not committed\n');
  const copy = createRepository(root, { 'a.txt': 'alpha\n', 'old.txt': 'old\n' });
  execFileSync('git', ['apply'], { cwd: copy.path, input: await (await session.download('patch')).text() });
  expect(readdirSync(copy.path).sort()).toEqual([odd, '.git', 'a.txt', 'raw']);
  expect(readFileSync(join(copy.path, 'a.txt'), 'utf8')).toBe('not committed\n');
  const zip = Buffer.from(await (await session.download('zip')).arrayBuffer());
  expect([zip.toString('latin1', 0, 2), zip.includes(odd), zip.includes('old.txt')]).toEqual([
    'PK',
    true,
    false,
  ]);

  const hook = join(remote.path, '.git/hooks/pre-receive');
  writeFileSync(hook, '#!/bin/sh\necho Commits need a ticket.; exit 1', { mode: 0o755 });
  expect((await session.post('/publish/push')).message).toMatch(
    /hook declined[^]*need a ticket[^]*still in the workspace/,
  );
  rmSync(hook);
  host.override = (_request, response) => response.writeHead(403).end();
  expect((await session.post('/publish/push')).message).toContain('token may not write');
  host.override = undefined;
  const replace = (credential) =>
    ask(member.api, 'PUT', `/projects/${session.projectId}/credential`, { credential });
  expect(await replace('wrong')).toMatchObject({ code: 'credential_refused' });
  await replace({ username: 'writer', token: TOKEN });
  await replace(TOKEN);

  expect(await session.post('/publish/push')).toMatchObject({
    pushedCommit: head,
    unpushed: 0,
    uncommitted: 1,
  });
  expect(host.logins.at(-1)).toBe(`writer:${TOKEN}`);
  expect(remote.git('for-each-ref', '--format=%(refname:short)').split('\n')).toEqual([branch, 'main']);
  expect(remote.git('log', '-1', '--format=%an %B', branch)).toBe(`Member ${message}`);
  expect(
    await session.run(`{ env; cat .git/config; grep -rs ${TOKEN.slice(0, 9)} . ~; } | cat`),
  ).not.toContain(TOKEN);

  remote.git('checkout', '--quiet', branch);
  remote.commit('From a colleague', { 'theirs.txt': 'theirs\n' });
  remote.git('checkout', '--quiet', 'main');
  await session.commit({});
  expect(await session.post('/publish/push')).toMatchObject({ status: 409, code: 'branch_moved' });
  expect(await session.state()).toMatchObject({ behindBranch: 1, unpushed: 1 });
  await session.post('/publish/update', { from: 'branch' });
  const { pushedCommit } = await session.post('/publish/push');
  expect(remote.git('show', `${branch}:theirs.txt`)).toBe('theirs');

  await session.run('git commit -q --amend -m Rewritten');
  expect(await session.post('/publish/push', { replacing: head })).toMatchObject({ code: 'branch_moved' });
  await session.post('/publish/push', { replacing: pushedCommit });
  expect(remote.git('log', '-1', '--format=%s', branch)).toBe('Rewritten');

  await session.run(
    `git reset -q --soft $(printf 'tree %s\\nparent %s\\nauthor broken\\ncommitter broken\\n\\nx' $(git write-tree) $(git rev-parse HEAD) | git hash-object -t commit -w --literally --stdin)`,
  );
  expect(await session.post('/publish/push')).toMatchObject({ code: 'bad_bundle' });

  const { entries } = await ask(berth.api, 'GET', `/audit?category=publish&sessionId=${session.id}`);
  expect(entries.filter(({ action }) => action === 'branch.pushed').at(-1)).toMatchObject({
    subject: branch,
    person: { name: 'Member' },
    details: { commit: head },
  });
  expect(entries.filter(({ action }) => action === 'push.failed')).toHaveLength(5);
});

test("a conflict with the base can be abandoned, handed to the agent, or settled by hand, and the base's changes are not the session's", async () => {
  const remote = createRepository(root, { 'a.txt': 'alpha\n' });
  const session = await openHosted(remote);
  await session.write('a.txt', 'ours\n');
  remote.commit('Theirs', { 'a.txt': 'theirs\n', 'b.txt': 'only theirs\n' });
  const changed = async () =>
    (await ask(member.api, 'GET', `/sessions/${session.id}/changes`)).files.map(({ path }) => path);
  expect(await session.state('?fetch=true')).toMatchObject({ behindBase: 1 });
  expect(await session.post('/publish/update')).toMatchObject({ status: 409, code: 'uncommitted' });
  const { head } = await session.commit({});

  const conflicted = { operation: 'merge', files: [{ path: 'a.txt', change: 'conflicted' }] };
  expect(await session.post('/publish/update')).toMatchObject({
    ...conflicted,
    files: [...conflicted.files, { path: 'b.txt', change: 'added' }],
  });
  expect(await changed()).toEqual(['a.txt']);
  expect((await session.post('/publish/commit')).message).toMatch(/conflict markers:\na.txt/);
  expect(await session.post('/publish/push')).toMatchObject({ code: 'unfinished' });
  await session.write('a.txt', 'half done\n');
  expect(await session.post('/publish/update/abandon')).toMatchObject({
    head,
    uncommitted: 0,
    behindBase: 1,
  });
  expect(await session.read('a.txt')).toBe('ours\n');
  expect(await changed()).toEqual(['a.txt']);

  await session.post('/publish/update');
  model.script('conflicts of the open merge', [
    call('Bash', { command: 'git show refs/berth/abandoned:a.txt' }),
    call('Bash', { command: 'echo both >a.txt; git commit -qa --no-edit' }),
    say('Merged.'),
  ]);
  await session.post('/publish/update/hand-over');
  await member.api.untilIdle(session.id);
  expect(JSON.stringify(await member.api.events(session.id))).toContain('half done');
  expect(await session.state()).toMatchObject({ behindBase: 0, unpushed: 2, uncommitted: 0 });
  expect(await changed()).toEqual(['a.txt']);
  expect(await ask(member.api, 'GET', `/sessions/${session.id}/changes/file?path=a.txt`)).toMatchObject({
    before: { text: 'theirs\n' },
  });

  remote.commit('Again', { 'a.txt': 'again\n' });
  expect(await session.post('/publish/update')).toMatchObject(conflicted);
  const { commits } = await session.commit({ 'a.txt': 'by hand\n' }, '');
  expect(commits[0].subject).toMatch(/^Merge .*main/);
});

test('a project with no remote keeps its branches in Berth, and required approvals hold everything back', async () => {
  const projectId = await addProject({});
  const developer = await addPerson(berth.api, { projectId });
  const [first, second] = [await open(projectId), await open(projectId, developer.api)];
  const { head } = await first.commit({ 'first.txt': '1\n' });
  await first.post('/publish/push');
  expect(await (await open(projectId)).state()).toMatchObject({ head: null, base: 'main' });
  expect(await first.post('/publish/fast-forward', { commit: head })).toMatchObject({ isMerged: true });
  expect(await (await open(projectId)).read('first.txt')).toBe('1\n');

  const { head: commit } = await second.commit({ 'second.txt': '2\n' });
  await second.post('/publish/push');
  expect(await second.post('/publish/fast-forward', { commit })).toMatchObject({ status: 403 });
  expect(
    await ask(berth.api, 'POST', `/sessions/${second.id}/publish/fast-forward`, { commit }),
  ).toMatchObject({ code: 'branch_moved' });
  expect(await second.post('/publish/update')).toMatchObject({ behindBase: 0, unpushed: 1 });

  await ask(member.api, 'PATCH', `/projects/${projectId}`, { planApprovals: 1 });
  const refused = { status: 409, code: 'plan_not_approved' };
  expect(await second.post('/publish/push')).toMatchObject(refused);
  expect(await second.post('/publish/pull-request', { title: 'Work' })).toMatchObject(refused);
  expect(await first.post('/publish/fast-forward', { commit: head })).toMatchObject(refused);
  expect((await second.download('zip')).status).toBe(409);

  model.script('Plan it', [call('ExitPlanMode', { plan: 'Add second.txt.' }), say('Approved.')]);
  await developer.api.send(second.id, 'Plan it');
  await developer.api.untilIdle(second.id);
  await ask(member.api, 'POST', `/sessions/${second.id}/plan/reviews`, { version: 1, decision: 'approve' });
  await developer.api.untilIdle(second.id);
  expect(await second.post('/publish/push')).toMatchObject({ unpushed: 0 });
});

test('pull and merge requests open on self-hosted forges, through the guard, with a token only for its own host', async () => {
  const remote = createRepository(root, { 'a.txt': 'alpha\n' });
  const name = forgeName(remote);
  const [github, gitlab] = [standInGithub(remote, { name }), standInGitlab(remote, { name })];
  github.model.addAccount('bot', 'write', TOKEN);
  gitlab.model.addAccount('bot', 'write', 'api-token');
  host.services = [github.service, gitlab.service];
  const session = await openHosted(remote);
  const choose = (forge) => ask(member.api, 'PUT', `/projects/${session.projectId}/forge`, forge);
  const request = () =>
    session.post('/publish/pull-request', { title: 'Work', description: 'Why\n/merge', draft: true });
  expect(await choose({ kind: 'github' })).toEqual({
    kind: 'github',
    apiUrl: `https://127.0.0.1:${host.port}/api/v3`,
    token: 'git',
  });
  expect(await request()).toMatchObject({ code: 'not_pushed' });
  await session.commit({ 'a.txt': 'beta\n' });
  await session.post('/publish/push');

  expect(
    await session.post('/publish/pull-request', { title: 'Work', description: `Why\n${TOKEN}` }),
  ).toMatchObject({
    code: 'findings',
    message: expect.stringContaining('Line 2 of the description'),
  });
  const pullRequest = { number: 1, url: `https://github.example.com/${name}/pull/1` };
  expect([await request(), await request()]).toMatchObject([{ pullRequest }, { pullRequest }]);
  expect(github.model.pulls).toMatchObject([
    {
      title: 'Work',
      body: expect.stringMatching(/^Why\n\/merge\n\nOpened for Member from \[.+\/sessions\/.+\)\.$/),
      head: session.branch,
      base: 'main',
      draft: true,
    },
  ]);
  await choose({ kind: 'github', token: 'wrong' });
  expect((await request()).message).toMatch(/GitHub answered 401: Bad credentials\nThe token is wrong/);

  await choose({ kind: 'gitlab' });
  expect((await request()).message).toContain('GitLab answered 401');
  expect(await choose({ kind: 'gitlab', token: 'api-token' })).toMatchObject({ token: 'own' });
  expect((await request()).pullRequest.url).toBe(`https://gitlab.example.com/${name}/-/merge_requests/1`);
  expect(gitlab.model.pulls).toMatchObject([
    { title: 'Draft: Work', body: expect.stringMatching(/^Why\n\\\/merge\n\nOpened for /) },
  ]);

  const elsewhere = await startHttpGitHost(root, TOKEN);
  const apiUrl = `http://127.0.0.1:${elsewhere.port}/api/v3`;
  expect(await choose({ kind: 'github', apiUrl })).toMatchObject({ token: 'none' });
  await choose({ kind: 'github', apiUrl, token: 'other' });
  expect(await request()).toMatchObject({ status: 403, code: 'private_address' });
  expect(elsewhere.logins).toEqual([]);
  elsewhere.close();
});

test('submodules check out whole, follow updates, and hold back a push while a commit of theirs is unpushed', async () => {
  const [inner, library, foreign, remote] = ['inner', 'library', 'foreign', 'app'].map((name) =>
    createRepository(root, { [`${name}.txt`]: `${name}\n` }),
  );
  const [named, unnamed] = [await startHttpGitHost(root, TOKEN), await startHttpGitHost(root, TOKEN)];
  await namePrivate(host.port, lfs.storagePort, named.port);
  addSubmodule(library, 'inner', `git@127.0.0.1:${forgeName(inner)}`, inner);
  addSubmodule(remote, 'vendor/the library', `../${basename(library.path)}`, library);
  addSubmodule(remote, 'named', named.urlOf(foreign), foreign);
  addSubmodule(remote, 'unnamed', unnamed.urlOf(foreign), foreign);
  addSubmodule(remote, 'folder', foreign.path, foreign);
  const session = await openHosted(remote);

  expect(await session.read('vendor/the library/inner/inner.txt')).toBe('inner\n');
  expect(await session.state()).toMatchObject({ uncommitted: 0 });
  const notices = await session.notices();
  expect(notices).toMatch(/submodule named .*asks for authentication/);
  expect(notices).toMatch(/submodule unnamed .*private, loopback/);
  expect(notices).toMatch(/submodule folder .*folder on the server/);
  expect([named.logins.join(''), unnamed.logins]).toEqual(['', []]);

  library.commit('Newer', { 'library.txt': 'newer\n' });
  addSubmodule(remote, 'vendor/the library', `../${basename(library.path)}`, library);
  remote.commit('Theirs', { 'app.txt': 'theirs\n' });
  await session.commit({ 'app.txt': 'ours\n' });
  await session.post('/publish/update');
  expect(await session.post('/publish/update/abandon')).toMatchObject({ uncommitted: 0 });
  await session.post('/publish/update');
  await session.commit({ 'app.txt': 'both\n' });
  expect(await session.read('vendor/the library/library.txt')).toBe('newer\n');

  await session.run('git -C vendor/the* commit -q --allow-empty -m Private');
  await session.commit({});
  expect(await session.post('/publish/push')).toMatchObject({
    code: 'unpushed_submodule',
    message: expect.stringContaining('vendor/the library'),
  });
  expect(remote.git('branch', '--list', session.branch)).toBe('');
  await session.run('git -C vendor/the* checkout -q HEAD~2');
  await session.commit({});
  expect(await session.post('/publish/push')).toMatchObject({ unpushed: 0 });
  named.close();
  unnamed.close();
});

test("only submodules that the default branch has get the project's token, at any depth", async () => {
  const [hidden, library, remote] = ['hidden', 'library', 'app'].map((name) =>
    createRepository(root, { [`${name}.txt`]: `${name}\n` }),
  );
  const beside = ({ path }) => `../${basename(path)}`;
  addSubmodule(remote, 'library', beside(library), library);
  addSubmodule(library, 'hidden', beside(hidden), hidden);
  remote.git('switch', '--quiet', '--create', 'topic');
  addSubmodule(remote, 'library', beside(library), library);
  addSubmodule(remote, 'hidden', beside(hidden), hidden);
  remote.git('switch', '--quiet', 'main');
  const projectId = await addProject({ gitUrl: urlOf(remote), credential: TOKEN });
  const withToken = [];
  host.services = [
    ({ url, headers }) => {
      if (url.includes(basename(hidden.path)) && headers.authorization) withToken.push(url);
      return false;
    },
  ];

  const session = await open(projectId, member.api, { ref: 'topic' });
  expect(await session.read('library/library.txt')).toBe('library\n');
  expect(await session.notices()).toMatch(
    /submodule hidden .*Only submodules[^]*submodule library\/hidden .*Only submodules/,
  );
  await session.run(`git update-index --cacheinfo 160000,${'1'.repeat(40)},hidden; git commit -qm Move`);
  expect(await session.post('/publish/push')).toMatchObject({ code: 'unpushed_submodule' });
  expect(withToken).toEqual([]);
});

test.each(['HTTPS', 'SSH'])(
  'LFS files check out whole and are uploaded with a push, over %s',
  async (protocol) => {
    host.services = [lfs.service];
    const lost = lfs.add(`lost ${protocol}`);
    lfs.objects.delete(oidOf(`lost ${protocol}`));
    const remote = createRepository(root, { ...LFS, 'big.bin': lfs.add('large'), 'lost.bin': lost });
    const ssh = await startSshGitHost(root);
    const key = await ask(berth.api, 'POST', '/deploy-keys');
    ssh.authorize(key.publicKey);
    ssh.offerLfs({ href: `${urlOf(remote)}.git/info/lfs`, header: { Authorization: LOGIN } });
    const session =
      protocol === 'HTTPS'
        ? await openHosted(remote)
        : await open(
            await addProject({ gitUrl: ssh.urlOf(remote), credential: { deployKeyId: key.id } }, berth.api),
            berth.api,
          );

    expect([await session.read('big.bin'), await session.read('lost.bin')]).toEqual(['large', lost]);
    expect(await session.notices()).toMatch(/only pointers.*Object does not exist/);
    lfs.add(`lost ${protocol}`);
    remote.commit('Larger', { 'big.bin': lfs.add('larger') });
    expect(await session.post('/publish/update')).toMatchObject({ uncommitted: 0, behindBase: 0 });
    expect([await session.read('big.bin'), await session.read('lost.bin')]).toEqual([
      'larger',
      `lost ${protocol}`,
    ]);

    const content = protocol.repeat(100_000);
    await session.commit({ 'new.bin': content });
    host.services = [];
    expect(await session.post('/publish/push')).toMatchObject({ code: 'lfs_failed' });
    expect(remote.git('branch', '--list', session.branch)).toBe('');
    host.services = [lfs.service];
    expect(await session.post('/publish/push')).toMatchObject({ unpushed: 0 });
    expect(remote.git('show', `${session.branch}:new.bin`)).toContain(oidOf(content));
    expect(lfs.objects.get(oidOf(content))?.toString()).toBe(content);
    expect(lfs.storageLogins).toEqual([]);
    const { findings } = await session.commit({
      'dump.bin': `\nghp_${'x7Rq2LmZ9vT4bN8cK1sW5dY3hF6jP0aGuE2i'}\n`,
    });
    expect(findings).toMatchObject([{ path: 'dump.bin', lines: [2] }]);
    ssh.close();
  },
);

test('an archive frees the volume and brings all work back, also after a restart, and a failed save frees nothing', async () => {
  const remote = createRepository(root, {
    'a.txt': 'alpha\n',
    'gone.txt': 'x\n',
    '.gitignore': 'built/\n.env\n',
  });
  const session = await open(await addProject({ gitUrl: remote.path }, berth.api), berth.api);
  await session.commit({ 'a.txt': 'committed\n' });
  await session.run(`echo stashed >a.txt; git stash -q; echo staged >a.txt; git add a.txt; echo edited >a.txt; rm gone.txt
    mkdir built; echo x >built/x; echo KEY >.env; echo new >'-新 [1]'; ln -s a.txt link; chmod 0 .env`);
  const share = () => session.post('/shares', { audience: 'public' });
  expect(await share()).toMatchObject({ status: 409, code: 'env_files_unread' });
  const volumes = () => readdirSync(join(berth.dataDir, 'sandboxes')).length;
  const before = volumes();
  expect((await session.post('/archive')).message).toMatch(/could not be saved[^]*\.env/);
  expect([volumes(), (await berth.api.session(session.id)).archivedAt]).toEqual([before, null]);

  const picture =
    'git status --short; git log --format=%H; git stash show -p; git diff --cached; cat a.txt .env ./-*; git fsck --no-dangling';
  const was = await session.run(`chmod 600 .env; ${picture}`);
  const { token } = await share();
  expect(await session.post('/archive')).toMatchObject({ archivedAt: expect.any(String), status: 'idle' });
  await berth.restart();
  expect((await berth.as().request('GET', `/shared/${token}`)).status).toBe(200);
  expect(await session.post('/messages', { text: 'Hello' })).toMatchObject({ status: 409, code: 'archived' });
  expect(await session.state()).toMatchObject({ status: 409, code: 'archived' });
  expect(await session.notices()).toContain('archived the session');
  expect(volumes()).toBe(before - 1);

  expect(await session.post('/restore')).toMatchObject({ archivedAt: null });
  expect(await session.run(`${picture}; ls built 2>/dev/null || true`)).toBe(was);
  const { checkpoints } = await ask(berth.api, 'GET', `/sessions/${session.id}/checkpoints`);
  await session.post('/rewind', { checkpointId: checkpoints[0].id, scope: 'files' });
  expect(await session.read('a.txt')).toBe('committed\n');
  const file = join(berth.dataDir, 'archives', `${session.id}.tar.gz`);
  await until('the archive to go', () => !existsSync(file));
  await session.post('/publish/push');
  expect(remote.git('show', `${session.branch}:a.txt`)).toBe('committed');

  await session.post('/archive');
  expect(existsSync(file)).toBe(true);
  await ask(berth.api, 'DELETE', `/sessions/${session.id}`);
  expect(existsSync(file)).toBe(false);
});

test('archiving ends a background job without waking the agent', async () => {
  const session = await open(await addProject({}));
  model.script('Serve', [call('Bash', { command: 'sleep 300', run_in_background: true }), say('Started.')]);
  await member.api.send(session.id, 'Serve');
  const { seq } = await member.api.untilIdle(session.id);
  await session.post('/archive');
  const later = await until('the job to end', async () => {
    const types = (await member.api.events(session.id, seq)).map(({ type }) => type);
    return types.includes('job.ended') && types;
  });
  expect(later).not.toContain('turn.started');
  expect(await member.api.session(session.id)).toMatchObject({
    status: 'idle',
    sandbox: { phase: 'stopped' },
  });
});
