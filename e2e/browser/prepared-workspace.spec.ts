import { expect, test } from '@/e2e/support/fixtures';

test('the Set-up tab shows why a preparation failed, and then the age, size and log of one that is ready', async ({
  signedIn: page,
  berth,
}) => {
  const project = await berth.api.createProject({ '.gitignore': 'packages/\n' });
  await page.goto(`/projects/${project}/setup`);
  const command = page.getByRole('textbox', { name: 'Set-up command' });
  const prepared = page.getByRole('region', { name: 'Prepared workspace' });
  await command.fill('echo "<b>no such</b> package"; exit 3');
  await expect(prepared).toBeHidden();
  await command.press('Control+Enter');
  await expect(prepared.getByRole('alert')).toContainText('The set-up command exited with code 3.');
  await expect(prepared.locator('pre')).toHaveText('<b>no such</b> package');

  await command.fill('mkdir packages; head -c 3M /dev/zero > packages/all; echo installed');
  await command.press('Control+Enter');
  await expect(prepared).toContainText(/Prepared just now from \w{8}, and takes 3(\.\d)? MB/);
  await expect(prepared.locator('pre')).toHaveText('installed');

  await page.goto(`/sessions/${await berth.api.createSession(project)}`);
  const panel = page.getByRole('region', { name: 'Set-up' });
  await panel.getByRole('button', { name: 'Set-up done' }).click();
  await expect(panel).toContainText("a copy of the project's prepared one");
});
