import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import cases from '@/e2e/cases/rules.json';
import { call, say } from '@/e2e/model/scripted-model';
import { refusal } from '@/e2e/support/app';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';

const SETTINGS = '.claude/settings.json';

const { model, berth, api } = await sharedBerth();

const run = (command) => call('Bash', { command });
const settings = (permissions) => ({ [SETTINGS]: JSON.stringify({ permissions }) });

async function ok(method, path, body) {
  const response = await api.request(method, path, body);
  const text = await response.text();
  expect(response.ok, text).toBe(true);
  return text && JSON.parse(text);
}

async function projectWith(files) {
  const repository = createRepository(berth.folder, files);
  const { id } = await ok('POST', '/projects', { name: 'rules', gitUrl: repository.path });
  const path = `/projects/${id}`;
  const pieces = async () => (await ok('GET', `${path}/trust`)).pieces;
  return {
    id,
    path,
    repository,
    pieces,
    trust: async () => ok('POST', `${path}/trust`, (await pieces())[0]),
  };
}

async function auditOf(project) {
  return (await ok('GET', `/audit?category=rules&projectId=${project.id}`)).entries;
}

async function memberOf(project, role) {
  const user = await api.createUser();
  await ok('PUT', `${project.path}/members/${user.id}`, { role });
  return user.api;
}

/** Plays the calls until the turn ends or waits, and gives the session's state. */
async function play(session, steps, caller = api) {
  const marker = `turn ${session}`;
  model.script(marker, [...steps, say('Done.')]);
  await caller.send(session, marker);
  return api.untilIdle(session);
}

async function decisionsOf(session) {
  await api.untilIdle(session);
  const decisions = (await api.events(session)).flatMap(({ decision }) => decision ?? []);
  return decisions.map(({ outcome, by, layer }) => `${outcome} by ${by === 'rule' ? layer : by}`);
}

test('every rule case gets its decision through the API', async () => {
  for (const { id, rules, tool, input, expect: expected } of cases) {
    const { decision, rule } = await ok('POST', '/rules/check', { rules, tool, input });
    expect(decision, id).toBe(expected);
    expect(decision === 'none' ? [null] : Object.values(rules).flat(), id).toContain(rule);
  }
});

test('real settings files load with every rule as it is spelt', async ({ skip }) => {
  if (!process.env.BERTH_SAMPLES_DIR) skip('BERTH_SAMPLES_DIR is not set');
  const folder = join(process.env.BERTH_SAMPLES_DIR, 'settings');
  const names = readdirSync(folder).filter((name) => name.endsWith('.json'));
  expect(names).not.toEqual([]);
  for (const name of names) {
    const bytes = readFileSync(join(folder, name));
    const { allow = [], ask = [], deny = [] } = JSON.parse(bytes.toString()).permissions ?? {};
    expect(await ok('POST', '/rules/parse', bytes), name).toEqual({
      rules: { allow, ask, deny },
      warnings: [],
    });
  }
});

test('all four layers decide calls, and a deny in any beats an allow in the others', async () => {
  const project = await projectWith(settings({ deny: ['Bash(touch repository)'] }));
  const session = await api.createSession(project.id, { mode: 'dontAsk' });
  await ok('PUT', '/organisation/rules', { deny: ['Bash(touch organisation)'] });
  await ok('PUT', `${project.path}/rules`, { allow: ['Bash(touch:*)'], deny: ['Bash(touch project)'] });
  await ok('PUT', `/sessions/${session}/rules`, { allow: ['Bash'], deny: ['Bash(touch session)'] });

  const layers = ['organisation', 'project', 'repository', 'session'];
  await play(session, [...layers.map((layer) => run(`touch ${layer}`)), run('touch a'), run('rm a')]);
  expect(await decisionsOf(session)).toEqual([
    ...layers.map((layer) => `deny by ${layer}`),
    'allow by project',
    'allow by session',
  ]);
});

