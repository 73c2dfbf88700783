// People act as themselves on a real Gitea.
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { newBerth, runBerth } from '@/e2e/support/berth-command';
import { giteaWithSsh } from '@/e2e/support/forge-accounts';
import { GITEA_PASSWORD, startGitea } from '@/e2e/support/gitea';
import { oidOf } from '@/e2e/support/lfs-server';
import { freePort, listen } from '@/e2e/support/listen';
import { addPerson, signInAs } from '@/e2e/support/people';
import { ask, publishingSession } from '@/e2e/support/publishing-session.mjs';
import { sharedBerth } from '@/e2e/support/shared-berth';

const LFS = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };
const { model, berth, api } = await sharedBerth();
const sshPort = await freePort();
let gitea, bot;

beforeAll(async () => {
  gitea = await startGitea(`${giteaWithSsh(sshPort)}LFS_START_SERVER = true\n`);
  bot = await gitea.createUser('bot');
  await allow();
});
afterAll(() => gitea?.close());

const allow = (...more) =>
  ask(api, 'PUT', '/installation/network', { privateHosts: [gitea.host, `127.0.0.1:${sshPort}`, ...more] });
const link = (person, token, url = gitea.url) =>
  ask(person.api, 'POST', '/me/forge-accounts', { kind: 'gitea', url, token });
const accountsOf = async ({ id }) => (await ask(api, 'GET', `/users/${id}/forge-accounts`)).accounts;
const auditOf = async ({ email }) =>
  (await ask(api, 'GET', `/audit?text=${email}`)).entries
    .map(({ action }) => action)
    .filter((action) => action.startsWith('forge-account'))
    .reverse();

async function linkedPerson(options) {
  const [person, own] = [await addPerson(api, options), await gitea.createUser()];
  return { ...person, own, account: await link(person, own.token) };
}

async function revokeTokens({ login }) {
  const address = `${gitea.url}/api/v1/users/${login}/tokens`;
  const headers = { authorization: `Basic ${btoa(`${login}:${GITEA_PASSWORD}`)}` };
  for (const { id } of await (await fetch(address, { headers })).json())
    await fetch(`${address}/${id}`, { method: 'DELETE', headers });
}

/** As Gitea itself recorded it. */
const pushersOf = async (repository, branch) => [
  ...new Set(
    (await gitea.admin.call('GET', `/repos/${repository.name}/activities/feeds`))
      .filter(({ op_type, ref_name }) => op_type === 'commit_repo' && ref_name === `refs/heads/${branch}`)
      .map(({ act_user }) => act_user.login),
  ),
];
const expectPusher = (repository, { branch }, { login }) =>
  expect.poll(() => pushersOf(repository, branch), { timeout: 30_000 }).toEqual([login]);

test('an account links to one person, by its id, and its token cannot be read', async () => {
  const [ada, other] = [await linkedPerson(), await addPerson(api)];
  expect(ada.account).toMatchObject({ login: ada.own.login, url: gitea.url, method: 'token', lapsed: false });
  expect(Object.keys((await accountsOf(ada))[0]).join()).not.toMatch(/token/i);

  expect((await link(other, 'not-a-token')).message).toMatch(/answered 401[^]*wrong or has expired/);
  expect((await link(other, await bot.createToken(['write:issue']))).message).toContain('read:user');
  expect((await link(other, 'two\nlines')).message).toContain('one word');
  await gitea.admin.call('POST', `/admin/users/${ada.own.login}/rename`, { new_username: 'renamed' });
  expect(await link(other, ada.own.token)).toMatchObject({ status: 409, code: 'identity_taken' });
  const heir = await gitea.createUser(`${ada.own.login}-heir`);
  await gitea.admin.call('POST', `/admin/users/${heir.login}/rename`, { new_username: ada.own.login });
  expect(await link(other, heir.token)).toMatchObject({ login: ada.own.login });

  for (const caller of [other.api, api])
    expect((await ask(caller, 'GET', `/me/forge-accounts/${ada.account.id}/repositories`)).status).toBe(404);
  const inOwnName = `/users/${other.id}/forge-accounts/${ada.account.id}`;
  expect((await ask(other.api, 'DELETE', inOwnName)).status).toBe(404);
  await ask(api, 'DELETE', `/users/${ada.id}/forge-accounts/${ada.account.id}`);
  expect(await link(other, ada.own.token)).toMatchObject({ login: 'renamed' });
  expect(await accountsOf(other)).toHaveLength(1);
  expect(await auditOf(ada)).toEqual(['forge-account.linked', 'forge-account.unlinked']);
});

test('a link outlasts being disabled, and ends with a password reset', async () => {
  const ada = await linkedPerson();
  await signInAs(api, ada);
  for (const disabled of [true, false]) await ask(api, 'PATCH', `/users/${ada.id}`, { disabled });
  expect(await accountsOf(ada)).toHaveLength(1);
  await signInAs(api, ada);
  expect(await accountsOf(ada)).toEqual([]);
  expect(await auditOf(ada)).toEqual(['forge-account.linked', 'forge-account.unlinked']);
});

