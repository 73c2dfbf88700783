import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { call } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { type Site, startSite } from '@/e2e/support/outside';
import { noticesOf, playTurn } from '@/e2e/support/play-turn';
import { installationOf } from '@/e2e/support/remove-from-docker';
import { createRepository, type Files } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';
import { connectEngine } from '@/server/sandbox/docker/engine';
import { LABEL } from '@/server/sandbox/labels';

const { model, berth, api } = await sharedBerth({ env: { BERTH_WORKSPACE_MB: '20' } });
let site: Site;

beforeAll(async () => {
  site = await startSite('127.0.0.2');
  await api.request('PUT', '/installation/network', { privateHosts: [site.host] });
});
afterAll(() => site.close());

const FILES = { '.gitignore': 'packages/\n.env\n', 'yarn.lock': 'one\n', 'src/old.txt': 'old\n' };
/** Each run adds a line, which says whether it ran for a session. */
const INSTALL = `mkdir -p packages; echo "$(cat yarn.lock) $(git branch --show-current | grep -c prepared)" >> packages/runs`;

const answer = async (method: string, path: string, body?: unknown) =>
  (await api.request(method, path, body)).json();
const sandboxes = (): string[] => readdirSync(join(berth.dataDir, 'sandboxes'));
const addedTo = (before: string[]): string[] => sandboxes().filter((id) => !before.includes(id));

const shellOf = (id: string) => ({
  id,
  run: async (command: string) =>
    (await playTurn(model, api, id, [call('Bash', { command })]))[1]?.results[0]?.text.trim(),
});

async function projectWith(command: string, files: Files = {}) {
  const repository = createRepository(berth.folder, { ...FILES, ...files });
  const { id } = await answer('POST', '/projects', {
    name: repository.path.slice(-6),
    gitUrl: repository.path,
  });
  const save = (text: string, as = api) => as.request('PUT', `/projects/${id}/setup`, { command: text });
  const prepared = async () => (await answer('GET', `/projects/${id}/setup`)).prepared;
  const reaches = (status: string) =>
    until(`it to be ${status}`, async () => {
      const now = await prepared();
      return now.status === status && now;
    });
  const start = async (ref?: string) => shellOf(await api.createSession(id, { ref }));
  if (command) expect((await (await save(command)).json()).prepared.status).toBe('building');
  return { id, repository, save, prepared, reaches, start };
}

async function forkOf(id: string) {
  // A checkpoint is from before its message.
  await shellOf(id).run('true');
  const { checkpoints } = await answer('GET', `/sessions/${id}/checkpoints`);
  const fork = await answer('POST', `/sessions/${id}/forks`, { checkpointId: checkpoints.at(-1).id });
  return shellOf(fork.id);
}

test('a session, its fork and its restored archive start from private copies, with all that the set-up did', async () => {
  const more = `echo cached > ~/cache; echo A=1 > .env; echo patched >> src/old.txt; touch untracked
    git config core.hooksPath .husky; echo true > .git/hooks/pre-push; echo installed`;
  const project = await projectWith(`${INSTALL}; ${more}`);
  expect(await project.reaches('ready')).toMatchObject({ log: 'installed', bytes: expect.any(Number) });
  const ALL =
    'cat packages/runs ~/cache .env .git/hooks/pre-push; git config core.hooksPath; git status --short';
  const whole = 'one 1\ncached\nA=1\ntrue\n.husky\n M src/old.txt\n?? untracked';

  const first = await project.start();
  expect(await first.run(ALL)).toBe(whole);
  expect((await answer('GET', `/sessions/${first.id}/setup`)).run).toMatchObject({
    log: expect.stringMatching(/did not run again.*installed$/s),
    end: { exitCode: 0 },
  });
  await first.run('echo spoilt > packages/runs; rm ~/cache');
  const moved = await api.request('POST', `/sessions/${first.id}/move`, {
    from: 'packages',
    to: 'src/packages',
  });
  expect(moved.ok).toBe(true);
  expect(await (await project.start()).run(ALL)).toBe(whole);
  expect(await (await forkOf(first.id)).run(ALL)).toBe(whole);

  await first.run('echo work > work.txt; touch private; echo private >> .git/info/exclude');
  await api.request('POST', `/sessions/${first.id}/archive`);
  await api.request('POST', `/sessions/${first.id}/restore`);
  expect(await first.run(ALL)).toBe(`${whole}\n?? work.txt`);
  expect(await noticesOf(api, first.id)).not.toContainEqual(expect.stringContaining('set-up'));
});

