import sharp from 'sharp';
import { call, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { playTurn } from '@/e2e/support/play-turn';
import { ChangesPage } from './pages/changes';
import { WorkspacePage } from './pages/workspace';

const PRICES = Array.from(
  { length: 40 },
  (_, index) => `export const price${index + 1} = ${index + 1};\n`,
).join('');
const square = (background: string) =>
  sharp({ create: { width: 96, height: 96, channels: 3, background } })
    .png()
    .toBuffer();

test('a person reviews by keyboard, reverts, undoes, and sends comments that survived a reload', async ({
  signedIn: page,
  berth: { api },
  model,
}) => {
  const id = await api.createSession(
    await api.createProject({ 'src/prices.ts': PRICES, 'src/unused.ts': 'let unused;\n' }),
  );
  const run = (command: string) => playTurn(model, api, id, [call('Bash', { command })]);
  const changes = new ChangesPage(page);
  const prices = () => api.readFile(id, 'src/prices.ts');
  await page.goto(`/sessions/${id}`);
  await changes.show();
  await expect(changes.view).toContainText('No changes');

  await run(
    `sed -i 's/= 3;/= 300;/; /price20/d' src/prices.ts; printf 'const tax = 2;' >> src/prices.ts; rm src/unused.ts; echo 'Prices rose.' > NEWS.md`,
  );
  await expect(changes.files).toHaveText([/A.*NEWS\.md.*\+1/, /M.*prices\.ts.*\+2.*−2/, /D.*unused\.ts.*−1/]);
  await changes.open('NEWS.md');
  await changes.untilFocused();
  await page.keyboard.press('v');
  await expect(changes.view).toContainText('3 files, 1 viewed');

  // Past a file's last change, the next file opens.
  await page.keyboard.press('n');
  await expect(changes.hunkReverts).toHaveCount(3);
  await changes.untilFocused();
  await page.keyboard.press('n');
  await page.keyboard.press('Alt+r');
  await expect(changes.hunkReverts).toHaveCount(2);
  expect(await prices()).toBe(`${PRICES.replace('= 3;', '= 300;')}const tax = 2;`);
  await changes.hunkReverts.last().click();
  await expect(changes.hunkReverts).toHaveCount(1);
  expect(await prices()).toBe(PRICES.replace('= 3;', '= 300;'));
  await page.keyboard.press('ControlOrMeta+z');
  await expect(changes.hunkReverts).toHaveCount(2);

  await changes.line('price3 = 300').click();
  await page.keyboard.press('c');
  await changes.write('Never join <b>prices</b>');
  await page.keyboard.press('ControlOrMeta+Enter');
  await changes.line('price3 = 3;', 'original').hover();
  await changes.review.locator('.original .glyph-margin-widgets .codicon-add').click();
  await changes.write('Half written');

  await page.reload();
  await run(`sed -i '1i // Prices' src/prices.ts`);
  const scope = changes.view.getByRole('combobox', { name: 'Which changes' });
  await scope.selectOption('In the last turn');
  await expect(changes.files).toHaveText([/prices\.ts src\+1$/]);
  await scope.selectOption('Since the session began');
  await expect(changes.view.getByRole('button', { name: 'Never join' })).toContainText('line 4');
  await changes.view.getByRole('button', { name: 'Never join' }).click();
  await expect(changes.review.getByRole('article', { name: 'Comment on line 4' })).toContainText(
    'Never join <b>prices</b>',
  );
  await changes.review.getByRole('button', { name: 'Show inline' }).click();
  await expect(changes.review.locator('.monaco-diff-editor')).not.toHaveClass(/side-by-side/);

  // On a phone it is the same review.
  await page.setViewportSize({ width: 390, height: 800 });
  await expect(changes.review.getByRole('article')).toHaveCount(2);
  await page.getByRole('tab', { name: 'Files' }).click();
  model.script([say('I will mend both.')]);
  await changes.view.getByRole('button', { name: 'Send 2 comments' }).click();
  await expect(page.getByText('I will mend both.')).toBeVisible();
  expect((await api.events(id)).findLast((event) => event.type === 'message.queued')?.text).toBe(
    [
      'Review comments:',
      'src/prices.ts:3, before the change\n```\nexport const price3 = 3;\n```\nHalf written',
      'src/prices.ts:4\n```\nexport const price3 = 300;\n```\nNever join <b>prices</b>',
    ].join('\n\n'),
  );
  await page.setViewportSize({ width: 1440, height: 900 });
  await expect(changes.line('price3 = 300')).toBeVisible();
  await expect(changes.review.getByRole('article')).toHaveCount(0);

  await changes.open('unused.ts');
  await changes.review.getByRole('button', { name: 'Revert file' }).click();
  await expect(changes.review).toContainText('No changes in this file');
  expect(await api.readFile(id, 'src/unused.ts')).toBe('let unused;\n');
  await changes.review.getByRole('button', { name: 'Undo' }).click();
  await expect(changes.line('let unused').first()).toBeVisible();
});

test('a watcher sees git status, images and why a file cannot be compared, and can change nothing', async ({
  berth,
  model,
  teammate,
}) => {
  const { api } = berth;
  const projectId = await api.createProject({
    'logo.png': await square('teal'),
    'notes.txt': 'a\nb\n',
    'docs/a.txt': 'a\n',
  });
  const id = await api.createSession(projectId);
  await api.request('PATCH', `/sessions/${id}/access`, { openToProject: true });
  await api.request('PUT', `/sessions/${id}/file?path=logo.png`, await square('orange'));
  const command = `printf 'a\\r\\nB\\r\\n' > notes.txt; seq 1000000 > big.txt; printf '\\0\\1\\2' > '<img src=x> 资料.bin'; touch $'bad\\xff'`;
  await playTurn(model, api, id, [call('Bash', { command })]);
  const { page } = await teammate(berth, { projectId, role: 'reviewer' });
  const changes = new ChangesPage(page);
  await page.goto(`/sessions/${id}`);
  const ide = new WorkspacePage(page);
  await expect(ide.entry('big.txt')).toContainText('added');
  await expect(ide.entry('notes.txt')).toContainText('modified');
  await playTurn(model, api, id, [
    call('Bash', { command: 'git commit -qm Notes notes.txt; echo b > docs/a.txt' }),
  ]);
  await expect(ide.entry('notes.txt')).toHaveText('notes.txt');
  await expect(ide.entry('docs')).toContainText('has changes');
  await changes.show();

  await changes.open('<img src=x> 资料.bin');
  await expect(changes.review).toContainText('A binary file cannot be compared');
  await page.keyboard.press('j');
  await expect(changes.review).toContainText('name is not valid UTF-8');
  await page.keyboard.press('j');
  await expect(changes.review).toContainText('too large to compare');
  await changes.open('logo.png');
  for (const name of ['Before', 'After'])
    await expect(changes.review.getByRole('img', { name })).toHaveJSProperty('naturalWidth', 96);
  await page.keyboard.press('j');
  await expect(changes.review).toContainText('Line endings changed from LF to CRLF.');
  await changes.untilFocused();
  await expect(changes.review.getByRole('button', { name: /Revert|Comment/ })).toHaveCount(0);
});