test("pushes and pull requests are the person's, and a link that fails never gives way to the project's token", async () => {
  const repository = await bot.createRepository();
  const projectId = await repository.addToBerth(api);
  const ada = await linkedPerson({ name: 'Ada', projectId });
  const session = await publishingSession(model, ada.api, projectId);
  await session.commit({ 'a.txt': 'alpha\n' });
  expect((await session.post('/publish/push')).message).toContain(`account ${ada.own.login} may not push`);
  await repository.addCollaborator(ada.own, 'read');
  expect((await session.post('/publish/push')).message).toContain(`rejected the push by ${ada.own.login}`);
  await repository.addCollaborator(ada.own);
  await session.post('/publish/push');
  await expectPusher(repository, session, ada.own);
  const request = { title: 'Alpha', description: `It took ${ada.own.token}` };
  expect((await session.post('/publish/pull-request', request)).message).toContain("forge account's token");
  await session.post('/publish/pull-request', { ...request, description: 'Adds it.' });
  expect(await repository.pulls()).toMatchObject([{ user: { login: ada.own.login } }]);
  expect(await session.run('env; cat .git/config ~/.git*')).not.toContain(ada.own.token);

  await session.commit({ 'b.txt': 'beta\n' });
  await revokeTokens(ada.own);
  expect(await session.post('/publish/push')).toMatchObject({
    code: 'link_lapsed',
    message: expect.stringMatching(/^Ada's link to .* has expired or was revoked/),
  });
  expect(await repository.readFile('b.txt', session.branch)).toBeUndefined();
  expect(await ask(ada.api, 'GET', `/projects/${projectId}/forge-account`)).toMatchObject({
    account: { lapsed: true },
  });

  await ask(ada.api, 'DELETE', `/users/${ada.id}/forge-accounts/${ada.account.id}`);
  await session.post('/publish/push');
  expect(await repository.readFile('b.txt', session.branch)).toBe('beta\n');
});

test("a maintainer's API address and LFS server get no person's token", async () => {
  const seen = [];
  const elsewhere = createServer(({ url, headers }, response) => {
    seen.push({ url, authorization: headers.authorization });
    response.writeHead(401).end();
  });
  const host = `127.0.0.1:${await listen(elsewhere)}`;
  onTestFinished(() => void elsewhere.close());
  await allow(host);
  const repository = await bot.createRepository({
    ...LFS,
    '.lfsconfig': `[lfs]\nurl = http://${host}/lfs\n`,
  });
  const projectId = await repository.addToBerth(api);
  await ask(api, 'PUT', `/projects/${projectId}/forge`, { kind: 'gitea', apiUrl: `http://${host}/api/v1` });
  const ada = await linkedPerson({ projectId });
  await repository.addCollaborator(ada.own);

  const session = await publishingSession(model, ada.api, projectId);
  await session.commit({ 'a.txt': 'alpha\n' });
  await session.post('/publish/push');
  await session.post('/publish/pull-request', { title: 'Alpha', description: '' });
  expect(await repository.pulls()).toMatchObject([{ user: { login: ada.own.login } }]);
  await session.commit({ 'large.bin': 'large\n' });
  expect((await session.post('/publish/push')).message).toContain(`The LFS server at ${host} answered 401`);
  expect(seen).toContainEqual({ url: '/lfs/objects/batch', authorization: undefined });
  expect(seen.filter(({ authorization }) => authorization)).toEqual([]);
});

test('a picked repository gets a key that only reads, and the person pushes over HTTP, large files too', async () => {
  const ada = await linkedPerson();
  const repository = await ada.own.createRepository(LFS, { name: 'compiler' });
  await ada.own.createRepository(undefined, { name: 'notes' });
  await bot.createRepository(undefined, { name: 'compiler', isPrivate: false });
  const at = `/me/forge-accounts/${ada.account.id}`;
  const { repositories } = await ask(ada.api, 'GET', `${at}/repositories?search=comp`);
  expect(repositories).toMatchObject([{ path: repository.name, httpsUrl: repository.gitUrl, private: true }]);

  const { id: deployKeyId, publicKey } = await ask(ada.api, 'POST', '/deploy-keys');
  const addKey = (name) =>
    ask(ada.api, 'POST', `${at}/deploy-keys`, { repository: name, publicKey, write: false });
  expect(await addKey('../user')).toMatchObject({ status: 400 });
  expect(await addKey(repository.name)).toEqual({});
  const project = { name: 'compiler', gitUrl: repositories[0].sshUrl, credential: { deployKeyId } };
  const { id: projectId } = await ask(ada.api, 'POST', '/projects', project);
  await ask(ada.api, 'PUT', `/projects/${projectId}/forge`, { kind: 'gitea', apiUrl: ada.account.apiUrl });

  const session = await publishingSession(model, ada.api, projectId);
  await session.commit({ 'large.bin': 'large\n' });
  // An admin may drive anyone's session, and is not them.
  expect((await ask(api, 'POST', `/sessions/${session.id}/publish/push`, {})).status).toBe(409);
  expect(await repository.readFile('large.bin', session.branch)).toBeUndefined();
  await session.post('/publish/push');
  await expectPusher(repository, session, ada.own);
  expect(await repository.readFile('large.bin', session.branch)).toContain(oidOf('large\n'));
  const media = await ada.own.request(
    'GET',
    `/repos/${repository.name}/media/large.bin?ref=${session.branch}`,
  );
  expect(await media.text()).toBe('large\n');
});

test('a restored backup has the links, and their tokens work', async () => {
  const ada = await linkedPerson();
  const { name } = await ada.own.createRepository();
  const { token } = await ask(api, 'POST', `/users/${ada.id}/tokens`, { name: 'later' });
  const file = join(berth.folder, 'saved.tar.gz');
  expect(await runBerth(berth, ['backup', file])).toMatchObject({ code: 0 });
  const copy = await newBerth({ model });
  onTestFinished(() => copy.dispose());
  expect(await runBerth(copy, ['restore', file])).toMatchObject({ code: 0 });
  await copy.restart();
  const listed = await ask(copy.as(token), 'GET', `/me/forge-accounts/${ada.account.id}/repositories`);
  expect(listed).toMatchObject({ repositories: [{ path: name }] });
});
