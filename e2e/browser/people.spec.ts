import { expect, test } from '@/e2e/support/fixtures';
import { OIDC_CLIENT, startIdentityProvider } from '@/e2e/support/identity-provider';
import { addPerson } from '@/e2e/support/people';
import { AccountPages } from './pages/accounts';

test('a person is invited, changes their password, and is disabled while at work', async ({
  signedIn: admin,
  teammate,
  berth,
}) => {
  const invited = { email: 'invited@example.com', password: 'the first password' };
  await admin.goto('/admin');
  await admin.getByRole('button', { name: 'Invite' }).click();
  await admin.getByRole('dialog').getByLabel('Name').fill('<b>Invited</b>');
  await admin.getByLabel('Email').fill(invited.email);
  await admin.getByRole('button', { name: 'Create link' }).click();
  const link = await admin.getByRole('figure', { name: 'link' }).locator('code').innerText();
  await admin.getByRole('button', { name: 'Done' }).click();
  const row = admin.getByRole('listitem').filter({ hasText: '<b>Invited</b>' });
  await expect(row).toContainText(`${invited.email} · Invited`);

  // Only the second browser is wanted here; the link signs it in as someone else.
  const { page } = await teammate(berth);
  await page.goto(link);
  await page.getByLabel('Password').fill(invited.password);
  await page.getByRole('button', { name: 'Save and sign in' }).click();
  await page.waitForURL('/');
  await page.goto(link);
  await expect(page.getByRole('main').getByRole('alert')).toContainText('has been used');

  await page.goto('/settings');
  await page.getByRole('button', { name: 'Change password' }).click();
  await page.getByLabel('Current password').fill(invited.password);
  await page.getByLabel('New password').fill('the second password');
  await page.getByRole('button', { name: 'Save password' }).click();
  await expect(page.getByText('Your password is changed.')).toBeVisible();

  const create = async (path: string, data: object) =>
    (await (await page.request.post(`/api/v1${path}`, { data })).json()).id;
  const sessionId = await create('/sessions', { projectId: await create('/projects', { name: 'own' }) });
  await page.goto(`/sessions/${sessionId}`);
  await expect(page.getByRole('button', { name: 'Untitled session' })).toBeEnabled();

  await row.getByRole('button', { name: /^Actions for/ }).click();
  await admin.getByRole('menuitem', { name: 'Disable' }).click();
  await admin.getByRole('button', { name: 'Disable', exact: true }).click();
  await expect(row).toContainText('Disabled');
  await page.waitForURL('**/sign-in?next=*');
  await new AccountPages(page).signIn({ ...invited, password: 'the second password' });
  await expect(page.getByRole('main').getByRole('alert')).toContainText('This account is disabled');
});

test('an arrow key changes no role until that is confirmed, and a name and an email can be corrected', async ({
  signedIn: admin,
  berth,
}) => {
  const person = await addPerson(berth.api, { name: 'Mispelt' });
  const stored = async () => (await person.api.request('GET', '/me')).json();
  await admin.goto('/admin');
  const role = admin.getByRole('combobox', { name: 'Role of Mispelt' });
  await role.press('ArrowDown');
  const question = admin.getByRole('dialog', { name: 'Change the role of Mispelt to Admin?' });
  await question.getByRole('button', { name: 'Cancel' }).click();
  await expect(role).toHaveValue('member');
  expect(await stored()).toMatchObject({ role: 'member' });
  await role.selectOption('admin');
  await question.getByRole('button', { name: 'Change role' }).click();
  await expect(role).toHaveValue('admin');

  await admin.getByRole('button', { name: 'Actions for Mispelt' }).click();
  await admin.getByRole('menuitem', { name: 'Edit name or email' }).click();
  const form = admin.getByRole('dialog');
  await form.getByLabel('Name').fill('Corrected');
  await form.getByLabel('Email').fill('corrected@example.com');
  await form.getByRole('button', { name: 'Save' }).click();
  await expect(admin.getByRole('listitem').filter({ hasText: 'Corrected' })).toContainText(
    'corrected@example.com',
  );
  expect(await stored()).toMatchObject({ name: 'Corrected', email: 'corrected@example.com', role: 'admin' });
});

