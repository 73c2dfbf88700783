// Commit, update, abandon, archive and restore hold the workspace's lock, and are finished or undone after a kill.
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { call, newGate, say, wait } from '@/e2e/model/scripted-model';
import { addPerson } from '@/e2e/support/people';
import { ask, publishingSession } from '@/e2e/support/publishing-session.mjs';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { scriptTeam, tasksOf } from '@/e2e/support/team';
import { until } from '@/e2e/support/until';

const { model, berth, api } = await sharedBerth();

/** The base has moved on since the session's own commit. */
async function start(options) {
  const remote = createRepository(berth.folder, {
    'a.txt': 'alpha\n',
    'notes.txt': 'notes\n',
    '.gitignore': '*.flag\n',
  });
  const { id } = await ask(api, 'POST', '/projects', { name: 'app', gitUrl: remote.path });
  const session = await publishingSession(model, api, id, options);
  const { head } = await session.commit({ 'ours.txt': 'ours\n' });
  remote.commit('Theirs', { 'a.txt': 'theirs\n', 'b.txt': 'new\n', 'z.txt': 'last\n' });
  return { ...session, remote, head };
}

const program = (path, text) =>
  `mkdir -p $(dirname ${path}); printf '#!/bin/sh\\n%s\\n' '${text}' >${path}; chmod +x ${path}`;
const hook = (name, text) => program(`.git/hooks/${name}`, text);
const HANG_ONCE = '[ -e reached.flag ] || { touch reached.flag; sleep 300; }';
/** Git then hangs with its index locked, after it has written the other files. */
const HANG_IN_CHECKOUT = `${program('.git/slow', `${HANG_ONCE}; cat`)}
  git config filter.slow.smudge .git/slow; mkdir -p .git/info; echo 'z.txt filter=slow' >.git/info/attributes`;
const reached = ({ id }) =>
  until(
    'git to get there',
    async () => (await api.request('GET', `/sessions/${id}/file?path=reached.flag`)).ok,
  );
const told = (session, text) => until(text, async () => (await session.notices()).includes(text));

