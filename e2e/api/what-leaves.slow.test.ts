// A push takes out only what Publish listed, and neither a secret nor an undecided conflict.
import { expect, test } from 'vitest';
import { ask, publishingSession } from '@/e2e/support/publishing-session.mjs';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';

const { model, berth, api } = await sharedBerth();

// In two parts, so that no scanner takes this file for a leak.
const [KEY, OLD_KEY] = ['x7Rq2LmZ9vT4bN8cK1sW5dY3hF6jP0aGuE2i', 'B4nM8qW1zX5cV9kL3jH7gF2dS6aP0oIuY4tR'].map(
  (rest) => `ghp_${rest}`,
);
const MARKED = `${'<'.repeat(7)} HEAD\nours\n=======\ntheirs\n${'>'.repeat(7)} other\n`;

async function start(files, prepare = (_remote) => {}) {
  const remote = createRepository(berth.folder, files);
  prepare(remote);
  const { id } = await ask(api, 'POST', '/projects', { name: 'app', gitUrl: remote.path });
  return { remote, session: await publishingSession(model, api, id) };
}
const subjects = ({ commits }) => commits.map(({ subject }) => subject);
const pushed = (remote, { branch }) => remote.git('branch', '--list', branch) !== '';

test('the list is read from the commits, whatever git in the sandbox says, and a push is held to it', async () => {
  const { remote, session } = await start({ 'a.txt': 'alpha\n', 'old.txt': 'moved as it is\n' });
  await session.run(`echo x >'tab\there'; git add .; git commit -qm Hidden; git update-ref refs/remotes/origin/main HEAD
    git rm -q tab*; git mv old.txt new.txt; echo beta >a.txt; git commit -qam Shown; git replace --graft HEAD main`);
  const shown = await session.state();
  expect(subjects(shown)).toEqual(['Shown', 'Hidden']);
  expect(shown).toMatchObject({ totalCommits: 2, unpushed: 2, totalChanges: 4, findings: [] });
  expect(shown.changes).toEqual([
    { path: 'a.txt', change: 'modified' },
    { path: 'new.txt', change: 'added' },
    { path: 'old.txt', change: 'deleted' },
    { path: 'tab\there', change: 'undone' },
  ]);

  const { head } = await session.commit({ 'late.txt': 'late\n' });
  const refused = { status: 409, code: 'not_listed' };
  expect(await session.post('/publish/push', { commit: shown.head })).toMatchObject(refused);
  expect(await session.post('/publish/push', { commit: head, listed: [head] })).toMatchObject(refused);
  expect(pushed(remote, session)).toBe(false);
  expect(await session.post('/publish/push', { commit: head })).toMatchObject({
    unpushed: 0,
    totalCommits: 3,
  });
});

test('secrets in any commit and new markers stop a push until each is overruled, on the record', async () => {
  const { remote, session } = await start({ 'fixture.js': `use('${OLD_KEY}');\n`, 'guide.md': MARKED });
  await ask(api, 'PUT', `/projects/${session.projectId}/variables/DB`, {
    value: 'orchid-garden-42',
    secret: true,
  });
  await session.write('guide.md', `# Conflicts\n${MARKED}`);
  await session.write('mended.txt', MARKED);
  const { head: first } = await session.commit({
    'fixture.js': `// Old\nuse('${OLD_KEY}');\n`,
    'gone.js': `\n\nuse('${KEY}');\n`,
  });
  const { head, findings } = await session.commit(
    { 'gone.js': '', 'mended.txt': 'ours\n', 'a.txt': `one\n${MARKED}` },
    'Connect\n\nWith orchid-garden-42.',
  );
  expect(findings).toMatchObject([
    { path: 'a.txt', lines: [2, 6], kind: 'conflict marker', commit: head },
    { path: 'gone.js', lines: [3], commit: first },
    { lines: [3], kind: expect.stringContaining('DB'), commit: head },
  ]);

  const overrule = findings.map(({ id }) => id);
  expect((await session.post('/publish/push')).message).toMatch(
    /a\.txt:2,6 [^]*gone\.js:3 [^]*The message:3 /,
  );
  expect(await session.post('/publish/push', { overrule: overrule.slice(1) })).toMatchObject({
    code: 'findings',
  });
  expect(pushed(remote, session)).toBe(false);
  expect(await session.post('/publish/push', { overrule })).toMatchObject({
    pushedCommit: head,
    findings: [],
  });

  const { entries } = await ask(api, 'GET', `/audit?category=publish&sessionId=${session.id}`);
  expect(entries.filter(({ action }) => action === 'findings.overruled')).toMatchObject([
    { person: { id: expect.any(String) }, details: { findings: { length: 3 } } },
  ]);
  expect(entries.slice(0, 2)).toMatchObject([
    { action: 'branch.pushed' },
    { action: 'push.started', details: { commit: head } },
  ]);
  expect(await session.notices()).toMatch(/overruled 3 findings[^]*gone\.js:3/);
  expect(JSON.stringify([entries, await session.notices()])).not.toMatch(/x7Rq2|orchid/);
  expect((await session.commit({ 'a.txt': `two\n${MARKED}` })).findings).toEqual([]);
});

