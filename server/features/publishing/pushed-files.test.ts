import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createRepository, type Repository } from '@/e2e/support/repository';
import { countUncopied, pushedFiles } from './pushed-files';

const root = mkdtempSync(join(tmpdir(), 'berth-pushed-'));
afterAll(() => rmSync(root, { recursive: true }));

/** `work` is checked out, at a colleague's commit that the remote has as `pushed`. The base has moved on since. */
function start(): Repository {
  const repository = createRepository(root, {
    old: 'Some lines\nto rename\n',
    tool: 'tool\n',
    kept: 'kept\n',
  });
  repository.git('checkout', '--quiet', '-b', 'pushed');
  repository.commit('Begun', { begun: 'one\n' });
  repository.commit('Carried on', { begun: 'two\n' });
  repository.git('checkout', '--quiet', 'main');
  repository.commit('Base', { kept: 'changed on the base\n' });
  repository.git('checkout', '--quiet', '-b', 'work', 'pushed');
  return repository;
}

/** Those that are only in the history are in brackets. */
async function pathsOf(
  { path, git }: Repository,
  pushed: string | null = 'pushed',
  overwrites = false,
): Promise<string[]> {
  const push = {
    commit: git('rev-parse', 'HEAD'),
    bases: [git('rev-parse', 'main')],
    pushedCommit: pushed && git('rev-parse', pushed),
  };
  const files = await pushedFiles(join(path, '.git'), { ...push, overwrites });
  return files.map((file) => (file.inHistoryOnly ? `(${file.path})` : file.path));
}

test('renames, modes and changes that were taken back count, and what the base or the branch brought does not', async () => {
  const repository = start();
  const { git, commit } = repository;
  git('mv', 'old', 'new');
  commit('Work', { passing: 'x\n' });
  git('rm', '--quiet', 'passing');
  git('update-index', '--chmod=+x', 'tool');
  git('commit', '--quiet', '--message', 'More');
  git('reset', '--quiet', '--hard');
  git('merge', '--quiet', '--no-edit', 'main');
  expect(await pathsOf(repository)).toEqual(['new', 'old', '(passing)', 'tool']);
  expect(await pathsOf(repository, null)).toEqual(['begun', 'new', 'old', '(passing)', 'tool']);
});

test("a merge that undoes the base's change, or the branch's, changes that file", async () => {
  const repository = start();
  const { git } = repository;
  git('merge', '--quiet', '--no-edit', '--strategy=ours', 'main');
  expect(await pathsOf(repository)).toEqual(['kept']);
  git(
    'reset',
    '--quiet',
    '--hard',
    git('commit-tree', '-p', 'pushed', '-p', 'main', '-m', 'Merge', 'main^{tree}'),
  );
  expect(await pathsOf(repository)).toEqual(['begun']);
});

test("a colleague's commits are not the session's when they are rebased, or not yet taken", async () => {
  const repository = start();
  const { git, commit } = repository;
  commit('Work', { own: 'own\n' });
  git('checkout', '--quiet', 'pushed');
  commit('Meanwhile', { meanwhile: 'x\n' });
  git('checkout', '--quiet', 'work');
  expect(await pathsOf(repository)).toEqual(['own']);
  git('rebase', '--quiet', 'pushed');
  git('rebase', '--quiet', 'main');
  expect(await pathsOf(repository)).toEqual(['own']);
});

test('a rebase may leave out a commit that the base has got, and no other', async () => {
  const { path, git } = start();
  const uncopied = (): Promise<number> =>
    countUncopied(join(path, '.git'), {
      commit: git('rev-parse', 'HEAD'),
      bases: [git('rev-parse', 'main')],
      pushedCommit: git('rev-parse', 'pushed'),
    });
  git('rebase', '--quiet', 'main');
  expect(await uncopied()).toBe(0);
  git('reset', '--quiet', '--hard', 'HEAD~');
  expect(await uncopied()).toBe(1);

  git('checkout', '--quiet', 'main');
  git('merge', '--quiet', '--squash', 'pushed');
  git('commit', '--quiet', '--message', 'Squashed');
  expect(await uncopied()).toBe(0);
});

test('a push that replaces the tip cannot bring back what a pushed commit took out', async () => {
  const repository = start();
  const { git, commit } = repository;
  commit('Stray', { stray: 'x\n' });
  git('revert', '--no-edit', 'HEAD');
  git('branch', '--force', 'pushed');
  git('reset', '--quiet', '--hard', 'HEAD~');
  commit('Work', { own: 'own\n' });
  expect(await pathsOf(repository, 'pushed', true)).toEqual(['own', 'stray']);
});
