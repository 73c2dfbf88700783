import { execFileSync } from 'node:child_process';
import { beforeAll, expect, test } from 'vitest';
import { call, hang, newGate, say, think, wait } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { addPerson } from '@/e2e/support/people';
import { noticesOf } from '@/e2e/support/play-turn';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const FILES = {
  '.gitignore': '.env\nbuild/\n',
  '.gitattributes': '*.bat text eol=crlf\n*.txt text\n',
  'run.bat': 'one\ntwo\n',
  'src/a.ts': 'export const a = 1;\n',
  'src/deep/b.ts': 'export const b = 2;\n',
  'src/CLAUDE.md': 'Name things after birds.\n',
  'README.md': 'Hello\n',
};
/** Each entry's name, kind, mode and bytes, as one line that can be compared. */
const FINGERPRINT = `find . -name .git -prune -o \\( -type l -printf '%p -> %l\\n' -o -type f -printf '%m ' -exec md5sum {} \\; -o -printf '%p/\\n' \\) | LC_ALL=C sort | cat -v`;
const GIT_STATE = `find .git -type f -printf '%p %s %T@\\n' | sort | md5sum`;

const { model, berth, api } = await sharedBerth({ env: { BERTH_CHECKPOINT_MB: '3' } });
let project;

beforeAll(async () => {
  project = await api.createProject(FILES);
});

async function answer(method, path, body, caller = api) {
  const response = await caller.request(method, path, body);
  return { ...(await response.json()), status: response.status };
}
const checkpoints = async (id) => (await answer('GET', `/sessions/${id}/checkpoints`)).checkpoints;
const latest = async (id) => (await checkpoints(id)).at(-1).id;
const preview = (id, checkpointId) => answer('GET', `/sessions/${id}/checkpoints/${checkpointId}`);
const rewind = (id, checkpointId, scope = 'files') =>
  answer('POST', `/sessions/${id}/rewind`, { checkpointId, scope });
const fork = (id, checkpointId, caller) => answer('POST', `/sessions/${id}/forks`, { checkpointId }, caller);
const newShell = async (options) => agentShell(api, model, await api.createSession(project, options));

/** Gives the turn's first request. */
async function turn(id, text, steps = [say('Done.')]) {
  const from = model.requests.length;
  model.script(steps);
  await api.send(id, text);
  await api.untilIdle(id);
  return model.requests[from];
}
const historyOf = (request) => JSON.stringify(request.body.messages);