test('a key is found where it replaces one that begins alike, in UTF-16, and in a merge', async () => {
  const pem = (data) =>
    [
      '-----BEGIN OPENSSH',
      'PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW',
    ].join(' ') + `\n${data.slice(4).repeat(2)}\n-----END OPENSSH PRIVATE KEY-----\n`;
  const { remote, session } = await start({ id: pem(OLD_KEY), 'a.txt': 'alpha\n' });
  await session.commit({
    id: pem(KEY),
    'a.txt': 'ours\n',
    'wide.txt': Buffer.from(`use ${KEY}\n`, 'utf16le'),
  });
  remote.commit('Theirs', { 'a.txt': 'theirs\n', 'theirs.js': `use('${OLD_KEY}');\n` });
  await session.post('/publish/update');
  const { findings } = await session.commit({ 'a.txt': `both ${KEY}\n` }, '');
  expect(new Set(findings.map(({ path }) => path))).toEqual(new Set(['a.txt', 'id', 'wide.txt']));
});

test('a secret is found in a compressed file or a large LFS file, and what is too large to scan is named', async () => {
  const { session } = await start({ '.gitattributes': '*.bin filter=lfs -text\n' });
  await session.write('.env', `DB_PASSWORD=orchid-garden\n${'#\n'.repeat(50)}`);
  await session.write('keys.txt', `${'filler\n'.repeat(50)}use ${KEY}\n`);
  await session.run(`git add .env; git archive -o all.zip $(git write-tree); git rm -qf .env
    tar czf all.tgz keys.txt; echo plain | gzip >plain.gz; head -c 12 all.tgz >cut.gz
    head -c 6M /dev/zero | cat - keys.txt >dump.bin; rm keys.txt
    head -c 21M /dev/zero >huge.bin; gzip <huge.bin >huge.gz`);
  expect((await session.commit({})).findings).toMatchObject([
    { path: 'all.tgz', kind: expect.stringMatching(/github.*, packed as all\.tgz$/i) },
    { path: 'all.zip', kind: expect.stringMatching(/, packed as \.env$/), lines: [1] },
    { path: 'dump.bin', lines: [51] },
    { path: 'huge.bin', kind: 'too large to scan' },
    { path: 'huge.gz', kind: 'too large to scan' },
  ]);
});

test('commits that a force-push dropped from the base are told of, and listed before they are pushed', async () => {
  const { remote, session } = await start({ 'a.txt': 'alpha\n' }, (repository) =>
    repository.commit('At the start', { 'one.txt': '1\n' }),
  );
  remote.commit('Merged later', { 'two.txt': '2\n' });
  await session.post('/publish/update');
  expect(subjects(await session.commit({ 'a.txt': 'ours\n' }))).toEqual(['Work']);
  remote.git('reset', '--quiet', '--hard', 'HEAD~2');
  remote.commit('Instead', { 'three.txt': '3\n' });
  expect(await session.post('/publish/push')).toMatchObject({ code: 'not_listed' });

  const updated = await session.post('/publish/update');
  expect(updated.warning).toMatch(
    /main was force-pushed and dropped 2 commits[^]*Merged later[^]*At the start/,
  );
  expect(await session.notices()).toContain('force-pushed');
  expect(updated.changes.map(({ path }) => path)).toEqual(['a.txt', 'one.txt', 'two.txt']);
  await session.post('/publish/push');
  expect(remote.git('rev-list', `main..${session.branch}`).split('\n').sort()).toEqual(
    updated.commits.map(({ id }) => id).sort(),
  );
});

