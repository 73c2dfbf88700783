import type { Page } from '@playwright/test';
import { ChatPane } from '@/e2e/browser/pages/chat';
import { call, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';

type Viewer = { page: Page };

const FIRST = `# Greet in French

The greeting is fixed text, so one file changes.

1. Replace the text in \`greeting.txt\`
2. Skip the checks
3. Report back

\`\`\`sh
cat greeting.txt
\`\`\`

<img src="https://example.com/seen.png">`;
const SECOND = FIRST.replace('Skip the checks', 'Read the file back');
const MARKER = 'Greet people in French';

test('a plan binds the agent until someone other than its owner approves it', async ({
  berth,
  model,
  teammate,
}) => {
  const projectId = await berth.api.createProject({ 'greeting.txt': 'Hello\n' });
  const owner = await teammate(berth, { name: 'Test Owner', projectId, role: 'maintainer' });
  const reviewer = await teammate(berth, { name: 'Test Reviewer', projectId, role: 'reviewer' });
  model.script(MARKER, [
    call('Bash', { command: 'echo Bonjour > greeting.txt' }),
    call('ExitPlanMode', { plan: FIRST }),
    call('ExitPlanMode', { plan: SECOND }),
    call('Read', { file_path: 'greeting.txt' }),
    call('Edit', { file_path: 'greeting.txt', old_string: 'Hello', new_string: 'Bonjour' }),
    call('Write', { file_path: 'notes.txt', content: 'Nobody asked for this.\n' }),
    say('It greets in French.'),
  ]);
  const resultAt = (step: number) => model.requestsFor(MARKER)[step]?.results[0]?.text;
  const button = ({ page }: Viewer, name: string) => page.getByRole('button', { name, exact: true });
  const region = ({ page }: Viewer, name: string) => page.getByRole('region', { name, exact: true });
  const status = ({ page }: Viewer) => page.getByRole('status', { name: 'Status' });

  const id =
    await test.step('the project requires an approval, so a session starts in plan mode', async () => {
      await owner.page.goto(`/projects/${projectId}/settings`);
      await owner.page.getByLabel('Required approvals').fill('1');
      await region(owner, 'Plan review').getByRole('button', { name: 'Save' }).click();
      await expect(region(owner, 'Plan review')).toContainText('Saved.');
      await button(owner, 'New session').click();
      await owner.page.getByLabel('Mode after approval').selectOption('Accept edits');
      await button(owner, 'Start session').click();
      await owner.page.waitForURL('**/sessions/*');
      return owner.page.url().replace(/.*\//, '');
    });

  await test.step("the agent's shell fails to write", async () => {
    await new ChatPane(owner.page).send(MARKER);
    expect((await owner.api.untilIdle(id)).pending).toMatchObject([{ kind: 'plan' }]);
    expect(resultAt(1)).toContain('Read-only file system');
    expect(await owner.api.readFile(id, 'greeting.txt')).toBe('Hello\n');
    await owner.page.goto(`/sessions/${id}/plan`);
    await expect(status(owner)).toHaveText('In review');
  });

  await test.step('a reviewer comments, and the owner sees it', async () => {
    await reviewer.page.goto(`/sessions/${id}/plan`);
    await expect(region(reviewer, 'Plan')).toContainText('<img src=');
    await expect(reviewer.page.getByRole('heading', { name: 'A private session' })).toBeVisible();
    await button(reviewer, 'greeting.txt').click();
    await expect(region(reviewer, 'Files')).toContainText('Hello');
    await reviewer.page.getByText('Replace the text').dragTo(reviewer.page.getByText('Skip the checks'));
    await button(reviewer, 'Comment on lines 5–6').first().click();
    await reviewer.page.getByLabel('Your comment on lines 5–6').fill('Check the result, please.');
    await button(reviewer, 'Comment on line 7').click({ modifiers: ['Shift'] });
    await button(reviewer, 'Add comment').click();
    await expect(owner.page.getByRole('article', { name: 'Comment' })).toContainText(
      /Test Reviewer on lines 5–7.*Check the result/,
    );
    await button(reviewer, 'Request changes').click();
  });

  await test.step('the agent revises', async () => {
    await expect(region(owner, 'Activity')).toContainText('The agent sent version 2');
    expect(resultAt(2)).toContain('> 2. Skip the checks\n> 3. Report back\n\nCheck the result, please.');
    await expect(region(owner, 'Plan')).toContainText('Read the file back');
    await reviewer.page.getByRole('radio', { name: 'Changes' }).click();
    await expect(reviewer.page.getByRole('deletion')).toHaveText('2. Skip the checks');
    await expect(reviewer.page.getByRole('insertion')).toHaveText('2. Read the file back');
  });

  await test.step('an edit makes a version that must be opened before it can be approved', async () => {
    await button(reviewer, 'Edit').click();
    await reviewer.page.getByLabel('The plan, in Markdown').fill('A draft');
    await button(owner, 'Edit').click();
    await owner.page
      .getByLabel('The plan, in Markdown')
      .fill(SECOND.replace('Report back', 'Report in French'));
    await button(owner, 'Save as version 3').click();
    await expect(button(reviewer, 'Replace version 3')).toBeVisible();
    await reviewer.page.reload();
    await expect(reviewer.page.getByLabel('The plan, in Markdown')).toHaveValue('A draft');
    await button(reviewer, 'Discard').click();
    await expect(button(reviewer, 'Approve version 3')).toBeDisabled();
    await button(reviewer, 'Show what changed').click();
    await expect(reviewer.page.getByRole('insertion')).toHaveText('3. Report in French');
  });

  await test.step("the owner's own approval does not suffice", async () => {
    await button(owner, 'Approve version 3').click();
    await expect(region(reviewer, 'Activity')).toContainText('Does not count: the owner');
    await expect(region(owner, 'Review')).toContainText('0 of 1 required approval');
    expect((await owner.api.request('PUT', `/sessions/${id}/mode`, { mode: 'sandbox' })).status).toBe(403);
    expect(await owner.api.session(id)).toMatchObject({ mode: 'plan', status: 'waiting' });
  });

  await test.step('the server restarts, the reviewer approves, and the agent edits', async () => {
    await berth.restart();
    await button(reviewer, 'Approve version 3').click();
    await expect(status(owner)).toHaveText('Approved');
    await expect(owner.page.getByRole('list', { name: 'Not named in the plan' })).toHaveText(
      /^notes.txt\s*added$/,
    );
    await expect(owner.page.getByRole('list', { name: 'Named in the plan', exact: true })).toContainText(
      'greeting.txt',
    );
    expect(resultAt(3)).toContain('Report in French');
    expect(await owner.api.untilIdle(id)).toMatchObject({ mode: 'acceptEdits', status: 'idle' });
    expect(await owner.api.readFile(id, 'greeting.txt')).toBe('Bonjour\n');
  });
});
