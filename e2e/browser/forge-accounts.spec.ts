import { z } from 'zod';
import { browserTest as test, expect } from '@/e2e/support/fixtures';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { giteaWithSsh } from '@/e2e/support/forge-accounts';
import { GITEA_PASSWORD, type Gitea, startGitea } from '@/e2e/support/gitea';
import { freePort } from '@/e2e/support/listen';
import { forgeSettings } from '@/lib/protocol/forge';
import { Inspector } from './pages/inspector';
import { ProjectPages } from './pages/projects';

/** Each token is then due at each use, and a refresh token that is used twice ends the grant. */
const BRIEF_TOKENS = '[oauth2]\nACCESS_TOKEN_EXPIRATION_TIME = 59\nINVALIDATE_REFRESH_TOKENS = true\n';

let berth: Berth;
let gitea: Gitea;
test.beforeAll(async () => {
  const sshPort = await freePort();
  berth = await startBerth();
  gitea = await startGitea(giteaWithSsh(sshPort) + BRIEF_TOKENS);
  const privateHosts = [gitea.host, `127.0.0.1:${sshPort}`];
  await berth.api.json(z.unknown(), 'PUT', '/installation/network', { privateHosts });
});
test.afterAll(() => Promise.all([berth?.dispose(), gitea?.close()]));

test('a person links their Gitea account by OAuth, picks a repository, and is told of a revoked link', async ({
  teammate,
}) => {
  const { page, api } = await teammate(berth, { name: 'Ada', installationRole: 'admin' });
  const inspector = new Inspector(page);
  const dialog = page.getByRole('dialog');
  const press = (name: string | RegExp) => page.getByRole('button', { name }).click();
  const accounts = page.getByRole('region', { name: 'Forge accounts' });
  const ada = await gitea.createUser('ada');
  const repository = await ada.createRepository(undefined, { name: 'compiler' });
  await ada.createRepository(undefined, { name: 'notes', isPrivate: false });

  await test.step('an admin registers the application', async () => {
    const application = await gitea.admin.json(
      z.object({ client_id: z.string(), client_secret: z.string() }),
      'POST',
      '/user/applications/oauth2',
      { name: 'Berth', redirect_uris: [`${berth.url}/settings`], confidential_client: true },
    );
    await page.goto('/admin/forges');
    await press('Add application');
    await expect(dialog).toContainText(`${berth.url}/settings`);
    await dialog.getByLabel('Forge').selectOption('gitea');
    await dialog.getByLabel('Address').fill(gitea.url);
    await dialog.getByLabel('Client ID').fill(application.client_id);
    await dialog.getByLabel('Client secret').fill(application.client_secret);
    await inspector.inspectForm('dialog forge application');
    await press('Save');
    await expect(page.getByRole('listitem').filter({ hasText: gitea.host })).toBeVisible();
  });

  await test.step('they decline, and then approve', async () => {
    await page.goto('/settings');
    await press('Link account');
    await press(`Continue with ${gitea.host}`);
    await page.getByLabel('Username or Email Address').fill(ada.login);
    await page.getByLabel('Password').fill(GITEA_PASSWORD);
    await press(/^Sign In$/);
    await press('Cancel');
    await expect(accounts).toContainText('you did not approve');
    await press('Link account');
    await inspector.inspectForm('dialog link account');
    await press(`Continue with ${gitea.host}`);
    await press('Authorize Application');
    await expect(accounts).toContainText(`ada on ${gitea.host}`);
    await expect(page).toHaveURL('/settings');
  });

  await test.step('a picked repository becomes a project with a key of its own', async () => {
    await page.goto('/');
    await page.getByRole('button', { name: 'New project' }).first().click();
    await expect(dialog.getByRole('listbox').getByRole('option')).toHaveCount(2);
    await inspector.inspectForm('dialog repositories');
    await dialog.getByRole('option', { name: 'ada/notes' }).click();
    await expect(dialog.getByLabel('Git URL')).toHaveValue(`${gitea.url}/ada/notes.git`);
    await dialog.getByLabel('Your repositories').fill('comp');
    await dialog.getByLabel('Your repositories').press('Enter');
    await expect(dialog.getByLabel('Git URL')).toHaveValue(/^ssh:.*\/ada\/compiler\.git$/);
    await expect(dialog).toContainText('ssh-ed25519');
    await inspector.inspectForm('dialog picked repository');
    await press('Create project');
    await page.waitForURL('**/projects/*');
    expect(await repository.call('GET', '/keys')).toMatchObject([{ read_only: true }]);
    expect(await api.json(forgeSettings, 'GET', `${new URL(page.url()).pathname}/forge`)).toMatchObject({
      kind: 'gitea',
      apiUrl: `${gitea.url}/api/v1`,
      token: 'none',
    });
  });

  await test.step('they push as themselves, which the key could not', async () => {
    const id = await new ProjectPages(page).startSession();
    await api.request('PUT', `/sessions/${id}/file?path=a.txt`, Buffer.from('alpha'));
    await api.json(z.unknown(), 'POST', `/sessions/${id}/publish/commit`, { message: 'Add a' });
    await api.json(z.unknown(), 'POST', `/sessions/${id}/publish/push`, {});
    expect(await repository.readFile('a.txt', (await api.session(id)).branch)).toBe('alpha');
  });

  await test.step('they revoke it on Gitea', async () => {
    await page.goto(`${gitea.url}/user/settings/applications`);
    await press('Revoke');
    await Promise.all([page.waitForEvent('load'), press('Yes')]);
    await page.goto('/');
    await press('New project');
    await expect(dialog.getByRole('alert')).toContainText('has expired or was revoked');
    await page.goto('/settings');
    await expect(accounts.getByRole('button', { name: 'Link again' })).toBeVisible();
    await inspector.inspectPage('settings lapsed link');
  });
});
