import sharp from 'sharp';
import { call, newGate, say, wait } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { ChatPane } from './pages/chat';
import { WorkspacePage } from './pages/workspace';

const FILES = {
  'CLAUDE.md': 'Keep functions short.',
  'src/sum.js': 'one\ntwo\nthree\n',
  'my notes/to do.md': 'Buy rope',
  '.claude/commands/greet.md':
    '---\ndescription: Greets someone\nargument-hint: [name]\n---\nGreet $ARGUMENTS',
};

test('commands complete from the keyboard, answer during a turn, and mark summaries and clears', async ({
  signedIn: page,
  berth,
  model,
}) => {
  const id = await berth.api.createSession(await berth.api.createProject(FILES));
  const [working, summarising] = [newGate(), newGate()];
  model.script(id, [
    wait(working).say('Hello. '.repeat(300)),
    wait(summarising).say('## Goal\nGreet people.'),
  ]);
  const chat = new ChatPane(page);
  await page.goto(`/sessions/${id}`);

  await chat.input.pressSequentially('/');
  await expect(chat.suggestion).toContainText('/context');
  await chat.input.press('ArrowUp');
  await expect(chat.suggestion).toContainText('Greets someone');
  await expect(chat.input).toHaveAttribute(
    'aria-activedescendant',
    String(await chat.suggestion.getAttribute('id')),
  );
  await chat.input.dispatchEvent('keydown', { key: 'Enter', isComposing: true });
  await expect(chat.input).toHaveValue('/');
  await chat.input.press('Enter');
  await expect(chat.input).toHaveValue('/greet ');
  await chat.input.pressSequentially(`${id}\n`);
  await working.reached;

  // Escape closes the list, and leaves the turn running.
  await chat.input.pressSequentially('/co');
  await expect(chat.suggestion).toBeVisible();
  await chat.input.press('Escape');
  await expect(chat.suggestion).toBeHidden();
  await chat.send('/context');
  await expect(chat.commands.last()).toContainText(
    /of 200k tokens.*Instructions.*CLAUDE\.md.*MCP tools.*History/,
  );
  await chat.send('/help');
  await expect(chat.commands.last()).toContainText(/From the repository.*\/greet/);
  working.open();
  await chat.expectFinished('Hello.');

  await chat.send('/compact');
  await expect(chat.transcript.getByText('Summarising…')).toBeVisible();
  summarising.open();
  // The rows move as the turn ends, and a click in that moment misses.
  await expect(chat.stopButton).toBeHidden();
  await chat.root.getByRole('button', { name: /^Summarised .* to .* tokens/ }).click();
  await expect(chat.root.getByRole('region', { name: 'Summarised' })).toContainText('Greet people.');
  await chat.send('/clear');
  await expect(chat.root.getByRole('region', { name: 'Cleared' })).toBeVisible();

  await chat.send('/compact');
  await expect(chat.transcript).toContainText('Not summarised, so the conversation stays as it is.');

  model.script(`Build ${id}`, [
    call('Bash', { command: 'until [ -e go ]; do sleep 0.1; done; echo all built', run_in_background: true }),
    say('Started.'),
    say('It is built.'),
  ]);
  await chat.send(`Build ${id}`);
  await chat.expectFinished('Started.');
  await berth.api.request('PUT', `/sessions/${id}/file?path=go`, '');
  await chat.expectFinished('It is built.');
  await chat.root.getByRole('button', { name: 'From job' }).click({ position: { x: 12, y: 12 } });
  await expect(chat.root.getByRole('region', { name: 'Automatic message' })).toContainText('all built');

  await chat.send('/cost');
  await expect(chat.commands.last()).toContainText(/claude-sonnet.*Cache reads.*Cache writes/);
  await chat.send('/model');
  await chat.root.getByRole('button', { name: /^Use claude-haiku/ }).click();
  await expect(chat.commands.last()).toContainText('The model is claude-haiku');
  await chat.send('/grete everybody');
  await chat.commands.getByRole('button', { name: 'Edit' }).click();
  await expect(chat.input).toHaveValue('/grete everybody');
  await expect(chat.input).toBeFocused();
  await expect(chat.waitingMessages).toHaveCount(0);
});

test('a mention, a selection and images reach the model once, through a reload and a lost connection', async ({
  signedIn: page,
  berth,
  model,
}) => {
  const id = await berth.api.createSession(await berth.api.createProject(FILES));
  model.script(id, [say('I see.')]);
  const [chat, workspace] = [new ChatPane(page), new WorkspacePage(page)];
  const png = await sharp({ create: { width: 2400, height: 600, channels: 3, background: 'teal' } })
    .png()
    .toBuffer();
  const hand = (type: 'paste' | 'drop', name: string, bytes: Buffer) =>
    chat.input.evaluate(
      (input, [type, name, data]) => {
        const files = new DataTransfer();
        files.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
        const init = { bubbles: true, cancelable: true, clipboardData: files, dataTransfer: files };
        input.dispatchEvent(type === 'paste' ? new ClipboardEvent(type, init) : new DragEvent(type, init));
      },
      [type, name, bytes.toString('base64')] as const,
    );
  await page.goto(`/sessions/${id}`);

  await chat.input.pressSequentially(`${id} @gone.txt @my`);
  await expect(chat.suggestion).toHaveText('my notes/');
  await chat.input.press('Tab');
  await expect(chat.root.getByRole('option')).toHaveCount(2);
  await chat.root.getByRole('option', { name: 'to do.md' }).click();
  await expect(chat.input).toHaveValue(`${id} @gone.txt @"my notes/to do.md" `);

  await hand('paste', 'pasted.png', png);
  await hand('drop', 'dropped.png', png);
  await chat.root
    .locator('input[type=file]')
    .setInputFiles({ name: 'fake.png', mimeType: 'image/png', buffer: Buffer.from('text') });
  await expect(chat.root.getByRole('alert')).toContainText('fake.png is not a PNG, JPEG, GIF or WebP image.');
  await chat.root.getByRole('button', { name: 'Remove dropped.png' }).click();
  await page.reload();
  await expect(chat.root.getByRole('img', { name: 'pasted.png' })).toHaveJSProperty('naturalWidth', 2000);

  await workspace.openFile('src/sum.js');
  await page.keyboard.press('Shift+ArrowDown');
  const removeSelection = chat.root.getByRole('button', { name: 'Remove the selection' });
  await removeSelection.click();
  await expect(removeSelection).toBeHidden();
  await workspace.code.click();
  await page.keyboard.press('ControlOrMeta+a');
  await expect(chat.root.getByRole('button', { name: /sum\.js\s?:1-3/ })).toBeVisible();

  // The server gets the message, but its answer is lost.
  await page.route('**/messages', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await chat.input.press('Enter');
  await expect(removeSelection).toBeHidden();
  await chat.expectFinished('I see.');
  await page.reload();
  await expect(chat.messages).toContainText(/sum\.js:1-3.*gone\.txt was not attached.*to do\.md/);
  await expect(chat.root.getByRole('img')).toHaveCount(1);
  const [request, ...others] = model.requestsFor(id);
  expect(others).toEqual([]);
  expect(request?.text).toMatch(/one\ntwo\nthree.*Buy rope/s);
  expect(JSON.stringify(request?.body.messages).match(/"image\/png"/g)).toHaveLength(1);
});
