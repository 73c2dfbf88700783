import type { Page } from '@playwright/test';
import { call, newGate, type Step, say } from '@/e2e/model/scripted-model';
import type { ApiClient } from '@/e2e/support/api-client';
import { test as base, expect } from '@/e2e/support/fixtures';
import { startSite } from '@/e2e/support/outside';
import { until } from '@/e2e/support/until';
import type { Mode } from '@/lib/protocol/permissions';
import { ChatPane } from './pages/chat';

interface Work {
  /** Of the developer who owns the session. */
  page: Page;
  api: ApiClient;
  chat: ChatPane;
  projectId: string;
  /** Opens a new session and starts these steps in it. Gives its id, which is also the script's marker. */
  begin: (mode: Mode, ...steps: Step[]) => Promise<string>;
}

const test = base.extend<{ work: Work }>({
  async work({ berth, model, teammate }, provide) {
    const projectId = await berth.api.createProject({ 'a.txt': 'alpha\n' });
    const { page, api } = await teammate(berth, { name: 'Owner', projectId });
    const chat = new ChatPane(page);
    const begin = async (mode: Mode, ...steps: Step[]) => {
      const id = await api.createSession(projectId, { mode });
      model.script(id, steps);
      await page.goto(`/sessions/${id}`);
      await chat.send(`Work on ${id}`);
      return id;
    };
    await provide({ page, api, chat, projectId, begin });
    await berth.api.request('DELETE', `/projects/${projectId}`);
  },
});

const run = (command: string) => call('Bash', { command });
const press = (scope: Pick<Page, 'getByRole'>, name: string) =>
  scope.getByRole('button', { name, exact: true }).click();

test('a command’s card leaves the composer alone, outlasts a restart, and takes each answer', async ({
  work: { page, chat, begin },
  berth,
}) => {
  const gate = newGate();
  await begin(
    'default',
    say('First.').wait(gate).call('Bash', { command: 'ls && touch "a\u202eb"' }),
    run('mkdir one && touch one/x'),
    run('mkdir two'),
    run('rm a.txt'),
    say('Done.'),
  );
  await page.keyboard.type('half a ');
  gate.open();
  const card = chat.card('Run this command?');
  await expect(card.getByRole('listitem')).toHaveText([/^touch .?aU\+202Eb.?No rule allows this/]);
  await page.keyboard.type('thought');
  await expect(chat.input).toHaveValue('half a thought');
  await expect(chat.calls('Bash')).toContainText('waiting');
  await expect(page).toHaveTitle(/^\(1\) Work on/);
  await expect(card.getByRole('button', { name: 'Always…' })).toBeHidden();

  await berth.restart();
  await page.reload();
  await press(card, 'Allow once');
  await expect(chat.calls('Bash').first()).toContainText('Allowed once by Owner');
  await expect(chat.input).toBeFocused();

  await expect(card).toContainText('mkdir one');
  await press(card, 'For session…');
  await card.getByLabel('Rule 1').fill('Bash(mkdir three:*)');
  await press(card, 'Allow for this session');
  await expect(card.getByRole('alert')).toContainText('would not cover “mkdir one”');
  await card.getByLabel('Rule 1').fill('Bash(mkdir:*)');
  await press(card, 'Allow for this session');
  await expect(chat.calls('Bash').nth(2)).toContainText('Allowed by the session’s rule Bash(mkdir:*)');

  await expect(card).toContainText('rm a.txt');
  await press(card, 'Deny…');
  await page.keyboard.press('Escape');
  await page.keyboard.press('Enter');
  await page.keyboard.type('Keep it.');
  await page.keyboard.press('Enter');
  await chat.expectFinished('Done.');
  await expect(chat.calls('Bash').last()).toContainText(/refused.*Denied by Owner: “Keep it.”/);
  await expect(page).toHaveTitle(/^Work on/);
});

