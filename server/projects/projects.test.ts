import { existsSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { refusal, startApp } from '@/e2e/support/app';
import { createRepository } from '@/e2e/support/repository';
import { branchList, project } from '@/lib/protocol/projects';

let app;
const emptied = [];
beforeAll(async () => {
  app = await startApp({ removeSessions: async (id) => void emptied.push(id) });
});
afterAll(() => app.close());

const add = (gitUrl?) => app.admin.json(project, 'POST', '/projects', { name: 'app', gitUrl });
const mirrorOf = (id) => join(app.dataDir, 'mirrors', `${id}.git`);

test('a branch, a tag and a short hash each resolve to a commit, and nothing else does', async () => {
  const repository = createRepository(app.scratch, { 'a.txt': 'a' });
  const first = repository.git('rev-parse', 'HEAD');
  repository.git('tag', '--annotate', '--message=One', 'v1');
  repository.git('branch', 'fix/größe');
  repository.commit('Second', {});
  const { id } = await add(`file://${repository.path}`);

  for (const ref of ['v1', 'fix/größe', 'refs/tags/v1', first.slice(0, 8)]) {
    expect(await app.projects.resolveRef(id, ref)).toEqual({ ref, commit: first });
  }
  for (const ref of ['missing', '--all', 'main~1', 'main:a.txt', 'v1\nmain', '../HEAD']) {
    await expect(app.projects.resolveRef(id, ref)).rejects.toThrow(`no branch, tag or commit "${ref}"`);
  }
});

test('the mirror follows new, renamed and deleted branches', async () => {
  const repository = createRepository(app.scratch, {});
  repository.git('branch', '--move', 'trunk');
  repository.git('branch', 'topic');
  const { id, defaultBranch } = await add(repository.path);
  expect(defaultBranch).toBe('trunk');

  repository.git('branch', '--move', 'stable');
  repository.git('branch', '--move', 'topic', 'topic/one');
  expect(await app.admin.json(branchList, 'GET', `/projects/${id}/branches`)).toEqual({
    branches: ['stable', 'topic/one'],
    defaultBranch: 'stable',
  });
});

test("the default branch follows the remote's, but not to a session's branch, and not once it is chosen", async () => {
  const repository = createRepository(app.scratch, {});
  for (const name of ['trunk', 'stable', 'berth/12345678']) repository.git('branch', name);
  const bare = join(app.scratch, 'bare.git');
  repository.git('clone', '--quiet', '--bare', '.', bare);
  const [{ id }, folder] = [await add(bare), await add(repository.path)];
  const after = async (branch) => {
    repository.git('-C', bare, 'symbolic-ref', 'HEAD', `refs/heads/${branch}`);
    return (await app.projects.resolveRef(id)).ref;
  };
  const choose = (defaultBranch) => app.admin.request('PATCH', `/projects/${id}`, { defaultBranch });

  expect([await after('trunk'), await after('berth/12345678')]).toEqual(['trunk', 'trunk']);
  expect(await refusal(choose('missing'))).toContain('400 The repository has no branch');
  expect(await refusal(choose('berth/12345678'))).toContain("400 berth/12345678 is a session's branch");
  await choose('stable');
  expect(await after('main')).toBe('stable');
  expect(await (await choose(null)).json()).toMatchObject({
    defaultBranch: 'main',
    defaultBranchChosen: false,
  });

  repository.git('switch', '--quiet', 'trunk');
  expect((await app.projects.resolveRef(folder.id)).ref).toBe('main');
});

test('sessions that start together all get the newest commit, even if the mirror was lost', async () => {
  const repository = createRepository(app.scratch, {});
  const { id } = await add(repository.path);
  repository.commit('Second', {});
  rmSync(mirrorOf(id), { recursive: true });
  const resolved = await Promise.all(Array.from({ length: 5 }, () => app.projects.resolveRef(id)));
  expect(resolved).toEqual(Array(5).fill({ ref: 'main', commit: repository.git('rev-parse', 'HEAD') }));
});

test('a folder with a commit and no branch gets one', async () => {
  const repository = createRepository(app.scratch, {});
  repository.git('switch', '--quiet', '--detach');
  repository.git('branch', '--delete', 'main');
  const { id } = await add(repository.path);
  expect(await app.projects.resolveRef(id)).toEqual({
    ref: 'main',
    commit: repository.git('rev-parse', 'HEAD'),
  });
});

test('an empty project has a default branch with no commit', async () => {
  const { id, gitUrl } = await add();
  expect(gitUrl).toBeNull();
  expect(await app.projects.resolveRef(id)).toEqual({ ref: 'main', commit: null });
  await expect(app.projects.resolveRef(id, 'other')).rejects.toMatchObject({ code: 'unknown_ref' });
});

test('a folder that is missing or is no repository is named', async () => {
  const folder = mkdtempSync(join(app.scratch, 'plain-'));
  const tryAdding = (gitUrl) => refusal(app.admin.request('POST', '/projects', { name: 'app', gitUrl }));
  expect(await tryAdding(folder)).toContain(`400 ${folder} is not a git repository`);
  expect(await tryAdding(`${folder}/gone`)).toContain(`400 The folder ${folder}/gone does not exist`);
});

test('files are read from the mirror, through links that stay inside the repository', async () => {
  const bytes = Buffer.from([0xff, 0xfe, 0, 10, 13]);
  const repository = createRepository(app.scratch, {
    'docs/AGENTS.md': bytes,
    'große Datei': 'x'.repeat(3e6),
  });
  symlinkSync('docs/AGENTS.md', join(repository.path, 'CLAUDE.md'));
  symlinkSync(join(app.dataDir, 'secret.key'), join(repository.path, 'outside'));
  symlinkSync('loop', join(repository.path, 'loop'));
  repository.commit('Add links', {});
  const { id } = await add(repository.path);
  const { commit } = await app.projects.resolveRef(id);

  expect(await app.projects.readFile(id, commit, './CLAUDE.md')).toEqual(bytes);
  expect(await app.projects.readFile(id, commit, 'große Datei')).toHaveLength(1024 * 1024);
  for (const path of ['missing', 'docs', 'outside', 'loop', '../config', '/CLAUDE.md', 'CLAUDE.md\nx', '']) {
    expect(await app.projects.readFile(id, commit, path)).toBeUndefined();
  }
  expect(await app.projects.describe(id, commit)).toEqual({
    names: ['CLAUDE.md', 'docs/', 'große Datei', 'loop', 'outside'],
    commits: [expect.stringMatching(/^\w+ Add links$/), expect.stringMatching(/^\w+ Start the project$/)],
  });
});

test('deleting a project removes its sessions and its mirror', async () => {
  const { id } = await add();
  expect(existsSync(mirrorOf(id))).toBe(true);
  expect((await app.admin.request('DELETE', `/projects/${id}`)).status).toBe(204);
  expect(emptied).toEqual([id]);
  expect(existsSync(mirrorOf(id))).toBe(false);
  expect(await refusal(app.admin.request('GET', `/projects/${id}`))).toBe('404 No such project.');
});
