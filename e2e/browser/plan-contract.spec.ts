import { call, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { startReceiver } from '@/e2e/support/webhook-receiver';

test('a stray file stops the push until a reviewer, who is told by a webhook, approves wider paths', async ({
  berth,
  model,
  teammate,
}) => {
  const receiver = await startReceiver();
  const host = `127.0.0.1:${receiver.port}`;
  await berth.api.request('PUT', '/installation/network', { privateHosts: [host] });
  const projectId = await berth.api.createProject({ 'src/cart.js': 'export {};\n' });
  await berth.api.request('PATCH', `/projects/${projectId}`, { planApprovals: 1 });
  const { page, api } = await teammate(berth, { name: 'Test Owner', projectId, role: 'maintainer' });
  const reviewer = (await teammate(berth, { name: 'Test Reviewer', projectId, role: 'reviewer' })).page;
  const button = (name: string, on = page) => on.getByRole('button', { name, exact: true });

  await test.step('a maintainer adds a webhook and tests it', async () => {
    await page.goto(`/projects/${projectId}/settings`);
    await page
      .getByRole('region', { name: 'Outgoing webhooks' })
      .getByRole('button', { name: 'Add webhook' })
      .click();
    const dialog = page.getByRole('dialog');
    await dialog.getByLabel('Name').fill('#reviews');
    await dialog.getByLabel('URL').fill(`http://${host}/hook`);
    await dialog.getByLabel('Finished work').uncheck();
    await dialog.getByRole('button', { name: 'Add webhook' }).click();
    await expect(dialog.getByRole('figure', { name: 'secret' })).toContainText('whsec_');
    await dialog.getByRole('button', { name: 'Done' }).click();
    const row = page.getByRole('listitem', { name: '#reviews' });
    receiver.answers.push((response) => response.writeHead(404).end('no_service'));
    await row.getByRole('button', { name: 'Test' }).click();
    await expect(row).toContainText(/Failed.*404 \(no_service\)/);
    await row.getByRole('button', { name: 'Test' }).click();
    await expect(row).toContainText('Delivered');
  });

  const id = await api.createSession(projectId);
  await test.step('the plan is shown to cover everything, until an edit gives it paths', async () => {
    model.script([
      call('ExitPlanMode', { plan: '# Add totals\n\nSum the cart, and test it.' }),
      call('Bash', { command: 'touch src/total.js notes.txt' }),
      say('Done.'),
    ]);
    await api.send(id, 'Add totals');
    await page.goto(`/sessions/${id}`);
    await expect(page.getByRole('region', { name: 'A plan is ready for review' })).toContainText(
      'covers every file',
    );
    await page.goto(`/sessions/${id}/plan`);
    await button('Edit').click();
    await page.getByRole('textbox', { name: 'Paths' }).fill('src/**\n/test');
    await button('Save as version 2').click();
    await expect(page.getByRole('region', { name: 'Plan', exact: true })).toContainText(
      '"/test" is absolute',
    );
    await page.getByRole('textbox', { name: 'Paths' }).fill('src/**\n\ntest/\n');
    await button('Save as version 2').click();
    await expect(page.getByRole('list', { name: 'Paths' }).getByRole('listitem')).toHaveText([
      'src/**',
      'test/',
    ]);
    await reviewer.goto(`/sessions/${id}/plan`);
    await button('Approve version 2', reviewer).click();
    await expect(page.getByRole('list', { name: /^Outside the approved paths/ })).toContainText('notes.txt');
    await api.untilIdle(id);
  });

  await test.step('Publish names the stray file, and asks for it', async () => {
    await api.request('POST', `/sessions/${id}/publish/commit`, { message: 'Add totals' });
    await page.goto(`/sessions/${id}`);
    await button('Publish').click();
    const push = page.getByRole('region', { name: 'Push', exact: true });
    await expect(push.getByRole('alert')).toContainText(/does not cover 1 changed file:\s*notes.txt/);
    await expect(push.getByRole('button', { name: /^Push/ })).toBeDisabled();
    await button('Ask for wider paths…').click();
    await expect(page.getByRole('textbox', { name: 'Paths' })).toHaveValue('notes.txt');
    await page.getByLabel('Reason').fill('The notes explain the rounding.');
    await button('Send for review').click();

    await expect(reviewer.getByRole('region', { name: 'Review' })).toContainText('explain the rounding');
    await expect.poll(() => receiver.received.at(-1)?.message.text).toContain('Wider paths');
    await button('Show what changed', reviewer).click();
    await expect(reviewer.getByRole('list', { name: 'Paths' })).toContainText('notes.txt new');
    await button('Approve version 3', reviewer).click();
    await push.getByRole('button', { name: /^Push/ }).click();
    await expect(push).toContainText('Pushed');
  });
  receiver.close();
});
