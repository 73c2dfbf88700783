import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { call } from '@/e2e/model/scripted-model';
import { runBerth } from '@/e2e/support/berth-command';
import { playTurn } from '@/e2e/support/play-turn';
import { ask, publishingSession } from '@/e2e/support/publishing-session.mjs';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const { model, berth, api } = await sharedBerth();
const get = async (path) => (await api.request('GET', path)).json();

/** The word is in its title, a message, a reply, a plan, a share and the search index. */
async function sessionAbout(project, word) {
  const id = await api.createSession(project, { mode: 'plan' });
  model.script([call('ExitPlanMode', { plan: `All about ${word}.` })]);
  await api.send(id, word);
  expect((await api.untilIdle(id)).status).toBe('waiting');
  expect((await api.request('POST', `/sessions/${id}/shares`, { audience: 'team' })).status).toBe(201);
  expect((await get(`/search?q=${word}`)).hits).toHaveLength(2);
  return id;
}

const filesWith = (word) =>
  readdirSync(berth.dataDir).filter(
    (name) => name.includes('.db') && readFileSync(join(berth.dataDir, name)).includes(word),
  );

test("a deleted session's text is gone from the disk and from later backups, and the deletion is audited", async () => {
  const project = await api.createProject({ 'a.txt': '' });
  const id = await sessionAbout(project, 'quokka');
  await sessionAbout(project, 'wombat');
  expect(filesWith('quokka').join()).toMatch(/berth\.db.*search\.db/);

  expect((await api.request('DELETE', `/sessions/${id}`)).status).toBe(204);
  expect(filesWith('quokka')).toEqual([]);
  const [entry] = (await get(`/audit?sessionId=${id}`)).entries;
  expect(entry).toMatchObject({ action: 'session.deleted', person: { id: (await get('/me')).id } });
  const file = join(berth.folder, 'backup.tar.gz');
  expect((await runBerth(berth, ['backup', file])).code).toBe(0);
  const backup = gunzipSync(readFileSync(file));
  expect(['quokka', 'wombat'].filter((word) => backup.includes(word))).toEqual(['wombat']);

  expect((await api.request('DELETE', `/projects/${project}`)).status).toBe(204);
  expect(filesWith('wombat')).toEqual([]);
});

test('a commit on no branch in a worktree counts as work', async () => {
  const id = await api.createSession(await api.createProject({ '.gitignore': 'trees/\n' }));
  const command = 'git worktree add -q --detach trees/one; git -C trees/one commit -q --allow-empty -m Work';
  await playTurn(model, api, id, [call('Bash', { command })]);
  expect(await get(`/sessions/${id}/publish`)).toMatchObject({ uncommitted: 0, unpushed: 0, setAside: 1 });
});

test('commits on another branch count as work again once the remote has lost them', async () => {
  const remote = createRepository(berth.folder, { 'a.txt': 'a' });
  const { id } = await ask(api, 'POST', '/projects', { name: 'aside', gitUrl: remote.path });
  const session = await publishingSession(model, api, id);
  await session.commit({ 'b.txt': 'b' });
  await session.commit({ 'c.txt': 'c' });
  await session.post('/publish/push');
  await session.run('git switch -q main');
  expect(await session.state()).toMatchObject({ unpushed: 0, setAside: 0 });
  remote.git('branch', '--delete', '--force', session.branch);
  expect(await session.state('?fetch=true')).toMatchObject({ unpushed: 0, setAside: 2 });
  await session.run(
    `git switch -q ${session.branch}; git commit -q --allow-empty -m More; git switch -q main`,
  );
  expect(await session.state()).toMatchObject({ unpushed: 0, setAside: 3 });
  await session.run(`git switch -q --detach ${session.branch}~2`);
  expect(await session.state()).toMatchObject({ unpushed: 1, setAside: 2 });
});

test('what git ignores is listed, without the folder that holds worktrees', async () => {
  const id = await api.createSession(await api.createProject({ '.gitignore': '.env\ndata/\ntrees/\n' }));
  const command = 'mkdir -p "a b/data"; touch .env "a b/data/x" "a b/kept"; git worktree add -q trees/one';
  await playTurn(model, api, id, [call('Bash', { command })]);
  expect(await get(`/sessions/${id}/ignored`)).toEqual({
    files: { paths: ['.env'], total: 1 },
    folders: { paths: ['a b/data/'], total: 1 },
  });
});

test('a session that is deleted while it is being archived leaves no sandbox and no archive', async () => {
  const [bin, pause, paused] = ['bin', 'pause', 'paused'].map((name) => join(berth.folder, name));
  mkdirSync(bin);
  // Holds the server's own git, between two of archiving's calls to the sandbox.
  const git = `#!/bin/sh
    while [ -e ${pause} ]; do touch ${paused}; sleep 0.05; done
    PATH='${process.env.PATH}' exec git "$@"`;
  writeFileSync(join(bin, 'git'), git, { mode: 0o755 });
  await berth.restart({ PATH: `${bin}:${process.env.PATH}` });
  const sandboxes = () => readdirSync(join(berth.dataDir, 'sandboxes'));
  const before = sandboxes();
  const id = await api.createSession(await api.createProject({ 'a.txt': 'a' }));
  await api.readFile(id, 'a.txt');

  writeFileSync(pause, '');
  const archiving = api.request('POST', `/sessions/${id}/archive`);
  await until('archiving to get there', async () => (await api.session(id)).archivedAt && existsSync(paused));
  expect((await api.request('DELETE', `/sessions/${id}`)).status).toBe(204);
  rmSync(pause);
  await archiving;
  expect(sandboxes()).toEqual(before);
  expect(existsSync(join(berth.dataDir, 'archives', `${id}.tar.gz`))).toBe(false);
});
