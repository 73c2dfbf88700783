import { say } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { ADMIN, expect, test } from '@/e2e/support/fixtures';
import { AccountPages } from './pages/accounts';
import { ChatPane } from './pages/chat';
import { ProjectPages } from './pages/projects';
import { WorkspacePage } from './pages/workspace';

test('signing in leads back to the page that was asked for, until signing out', async ({ page }) => {
  const accounts = new AccountPages(page);
  await page.goto('/settings');
  await accounts.signIn({ ...ADMIN, password: 'not the password' });
  await expect(page.getByRole('main').getByRole('alert')).toContainText(/password/i);

  await accounts.signIn(ADMIN);
  await expect(page.getByRole('heading', { name: 'Settings' })).toBeVisible();

  await accounts.signOut();
  await page.goto('/');
  await expect(page).toHaveURL('/sign-in');
});

test('an API token is shown once, and works until it is revoked', async ({ signedIn: page, berth }) => {
  await page.goto('/settings');
  await page.getByRole('button', { name: 'New token' }).click();
  await page.getByLabel('Name').fill('<b>nightly</b>');
  await page.getByRole('button', { name: 'Create token' }).click();
  const token = await page.getByRole('figure', { name: 'token' }).locator('code').innerText();
  await page.getByRole('button', { name: 'Done' }).click();
  await expect(page.getByText(token)).toBeHidden();
  expect((await berth.as(token).request('GET', '/me')).status).toBe(200);

  const row = page.getByRole('listitem').filter({ hasText: '<b>nightly</b>' });
  await row.getByRole('button', { name: 'Revoke' }).click();
  await page.getByRole('button', { name: 'Revoke token' }).click();
  await expect(page.getByText('No tokens yet')).toBeVisible();
  expect((await berth.as(token).request('GET', '/me')).status).toBe(401);
});

test('a bad git URL is explained, and the form keeps what was typed', async ({ signedIn: page }) => {
  const projects = new ProjectPages(page);
  await page.goto('/');
  await projects.submitProject({ gitUrl: 'not a repository', name: 'typo' });
  await expect(projects.dialog.getByRole('alert')).toContainText(/git URL/i);
  await expect(projects.dialog.getByLabel('Git URL')).toHaveValue('not a repository');

  await projects.dialog.getByLabel('Authentication').selectOption('key');
  await expect(projects.dialog.getByRole('figure', { name: 'public key' })).toContainText('ssh-ed25519 ');
});

test('a session is renamed and deleted, and then its project', async ({ signedIn: page }) => {
  const projects = new ProjectPages(page);
  await page.goto('/');
  await projects.addProject({ name: 'short-lived' });
  const id = await projects.startSession();

  await page.getByRole('button', { name: 'Untitled session' }).click();
  await page.getByLabel('Session title').fill('A better title');
  await page.keyboard.press('Enter');
  await expect(page).toHaveTitle('A better title · Berth');
  await page.goBack();
  await projects.session('A better title').getByRole('button', { name: 'Delete session' }).click();
  await projects.dialog.getByRole('button', { name: 'Delete session' }).click();
  await expect(page.getByText('No sessions yet')).toBeVisible();

  await page.getByRole('button', { name: 'Delete project' }).click();
  await projects.dialog.getByRole('button', { name: 'Delete project' }).click();
  await expect(page).toHaveURL('/');
  await page.goto(`/sessions/${id}`);
  await expect(page.getByText('This session is not here')).toBeVisible();
});

test('without a model the IDE works, asks for one, and uses it', async ({ page, model }) => {
  const keyless = await startBerth();
  try {
    const projects = new ProjectPages(page);
    const ide = new WorkspacePage(page);
    const chat = new ChatPane(page);
    await new AccountPages(page).createAdmin(keyless.setupLink, ADMIN);
    await projects.addProject({ name: 'keyless' });
    await projects.startSession();
    await page.getByRole('button', { name: 'New file' }).click();
    await ide.enterName('notes.md');
    await expect(ide.tab('notes.md')).toBeVisible();

    await chat.root.getByRole('button', { name: 'Choose a provider' }).click();
    await page.getByLabel('Base URL').fill(model.url);
    await page.getByLabel('API key').fill(model.apiKey);
    await page.getByRole('dialog').getByRole('button', { name: 'Save' }).click();
    await expect(page.getByText('The agent needs a model')).toBeHidden();

    model.script('is the key in', [say('It is.')]);
    await chat.send('is the key in');
    await chat.expectFinished('It is.');
  } finally {
    await page.close();
    await keyless.dispose();
  }
});
