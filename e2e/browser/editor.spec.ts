// The fixtures also fail each of these on a request to another host or a breach of the content security policy.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import sharp from 'sharp';
import { call, newGate, say, type Step } from '@/e2e/model/scripted-model';
import { test as base, expect } from '@/e2e/support/fixtures';
import type { Files } from '@/e2e/support/repository';
import { ChatPane } from './pages/chat';
import { WorkspacePage } from './pages/workspace';

interface Session {
  id: string;
  ide: WorkspacePage;
  read: (path: string) => Promise<string>;
  /** Has the agent take these steps, and waits for the end of its turn. */
  agent: (...steps: Step[]) => Promise<void>;
}

const test = base.extend<{ open: (files: Files) => Promise<Session> }>({
  async open({ signedIn: page, berth: { api }, model }, provide) {
    await provide(async (files) => {
      const id = await api.createSession(await api.createProject(files));
      const ide = new WorkspacePage(page);
      await page.goto(`/sessions/${id}`);
      await expect(ide.connection).toHaveText('Connected');
      await expect(ide.tree).toBeVisible();
      return {
        id,
        ide,
        read: (path) => api.readFile(id, path),
        async agent(...steps) {
          model.script(id, [...steps, say('Done.')]);
          await api.send(id, id, randomUUID());
          await api.untilIdle(id);
        },
      };
    });
  },
});

const edit = (path: string, from: string, to: string): Step[] => [
  call('Read', { file_path: `/workspace/${path}` }),
  call('Edit', { file_path: `/workspace/${path}`, old_string: from, new_string: to }),
];

test('the tree creates, renames and deletes, and tabs follow with their typing', async ({ page, open }) => {
  const { ide, read } = await open({ 'README.md': 'hello\n' });

  await page.getByRole('button', { name: 'New folder' }).click();
  await ide.enterName('notes');
  await ide.choose('notes', 'New file');
  await ide.enterName('a & b #1.txt');
  await ide.untilFocused();
  await page.keyboard.type('typed');

  await ide.choose('notes', 'Rename');
  await ide.enterName('docs');
  await expect(ide.tab('docs/a & b #1.txt')).toContainText('unsaved');
  await ide.save();
  expect(await read('docs/a & b #1.txt')).toBe('typed');

  await ide.choose('README.md', 'New file');
  await ide.enterName('README.md');
  await expect(page.getByText('README.md already exists.', { exact: true })).toBeVisible();
  expect(await read('README.md')).toBe('hello\n');

  await ide.choose('docs', 'Delete');
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await expect(ide.entry('docs')).toBeHidden();
  await expect(ide.editor).toContainText('No file open');
});

test('a large tree draws few rows, and works from the keyboard', async ({ page, open }) => {
  const many = Object.fromEntries(
    Array.from({ length: 400 }, (_, n) => [`many/${1000 + n}.txt`, `file ${n}`]),
  );
  const { ide, read } = await open(many);

  await ide.tree.focus();
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('ArrowRight');
  await expect(ide.entry('many/1000.txt')).toBeVisible();
  expect(await ide.tree.getByRole('treeitem').count()).toBeLessThan(100);

  await page.keyboard.press('End');
  await page.keyboard.press('F2');
  await ide.enterName('last.txt');
  await expect(ide.entry('many/last.txt')).toHaveAttribute('aria-selected', 'true');
  expect(await read('many/last.txt')).toBe('file 399');
  await page.keyboard.press('Enter');
  await expect(ide.code).toContainText('file 399');
});

test('a draft survives a reload, and saving keeps the line endings', async ({ page, open }) => {
  const { ide, read } = await open({ 'dos.txt': 'one\r\ntwo\r\n', 'other.txt': 'other' });
  await ide.openFile('other.txt');
  await ide.openFile('dos.txt');
  await ide.append('three\n');

  await page.reload();
  await expect(ide.tab('other.txt')).toBeVisible();
  await expect(ide.code).toContainText('three');
  await ide.editor.getByTitle('Close dos.txt').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Save', exact: true }).click();
  await expect(ide.tab('dos.txt')).toBeHidden();
  expect(await read('dos.txt')).toBe('one\r\ntwo\r\nthree\r\n');
});

