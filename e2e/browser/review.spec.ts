import { call, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { startGitea } from '@/e2e/support/gitea';
import { ChatPane } from './pages/chat';
import { WorkspacePage } from './pages/workspace';

const BEFORE = 'export const first = (items) => items.at(0)?.price;\n';
const AFTER = '// The first price.\nexport const first = (items) => items[0].price;\n';
const submit = call('SubmitReview', {
  summary: 'Shortens `first`, and drops its check for an empty cart.',
  findings: [
    { path: 'src/cart.js', line: 1, severity: 'low', comment: 'This repeats the name.' },
    { path: 'src/cart.js', line: 2, severity: 'high', comment: '`items[0]` is undefined for an empty cart.' },
  ],
  labels: ['high-risk'],
});

test('a maintainer sets reviews and the webhook up, asks for a review of a draft, and follows it to its transcript', async ({
  signedIn: page,
  berth,
  model,
}) => {
  const gitea = await startGitea();
  try {
    const repository = await (await gitea.createUser('ada')).createRepository({ 'src/cart.js': BEFORE });
    const id = await repository.addToBerth(berth.api);
    model.script('Simplify the cart', [call('ReadDiff'), submit, say('The review is in.')]);

    await page.goto(`/projects/${id}`);
    await page.getByRole('link', { name: 'Reviews' }).click();
    await page.getByRole('button', { name: 'Turn on reviews' }).click();
    const webhook = page.getByRole('region', { name: 'Webhook' });
    await expect(webhook).toContainText('Polling every minute');
    await webhook.getByRole('button', { name: 'Add it by hand' }).click();
    const url = await page
      .getByRole('dialog')
      .getByRole('figure', { name: 'URL' })
      .locator('code')
      .innerText();
    await page.getByRole('button', { name: 'Done' }).click();
    await fetch(url, { method: 'POST', body: '{}' });
    await expect(webhook).toContainText('A delivery was refused');
    await webhook.getByRole('button', { name: 'Add the webhook' }).click();
    await expect(webhook).toContainText(/Gitea reaches Berth.*Polling every 15 minutes/);
    await page.getByLabel('Review outsiders').check();

    await repository.commit({ 'src/cart.js': AFTER }, { branch: 'simpler', from: 'main' });
    await repository.openPull('WIP: Simplify the cart', 'simpler');
    const rows = page.getByRole('region', { name: 'Recent reviews' }).getByRole('listitem');
    await expect(rows.first()).toContainText('It is a draft.');
    await rows.getByRole('button', { name: 'Review now' }).click();
    await expect(rows.first()).toContainText(/#1 Simplify the cart.*2 findings, high-risk.*Posted/);
    await expect(rows.getByRole('link', { name: 'The review' })).toHaveAttribute('href', /pulls\/1#/);
    await expect(page.getByLabel('Review outsiders')).toBeChecked();

    await page.getByRole('link', { name: 'Automation' }).click();
    await expect(page.getByRole('region', { name: 'Recent deliveries' })).toContainText(
      'Reviews: It is a draft.',
    );
    await page.goBack();
    await rows.getByRole('link', { name: 'Transcript' }).click();
    const { root } = new ChatPane(page);
    await expect(root.getByRole('list', { name: 'Findings' })).toContainText('undefined for an empty cart');
    await expect(root).toContainText('The review is posted');
    await berth.api.request('DELETE', `/projects/${id}/review`);
  } finally {
    await gitea.close();
  }
});

test('/review shows its findings in the chat, and a place opens in the editor', async ({
  signedIn: page,
  berth: { api },
  model,
}) => {
  const id = await api.createSession(await api.createProject({ 'src/cart.js': BEFORE }));
  await api.request('PUT', `/sessions/${id}/file?path=src/cart.js`, Buffer.from(AFTER));
  const task = { description: 'Review the cart', prompt: 'Check the cart.', subagent_type: 'Berth-review' };
  model.script(id, [call('Agent', task), say('I agree with the first.')]);
  model.script(task.prompt, [call('ReadDiff'), submit, say('Submitted.')]);
  const chat = new ChatPane(page);
  await page.goto(`/sessions/${id}`);
  await chat.send(`/review ${id}`);

  await expect(chat.root).toContainText('I agree with the first.');
  const findings = chat.root.getByRole('list', { name: 'Findings' }).getByRole('listitem');
  await expect(findings).toContainText([/High.*empty cart/, /Low.*repeats/]);
  await findings.getByRole('button', { name: 'src/cart.js:2' }).click();
  await expect(new WorkspacePage(page).code).toContainText('items[0].price');
});