test("hooks get the project's variables, and a save during an update waits for it", async () => {
  const session = await start();
  const variables = `/projects/${session.projectId}/variables`;
  await ask(api, 'PUT', `${variables}/MESSAGE`, { value: 'orchid-garden', secret: true });
  await session.run(`${hook('pre-commit', 'echo "Got $MESSAGE"; exit 1')}
    ${hook('pre-merge-commit', 'touch reached.flag; sleep 1; echo "$MESSAGE $(cat a.txt)" >seen.flag')}`);
  const updating = session.post('/publish/update');
  await reached(session);
  expect((await session.write('a.txt', 'saved\n')).status).toBe(200);
  expect(await updating).toMatchObject({ behindBase: 0 });
  expect([await session.read('seen.flag'), await session.read('a.txt')]).toEqual([
    'orchid-garden theirs\n',
    'saved\n',
  ]);
  expect((await session.post('/publish/commit', { message: 'Work' })).message).toMatch(/Got \[masked secret/);
  await session.run(hook('pre-commit', 'echo "Got $MESSAGE"; kill -9 $PPID'));
  expect((await session.post('/publish/commit', { message: 'Work' })).message).toMatch(/Got \[masked secret/);
});

test('abandoning a merge leaves the edits to other files where they are', async () => {
  const session = await start();
  await session.commit({ 'a.txt': 'ours\n' });
  await session.post('/publish/update');
  for (const path of ['b.txt', 'notes.txt', 'new.txt']) await session.write(path, 'saved\n');
  const { files, operation } = await session.post('/publish/update/abandon');
  expect([operation, files.map(({ path }) => path)]).toEqual([undefined, ['notes.txt', 'new.txt']]);
  expect(await session.run('git show refs/berth/abandoned:b.txt')).toContain('saved');
});

test('a killed server finishes or undoes what it was doing, and says which', async () => {
  const [merging, merged, committing, saving, saved, restoring] = await Promise.all(
    Array.from({ length: 6 }, () => start()),
  );
  await merging.run(HANG_IN_CHECKOUT);
  await merged.run(hook('post-merge', HANG_ONCE));
  await committing.run(hook('pre-commit', `[ -e reached.flag ] || touch .git/index.lock; ${HANG_ONCE}`));
  await saving.run(program('~/.local/bin/tar', 'sleep 300'));
  for (const session of [committing, saving, saved, restoring]) await session.write('notes.txt', 'saved\n');
  for (const session of [saved, restoring]) await session.post('/archive');

  const cut = Promise.allSettled([
    merging.post('/publish/update'),
    merged.post('/publish/update'),
    committing.post('/publish/commit', { message: 'Cut' }),
    saving.post('/archive'),
  ]);
  for (const session of [merging, merged, committing]) await reached(session);
  await until('archiving to begin', async () => (await api.session(saving.id)).archivedAt !== null);
  await restoring.post('/restore');
  await berth.kill();
  await cut;
  // Nothing can hold the server between an archive's last two steps, so this is what it would have left there.
  const database = new Sqlite(join(berth.dataDir, 'berth.db'));
  database
    .prepare("insert into intents (session_id, kind, details) values (?, 'archiving', '{}')")
    .run(saved.id);
  database.close();
  await berth.restart();

  await told(merging, 'update from main was undone');
  expect(await merging.state()).toMatchObject({ head: merging.head, uncommitted: 0 });
  expect(await merging.post('/publish/update')).toMatchObject({ behindBase: 0, uncommitted: 0 });
  await told(merged, 'update from main was finished');
  const after = await merged.state();
  expect([after.operation, after.behindBase, after.uncommitted]).toEqual([undefined, 0, 0]);
  await told(committing, 'commit was undone');
  await committing.commit({});
  await told(saving, 'Archiving was interrupted, and has been undone');
  await told(saved, 'Archiving was interrupted, and has been finished');
  await saved.post('/restore');
  await told(restoring, 'restore was finished');
  for (const session of [committing, saving, saved, restoring])
    expect(await session.read('notes.txt')).toBe('saved\n');
}, 120_000);

test('an update whose sandbox or git is killed is undone before the next save', async () => {
  const session = await start();
  await session.run(HANG_IN_CHECKOUT);
  const updating = session.post('/publish/update');
  await reached(session);
  await ask(api, 'POST', `/sessions/${session.id}/sandbox/stop`);
  expect(await updating).toMatchObject({ status: 503 });
  await session.write('a.txt', 'saved\n');
  expect((await session.state()).files).toEqual([{ path: 'a.txt', change: 'modified' }]);

  await session.run(`git checkout a.txt; ${hook('pre-merge-commit', 'kill -9 $PPID')}`);
  expect(await session.post('/publish/update')).toMatchObject({ status: 503 });
  expect(await session.state()).toMatchObject({ head: session.head, uncommitted: 0 });
  expect((await session.notices()).match(/update from main was undone/g)).toHaveLength(2);
});

test('a workspace that has lost its repository is archived and restored all the same', async () => {
  const session = await start();
  await session.run('rm -rf .git');
  await session.post('/archive');
  await session.post('/restore');
  expect(await session.read('ours.txt')).toBe('ours\n');
});

test('a session that is being archived is not exported without its .env files', async () => {
  const session = await start();
  await session.run(program('~/.local/bin/tar', 'sleep 300'));
  const archiving = session.post('/archive');
  await until('archiving to begin', async () => (await api.session(session.id)).archivedAt !== null);
  expect(await ask(api, 'GET', `/sessions/${session.id}/export`)).toMatchObject({ code: 'busy' });
  expect(await ask(api, 'DELETE', `/sessions/${session.id}`)).toEqual({});
  await archiving;
});

test('nothing is committed in the name of an owner who is disabled', async () => {
  const projectId = await api.createProject({ 'a.txt': 'alpha\n' });
  const owner = await addPerson(api, { projectId });
  const session = await publishingSession(model, owner.api, projectId);
  await session.write('a.txt', 'beta\n');
  await ask(api, 'PATCH', `/users/${owner.id}`, { disabled: true });
  for (const step of ['commit', 'update']) {
    const answer = await ask(api, 'POST', `/sessions/${session.id}/publish/${step}`, { message: 'Work' });
    expect(answer, step).toMatchObject({ status: 409, code: 'no_authority' });
  }
});

test('an update is refused while an agent waits for an answer, or a teammate works', async () => {
  const refused = { status: 409, code: 'agent_working' };
  const waiting = await start({ mode: 'default' });
  model.script('Ask first', [call('Bash', { command: 'touch x' })]);
  await api.send(waiting.id, 'Ask first');
  expect(await api.untilIdle(waiting.id)).toMatchObject({ status: 'waiting' });
  expect(await waiting.post('/publish/update')).toMatchObject(refused);
  await api.interrupt(waiting.id);

  const team = await start({ team: true });
  const gate = newGate();
  scriptTeam(model, {
    lead: [call('SpawnTeammate', { name: 'ann', role: 'helper', prompt: 'Help.' }), say('Hired.')],
    ann: [wait(gate)],
  });
  await api.send(team.id, 'Go.');
  await gate.reached;
  await until('the lead to rest', async () => (await api.session(team.id)).atWork.length === 1);
  expect(await team.post('/publish/update')).toMatchObject(refused);
  await api.interrupt(team.id);
});

test("an update and archiving are refused while a task's merge outlasts Stop, and a save is not held up", async () => {
  const session = await start({ team: true });
  const hold = 'touch /workspace/reached.flag; until [ -e /workspace/go.flag ]; do sleep 0.05; done; cat';
  const command = `echo task >task.txt; cd /workspace; ${program('.git/slow', hold)}
    git config filter.slow.clean /workspace/.git/slow; echo 'task.txt filter=slow' >.git/info/attributes`;
  scriptTeam(model, {
    lead: [
      call('TaskCreate', { subject: 'Task', description: 'Write it.' }),
      call('TaskUpdate', { taskId: '1', status: 'in_progress' }),
      call('Bash', { command }),
      call('TaskUpdate', { taskId: '1', status: 'completed' }),
    ],
  });
  await api.send(session.id, 'Go.');
  await reached(session);
  await api.interrupt(session.id);
  expect(await api.untilIdle(session.id)).toMatchObject({ status: 'idle' });
  for (const path of ['/publish/update', '/archive'])
    expect(await session.post(path), path).toMatchObject({ status: 409, code: 'agent_working' });

  await session.write('go.flag', '');
  await until('the merge', async () => (await tasksOf(api, session.id))[0].status === 'completed');
  await until('an update', async () => (await session.post('/publish/update')).behindBase === 0);
  expect([await session.read('task.txt'), await session.read('a.txt')]).toEqual(['task\n', 'theirs\n']);
});