test("a repository's grants wait for a maintainer's trust in that very content", async () => {
  const project = await projectWith(settings({ allow: ['Bash(touch:*)'], defaultMode: 'acceptEdits' }));
  const developer = await memberOf(project, 'developer');
  const session = await api.createSession(project.id, { mode: 'default' });
  expect((await play(session, [run('touch a')])).status).toBe('waiting');

  const [first] = await project.pieces();
  expect(first).toMatchObject({
    status: 'waiting',
    grants: [{ text: 'acceptEdits' }, { text: 'Bash(touch:*)' }],
  });
  expect((await developer.request('POST', `${project.path}/trust`, first)).status).toBe(403);
  const firstMode = async () => (await api.session(await api.createSession(project.id))).mode;
  expect(await firstMode()).toBe('sandbox');
  const socket = await api.stream(session);
  await project.trust();
  await socket.frame('turn.ended');
  expect(await decisionsOf(session)).toEqual(['allow by repository']);
  expect(await firstMode()).toBe('acceptEdits');

  const push = async (permissions) => {
    project.repository.commit('Change the rules', settings(permissions));
    await ok('POST', `${project.path}/repository/fetch`);
    return (await project.pieces())[0];
  };
  const outcome = async (command) => {
    const trial = { rules: {}, tool: 'Bash', input: { command }, mode: 'default' };
    return (await ok('POST', `/sessions/${session}/rules/test`, trial)).outcome;
  };
  const stricter = await push({ defaultMode: 'acceptEdits', deny: ['Bash(rm:*)'], allow: ['Bash(touch:*)'] });
  expect([stricter.status, await outcome('touch a'), await outcome('rm a')]).toEqual([
    'trusted',
    'allow',
    'deny',
  ]);

  expect(await push({ allow: ['Bash'] })).toMatchObject({
    status: 'changed',
    lastTrusted: { grants: first.grants },
  });
  expect(await outcome('touch a')).toBe('ask');
  expect(await refusal(api.request('POST', `${project.path}/trust`, first))).toMatch(/^409 .*changed/);
  await project.trust();
  expect(await outcome('touch a')).toBe('allow');
  await ok('DELETE', `${project.path}/trust?name=permissions`);
  expect(await outcome('touch a')).toBe('ask');
  expect(await auditOf(project)).toMatchObject(
    ['trust.withdrawn', 'trust.given', 'trust.given'].map((action) => ({ action })),
  );
});

test("neither the session's branch nor its own edits change the repository's rules", async () => {
  const project = await projectWith(settings({ deny: ['Bash(touch:*)'] }));
  project.repository.git('switch', '--quiet', '--create', 'loose');
  project.repository.commit('Loosen', settings({ allow: ['Bash'] }));
  const session = await api.createSession(project.id, { ref: 'loose' });
  await play(session, [run(`rm ${SETTINGS} && git commit -qam Remove`), run('touch a')]);
  expect(await decisionsOf(session)).toEqual(['allow by mode', 'deny by repository']);
});

test('a damaged file keeps its readable denies, warns, and makes every call ask until it is accepted', async () => {
  const project = await projectWith({ [SETTINGS]: '{"permissions": {"deny": ["Bash(rm:*)", "Bash(mv' });
  const session = await api.createSession(project.id);
  const { pending } = await play(session, [run('rm a'), run('ls')]);
  expect(pending).toMatchObject([{ request: { parts: [{ rule: '*', layer: 'repository' }] } }]);
  expect(await api.events(session)).toContainEqual(
    expect.objectContaining({
      type: 'notice.posted',
      text: expect.stringMatching(/settings.json: .*damaged/),
    }),
  );
  const socket = await api.stream(session);
  await project.trust();
  await socket.frame('turn.ended');
  expect(await decisionsOf(session)).toEqual(['deny by repository', 'allow by mode']);
});

test('read-only git does not take a committed folder for a repository, whose config could run a program', async () => {
  const project = await projectWith({
    'dir/HEAD': 'ref: refs/heads/main\n',
    'dir/objects/keep': '',
    'dir/refs/keep': '',
    'dir/config':
      '[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = "touch /workspace/ran; false"\n',
  });
  const session = await api.createSession(project.id, { mode: 'default' });
  const lines = ['git -C dir status', '(cd dir && git status)', 'env -C dir git status', 'git status -s; ls'];
  await play(session, lines.map(run));
  expect(model.requestsFor(session).flatMap(({ results }) => results.map(({ text }) => text))).toEqual([
    ...Array(3).fill(expect.stringContaining('cannot use bare repository')),
    'dir',
  ]);
});

test('a deny rule that lacks its closing parenthesis still holds', async () => {
  const project = await projectWith(settings({ deny: ['Bash(rm:*'] }));
  const session = await api.createSession(project.id);
  await play(session, [run('rm a'), run('ls')]);
  expect(await decisionsOf(session)).toEqual(['deny by repository', 'allow by mode']);
});

test('a search of its folder does not show a file that needs approval to be read', async () => {
  const project = await projectWith({ ...settings({ ask: ['Read(key)'] }), key: 'pin 42', notes: 'pin it' });
  const session = await api.createSession(project.id);
  const search = (path) => call('Grep', { pattern: 'pin', path, output_mode: 'content' });
  const { pending } = await play(session, [search('.'), search('key')]);
  await ok('POST', `/approvals/${pending[0].id}`, { decision: 'allow' });
  await api.untilIdle(session);
  const [around, named] = model
    .requestsFor(session)
    .flatMap(({ results }) => results.map(({ text }) => text));
  expect(around).toMatch(/^notes\n1:pin it\n.*need approval/);
  expect(named).toBe('key\n1:pin 42');
});

test('where nobody is asked, a damaged file refuses every call', async () => {
  const project = await projectWith({ [SETTINGS]: '{"permissions": {"deny": ["Bash(mv' });
  const { allowed } = await ok('GET', '/modes');
  await ok('PUT', '/modes', { allowed: [...allowed, 'bypassPermissions'] });
  const session = await api.createSession(project.id, { mode: 'bypassPermissions' });
  await play(session, [run('mv a b')]);
  expect(await decisionsOf(session)).toEqual(['deny by mode']);
  expect(model.requestsFor(session).at(-1).results[0].text).toContain('damaged settings file');
});

