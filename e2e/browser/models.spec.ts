import { basename } from 'node:path';
import { newGate, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { ableModel } from '@/e2e/support/able-model';
import { expect, test } from '@/e2e/support/fixtures';
import { startModelList } from '@/e2e/support/model-list';
import { user } from '@/lib/protocol/accounts';
import { modelEndpointList } from '@/lib/protocol/models';
import { ChatPane } from './pages/chat';
import { EndpointDialog } from './pages/endpoint-dialog';
import { Inspector } from './pages/inspector';

test('an admin adds and tests an endpoint, a project requires it, and a session moves to it', async ({
  signedIn: page,
  berth,
}) => {
  const local = await startScriptedModel({ profile: 'compatible', apiKey: 'the-local-key' });
  local.otherwise(ableModel);
  local.script('Who is there?', [say('Hello from the office.')]);
  const projectId = await berth.api.createProject();
  const session = await berth.api.createSession(projectId);
  const chat = new ChatPane(page);
  const form = new EndpointDialog(page);
  const dialog = form.root;
  const inspector = new Inspector(page);
  const endpoints = async () =>
    (await berth.api.json(modelEndpointList, 'GET', '/model-endpoints')).endpoints;
  try {
    await form.add('Other', local.url);
    await dialog.getByLabel('Name', { exact: true }).fill('Office');
    await dialog.getByLabel('API', { exact: true }).selectOption({ label: 'Anthropic Messages' });
    await form.key.fill('a-mistyped-key');
    await form.mainModel.fill('coder-large');
    await expect(dialog).toContainText('The models could not be listed');
    await form.press('Test');
    await expect(dialog.getByRole('alert')).toContainText(/rejected the API key.*Enter another\.$/);
    await inspector.inspectForm('endpoint refused');

    const gate = newGate();
    local.script('Call the Read tool', [say('Wait.').wait(gate)]);
    await form.key.fill(local.apiKey);
    await form.press('Test');
    await gate.reached;
    await expect(dialog).toContainText('Testing coder-large');
    await inspector.inspectForm('endpoint testing');
    await form.press('Stop test');
    await expect(dialog.getByRole('timer')).toBeHidden();
    await expect(dialog.getByRole('alert')).toBeHidden();

    await form.press('Test');
    await expect(form.findings('coder-large')).toContainText(
      /Calls tools Yes.*Reads images Yes.*Window.*Price Unknown/,
    );
    await form.save();
    await expect(page.getByRole('listitem', { name: 'Office' })).toContainText(
      /Anthropic Messages.*coder-large · .* window.* · price unknown/,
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
    await dialog.getByText('Window and prices').click();
    await dialog.getByLabel('Input').fill('0.5');
    await dialog.getByLabel('Output').fill('2');
    await dialog.getByText('Profile of coder-large').click();
    await dialog.getByLabel('Reads images').uncheck();
    await dialog.getByLabel('Whole window').fill('64000');
    await dialog.getByLabel('Calls tools').uncheck();
    await dialog.getByLabel('Calls tools').check();
    await dialog.getByRole('button', { name: 'Save' }).scrollIntoViewIfNeeded();
    await inspector.inspectForm('endpoint profile');
    expect((await form.save()).profiles).toEqual([
      { model: 'coder-large', profile: { images: false, contextTokens: 64_000 } },
    ]);
    await expect(office).toContainText('coder-large · 64k window · $0.50 in, $2 out');
    await office.getByRole('button', { name: 'Test' }).click();
    await expect(office).toContainText(/Reads images No.*64,000 tokens, set by an admin/);
    await inspector.inspectForm('endpoint list');

    await office.getByRole('button', { name: 'Edit' }).click();
    await dialog.getByText('Profile of coder-large').click();
    await form.press('Reset profile');
    await form.save();
    await expect(office).toContainText('128k window (assumed)');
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

test('a list of hundreds is searched from the keyboard, and a key goes only where it was meant for', async ({
  signedIn: page,
}) => {
  const names = Array.from({ length: 300 }, (_, n) => `maker-${n % 7}/coder-${n}`);
  const gateway = await startModelList(names);
  const form = new EndpointDialog(page);
  try {
    await form.add('Other', gateway.url.slice(0, -1));
    await form.key.fill('the-gateway-key');
    await form.baseUrl.press('End');
    await page.keyboard.type('1');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Tab');
    await expect(form.options).toHaveCount(300);
    expect(gateway.asked).toEqual(['/v1/models Bearer the-gateway-key']);

    await page.keyboard.type('coder-29 maker-3');
    await expect(form.options).toHaveText([/coder-290.*131k/, /coder-297/, 'Use “coder-29 maker-3”']);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await expect(form.mainModel).toHaveValue('maker-3/coder-297');
    await page.keyboard.press('ArrowDown');
    await new Inspector(page).inspectForm('endpoint models');
    await page.keyboard.press('Escape');
    await expect(form.options).toHaveCount(0);

    await form.provider.selectOption('OpenAI');
    await expect(form.key).toHaveValue('');
    await expect(form.baseUrl).toHaveValue('https://api.openai.com/v1');
    await expect(form.mainModel).toHaveValue(/^gpt/);
    await form.mainModel.focus();
    await expect(form.root).toContainText('Enter the API key to list the models.');
    await new Inspector(page).inspectForm('endpoint preset');
    expect(form.listed).toEqual([gateway.url]);
  } finally {
    await gateway.close();
  }
});

test('a cloud asks for its region and project, and takes a pasted service account', async ({
  signedIn: page,
  context,
}) => {
  const account = {
    client_email: 'berth@example.com',
    private_key: '-----BEGIN KEY-----\nab cd\n-----END KEY-----\n',
  };
  const form = new EndpointDialog(page);
  await context.grantPermissions(['clipboard-write', 'clipboard-read']);
  // A cloud's models come from the catalogue, so nothing is asked of this address.
  await form.add('Google Vertex AI', 'https://vertex.invalid/v1');
  await expect(form.root.getByLabel('Region')).toHaveValue('global');
  await form.root.getByLabel('Project ID').fill('my-project');
  await page.evaluate((text) => navigator.clipboard.writeText(text), JSON.stringify(account, null, 2));
  await form.key.press('ControlOrMeta+v');
  await form.mainModel.click();
  await expect(form.options.first()).toContainText(/claude.* in, .* out/);
  await new Inspector(page).inspectForm('endpoint cloud');
  await page.keyboard.press('Escape');
  const { apiKey = '' } = await form.save();
  expect(JSON.parse(apiKey)).toEqual(account);

  await page.getByRole('button', { name: 'More for Google Vertex AI' }).click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await form.press('Delete endpoint');
  await expect(form.root).toBeHidden();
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
  await chat.transcript.getByRole('button', { name: 'Raise the cap' }).click();
  await expect(page.getByLabel('New cap in dollars')).toHaveValue('1');
  await page.getByRole('button', { name: 'Raise', exact: true }).click();
  await expect(page.getByRole('dialog')).toBeHidden();
  await expect(page.getByRole('button', { name: 'Raise the cap' })).toBeHidden();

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
