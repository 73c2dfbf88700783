import type { Locator } from '@playwright/test';
import { call, say } from '@/e2e/model/scripted-model';
import { ADMIN, expect, test } from '@/e2e/support/fixtures';
import { ChangesPage } from './pages/changes';
import { ChatPane } from './pages/chat';
import { TerminalPane } from './pages/terminal';
import { WorkspacePage } from './pages/workspace';

const MAX_TABS = 150;
const APP = `require('http').createServer((_, response) => response.end('served')).listen(4000)`;

test('the main flow takes only the keyboard', async ({ page, berth, model }) => {
  test.slow();
  const { keyboard } = page;
  const [chat, changes] = [new ChatPane(page), new ChangesPage(page)];
  const [terminal, workspace] = [new TerminalPane(page), new WorkspacePage(page)];
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
  const dialog = page.getByRole('dialog');

  /** Never a click or a call of `focus()`: only where Tab leads. */
  async function tabTo(target: Locator, key = 'Tab'): Promise<void> {
    await expect(target).toBeEnabled();
    for (let presses = 0; presses < MAX_TABS; presses++) {
      if (await target.evaluate((element) => element.matches(':focus-visible'))) return;
      await keyboard.press(key);
    }
    throw new Error(`${key} never leads to ${String(target)}`);
  }
  async function choose(target: Locator, key?: string): Promise<void> {
    await tabTo(target, key);
    await keyboard.press('Enter');
  }
  async function enter(field: Locator, text: string): Promise<void> {
    await expect(field).toBeFocused();
    await keyboard.insertText(text);
    await keyboard.press('Enter');
  }
  async function runCommand(name: string): Promise<void> {
    await keyboard.press('ControlOrMeta+Shift+p');
    await enter(workspace.palette.getByRole('combobox'), name);
  }

  const projectId = await berth.api.createProject(
    { 'src/list.txt': 'a\nb\nc\nd\n', 'app.js': APP },
    'keyboard',
  );
  const id = await test.step('sign in and start a session', async () => {
    await page.goto('/');
    await tabTo(page.getByLabel('Email'));
    await keyboard.type(ADMIN.email);
    await keyboard.press('Tab');
    await enter(page.getByLabel('Password'), ADMIN.password);
    await choose(page.getByRole('region', { name: 'Projects' }).getByRole('link', { name: 'keyboard' }));
    await page.getByRole('heading', { name: 'keyboard' }).waitFor();
    await choose(button('New session'));
    await choose(button('Start session'));
    await page.waitForURL('**/sessions/*');
    return page.url().replace(/.*\//, '');
  });

  await test.step('prompt, and allow a command', async () => {
    await berth.api.request('PUT', `/projects/${projectId}/rules`, { ask: ['Bash(sed:*)'] });
    model.script(id, [
      call('Bash', { command: 'sed -i "s/a/A/; s/d/D/" src/list.txt' }),
      say('Capitalised.'),
    ]);
    await enter(chat.input, `Capitalise ${id}`);
    await choose(button('Allow once'), 'Shift+Tab');
    await chat.expectFinished('Capitalised.');
  });

  await test.step('review, revert a hunk and comment', async () => {
    await keyboard.press('ControlOrMeta+Shift+d');
    await expect(changes.view.getByRole('listbox')).toBeFocused();
    await keyboard.press('Enter');
    await expect(changes.hunkReverts).toHaveCount(2);
    await changes.untilFocused();
    await keyboard.press('Alt+r');
    await expect(changes.hunkReverts).toHaveCount(1);
    await keyboard.press('c');
    await changes.write('Tidy this');
    await keyboard.press('ControlOrMeta+Enter');
    model.script(id, [say('Removing.').call('Bash', { command: 'rm -rf src' }), say('Tidied.')]);
    await keyboard.press('ControlOrMeta+Shift+d');
    await choose(button('Send 1 comment'));
    await chat.expectFinished('Tidied.');
  });

  await test.step('rewind', async () => {
    await keyboard.press('ControlOrMeta+i');
    await choose(chat.messages.last().getByRole('button', { name: 'Rewind or fork' }), 'Shift+Tab');
    await choose(button('Rewind'));
    await expect(dialog).toBeHidden();
    expect(await berth.api.readFile(id, 'src/list.txt')).toBe('a\nb\nc\nD\n');
  });

  await test.step('terminal and preview', async () => {
    await keyboard.press('ControlOrMeta+j');
    await expect(terminal.screen).toContainText('$');
    await enter(terminal.input, 'node app.js');
    await runCommand('Show Preview');
    await expect(page.frameLocator('iframe').locator('body')).toHaveText('served');
    await choose(button('Close the preview'));
    await keyboard.press('ControlOrMeta+j');
    await expect(terminal.input).toBeFocused();
    await keyboard.press('Control+c');
    await expect(button('Preview 4000')).toBeHidden();
  });

  await test.step('commit and push', async () => {
    await runCommand('Show Publish');
    await tabTo(page.getByLabel('Commit message'));
    await keyboard.type('Capitalise the last');
    await keyboard.press('ControlOrMeta+Enter');
    await choose(button(/^Push berth/));
    await expect(page.getByRole('list', { name: 'Commits' })).toHaveText('Capitalise the last, pushed');
  });

  await test.step('share and revoke', async () => {
    await runCommand('Share transcript');
    await choose(button('Create link'));
    await choose(button('Done'));
    await choose(button('Revoke'));
    await choose(button('Revoke link'));
    await expect(page.getByText('No links yet')).toBeVisible();
  });

  await test.step('a terminal that comes back with its page leaves the keyboard to the chat', async () => {
    await page.goBack();
    await expect(terminal.screen).toContainText('node app.js');
    await expect(chat.input).toBeFocused();
  });
  await berth.api.request('DELETE', `/projects/${projectId}`);
});