test('a new member watches an opened session, drives once invited, and loses it when it is closed', async ({
  signedIn: owner,
  teammate,
  berth,
}) => {
  const projectId = await berth.api.createProject({ 'a.txt': 'alpha' });
  const guest = await teammate(berth, { name: 'Guest' });
  await addPerson(berth.api, { name: 'Test Reviewer', projectId, role: 'reviewer' });
  await owner.goto(`/projects/${projectId}/members`);
  await owner.getByRole('button', { name: 'Add member' }).click();
  await owner.getByLabel('Person').selectOption(guest.id);
  await owner.getByRole('dialog').getByLabel('Role').selectOption('reviewer');
  await owner.getByRole('dialog').getByRole('button', { name: 'Add member' }).click();
  await expect(owner.getByRole('dialog')).toBeHidden();
  const role = owner.getByRole('combobox', { name: 'Role of Guest' });
  await role.selectOption('developer');
  await owner.getByRole('button', { name: 'Change role' }).click();
  await expect(role).toHaveValue('developer');

  const { id } = await (await owner.request.post('/api/v1/sessions', { data: { projectId } })).json();
  await guest.page.goto(`/sessions/${id}`);
  await expect(guest.page.getByText('This session is not here')).toBeVisible();

  await owner.goto(`/sessions/${id}`);
  await owner.getByRole('button', { name: 'People' }).click();
  await owner.getByRole('radio', { name: 'Open to the project' }).click();
  await owner.getByRole('button', { name: 'Open it' }).click();
  await expect(owner.getByText('everyone in the project can watch')).toBeVisible();
  await guest.page.reload();
  await expect(guest.page.getByText('a.txt')).toBeVisible();
  const newFile = guest.page.getByRole('button', { name: 'New file' });
  await expect(newFile).toBeHidden();

  await owner.getByLabel('Developer to invite').selectOption(guest.id);
  await owner.getByRole('button', { name: 'Invite to drive' }).click();
  await expect(newFile).toBeVisible();

  await owner.getByRole('button', { name: 'Remove Guest' }).click();
  await expect(newFile).toBeHidden();
  await owner.getByRole('radio', { name: 'Private' }).click();
  await expect(guest.page.getByText(/no longer have access|This session is not here/)).toBeVisible();
});

test('an admin connects an identity provider, and someone at an allowed domain signs in through it', async ({
  signedIn: page,
  berth,
}) => {
  const provider = await startIdentityProvider(berth.url);
  provider.people.set('insider', { email: 'insider@acme.example', email_verified: true, name: 'Insider' });
  provider.people.set('outsider', { email: 'outsider@other.example', email_verified: true });
  const signInAs = async (login: string) => {
    await page.context().clearCookies();
    await page.goto('/settings');
    await page.getByRole('button', { name: 'Continue with Acme' }).click();
    await page.getByLabel('Login').fill(login);
    await page.getByRole('button', { name: 'Continue' }).click();
  };
  try {
    await page.goto('/admin/sign-in');
    await page.getByRole('button', { name: 'Set up a provider' }).click();
    await page.getByLabel('Name').fill('Acme');
    await page.getByLabel('Issuer').fill(provider.issuer);
    await page.getByLabel('Client ID').fill(OIDC_CLIENT.clientId);
    await page.getByLabel('Client secret').fill('not the secret');
    await page.getByLabel('Allowed domains').fill('acme.example');
    await page.getByRole('button', { name: 'Check and save' }).click();
    await expect(page.getByRole('dialog').getByRole('alert')).toContainText('with this secret');
    await page.getByLabel('Client secret').fill(OIDC_CLIENT.clientSecret);
    await page.getByRole('button', { name: 'Check and save' }).click();
    await expect(page.getByText('anyone at acme.example')).toBeVisible();

    await signInAs('outsider');
    await expect(page.getByRole('main').getByRole('alert')).toContainText('Ask an admin to invite you');
    await signInAs('insider');
    await expect(page.getByRole('region', { name: 'Account', exact: true })).toContainText(
      'insider@acme.example',
    );
  } finally {
    await berth.api.request('DELETE', '/oidc');
    provider.close();
  }
});