test('a rewind brings back bytes, modes, symlinks and odd names, leaves .git alone, and can be undone', async () => {
  const shell = await newShell();
  await shell.run(`
    printf 'a\\r\\nb\\n' > mixed.txt; echo 'echo hi' > tool.sh; chmod +x tool.sh; ln -s src/a.ts link
    for name in '-rf' 'a b [1].md' '日本語.md' ':(top)*' $'new\\nline' $'latin\\xe9'; do echo "$name" > "./$name"; done
    echo file > shape; mkdir form; echo inner > form/inner; echo secret > key; chmod 600 key; mkdir ~/outside`);
  const before = await shell.run(FINGERPRINT);
  const after = await shell.run(`
    rm -rf src ./-rf ./*.md ./:* new* latin* run.bat link shape form; ln -s ~/outside src; chmod -x tool.sh
    echo plain > link; mkdir -p shape/x made/up; echo 1 > shape/x/y; echo 2 > form; echo 3 > made/up/new
    printf 'a\\nb\\n' > mixed.txt; echo other > key; ${FINGERPRINT}`);
  const target = await latest(shell.id);
  const git = await shell.run(GIT_STATE);

  const { changes, messages } = await preview(shell.id, target);
  expect(messages).toBe(2);
  expect(changes.files).toEqual(
    expect.arrayContaining([
      { path: 'src/deep/b.ts', change: 'deleted' },
      { path: '日本語.md', change: 'deleted' },
      { path: 'mixed.txt', change: 'modified' },
      { path: 'made/up/new', change: 'added' },
    ]),
  );
  const { status, undoId, files } = await rewind(shell.id, target);
  expect([status, files]).toEqual([200, changes.total]);
  expect(await shell.run(FINGERPRINT)).toBe(before);
  expect(model.requests.at(-2).text).toMatch(/put the workspace's files back[\s\S]*src\/deep\/b\.ts/);
  expect(await shell.run(`ls -A ~/outside; ${GIT_STATE}`)).toBe(git);

  await rewind(shell.id, undoId);
  expect(await shell.run(FINGERPRINT)).toBe(after);
});

test("after rm -rf .git and a restart, the files and the repository come back, none of the base's copied before", async () => {
  const shell = await newShell();
  const copied = await shell.run(
    'git --git-dir ~/.berth/checkpoints cat-file --batch-all-objects --batch-check | grep -c blob',
  );
  // Only run.bat differs from its blob, by its line endings.
  expect(copied.trim()).toBe('1');
  await shell.run('echo committed > own.md; git add own.md; git commit -qm Own');
  const before = await shell.run(FINGERPRINT);
  await shell.run('rm -rf .git ./* .gitignore; git init -q');
  const target = await latest(shell.id);
  await berth.restart();

  expect((await rewind(shell.id, target)).status).toBe(200);
  expect(await shell.run(FINGERPRINT)).toBe(before);
  expect(await shell.run('git log --format=%s -1; git status --short')).toBe('Own');
});

test('what a checkpoint does not cover is named and never deleted, however .gitignore changes', async () => {
  const shell = await newShell();
  await shell.run(`echo KEY=1 > .env; mkdir build; echo 1 > build/out; truncate -s 21M huge.bin; echo mine > notes
    echo small > grows; git init -q nested; echo 1 > nested/file`);
  await shell.run(`echo notes > .gitignore; rm -rf nested/.git; echo tiny > huge.bin; echo later > notes
    truncate -s 21M grows`);
  const target = await latest(shell.id);

  const { changes } = await preview(shell.id, target);
  expect(changes.files.map(({ path, change }) => `${change} ${path}`)).toEqual([
    'modified .gitignore',
    'modified grows',
    'modified notes',
  ]);
  expect(changes.uncovered.map(({ path, reason }) => `${reason} ${path}`).sort()).toEqual([
    'ignored build/',
    'large huge.bin',
    'repository nested/',
  ]);
  const { undoId } = await rewind(shell.id, target);
  expect(await shell.run('cat .env build/out huge.bin nested/file notes grows | xargs')).toContain(
    'KEY=1 1 tiny 1 mine small',
  );
  await rewind(shell.id, undoId);
  expect(await shell.run('echo $(cat .env notes) $(stat -c %s grows)')).toContain('KEY=1 later 22020096');
});

test('a restore that fails part of the way changes neither the files nor the conversation', async () => {
  const shell = await newShell();
  const damaged = await shell.run(
    `echo new > added; echo x > README.md; rm src/deep/b.ts; chmod 555 src/deep; ${FINGERPRINT}`,
  );
  const target = await latest(shell.id);
  const refused = await rewind(shell.id, target, 'both');
  expect(refused).toMatchObject({
    status: 409,
    error: { message: expect.stringMatching(/src\/deep\/b.ts.*denied/) },
  });
  expect(await shell.run(FINGERPRINT)).toBe(damaged);
  expect((await checkpoints(shell.id)).map(({ rewound }) => rewound)).toEqual([false, false]);

  await shell.run('chmod 755 src/deep; mkdir src/deep/b.ts; echo KEY > src/deep/b.ts/.env');
  expect((await rewind(shell.id, target)).error.message).toContain('src/deep/b.ts is in the way');
  expect(await api.readFile(shell.id, 'src/deep/b.ts/.env')).toBe('KEY\n');

  expect((await rewind(shell.id, 'nothing')).status).toBe(404);
  expect((await rewind(shell.id, target, 'everything')).status).toBe(400);
});

test('the oldest checkpoints go at the cap, and one that cannot be taken says so', async () => {
  const shell = await newShell();
  for (let round = 0; round < 3; round++) await shell.run('head -c 1200000 /dev/urandom > data');
  await shell.run('head -c 4000000 /dev/urandom > data');
  const size = await shell.run('du -sk ~/.berth/checkpoints/objects');
  expect(Number.parseInt(size, 10)).toBeLessThan(3.2 * 1024);
  await until('the server to make room', async () => (await noticesOf(api, shell.id)).length === 2);
  const onServer = execFileSync('du', ['-sk', `${berth.dataDir}/checkpoints/${shell.id}.git/objects`]);
  expect(Number.parseInt(String(onServer), 10)).toBeLessThan(3.2 * 1024);

  const all = await checkpoints(shell.id);
  expect(all.map(({ filesLost }) => filesLost !== undefined)).toEqual([true, true, false, false, true]);
  expect((await noticesOf(api, shell.id)).sort()).toEqual([
    expect.stringMatching(/oldest 2 checkpoints.*3 MB/),
    expect.stringMatching(/No checkpoint.*take 4 MB/),
  ]);
  expect((await rewind(shell.id, all[0].id)).error.code).toBe('files_lost');
  expect((await preview(shell.id, all[0].id)).changes).toBeUndefined();
  expect((await rewind(shell.id, all[0].id, 'conversation')).status).toBe(200);
});

test('the conversation rewinds past a summary with its thinking, todos and instructions, also after a restart', async () => {
  const id = await api.createSession(project);
  const todo = (content) =>
    call('TodoWrite', { todos: [{ content, status: 'pending', activeForm: content }] });
  await turn(id, 'First', [todo('Early'), think('Pondering').say('One.')]);
  const read = () => [call('Read', { file_path: 'src/a.ts' }), say('Read.')];
  const second = await turn(id, 'Second', [todo('Late'), ...read()]);
  await turn(id, '/compact', [say('<summary>All of it so far.</summary>')]);
  await turn(id, 'Third', [think('Later').say('Three.')]);
  const all = await checkpoints(id);
  expect(all.map(({ text }) => text)).toEqual(['First', 'Second', '/compact', 'Third']);

  const { undoId } = await rewind(id, all[1].id, 'both');
  expect((await api.session(id)).todos).toMatchObject([{ content: 'Early' }]);
  const again = await turn(id, 'Again', read());
  expect(historyOf(again)).toBe(historyOf(second).replace('Second', 'Again'));
  expect(historyOf(again)).toContain('Pondering');
  expect(model.requests.at(-1).text).toContain('after birds');
  expect((await checkpoints(id)).map(({ rewound }) => rewound)).toEqual([false, true, true, true, false]);

  await rewind(id, undoId, 'both');
  await berth.restart();
  expect((await api.session(id)).todos).toMatchObject([{ content: 'Late' }]);
  const undone = historyOf(await turn(id, 'Fourth'));
  expect(undone).toMatch(/All of it so far.*Later.*Three\..*Fourth/);
  expect(undone).not.toContain('Again');
});

test('a rewind stops the turn and its jobs, keeps the mode, and can go to a message from the middle of a turn', async () => {
  const id = await api.createSession(project);
  const gate = newGate();
  const from = model.requests.length;
  const job = { command: 'while :; do date +%N > ticks; sleep 0.05; done', run_in_background: true };
  model.script([wait(gate).call('Bash', job), hang()]);
  await api.send(id, 'Start');
  await until('the first request', () => model.requests[from]);
  await api.send(id, 'Meanwhile');
  gate.open();
  await until('the second request', () => model.requests[from + 1]);
  await api.request('PUT', `/sessions/${id}/mode`, { mode: 'acceptEdits' });

  expect((await rewind(id, await latest(id), 'conversation')).status).toBe(200);
  expect(await api.session(id)).toMatchObject({ status: 'idle', mode: 'acceptEdits', queued: [] });
  expect((await answer('GET', `/sessions/${id}/jobs`)).jobs).toMatchObject([{ end: { outcome: 'stopped' } }]);
  const next = await turn(id, 'Instead');
  expect(next.results).toHaveLength(1);
  expect(next.text).toMatch(/left the files as they were[\s\S]*No background job[\s\S]*Instead/);
  expect(next.text).not.toMatch(/Meanwhile|pressed Stop/);
});

test("a checkpoint is taken in plan mode, and a person's save waits for it", async () => {
  const id = await api.createSession(project, { mode: 'plan' });
  await turn(id, 'Think');
  await api.request('PUT', `/sessions/${id}/file?path=README.md`, Buffer.from('Edited\n'));
  await rewind(id, await latest(id));
  expect(await api.readFile(id, 'README.md')).toBe('Hello\n');
});

test('a fork has the files and conversation of its checkpoint, and neither the spending nor the right to skip a plan', async () => {
  const planned = await api.createProject(FILES);
  const id = await api.createSession(planned);
  const bash = (command) => [think('Hm').call('Bash', { command }), say('Done.')];
  await turn(
    id,
    'Build it',
    bash('echo 1 > made; rm README.md; git add -A; git commit -qm Work; echo KEY > .env'),
  );
  await turn(id, 'Break it', bash('rm -rf src made .git'));
  const target = await latest(id);

  const [developer, reviewer] = await Promise.all(
    ['developer', 'reviewer'].map((name) => addPerson(api, { name })),
  );
  await api.request('PUT', `/projects/${planned}/members/${developer.id}`, { role: 'developer' });
  await api.request('PUT', `/projects/${planned}/members/${reviewer.id}`, { role: 'reviewer' });
  await api.request('PATCH', `/sessions/${id}/access`, { openToProject: true });
  await api.request('PATCH', `/projects/${planned}`, { planApprovals: 1 });
  expect((await fork(id, target, reviewer.api)).status).toBe(403);
  const made = await fork(id, target, developer.api);
  expect(made).toMatchObject({ status: 201, mode: 'plan', usage: { outputTokens: 0 } });

  const search = 'git --git-dir ~/.berth/checkpoints cat-file --batch-all-objects --batch | grep -ac KEY';
  const look = bash(`git status --short --ignored | xargs; cat src/a.ts; ${search}`);
  const request = await turn(made.id, 'Carry on', look);
  expect(historyOf(request)).toMatch(/Build it.*forked from.*Carry on/);
  expect(historyOf(request)).not.toContain('Break it');
  expect(model.requests.at(-1).results[0].text).toContain('D README.md ?? made\nexport const a = 1;\n0');
  expect((await checkpoints(made.id)).map(({ text }) => text)).toEqual(['Carry on']);
  expect((await api.request('GET', `/sessions/${id}/file?path=made`)).status).toBe(404);
});

test('the locks that a killed git leaves in the store are cleared by the next checkpoint', async () => {
  const shell = await newShell();
  const store = '~/.berth/checkpoints';
  await shell.run(`touch ${store}/{index,packed-refs,refs/checkpoints/half-taken}.lock`);
  expect(await shell.run(`find ${store} -name '*.lock' | wc -l`)).toBe('0');
});
