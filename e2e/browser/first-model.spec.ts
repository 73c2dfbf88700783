import { say, startScriptedModel, think } from '@/e2e/model/scripted-model';
import { ableModel } from '@/e2e/support/able-model';
import { startBerth } from '@/e2e/support/berth';
import { ADMIN, browserTest as test, expect } from '@/e2e/support/fixtures';
import { startModelList } from '@/e2e/support/model-list';
import { AccountPages } from './pages/accounts';
import { ChatPane } from './pages/chat';
import { EndpointDialog } from './pages/endpoint-dialog';
import { Inspector } from './pages/inspector';

test('a local server is offered at the first start, and serves a session from before', async ({ page }) => {
  const ollama = await startScriptedModel({ provider: 'ollama', contextTokens: 32_768, images: 'refused' });
  const downloaded: string[] = [];
  const empty = await startModelList(downloaded);
  const { port } = new URL(ollama.url);
  const berth = await startBerth({ env: { BERTH_LOCAL_MODEL_PORTS: `${port},${empty.port}` } });
  const form = new EndpointDialog(page);
  const chat = new ChatPane(page);
  const inspector = new Inspector(page);
  try {
    await new AccountPages(page).createAdmin(berth.setupLink, ADMIN);
    await expect(page.getByText('The agent needs a model')).toContainText(
      /Ollama.*1 model.*llama.cpp.*no models yet/,
    );
    await inspector.inspectForm('first start');
    await page.goto(`${berth.url}/admin/models`);
    await page.getByRole('button', { name: 'Use llama.cpp' }).click();
    await expect(form.root).toContainText('It has no models yet');
    await inspector.inspectForm('first start empty');
    downloaded.push('small-coder');
    await form.press('Ask again');
    await form.mainModel.focus();
    await expect(form.options).toHaveText([/small-coder/]);
    await page.keyboard.press('Escape');
    await form.press('Cancel');

    const session = await berth.api.createSession(await berth.api.createProject());
    await page.goto(`${berth.url}/sessions/${session}`);
    await chat.send('Anyone there?');
    await expect(chat.transcript.getByRole('alert')).toBeVisible();
    await chat.root.getByRole('button', { name: 'Use Ollama' }).waitFor();
    await inspector.inspect('first start session');
    await chat.root.getByRole('button', { name: 'Use Ollama' }).click();
    await expect(form.mainModel).toBeFocused();
    await expect(form.mainModel).toHaveValue(ollama.model);
    await form.mainModel.fill('half-typed');
    await page.setViewportSize({ width: 390, height: 800 });
    await expect(page.locator('[role=tablist][aria-label=Panes]')).toBeAttached();
    await expect(form.mainModel).toHaveValue('half-typed');
    await page.setViewportSize({ width: 1440, height: 900 });
    await form.mainModel.fill(ollama.model);
    await form.mainModel.blur();
    ollama.otherwise(ableModel);
    await form.press('Test');
    await expect(form.findings(ollama.model)).toContainText(
      /Calls tools Yes.*Reads images No.*32,768 tokens, according to the endpoint/,
    );
    await inspector.inspect('first start tested');
    await form.save();
    await expect(page.getByText('The agent needs a model')).toBeHidden();
    await expect(chat.root.getByRole('button', { name: `Model: ${ollama.model}` })).toBeVisible();

    ollama.script('Anyone there?', [think('\n\n').say('I am.')]);
    await chat.root.getByRole('button', { name: 'Try again' }).click();
    await chat.expectFinished('I am.');
    await expect(chat.root.getByText('Thought')).toBeHidden();

    // The label follows a change that is made elsewhere.
    const { endpointId } = (await berth.api.session(session)).model;
    await berth.api.request('PATCH', `/model-endpoints/${endpointId}`, { model: 'renamed' });
    await page.evaluate(() => dispatchEvent(new Event('visibilitychange')));
    await expect(chat.root.getByRole('button', { name: 'Model: renamed' })).toBeVisible();
  } finally {
    await page.close();
    await Promise.all([berth.dispose(), ollama.close(), empty.close()]);
  }
});

test('a session without a key is offered the endpoint that was added, and a model without tools leads to the settings', async ({
  page,
}) => {
  const toolless = await startScriptedModel({ provider: 'ollama', contextTokens: 32_768, tools: 'refused' });
  toolless.otherwise(say('Hello.'));
  const berth = await startBerth();
  const chat = new ChatPane(page);
  try {
    await new AccountPages(page).createAdmin(berth.setupLink, ADMIN);
    const session = await berth.api.createSession(await berth.api.createProject());
    const { url: baseUrl, model } = toolless;
    await berth.api.request('POST', '/model-endpoints', {
      name: 'Office',
      provider: 'ollama',
      baseUrl,
      model,
    });
    await page.goto(`${berth.url}/sessions/${session}`);
    await expect(chat.root.getByRole('alert')).toContainText(
      'This session uses Anthropic, which has no key.',
    );
    await new Inspector(page).inspect('session keyless');
    await chat.root.getByRole('button', { name: `Use ${model} at Office` }).click();
    await expect(chat.root.getByRole('alert')).toBeHidden();

    await chat.send('Fix it');
    await expect(chat.transcript.getByRole('alert')).toContainText('Choose a model that can call tools');
    await new Inspector(page).inspect('session no tools');
    await chat.root.getByRole('button', { name: 'Model settings' }).click();
    await expect(page.getByRole('listitem', { name: 'Office' })).toContainText('Ollama');
  } finally {
    await page.close();
    await Promise.all([berth.dispose(), toolless.close()]);
  }
});
