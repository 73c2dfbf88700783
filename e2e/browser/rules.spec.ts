import { expect, test } from '@/e2e/support/fixtures';
import { createRepository } from '@/e2e/support/repository';

const settings = (allow: string[]) => ({
  '.claude/settings.json': JSON.stringify({
    permissions: { allow, deny: ['Bash(npm publish:*)', 'Read(.env'] },
  }),
});

test("a maintainer edits and tests rules, and trusts the repository's grants", async ({
  signedIn: page,
  berth,
}) => {
  const repository = createRepository(berth.folder, settings(['Bash(make:*)', 'Bash(make-docs)']));
  const added = await berth.api.request('POST', '/projects', { name: 'Rules', gitUrl: repository.path });
  const { id } = await added.json();
  const rulesPath = `/projects/${id}/rules`;
  const newRule = (list: string) => page.getByRole('textbox', { name: `New ${list} rule` });
  const rule = (name: string) => page.getByRole('textbox', { name, exact: true });
  const tester = page.getByRole('region', { name: 'Test a call' });
  const grants = page.getByRole('region', { name: 'Permission grants' });
  const save = page.getByRole('button', { name: 'Save rules' });

  await page.goto(`/projects/${id}`);
  await page.getByRole('link', { name: 'Review', exact: true }).click();
  await expect(page.getByRole('alert').filter({ hasText: '"Read(.env"' })).toBeVisible();

  await test.step('rules are checked as they are typed', async () => {
    await newRule('ask').fill('Bash(git push:*');
    await expect(rule('Ask rule 1')).toHaveAccessibleDescription(/closing parenthesis/);
    await page.keyboard.type(')');
    await page.getByRole('checkbox', { name: 'Maintainers only' }).check();
    await newRule('allow').fill('Bash(npm publish --dry-run)');
    await expect(rule('Allow rule 1')).toHaveAccessibleDescription(/never fires: the repository's deny rule/);
    await expect(page.getByText(/no past calls|decided differently/)).toBeVisible();
  });

  await test.step('a call is tested against the draft', async () => {
    await tester.getByLabel('Command').fill('ls && git -C app push');
    await expect(tester).toContainText('Asks a maintainer, by the project’s rule Bash(git push:*)');
  });

  await test.step("someone else's save is combined, not overwritten", async () => {
    await berth.api.request('PUT', rulesPath, { allow: ['Bash(ls:*)'] });
    await save.click();
    await expect(page.getByText('Added: allow Bash(ls:*)')).toBeVisible();
    await page.getByRole('button', { name: 'Combine with mine' }).click();
    await save.click();
    await expect(save).toBeHidden();
    expect(await (await berth.api.request('GET', rulesPath)).json()).toMatchObject({
      allow: ['Bash(ls:*)', 'Bash(npm publish --dry-run)'],
      maintainerOnly: ['Bash(git push:*)'],
    });
  });

  await test.step('a grant counts once it is trusted', async () => {
    await tester.getByLabel('In the mode').selectOption('default');
    await tester.getByLabel('Command').fill('make all');
    await expect(tester).toContainText('Asks a person, by the mode');
    await grants.getByRole('button', { name: 'Trust', exact: true }).click();
    await expect(tester).toContainText('Runs, by the repository’s rule Bash(make:*)');
  });

  await test.step('a session shows what changed since', async () => {
    repository.commit('Allow more', settings(['Bash(make:*)', 'Bash(curl:*)']));
    await page.goto(`/sessions/${await berth.api.createSession(id)}`);
    await page.getByRole('button', { name: 'Rules: Waits for trust' }).click();
    await expect(grants.getByRole('listitem')).toHaveText([
      /curl.*Added/,
      /make-docs.*Removed/,
      /make:\*\)$/,
    ]);
    // The second click of a double click comes when the button has become "Withdraw trust".
    await grants.getByRole('button', { name: 'Trust', exact: true }).click();
    await expect(grants).toContainText('Trusted by Test Admin');
    const withdraw = grants.getByRole('button', { name: 'Withdraw trust' });
    const changes: string[] = [];
    page.on('request', (request) => request.method() === 'DELETE' && changes.push(request.url()));
    await expect(withdraw).toBeEnabled();
    await withdraw.dispatchEvent('click', { detail: 2 });
    await page.keyboard.press('Escape');
    await expect(page.getByRole('button', { name: /^Rules/ })).not.toContainText('Waits for trust');
    expect(changes).toEqual([]);
  });

  await test.step('the label follows what is decided elsewhere', async () => {
    const path = `/projects/${id}/trust`;
    const { pieces } = await (await berth.api.request('GET', path)).json();
    await berth.api.request('DELETE', `${path}?name=${encodeURIComponent(pieces[0].name)}`);
    await page.evaluate(() => dispatchEvent(new Event('focus')));
    await expect(page.getByRole('button', { name: 'Rules: Waits for trust' })).toBeVisible({
      timeout: 10_000,
    });
  });
});
