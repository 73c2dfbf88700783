import { afterAll, expect, test } from 'vitest';
import { startApp } from '@/e2e/support/app';
import { addPerson } from '@/e2e/support/people';
import { saveForgeLink } from '@/server/db/forge-links';
import { insertProject } from '@/server/db/projects';
import { LiveRoutes } from '@/server/http/socket/live-routes';
import { newId } from '@/server/platform/ids';
import { openVault } from '@/server/platform/vault';
import { forgeAccountsFeature } from './index';
import { siteOf } from './sites';

const app = await startApp();
afterAll(() => app.close());
const { database } = app;
const vault = openVault(app.dataDir);
const live = new LiveRoutes(database, app.auth.changes);
const { service, secrets } = forgeAccountsFeature({ ...app, vault, live, settings: { publicUrl: app.url } });

/** Only its row, so that no host is asked. */
function projectAt(gitUrl) {
  const id = newId();
  const rest = { name: 'app', defaultBranch: 'main', addedAs: 'member', createdAt: new Date().toISOString() };
  insertProject(database, { id, gitUrl, ...rest });
  return id;
}

async function linkedPerson(kind, url, forgeUserId, token = newId()) {
  const person = await addPerson(app.admin);
  const account = { ...siteOf({ kind, url }), forgeUserId, login: 'ada', method: 'token', linkedAt: '' };
  saveForgeLink(
    database,
    { id: newId(), userId: person.id, sealedToken: vault.seal(token), ...account },
    person,
  );
  return person;
}

const [onGitHub, onGitLab] = ['github', 'gitlab'].map((name) => projectAt(`git@${name}.com:team/app.git`));

test("a forge's user id names a person only on that forge, and nobody who is disabled", async () => {
  const ada = await linkedPerson('github', 'github.com', '7');
  await linkedPerson('gitlab', 'gitlab.example', '7');
  const found = () => [onGitHub, onGitLab].map((projectId) => service.personFor(projectId, '7')?.id);
  expect(found()).toEqual([ada.id, undefined]);
  expect(await service.actorFor(onGitLab, ada)).toEqual({
    forge: expect.objectContaining({ kind: 'gitlab' }),
  });

  await app.admin.request('PATCH', `/users/${ada.id}`, { disabled: true });
  expect(found()).toEqual([undefined, undefined]);
  for (const projectId of [onGitHub, onGitLab])
    await expect(service.actorFor(projectId, ada)).rejects.toMatchObject({ code: 'disabled' });
  await app.admin.request('PATCH', `/users/${ada.id}`, { disabled: false });
  expect(found()).toEqual([ada.id, undefined]);
});

test("a token is a secret in every project, but a plain word only in its own forge's", async () => {
  const generated = 'q7Zk2Xv9Lm4Rt8Wb1Nc6';
  await linkedPerson('gitlab', 'gitlab.com', '8', 'function');
  await linkedPerson('gitlab', 'gitlab.com', '9', generated);
  const known = (projectId) => secrets(projectId).map(({ value }) => value);
  expect(known(onGitLab)).toEqual(expect.arrayContaining(['function', generated]));
  expect(known(onGitHub)).toContain(generated);
  expect(known(onGitHub)).not.toContain('function');
});