test.each([
  [SETTINGS, 'gone.json', [], true],
  [SETTINGS, '../../outside.json', [], true],
  [SETTINGS, 'settings.json', [], true],
  ['.claude', 'gone', [], true],
  [SETTINGS, '../shared/settings.json', ['Bash(rm:*)'], false],
  ['.claude', 'shared', ['Bash(rm:*)'], false],
])('a link from %s to %s gives the denies %j, and is damaged: %s', async (path, target, deny, damaged) => {
  const project = await projectWith({ 'shared/settings.json': '{"permissions": {"deny": ["Bash(rm:*)"]}}' });
  const link = join(project.repository.path, path);
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(target, link);
  project.repository.commit('Link the settings', {});
  await ok('POST', `${project.path}/repository/fetch`);
  expect(await ok('GET', `${project.path}/repository/rules`)).toMatchObject({ rules: { deny }, damaged });
});

test('a committed settings.local.json joins the other file, and the log leads to who trusted its rule', async () => {
  const local = { permissions: { allow: ['Bash(touch:*)'], deny: ['Bash(mv:*)'] } };
  const project = await projectWith({
    ...settings({ deny: ['Bash(rm:*)'] }),
    '.claude/settings.local.json': JSON.stringify(local),
  });
  await project.trust();
  const session = await api.createSession(project.id, { mode: 'dontAsk' });
  await play(session, [run('rm a'), run('mv a b'), run('touch a')]);
  expect(await decisionsOf(session)).toEqual([
    'deny by repository',
    'deny by repository',
    'allow by repository',
  ]);
  const [{ id }] = (await ok('GET', `/audit?sessionId=${session}&outcome=allow`)).entries;
  expect((await ok('GET', `/audit/entries/${id}`)).origin).toMatchObject({
    action: 'trust.given',
    person: { name: 'Automation' },
  });
});

test('an ask rule can require a maintainer, and keeps that through a save that does not mention it', async () => {
  const project = await projectWith({});
  const developer = await memberOf(project, 'developer');
  const ask = ['Bash(git tag:*)'];
  await ok('PUT', `${project.path}/rules`, { ask, maintainerOnly: ask });
  await ok('PUT', `${project.path}/rules`, { allow: ['Bash'], ask, deny: [] });
  const session = await developer.createSession(project.id);
  const { pending } = await play(session, [run('git tag v1')], developer);
  const answer = (caller) => caller.request('POST', `/approvals/${pending[0].id}`, { decision: 'allow' });
  expect([(await answer(developer)).status, (await answer(api)).status]).toEqual([403, 200]);
  expect(await decisionsOf(session)).toEqual(['allow by person']);
});

test('a save that is stale, misspelt or unparsable is refused and changes nothing', async () => {
  const project = await projectWith({});
  const path = `${project.path}/rules`;
  const read = await ok('GET', path);
  const saved = await ok('PUT', path, { ...read, deny: ['Bash(rm:*)'] });
  const put = (body) => refusal(api.request('PUT', path, body));
  expect(await put({ ...read, allow: ['Edit'] })).toMatch(/^409 /);
  expect(await put({ permissions: { deny: [] } })).toMatch(/^400 .*permissions/);
  expect(await put({ allow: ['Edit', 'Bash(ls'] })).toMatch(/^400 .*"Bash\(ls"/);
  expect(await put({ maintainerOnly: ['Edit'] })).toMatch(/^400 "Edit"/);
  expect(await ok('GET', path)).toEqual(saved);
  expect(await auditOf(project)).toMatchObject([
    { subject: 'added deny Bash(rm:*)', layer: 'project', person: { id: expect.any(String) } },
  ]);
});

test('searches leave read-denied files out of their results, counts and pages', async () => {
  const keys = Object.fromEntries(Array.from({ length: 210 }, (_, index) => [`app/${index}.pem`, 'needle']));
  const project = await projectWith({
    ...keys,
    'app/notes.txt': 'needle',
    'app/private/plan.txt': 'needle',
    ...settings({ deny: ['Read(*.pem)', 'Read(/app/private/**)', 'Read(/link/notes.txt)'] }),
  });
  const session = await api.createSession(project.id);
  await play(session, [
    call('Grep', { pattern: 'needle', output_mode: 'count', head_limit: 1 }),
    call('Glob', { pattern: 'app/**' }),
    call('LS', { path: 'app' }),
    call('Read', { file_path: 'plan.txt' }),
    run('ln -s app link'),
    call('Grep', { pattern: 'needle', path: 'link' }),
  ]);
  const results = (await api.events(session)).filter(({ type }) => type === 'tool.finished');
  expect(results.slice(0, 3)).toMatchObject(
    ['app/notes.txt:1', 'app/notes.txt', 'notes.txt'].map((text) => ({
      content: [{ text }],
      details: { count: 1, truncated: false },
    })),
  );
  expect(results[3].content[0].text).not.toContain('private');
  expect(results[5].content[0].text).toContain('No matches');
});