test('the set-up runs over the copy where a lock file differs, or a file that it made is missing', async () => {
  const project = await projectWith(`${INSTALL}; touch made`);
  await project.reaches('ready');
  project.repository.git('switch', '--quiet', '--create', 'newer');
  project.repository.git('rm', 'src/old.txt');
  project.repository.commit('Upgrade', { 'yarn.lock': 'two\n' });
  project.repository.git('switch', '--quiet', 'main');
  const newer = await project.start('newer');
  expect(await newer.run('cat packages/runs; ls; git status --short')).toBe(
    'one 1\ntwo 0\nmade\npackages\nyarn.lock\n?? made',
  );

  const source = await project.start();
  await source.run('echo three > yarn.lock');
  expect(await (await forkOf(source.id)).run('cat packages/runs')).toBe('one 1\nthree 0');
  await source.run('git checkout yarn.lock; rm made');
  expect(await (await forkOf(source.id)).run('cat packages/runs made')).toBe('one 1\none 0');
});

test('a ref that does not ignore what the set-up made gets none of it, and a lost workspace comes back', async () => {
  const project = await projectWith(
    '[ ! -e yarn.lock ] || { mkdir packages; touch packages/theirs .env made; }',
  );
  await project.reaches('ready');
  project.repository.git('switch', '--quiet', '--create', 'pages');
  project.repository.git('rm', '--quiet', '.gitignore', 'yarn.lock');
  project.repository.commit('Only pages', {});
  project.repository.git('switch', '--quiet', 'main');
  const pages = await project.start('pages');
  expect(await pages.run('ls -A; mkdir packages; touch packages/mine')).toBe('.git\nsrc');
  await api.request('POST', `/sessions/${pages.id}/archive`);
  await api.request('POST', `/sessions/${pages.id}/restore`);
  expect(await pages.run('git status --short -uall')).toBe('?? packages/mine');

  const before = sandboxes();
  const session = await project.start();
  await session.run('echo work > work.txt');
  await session.run('true');
  await berth.stop();
  rmSync(join(berth.dataDir, 'sandboxes', ...addedTo(before), 'workspace'), { recursive: true });
  await berth.restart();
  expect(await session.run('cat work.txt')).toBe('work');
});

test('a submodule is checked out around what the set-up made in it', async () => {
  const project = await projectWith('');
  const library = createRepository(berth.folder, FILES);
  const { repository } = project;
  repository.git(
    '-c',
    'protocol.file.allow=always',
    'submodule',
    'add',
    '--quiet',
    `../${basename(library.path)}`,
    'lib',
  );
  repository.commit('Add a library', {});
  await api.request('POST', `/projects/${project.id}/repository/fetch`);
  await project.save(
    'mkdir lib/packages; git branch --show-current > lib/packages/from; echo more >> lib/yarn.lock',
  );
  await project.reaches('ready');
  const seen = await (await project.start()).run(
    'cat lib/packages/from lib/yarn.lock; git -C lib status --short',
  );
  expect(seen).toBe('berth/prepared\none\nmore\n M yarn.lock');
});

test('it is renewed when its key changes, and the old one goes with the last session that rests on it', async () => {
  const before = sandboxes();
  const project = await projectWith(`${INSTALL}; echo "$TOKEN" | tee packages/token`);
  const { startedAt } = await project.reaches('ready');
  const [old = ''] = addedTo(before);
  const session = await project.start();
  await session.run('true');

  const fetched = async (files: Files) => {
    project.repository.commit('Change', files);
    await api.request('POST', `/projects/${project.id}/repository/fetch`);
  };
  await fetched({ 'src/new.txt': 'new\n' });
  expect(await (await project.start()).run('cat src/new.txt packages/runs')).toBe('new\none 1');
  expect(await project.prepared()).toMatchObject({ status: 'ready', startedAt });

  await fetched({ 'yarn.lock': 'two\n' });
  const head = project.repository.git('rev-parse', 'HEAD');
  await until('the renewal', async () => (await project.prepared()).commit === head);
  await project.reaches('ready');
  await api.request('PUT', `/projects/${project.id}/variables/TOKEN`, { value: 'orchid-garden' });
  expect((await project.reaches('ready')).log).toBe('[masked secret: TOKEN]');
  expect(await (await project.start()).run('cat packages/*')).toBe('two 1\n[masked secret: TOKEN]');

  await api.request('PUT', `/projects/${project.id}/setup`, {});
  expect(await project.prepared()).toEqual({ status: 'none' });
  expect(await session.run('cat packages/runs')).toBe('one 1');
  expect(sandboxes()).toContain(old);
  await api.request('DELETE', `/projects/${project.id}`);
  await until('all to be removed', () => addedTo(before).length === 0);
});

test('it reaches only the hosts that the rules allow, and is tried again once they do', async () => {
  const project = await projectWith(`mkdir packages; curl -fs ${site.url} > packages/page`);
  const rule = `WebFetch(domain:${site.host})`;
  expect((await project.reaches('failed')).failure).toMatch(/^The set-up command exited with code 22/);
  expect((await project.prepared()).failure).toContain(rule);
  expect(site.requests).toEqual([]);
  await api.request('PUT', `/projects/${project.id}/rules`, { allow: [rule], ask: [], deny: [] });
  await project.reaches('ready');
  expect(await (await project.start()).run('cat packages/page')).toContain('hello from');
  expect(site.requests).toHaveLength(1);
});