test("the agent's edits and new files appear, and the cursor stays put", async ({ page, open }) => {
  const { ide, read, agent } = await open({ 'src/list.txt': 'first\nsecond\nlast', 'b.txt': 'before' });
  await agent(...edit('src/list.txt', 'second', 'changed'));
  await expect(ide.tab('src/list.txt')).toHaveAttribute('aria-selected', 'true');
  await expect(ide.code).toContainText('changed');

  await ide.append('!');
  await ide.save();
  await agent(
    ...edit('src/list.txt', 'first', 'inserted\nfirst'),
    ...edit('b.txt', 'before', 'after'),
    call('Bash', { command: 'touch src/made.txt' }),
  );
  await expect(ide.code).toContainText('inserted');
  await expect(ide.entry('src/made.txt')).toBeVisible();
  await expect(ide.tab('b.txt')).toBeHidden();

  await page.keyboard.type('?');
  await ide.save();
  expect(await read('src/list.txt')).toBe('inserted\nfirst\nchanged\nlast!?');
});

test('keys that are typed while a file opens arrive in it', async ({ page, open }) => {
  const { ide, read } = await open({ 'a.txt': 'end', 'b.txt': '' });
  const gate = newGate();
  await page.route('**/text?*', (route) => gate.pass().then(() => route.continue()));
  await ide.entry('a.txt').dblclick();
  await page.keyboard.type('bx');
  await page.keyboard.press('Backspace');
  await page.keyboard.type('egin\n');
  gate.open();
  await ide.untilFocused();
  await ide.save();
  expect(await read('a.txt')).toBe('begin\nend');
});

test("an attached selection keeps what was selected through the agent's edits", async ({ page, open }) => {
  const { id, ide, agent } = await open({ 'a.txt': 'one\ntwo\n', 'b.txt': 'before' });
  const chat = new ChatPane(page);
  await ide.openFile('a.txt');
  await page.keyboard.press('Shift+ArrowDown');
  await chat.input.click();
  await agent(...edit('a.txt', 'one', 'zero\nuno'), ...edit('b.txt', 'before', 'after'));
  await expect(ide.code).toContainText('after');
  await expect(chat.root.getByRole('list', { name: 'Attachments' })).toContainText('a.txt:1');

  const sent = page.waitForRequest(`**/sessions/${id}/messages`);
  await chat.send('/cost');
  expect((await sent).postDataJSON().selection).toEqual({
    path: 'a.txt',
    lines: { first: 1, last: 1 },
    text: 'one\n',
  });
});

test("the agent's edit never replaces unsaved typing", async ({ page, open }) => {
  const { ide, read, agent } = await open({ 'a.txt': 'base\n' });
  const press = (name: string) => ide.banner.getByRole('button', { name }).click();
  await ide.openFile('a.txt');
  await ide.append('mine');

  await agent(...edit('a.txt', 'base', 'theirs'));
  await expect(ide.banner).toContainText('a.txt changed on disk');
  await expect(ide.code).toContainText('mine');
  await press('Compare');
  await expect(ide.editor.locator('.monaco-diff-editor')).toContainText('theirs');
  await press('Keep mine');
  await expect(ide.tab('a.txt')).not.toContainText('unsaved');
  expect(await read('a.txt')).toBe('base\nmine');

  await ide.append('-too');
  await agent(...edit('a.txt', 'base', 'again'));
  await press('Take theirs');
  await expect(ide.code).toContainText('again');
  await expect(ide.tab('a.txt')).not.toContainText('unsaved');
  await ide.code.click();
  await page.keyboard.press('ControlOrMeta+z');
  await expect(ide.code).toContainText('mine-too');
});

test('files that cannot be edited say why, and only real syntax errors are marked', async ({
  page,
  open,
}) => {
  const { ide } = await open({
    'blob.bin': new Uint8Array([0, 1, 2, 0, 0, 255, 0, 0, 7]),
    'huge.log': 'a line of a log\n'.repeat(400_000),
    'view.tsx': "import { x } from 'absent';\nexport const a = <p>{x}</p>;\nconst b = ;\n",
  });
  await ide.entry('blob.bin').click();
  await expect(ide.editor).toContainText('This file is not text');
  const saving = page.waitForEvent('download');
  await ide.editor.getByText('Download').click();
  expect([...readFileSync(await (await saving).path())]).toEqual([0, 1, 2, 0, 0, 255, 0, 0, 7]);
  await ide.entry('huge.log').click();
  await expect(ide.editor).toContainText('This file is too large to open');
  await ide.openFile('view.tsx');
  await expect(ide.editor.locator('.squiggly-error')).toHaveCount(1);
});

