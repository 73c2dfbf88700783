import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '@/e2e/support/app';
import { createRepository } from '@/e2e/support/repository';
import { testSandboxes } from '@/e2e/support/sandboxes';
import { runCommand } from '@/lib/executor/commands';
import { project } from '@/lib/protocol/projects';
import { newId } from '@/server/platform/ids';

const author = { name: `A "$(id)" O'Name`, email: 'owner@example.com' };
let app, sandboxes, repository;

beforeAll(async () => {
  [app, sandboxes] = await Promise.all([startApp(), testSandboxes('bubblewrap')]);
  repository = createRepository(app.scratch, { 'a.txt': 'first\n' });
  repository.git('tag', '--annotate', '--message=One', 'v1');
  repository.commit('Second', { 'a.txt': 'second\n' });
  repository.git('branch', 'topic');
  repository.commit('Third', { 'a.txt': 'third\n' });
});
afterAll(() => Promise.all([app.close(), sandboxes.close()]));

async function prepare(gitUrl, ref?) {
  const { id } = await app.admin.json(project, 'POST', '/projects', { name: 'app', gitUrl });
  const checkout = {
    sessionId: newId(),
    projectId: id,
    ...(await app.projects.resolveRef(id, ref)),
    branch: 'berth/work',
    author,
  };
  const sandbox = sandboxes.create();
  return {
    id,
    checkOut: () => app.projects.checkOut(sandbox, checkout),
    run: async (command) => {
      const { output } = await sandbox.call(runCommand, { id: newId(), command, cwd: '/workspace' });
      return output.trim().split('\n');
    },
  };
}

test("the workspace is a clean clone on the session's branch, and commits as its owner", async () => {
  const { checkOut, run } = await prepare(repository.path, 'topic');
  await checkOut();
  expect(await run('git status --short --branch; cat a.txt')).toEqual(['## berth/work', 'second']);
  expect(await run("git for-each-ref --format='%(refname:lstrip=2)'")).toEqual([
    'berth/work',
    'topic',
    'origin/HEAD',
    'origin/main',
    'origin/topic',
    'v1',
  ]);
  expect(await run('git log -1 --format=%s origin/HEAD')).toEqual(['Third']);
  expect(await run("git commit -q --allow-empty -m Work && git log -1 --format='%an%n%ce'")).toEqual([
    author.name,
    author.email,
  ]);
});

test('a checkout that was cut short is made again, and a finished one keeps its work', async () => {
  const { checkOut, run } = await prepare(repository.path, 'v1');
  await run('git init -q && touch .git/index.lock .git/config.lock && echo half > a.txt');
  await checkOut();
  expect(await run('git status --short; cat a.txt; echo work > a.txt')).toEqual(['first']);
  await checkOut();
  expect(await run('cat a.txt; ls ~/.berth/checkout 2>/dev/null')).toEqual(['work']);
});

test('an empty project gives a repository that takes a first commit', async () => {
  const { checkOut, run } = await prepare(undefined);
  await checkOut();
  expect(await run('git commit -q --allow-empty -m First && git log --format=%s%d')).toEqual([
    'First (HEAD -> berth/work)',
  ]);
});

test('a shallow folder gives a sound shallow clone', async () => {
  const shallow = join(app.scratch, 'shallow');
  repository.git('clone', '--quiet', '--depth=2', `file://${repository.path}`, shallow);
  const { checkOut, run } = await prepare(shallow);
  await checkOut();
  expect(await run('git fsck --no-progress && git log --format=%s')).toEqual(['Third', 'Second']);
});

test('the resolved commit is checked out although a force-push has since replaced it', async () => {
  const moving = createRepository(app.scratch, { 'a.txt': 'a' }, 'Original');
  const { id, checkOut, run } = await prepare(moving.path);
  moving.git('commit', '--quiet', '--amend', '--message=Rewritten');
  await app.projects.resolveRef(id);
  await checkOut();
  expect(await run('git log --format=%s')).toEqual(['Original']);
});
