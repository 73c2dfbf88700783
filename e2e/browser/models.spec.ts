import { basename } from 'node:path';
import { say, startScriptedModel } from '@/e2e/model/scripted-model';
import { ableModel } from '@/e2e/support/able-model';
import { expect, test } from '@/e2e/support/fixtures';
import { user } from '@/lib/protocol/accounts';
import { modelEndpointList } from '@/lib/protocol/models';
import { ChatPane } from './pages/chat';

test('an admin adds and tests an endpoint, a project requires it, and a session moves to it', async ({
  signedIn: page,
  berth,
}) => {
  const local = await startScriptedModel({ profile: 'compatible', apiKey: 'the-local-key' });
  local.otherwise(say('Hello from the office.'));
  local.script('Call the Read tool', [ableModel, ableModel]);
  const projectId = await berth.api.createProject();
  const session = await berth.api.createSession(projectId);
  const chat = new ChatPane(page);
  const dialog = page.getByRole('dialog');
  const endpoints = async () =>
    (await berth.api.json(modelEndpointList, 'GET', '/model-endpoints')).endpoints;
  try {
    await page.goto('/admin/models');
    await page.getByRole('button', { name: 'Add endpoint' }).click();
    await dialog.getByLabel('Name').fill('Office');
    await dialog.getByLabel('Base URL').fill(local.url);
    await dialog.getByLabel('API key').fill('a-mistyped-key');
    await dialog.getByLabel('Main model').fill('coder-large');
    await dialog.getByRole('button', { name: 'Test' }).click();
    await expect(dialog.getByRole('alert')).toContainText('rejected the API key');
    await dialog.getByLabel('API key').fill(local.apiKey);
    await dialog.getByRole('button', { name: 'Test' }).click();
    await expect(dialog.getByRole('status')).toContainText('coder-large answered');
    await dialog.getByRole('button', { name: 'Save' }).click();
    await expect(page.getByRole('listitem', { name: 'Office' })).toContainText(
      'No price is known for coder-large',
    );

    await page.goto(`/projects/${projectId}/models`);
    await page.getByRole('checkbox', { name: 'claude-sonnet-5-6' }).uncheck();
    await page.getByRole('button', { name: 'Save' }).click();
    await expect(page.getByRole('checkbox', { name: /Office.*Default/ })).toBeChecked();

    await page.goto(`/sessions/${session}`);
    await expect(chat.root.getByRole('alert')).toContainText('This project does not allow');
    await chat.root.getByRole('button', { name: 'Model: claude-sonnet-5-6' }).click();
    await expect(page.getByRole('menuitemradio')).toHaveText(['coder-large at Office']);
    await page.getByRole('menuitemradio').click();
    await expect(chat.root.getByRole('alert')).toBeHidden();
    await chat.send('Who is there?');
    await chat.expectFinished('Hello from the office.');
    await expect(chat.usage).toContainText('cost unknown');

    await page.goto('/admin/spending');
    await page.getByRole('radio', { name: 'Model' }).click();
    await expect(page.getByRole('row', { name: 'coder-large at Office' })).toContainText('Unknown');

    await page.goto('/admin/models');
    const office = page.getByRole('listitem', { name: 'Office' });
    await office.getByRole('button', { name: 'Edit' }).click();
    await dialog.getByLabel('Input').fill('0.5');
    await dialog.getByLabel('Output').fill('2');
    await dialog.getByRole('button', { name: 'Save' }).click();
    await expect(dialog).toBeHidden();
    expect((await endpoints()).at(-1)).toMatchObject({
      key: 'stored',
      prices: [{ model: 'coder-large', input: 0.5, output: 2 }],
    });
    await page.getByRole('button', { name: 'More for Office' }).click();
    await page.getByRole('menuitem', { name: 'Delete' }).click();
    await dialog.getByRole('button', { name: 'Delete endpoint' }).click();
    await expect(dialog).toBeHidden();
    await expect(office).toBeHidden();
    expect(await endpoints()).toHaveLength(1);
  } finally {
    await local.close();
  }
});

test('a person is warned of a cap, is stopped by it, and carries on once it is raised', async ({
  signedIn: page,
  berth,
  model,
}) => {
  const me = user.parse(await (await page.request.get('/api/v1/me')).json());
  const projectId = await berth.api.createProject({}, 'capped');
  const chat = new ChatPane(page);
  model.script('Spend a little', [say('One.'), say('Two.')]);
  await page.goto(`/projects/${projectId}`);
  await page.getByRole('button', { name: 'New session' }).first().click();
  await page
    .getByRole('dialog')
    .getByLabel('Model', { exact: true })
    .selectOption({ label: 'claude-haiku-5-5' });
  await page.getByRole('button', { name: 'Start session' }).click();
  await chat.send('Spend a little');
  await chat.expectFinished('One.');
  expect(model.requestsFor('Spend a little')[0]?.body.model).toBe('claude-haiku-5-5');
  const address = page.url();
  const spent = (await berth.api.session(basename(address))).usage.costUsd ?? 0;
  const capAt = (sessionUsd: number) => berth.api.request('PUT', `/users/${me.id}/caps`, { sessionUsd });

  await capAt(spent / 0.9);
  await page.reload();
  await expect(chat.root.getByRole('alert')).toContainText('This session’s cap is nearly used up');
  await capAt(spent);
  await chat.send('And more');
  await expect(chat.transcript.getByRole('alert')).toContainText('This session has reached its cap');

  await page.goto('/admin/spending');
  await page.getByRole('radio', { name: 'Project' }).click();
  await expect(page.getByRole('table', { name: 'Spending by project' })).toBeVisible();
  // The server is shared, so dearer projects may fill the first rows.
  for (const more of await page.getByRole('button', { name: /^Show all/ }).all()) await more.click();
  await expect(page.getByRole('row', { name: 'capped' })).toContainText('$0.00');
  await page.getByRole('button', { name: `Edit caps for ${me.name}` }).click();
  await page.getByLabel('Dollars per session').fill('');
  await page.getByLabel('Dollars per month').fill('$1,000');
  await page.getByRole('button', { name: 'Save caps' }).click();
  await expect(page.getByText('$1,000.00 per month')).toBeVisible();

  await page.goto(address);
  await chat.root.getByRole('button', { name: 'Try again' }).click();
  await chat.expectFinished('Two.');
  await page.goto('/settings');
  await expect(page.getByRole('region', { name: 'Your spending' })).toContainText('of $1,000.00');
});