test('a merge is not finished until each conflict is decided, also those that have no markers', async () => {
  const files = {
    'a.txt': 'alpha\n',
    'guide.md': MARKED,
    '[logo].png': '\0a',
    'we-drop': '1\n',
    'they-drop': '2\n',
    edited: '3\n',
  };
  const { remote, session } = await start(files);
  remote.git('rm', '--quiet', 'they-drop', 'edited');
  remote.commit('Theirs', {
    'a.txt': 'theirs\n',
    'guide.md': `# Guide\n${MARKED}`,
    '[logo].png': '\0theirs',
    'we-drop': 'theirs\n',
  });
  await session.run('rm we-drop');
  await session.commit({
    'a.txt': 'ours\n',
    '[logo].png': '\0ours',
    'they-drop': 'ours\n',
    edited: 'ours\n',
  });
  await session.post('/publish/update');
  await session.run('git add a.txt');
  await session.write('edited', 'kept by an edit\n');
  expect((await session.state()).conflicts).toEqual([
    { path: 'a.txt', kind: 'lines' },
    { path: '[logo].png', kind: 'whole' },
    { path: 'they-drop', kind: 'only-ours' },
    { path: 'we-drop', kind: 'only-theirs' },
  ]);
  const decide = (path, keep) => session.post('/publish/update/decide', { path, keep });
  expect(await decide('a.txt', 'ours')).toMatchObject({ status: 409 });
  expect(await decide('edited', 'theirs')).toMatchObject({ code: 'no_conflict' });
  expect((await session.post('/publish/commit')).message).toMatch(
    /markers:\na\.txt\n.*\n\[logo]\.png\nthey-drop\nwe-drop$/,
  );

  await session.write('a.txt', 'both\n');
  await decide('[logo].png', 'theirs');
  await decide('they-drop', 'theirs');
  expect(await session.post('/publish/commit')).toMatchObject({ status: 409, code: 'conflicts' });
  expect(await decide('we-drop', 'theirs')).toMatchObject({ conflicts: [] });
  await session.commit({}, '');
  await session.post('/publish/push');
  const show = (path) => remote.git('show', `${session.branch}:${path}`);
  expect(['[logo].png', 'we-drop', 'edited'].map(show)).toEqual(['\0theirs', 'theirs', 'kept by an edit']);
  expect(remote.git('ls-tree', session.branch, 'they-drop')).toBe('');
});

test('Publish, Changes and downloads cope with ordinary states of git', async () => {
  const { remote, session } = await start({
    'a.txt': 'alpha\n',
    'test.js': 'test\n',
    '.gitattributes': 'test.js export-ignore\n',
  });
  await session.commit({ 'a.txt': 'ours\n' });
  const patched = async () =>
    [...(await (await session.download('patch')).text()).matchAll(/^diff --git a\/(\S+)/gm)].map(
      ([, path]) => path,
    );
  const states = [
    ['git switch -q --detach', { checkedOut: null, unpushed: 1 }],
    [
      'git switch -qc other origin/HEAD; echo other >a.txt; git commit -qam Other',
      { checkedOut: 'other', setAside: 1 },
    ],
    [`git cherry-pick ${session.branch}`, { operation: 'cherry-pick', conflicts: [{ path: 'a.txt' }] }],
    [`git cherry-pick --abort; git rebase ${session.branch}`, { operation: 'rebase' }],
    ['git rebase --abort; git checkout -q --orphan fresh', { head: null, commits: [], setAside: 2 }],
  ];
  for (const [command, expected] of states) {
    await session.run(command);
    expect(await session.state(), command).toMatchObject(expected);
    expect((await ask(api, 'GET', `/sessions/${session.id}/changes`)).files, command).toMatchObject([
      { path: 'a.txt' },
    ]);
    expect(await patched(), command).toEqual(['a.txt']);
  }

  remote.commit('Theirs', { 'a.txt': 'theirs\n', 'b.txt': 'theirs\n' });
  await session.run(`git checkout -qf ${session.branch}`);
  await session.post('/publish/update');
  await session.run('git init -q inner; echo x >inner/x.txt');
  expect(await patched()).toEqual(['a.txt', 'inner/x.txt']);
  const zip = Buffer.from(await (await session.download('zip')).arrayBuffer());
  expect([zip.includes('test.js'), zip.includes('inner/x.txt')]).toEqual([true, true]);
});

test('beside a branch called berth, new and existing sessions take another name', async () => {
  const { remote, session: earlier } = await start({ 'a.txt': 'alpha\n' });
  await earlier.commit({ 'a.txt': 'earlier\n' });
  remote.git('branch', 'berth');
  const branch = earlier.branch.replace('/', '-');
  expect(await earlier.post('/publish/push')).toMatchObject({ branch, checkedOut: branch, unpushed: 0 });
  expect((await api.session(earlier.id)).branch).toBe(branch);

  const later = await publishingSession(model, api, earlier.projectId, { ref: 'berth' });
  await later.commit({ 'a.txt': 'later\n' });
  await later.post('/publish/push');
  expect([branch, later.branch].map((name) => remote.git('show', `${name}:a.txt`))).toEqual([
    'earlier',
    'later',
  ]);
});

test('rules come from the default branch that a maintainer chose', async () => {
  const { remote, session } = await start({});
  remote.git('switch', '--quiet', '--create', 'trunk');
  remote.commit('Rules', {
    '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Bash(rm:*)'] } }),
  });
  const path = `/projects/${session.projectId}`;
  const rules = async () => JSON.stringify(await ask(api, 'GET', `${path}/repository/rules`));
  await ask(api, 'POST', `${path}/repository/fetch`);
  expect(await rules()).not.toContain('Bash(rm:*)');
  expect(await ask(api, 'PATCH', path, { defaultBranch: 'trunk' })).toMatchObject({ defaultBranch: 'trunk' });
  expect(await rules()).toContain('Bash(rm:*)');
});