test('a save that finds a newer file asks, even if no change was announced', async ({
  page,
  open,
  berth,
}) => {
  // The socket never asks for a watch, so only the save's own check can notice.
  await page.routeWebSocket(/\/stream/, (socket) => {
    socket.connectToServer();
    socket.onMessage(() => {});
  });
  const { id, ide, read } = await open({ 'a.txt': 'base' });
  await ide.openFile('a.txt');
  await ide.append('-mine');
  await berth.api.request('PUT', `/sessions/${id}/file?path=a.txt`, Buffer.from('theirs'));

  await page.keyboard.press('ControlOrMeta+s');
  await expect(ide.banner).toContainText('a.txt changed on disk');
  await expect(ide.code).toContainText('base-mine');
  await page.keyboard.press('ControlOrMeta+s');
  await expect(ide.editor.locator('.monaco-diff-editor')).toContainText('theirs');
  expect(await read('a.txt')).toBe('theirs');
});

test('on a phone the panes are tabs, and opening a file brings the editor forward', async ({
  page,
  open,
}) => {
  const { ide } = await open({ 'a.txt': 'on a phone' });
  await page.setViewportSize({ width: 390, height: 800 });
  await page.getByRole('tab', { name: 'Files' }).click();
  await ide.entry('a.txt').click();
  await expect(ide.code).toContainText('on a phone');
  await expect(ide.tree).toBeHidden();
});

test('quick open, commands, search and places in the chat lead to the right line', async ({
  page,
  open,
  model,
  berth,
}) => {
  const odd = ['a b/[id] (1).txt', '资料/页面.txt', '-rf', '<img src=x onerror=alert(1)>.txt'];
  const { id, ide, read } = await open({
    ...Object.fromEntries(odd.map((path, index) => [path, `odd ${index}`])),
    'src/cart.txt': 'one\nthe Total\nsubtotal\n',
    'notes.txt': 'total\n',
    '.gitignore': '*.local\n',
  });
  const { keyboard } = page;

  for (const [index, typed] of ['[id]', '页面', '-rf', '<img'].entries()) {
    await ide.pick(typed);
    await expect(ide.code).toContainText(`odd ${index}`);
  }
  await ide.pick('');
  await expect(ide.tab('-rf')).toHaveAttribute('aria-selected', 'true');
  await ide.pick('src/crt:2:5');
  await expect(ide.code).toContainText('subtotal');
  await ide.untilFocused();
  await keyboard.type('@');
  await keyboard.press('ControlOrMeta+Shift+p');
  await keyboard.type('save all\n');
  await expect.poll(() => read('src/cart.txt')).toBe('one\nthe @Total\nsubtotal\n');

  await keyboard.press('ControlOrMeta+Shift+f');
  const search = page.getByRole('region', { name: 'Search' });
  await expect(search.getByLabel('Search the files')).toBeFocused();
  await keyboard.type('total');
  await expect(search).toContainText('3 lines in 2 files');
  await keyboard.press('Alt+w');
  await search.getByLabel('Files to include').fill('src');
  await expect(search.locator('mark')).toHaveText(['Total']);
  await keyboard.press('ArrowDown');
  await keyboard.press('Enter');
  await ide.untilFocused();
  await keyboard.type('#');
  await expect(ide.code).toContainText('@#Total');
  await search.getByRole('button', { name: 'Regular expression' }).click();
  await search.getByLabel('Search the files').fill('(');
  await expect(search.getByRole('alert')).toContainText('unclosed group');
  await ide.pick('>show files');
  await expect(ide.tree).toBeFocused();

  model.script(id, [
    call('Bash', { command: 'echo ignored > a.local' }),
    say('It is in notes.txt:1, I think.'),
  ]);
  await berth.api.send(id, id);
  await page.getByRole('button', { name: 'notes.txt:1' }).click();
  await expect(ide.tab('notes.txt')).toHaveAttribute('aria-selected', 'true');
  await ide.pick('a.local');
  await expect(ide.code).toContainText('ignored');
});