test('a failure names its cause and leaves nothing, and sessions then set up by themselves', async () => {
  const before = sandboxes();
  const project = await projectWith('head -c 30M /dev/zero > big');
  expect((await project.reaches('failed')).failure).toContain("over a workspace's quota of 20 MB");
  await project.save(
    `${INSTALL}; [ $(git branch --show-current) != berth/prepared ] || echo lost > /dev/full`,
  );
  expect((await project.reaches('failed')).failure).toBe(
    'The set-up command exited with code 1. The disk is full.',
  );
  expect(addedTo(before)).toEqual([]);
  expect(await (await project.start()).run('cat packages/runs')).toBe('one 0');
});

test('one whose files were deleted is made again, and the session that found that out sets up by itself', async () => {
  const before = sandboxes();
  const project = await projectWith(INSTALL);
  const { startedAt } = await project.reaches('ready');
  rmSync(join(berth.dataDir, 'sandboxes', ...addedTo(before)), { recursive: true });
  const session = await project.start();
  expect(await session.run('cat packages/runs')).toBe('one 0');
  expect(await noticesOf(api, session.id)).toEqual([expect.stringContaining('could not be copied')]);
  expect((await project.reaches('ready')).startedAt).not.toBe(startedAt);
});

test('it stops when its person may no longer work, and is not renewed for them', async () => {
  const project = await projectWith('');
  const maintainer = await api.createUser();
  const member = `/projects/${project.id}/members/${maintainer.id}`;
  await api.request('PUT', member, { role: 'maintainer' });
  await project.save('echo begun; sleep 300', maintainer.api);
  await until('it to run', async () => (await project.prepared()).log === 'begun\n');
  await api.request('PUT', member, { role: 'reviewer' });
  const { failure, startedAt } = await project.reaches('failed');
  expect(failure).toContain('may no longer work in the project');
  expect((await maintainer.api.request('POST', `/projects/${project.id}/setup/prepare`)).status).toBe(403);

  project.repository.commit('Upgrade', { 'yarn.lock': 'two\n' });
  await api.request('POST', `/projects/${project.id}/repository/fetch`);
  // Decisions take turns, so the fetch's has been made once another project's has.
  await projectWith('true');
  expect(await project.prepared()).toMatchObject({ status: 'failed', startedAt });
});

test('what a killed server left half made is removed, and made anew', async () => {
  const project = await projectWith('');
  const before = sandboxes();
  await project.save(`${INSTALL}; echo begun; sleep 300`);
  await until('it to run', async () => (await project.prepared()).log.includes('begun'));
  const [half = ''] = addedTo(before);
  await berth.kill();
  await berth.restart();
  await until('the half to go', () => !existsSync(join(berth.dataDir, 'sandboxes', half)));
  await until('it to run again', async () => (await project.prepared()).log.includes('begun'));
  expect(await project.prepared()).toMatchObject({ status: 'building' });
  expect(addedTo(before)).toHaveLength(1);
});

test('on Docker a kill leaves nothing half made, and nothing that a session rests on looks unused', async () => {
  const other = await startBerth({ backend: 'docker' });
  onTestFinished(() => other.dispose());
  const { docker } = await connectEngine(other.env.DOCKER_HOST);
  const label = [`${LABEL.installation}=${installationOf(other.dataDir)}`];
  const volumes = async (filters = {}) =>
    (await docker.listVolumes({ filters: { label, ...filters } })).Volumes.map(({ Name }) => Name);
  const project = await other.api.createProject(FILES);
  const setup = async (method = 'GET', body?: unknown) =>
    (await (await other.api.request(method, `/projects/${project}/setup`, body)).json()).prepared;

  await setup('PUT', { command: 'echo begun; sleep 300' });
  await until('it to run', async () => (await setup()).log.includes('begun'));
  const half = await volumes();
  expect(half).toHaveLength(2);
  await other.kill();
  await other.restart();
  await until('the half to go', async () => !(await volumes()).some((name) => half.includes(name)));

  await setup('PUT', { command: INSTALL });
  await until('it to be ready', async () => (await setup()).status === 'ready');
  await until('the others to go', async () => (await volumes()).length === 2);
  const session = await other.api.createSession(project);
  expect(await other.api.readFile(session, 'packages/runs')).toBe('one 1\n');
  expect(await volumes({ dangling: ['true'] })).toEqual([]);

  const changes = (await volumes()).find((name) => name.endsWith('.changes')) ?? '';
  await other.stop();
  for (const { Id } of await docker.listContainers({ all: true, filters: { label } }))
    await docker.getContainer(Id).remove({ force: true });
  await docker.getVolume(changes).remove();
  await other.restart();
  expect(await other.api.readFile(session, 'yarn.lock')).toBe('one\n');

  await setup('PUT', {});
  await other.api.request('DELETE', `/sessions/${session}`);
  await until('all to go', async () => (await volumes()).length === 0);
  expect(await docker.listContainers({ all: true, filters: { label } })).toEqual([]);
});