test('a maintainer allows a host for the whole project', async ({
  work: { page, chat, projectId, begin, api },
  berth,
}) => {
  const site = await startSite('127.0.0.2');
  const me = await (await api.request('GET', '/me')).json();
  await berth.api.request('PUT', `/projects/${projectId}/members/${me.id}`, { role: 'maintainer' });
  await berth.api.request('PUT', '/installation/network', { privateHosts: [site.host] });
  try {
    await begin('sandbox', run(`curl -s ${site.url}`), run(`curl -s ${site.url}`), say('Done.'));
    const card = chat.card('Connect to this host?');
    await expect(card).toContainText(`${site.host}:${site.port}`);
    await press(card, 'Always…');
    await expect(card.getByLabel('Rule 1')).toHaveValue(`WebFetch(domain:${site.host})`);
    await page.keyboard.press('Enter');
    await chat.expectFinished('Done.');
    await expect(chat.calls('Bash').last()).toContainText('hello from');
    await expect(chat.root.getByRole('region', { name: 'Connection' })).toHaveText([
      /Allowed by Owner/,
      /Allowed by the project’s rule WebFetch/,
    ]);
  } finally {
    site.close();
  }
});

test('an edit shows its diff, a mode decides it, and questions and plans have their cards', async ({
  work: { page, chat, begin },
}) => {
  const options = [{ label: 'Red', description: 'Warm' }, { label: 'Blue' }];
  const questions = [
    { question: 'Which colour?', header: 'Colour', options },
    { question: 'Which others?', options, multiSelect: true },
  ];
  const id = await begin(
    'default',
    call('Read', { file_path: 'a.txt' }),
    call('Edit', { file_path: 'a.txt', old_string: 'alpha', new_string: 'beta' }),
    call('AskUserQuestion', { questions }),
    call('ExitPlanMode', { plan: '# Paint it\n\nUse **two** coats.' }),
  );
  await expect(chat.card('Change this file?').getByRole('insertion')).toHaveText(['beta']);

  await chat.input.press('Tab');
  await page.keyboard.press('Enter');
  const mode = (name: RegExp) => page.getByRole('menuitemradio', { name });
  await expect(mode(/^Bypass/)).toBeDisabled();
  await expect(mode(/^Bypass/)).toContainText('admin');
  await page.keyboard.type('acc');
  await expect(mode(/^Accept edits/)).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(chat.transcript).toContainText('Mode changed to Accept edits by Owner');
  await expect(chat.calls('Edit')).toContainText('Edited');

  await chat.modeButton.click();
  await page.getByRole('menuitemcheckbox', { name: /^Offline/ }).click();
  await expect(chat.modeButton).toHaveText('Accept edits · offline');
  await chat.modeButton.click();
  await mode(/^Plan/).click();
  await expect(chat.modeButton).toHaveText('Plan · offline');

  const asking = chat.card('The agent has questions');
  await asking.getByRole('radio', { name: 'Blue' }).check();
  await expect(asking.getByRole('button', { name: 'Answer' })).toBeDisabled();
  await asking.getByRole('checkbox', { name: 'Red' }).check();
  await asking.getByLabel('Another answer').last().fill('Green');
  await press(asking, 'Answer');
  await expect(chat.calls('AskUserQuestion').getByRole('definition')).toHaveText(['Blue', 'Red, Green']);

  await expect(chat.calls('ExitPlanMode')).toContainText('Use two coats.');
  const review = chat.card('A plan is ready for review').getByRole('link');
  await expect(review).toHaveAttribute('href', `/sessions/${id}/plan`);
});