test('images and Markdown are shown without running or fetching anything', async ({ page, open }) => {
  const create = { width: 40, height: 30, channels: 3, background: 'teal' } as const;
  const { ide } = await open({
    'logo.png': await sharp({ create }).png().toBuffer(),
    'broken.png': 'not an image',
    'icon.svg': `<svg xmlns="http://www.w3.org/2000/svg" width="16" height="9" onload="alert(1)">
      <script>alert(2)</script><image href="https://example.com/a.png"/></svg>`,
    'docs/a.md': `# Guide\n\n![Logo](../logo.png) ![Far](https://example.com/b.png) [Next](b%20c.md#top)\n\n<script>alert(3)</script>`,
    'docs/b c.md': '# Second',
  });
  const alerts: string[] = [];
  page.on('dialog', (dialog) => alerts.push(dialog.message()));

  await ide.pick('logo.png');
  await expect(ide.editor).toContainText('40 × 30');
  await ide.pick('broken.png');
  await expect(ide.editor).toContainText('This image cannot be shown');
  await ide.pick('icon.svg');
  await expect(ide.editor).toContainText('16 × 9');
  expect(await page.evaluate(() => 'MonacoEnvironment' in self)).toBe(false);
  await ide.editor.getByRole('button', { name: 'Source' }).click();
  await expect(ide.code).toContainText('onload');

  await ide.pick('docs/a.md');
  await ide.editor.getByRole('button', { name: 'Rendered' }).click();
  const rendered = ide.editor.getByRole('article');
  await expect(rendered.getByRole('img')).toHaveJSProperty('naturalWidth', 40);
  await expect(rendered.getByRole('link', { name: 'Image: Far' })).toBeVisible();
  await expect(rendered).toContainText('<script>alert(3)</script>');
  await rendered.getByRole('button', { name: 'Next' }).click();
  await expect(rendered.getByRole('heading')).toHaveText('Second');
  expect(alerts).toEqual([]);
});

test('files and folders are uploaded, replace nothing unasked, and come back', async ({
  page,
  open,
}, info) => {
  const { ide, read } = await open({ 'src/a.txt': 'old', 'src/taken': 'a file' });
  const local = info.outputPath('local');
  const large = 'new'.repeat(2_000_000);
  const files = { 'a.txt': large, '-页 [1].txt': 'odd', 'kit/deep/b.txt': 'deep', 'taken/c.txt': 'blocked' };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(local, path)), { recursive: true });
    writeFileSync(join(local, path), text);
  }

  const box = await ide.entry('src').boundingBox();
  const devTools = await page.context().newCDPSession(page);
  const dropped = ['a.txt', '-页 [1].txt', 'kit', 'taken'].map((name) => join(local, name));
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    const data = { items: [], files: dropped, dragOperationsMask: 1 };
    await devTools.send('Input.dispatchDragEvent', {
      type,
      x: (box?.x ?? 0) + 40,
      y: (box?.y ?? 0) + 10,
      data,
    });
    if (type === 'dragOver') await expect(page.getByText('Upload to src')).toBeVisible();
  }
  const question = page.getByRole('dialog', { name: 'Replace 1 file?' });
  await expect(question).toContainText('src/a.txt');
  expect([await read('src/a.txt'), await read('src/kit/deep/b.txt')]).toEqual(['old', 'deep']);
  await question.getByRole('button', { name: 'Replace' }).click();
  await expect.poll(async () => (await read('src/a.txt')).length).toBe(large.length);
  await expect(page.getByRole('region', { name: 'Explorer' }).getByRole('alert')).toContainText(
    'src/taken/c.txt',
  );

  const choosing = page.waitForEvent('filechooser');
  await ide.choose('src/kit', 'Upload a folder');
  await (await choosing).setFiles(join(local, 'taken'));
  await expect(ide.entry('src/kit/taken')).toBeVisible();
  expect(await read('src/kit/taken/c.txt')).toBe('blocked');

  const saving = page.waitForEvent('download');
  await ide.choose('src/-页 [1].txt', 'Download');
  const saved = await saving;
  expect([saved.suggestedFilename(), readFileSync(await saved.path(), 'utf8')]).toEqual([
    '-页 [1].txt',
    'odd',
  ]);
});

test("a chosen theme beats the system's, reaches the editor, and needs no script of the app", async ({
  page,
  open,
}) => {
  const [light, dark] = ['rgb(255, 255, 255)', 'rgb(21, 23, 28)'];
  const { ide } = await open({ 'a.txt': 'text' });
  const monaco = ide.editor.locator('.monaco-editor').first();
  await ide.openFile('a.txt');
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect(monaco).toHaveCSS('background-color', dark);
  await ide.pick('>theme light');
  await expect(monaco).toHaveCSS('background-color', light);

  await page.emulateMedia({ colorScheme: 'light' });
  await ide.pick('>go to settings');
  await page.getByRole('radio', { name: 'Dark' }).click();
  await page.route('**/_next/**/*.js', (route) =>
    route.fulfill({ contentType: 'text/javascript', body: '' }),
  );
  await page.reload();
  await expect(page.locator('body')).toHaveCSS('background-color', dark);
});
