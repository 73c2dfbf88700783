import { call, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { ChatPane } from './pages/chat';

test('a person previews a rewind past rm -rf src, makes it, undoes it, and forks', async ({
  signedIn: page,
  berth,
  model,
}) => {
  const project = await berth.api.createProject({
    'src/<b>a.ts': 'a\n',
    'src/b.ts': 'b\n',
    '.gitignore': 'build/\n',
  });
  const id = await berth.api.createSession(project);
  const task = `Prepare ${id}`;
  model.script(task, [
    call('Bash', { command: 'mkdir build; touch build/out; echo one > notes.md' }),
    say('Prepared.'),
    call('Bash', { command: 'rm -rf src; echo two > notes.md; touch junk' }),
    say('Tidied.'),
  ]);
  const chat = new ChatPane(page);
  const dialog = page.getByRole('dialog');
  const src = page.getByRole('treeitem', { name: /^src/ });
  await page.goto(`/sessions/${id}`);
  await chat.send(task);
  await chat.expectFinished('Prepared.');
  await chat.send('Tidy up');
  await chat.expectFinished('Tidied.');
  await expect(src).toBeHidden();

  await chat.messages.last().getByRole('button', { name: 'Rewind or fork' }).press('Enter');
  await expect(dialog.getByRole('list', { name: 'Files that change' }).getByRole('listitem')).toHaveText([
    'junkRemove',
    'notes.mdRevert',
    'src/<b>a.tsRestore',
    'src/b.tsRestore',
  ]);
  await dialog.getByText('Not covered (1)').click();
  await expect(dialog.getByRole('list', { name: 'Not covered' })).toHaveText('build/Ignored');
  await dialog.getByRole('button', { name: 'Rewind' }).click();
  await expect(src).toBeVisible();
  await expect(chat.input).toHaveValue('Tidy up');

  await page.reload();
  await expect(chat.transcript).toContainText('rewound the conversation and 4 files.');
  await expect(chat.messages.filter({ hasText: 'Rewound' })).toHaveText([/Tidy up/]);
  await chat.transcript.getByRole('button', { name: 'Undo' }).click();
  await dialog.getByRole('button', { name: 'Undo' }).click();
  await expect(chat.transcript).toContainText('undid a rewind');
  await expect(chat.messages.filter({ hasText: 'Rewound' })).toHaveCount(0);
  await expect(src).toBeHidden();

  await chat.send('/rewind');
  await chat.commands.getByRole('button', { name: 'Tidy up' }).waitFor();
  await chat.commands.getByRole('button', { name: 'Tidy up' }).click();
  await dialog.getByRole('radio', { name: 'After its turn' }).click();
  await expect(dialog).toContainText('No file changes.');
  await dialog.getByRole('radio', { name: 'Before the message' }).click();
  await dialog.getByRole('button', { name: 'Fork from here' }).click();
  await expect(chat.transcript).toContainText('Forked from');
  await expect(chat.messages).toHaveText([task]);
  await expect(src).toBeVisible();
});
