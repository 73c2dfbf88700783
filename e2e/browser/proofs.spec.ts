import { expect, test } from '@/e2e/support/fixtures';
import { startTurnstile } from '@/e2e/support/proofs';

test('a maintainer adds a check, and its proof shows live', async ({ signedIn: page, berth: { api } }) => {
  const turnstile = await startTurnstile();
  try {
    const project = await api.createProject({ 'answer.txt': 'right\n' });
    await turnstile.allow(api, project);
    await page.goto(`/projects/${project}/setup`);
    await page.getByRole('button', { name: 'Add check' }).click();
    const row = page.getByRole('group', { name: 'check 1' });
    await row.getByLabel('Name').fill('tests');
    await row.getByLabel('Command').fill(`cat *.txt; ${turnstile.command}; grep -qx right *.txt`);
    await page.getByLabel('Require a passing proof').check();
    const saved = page.waitForResponse((response) => response.request().method() === 'PUT');
    await page.getByRole('button', { name: 'Save', exact: true }).click();
    await saved;

    const id = await api.createSession(project);
    await api.request('PUT', `/sessions/${id}/file?path=answer.txt`, Buffer.from('<b>wrong</b>\n'));
    await api.request('PUT', `/sessions/${id}/file?path=a.test.js`, Buffer.from('\n'));
    await api.request('POST', `/sessions/${id}/publish/commit`, { message: 'Answer' });
    await page.goto(`/sessions/${id}`);
    await page.getByRole('button', { name: 'Proof', exact: true }).click();
    const view = page.getByRole('region', { name: 'Proof' });
    await expect(view).toContainText('No proof yet');
    await view.getByRole('button', { name: 'Run checks' }).click();
    const check = view.getByRole('listitem', { name: 'tests' });
    await expect(check).toContainText(/running.*<b>wrong<\/b>/);

    turnstile.open();
    await expect(check).toContainText('It exited with code 1. It passes on the base.');
    await expect(view.getByRole('list', { name: 'Touched files' })).toHaveText('a.test.jsadded');
    await expect(view).toContainText('leaves draft only with a passing proof');
    await expect(page.getByRole('button', { name: 'Proof failed' })).toBeVisible();
  } finally {
    turnstile.close();
  }
});
