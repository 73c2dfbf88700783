import type { Page } from '@playwright/test';
import { ChatPane } from '@/e2e/browser/pages/chat';
import { call, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { startSite } from '@/e2e/support/outside';

const MARKER = 'Fetch the greeting';
const PHONE = { width: 390, height: 800 };
const LOCAL_SETTINGS = JSON.stringify({ permissions: { allow: ['Bash(curl:*)'] } });

const press = (scope: Pick<Page, 'getByRole'>, name: string) =>
  scope.getByRole('button', { name, exact: true }).click();

test('a lead follows a plan, a repository rule and a connection into the audit log and a replay', async ({
  signedIn: admin,
  berth,
  model,
  teammate,
}) => {
  const site = await startSite('127.0.0.2');
  const projectId = await berth.api.createProject({ '.claude/settings.local.json': LOCAL_SETTINGS });
  await berth.api.request('PUT', '/installation/network', { privateHosts: [site.host] });
  await berth.api.request('PUT', `/projects/${projectId}/rules`, { deny: ['Bash(git push:*)'] });
  const lead = await teammate(berth, { name: 'Tracing Lead', projectId, role: 'maintainer' });
  const owner = await teammate(berth, { name: 'Traced Owner', projectId });
  const chat = new ChatPane(owner.page);
  const id = await owner.api.createSession(projectId, { mode: 'plan' });
  await owner.api.request('PATCH', `/sessions/${id}/access`, { openToProject: true });
  model.script(MARKER, [
    call('ExitPlanMode', { plan: '# Fetch it\n\nUse `curl`.' }),
    call('Bash', { command: `curl -s ${site.url}` }),
    say('Fetched.'),
  ]);

  await test.step('a developer reads the rules, and only a maintainer trusts or edits them', async () => {
    await owner.page.goto(`/projects/${projectId}/rules`);
    await expect(owner.page.getByRole('region', { name: 'Permission grants' })).toContainText('Bash(curl:*)');
    await owner.page.getByLabel('Command').fill('git push');
    await expect(owner.page.getByRole('region', { name: 'Test a call' })).toContainText('Bash(git push:*)');
    await expect(owner.page.getByRole('textbox', { name: /^New \w+ rule/ })).toHaveCount(0);
    await expect(owner.page.getByRole('button', { name: 'Trust', exact: true })).toBeHidden();
    await lead.page.goto(`/projects/${projectId}/rules`);
    await press(lead.page, 'Trust');
    await expect(lead.page.getByText(/Trusted by Tracing Lead/)).toBeVisible();
  });

  await test.step("the plan's card leads to its review", async () => {
    await owner.page.goto(`/sessions/${id}`);
    await chat.send(MARKER);
    await owner.page.getByRole('link', { name: 'Review the plan' }).click();
    await press(owner.page, 'Approve version 1');
    await expect(owner.page.getByRole('status', { name: 'Status' })).toHaveText('Approved');
  });

  await test.step('the owner allows the host on a phone, whose status bar has room for it all', async () => {
    await owner.page.setViewportSize(PHONE);
    await owner.page.goto(`/sessions/${id}`);
    const card = chat.card('Connect to this host?');
    await expect(card).toContainText(`${site.host}:${site.port}`);
    const bar = owner.page.locator('footer');
    await expect(bar).toContainText(/sandbox.*Needs you/);
    for (const item of await bar.getByRole('button').all())
      expect(await item.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
    await press(card, 'Allow once');
    await chat.expectFinished('Fetched.');
    site.close();
  });

  await test.step('the log names who answered, and who trusted the rule', async () => {
    await admin.setViewportSize(PHONE);
    await admin.goto(`/admin/audit?sessionId=${id}`);
    await expect(admin.getByRole('link', { name: 'Audit', exact: true })).toBeInViewport({ ratio: 0.9 });
    const entries = admin.getByRole('list', { name: 'Entries' }).getByRole('listitem');
    const command = entries.filter({ hasText: 'Bash allowed' });
    await command.getByRole('button').click();
    await expect(command).toContainText(/Rule trusted by\s*Tracing Lead/);
    await admin.getByLabel('Person').selectOption('Traced Owner');
    await expect(command).toBeHidden();
    await expect(entries.first()).toContainText(`Connection allowed${site.host}:${site.port}Traced Owner`);
  });

  await test.step('a replay finds the connection, and leads to its row', async () => {
    await lead.page.getByRole('textbox', { name: 'New deny rule' }).fill(`WebFetch(domain:${site.host})`);
    const replay = lead.page.getByRole('region', { name: 'Replay' });
    await expect(replay).toContainText('1 call denied instead of asked about');
    const opening = lead.page.context().waitForEvent('page');
    await replay.getByRole('link').click();
    const transcript = new ChatPane(await opening);
    await expect(transcript.root.getByRole('region', { name: 'Connection' })).toContainText(
      'Allowed by Traced Owner',
    );
    // Nobody chose the mode after the plan, so its approver is not named for it.
    await expect(transcript.transcript).toContainText(/Mode changed to Sandbox(?! by)/);
  });
  await berth.api.request('DELETE', `/projects/${projectId}`);
});