test('a maintainer is notified once across tabs, and answers a private session from the inbox', async ({
  work: { page, chat, projectId, begin },
  berth,
  teammate,
}) => {
  const rules = { ask: ['Bash(touch:*)'], maintainerOnly: ['Bash(touch:*)'] };
  await berth.api.request('PUT', `/projects/${projectId}/rules`, rules);
  const maintainer = await teammate(berth, { name: 'Maintainer', projectId, role: 'maintainer' });
  const context = maintainer.page.context();
  // A headless browser has nowhere to show a notification, so the page's own constructor is recorded.
  const notified: string[] = [];
  await context.exposeFunction('record', (text: string) => notified.push(text));
  await context.addInitScript(`window.Notification = class extends EventTarget {
    static get permission() { return localStorage.permission ?? 'default'; }
    static async requestPermission() { return (localStorage.permission = 'granted'); }
    constructor(title, { body }) { super(); record(title + ' ' + body); }
    close() {}
  }`);
  const [first, second] = [maintainer.page, await context.newPage()];
  await first.goto('/inbox');
  await expect(first.getByText('Nothing is waiting for you')).toBeVisible();
  await press(first, 'Notify me');
  await expect(first.getByText('Notifications are on')).toBeVisible();
  for (const tab of [first, second]) await tab.goto('/');

  await begin('sandbox', run('touch one'), run('touch two'), run('touch three'), say('Done.'));
  const ownersCard = chat.card('Run this command?');
  await expect(ownersCard).toContainText('Asked by the project’s rule Bash(touch:*)');
  await expect(ownersCard).toContainText('Only a maintainer of the project can answer');
  await expect(ownersCard.getByRole('button')).toHaveCount(0);
  await expect(page.getByRole('link', { name: 'Inbox', exact: true })).toBeVisible();
  await expect.poll(() => notified).toEqual([expect.stringContaining('Run this command? touch one')]);

  await expect(second).toHaveTitle('(1) Berth');
  await first.getByRole('link', { name: 'Inbox, 1 waiting' }).click();
  await first.bringToFront();
  await expect(first.getByRole('listitem')).toContainText('A private session');
  await press(first, 'Allow once');
  await expect(first.getByRole('listitem')).toContainText('touch two');
  await expect(first.getByRole('button', { name: 'Allow once' })).toBeEnabled();

  // The second request was in view. Had it been announced, that would have come before the third.
  await first.getByRole('link', { name: 'Berth home' }).click();
  const waiting = await (await maintainer.api.request('GET', '/approvals')).json();
  await expect.poll(() => Date.now() - Date.parse(waiting.approvals[0].at)).toBeGreaterThan(1500);
  await maintainer.api.request('POST', `/approvals/${waiting.approvals[0].id}`, { decision: 'allow' });
  await expect.poll(() => notified.slice(1)).toEqual([expect.stringContaining('touch three')]);
  await expect(chat.calls('Bash').first()).toContainText(
    'Allowed once by Maintainer, asked by the project’s rule',
  );
});

test('a reviewer follows a link to an event far back, and cannot drive', async ({
  work: { api, projectId },
  berth,
  model,
  teammate,
}) => {
  const id = await api.createSession(projectId, { mode: 'plan' });
  await api.request('PATCH', `/sessions/${id}/access`, { openToProject: true });
  let reads = call('LS', {});
  for (let count = 0; count < 130; count++) reads = reads.call('LS', {});
  const refused = call('Write', { file_path: 'b.txt', content: 'beta' });
  model.script(id, [reads, refused, reads, reads, call('ExitPlanMode', { plan: 'Do it.' })]);
  await api.send(id, `Work on ${id}`);
  await until('the plan', async () => (await api.session(id)).status === 'waiting');
  const seq = (await api.events(id)).find(({ type }) => type === 'tool.refused')?.seq;

  const { page } = await teammate(berth, { projectId, role: 'reviewer' });
  const chat = new ChatPane(page);
  await page.goto(`/sessions/${id}?seq=${seq}`);
  const row = chat.transcript.locator('[aria-current]');
  await expect(row).toContainText('Refused: files cannot be changed in plan mode');
  await expect(row).toBeInViewport();
  await expect(chat.input).toBeDisabled();
  await expect(chat.input).toHaveAttribute('placeholder', /You can read Owner’s session/);
  await expect(chat.modeButton).toBeDisabled();
  await expect(chat.stopButton).toBeHidden();
  await expect(row).toBeInViewport();
  await press(chat.root, 'Waiting for an answer');
  await expect(chat.card('A plan is ready for review')).toBeInViewport();
});
