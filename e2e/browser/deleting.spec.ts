import { readFileSync } from 'node:fs';
import { call } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { playTurn } from '@/e2e/support/play-turn';

test('the menu exports with or without secrets, and the delete dialog names all that would go', async ({
  signedIn: page,
  berth: { api },
  model,
}) => {
  const id = await api.createSession(await api.createProject({ '.gitignore': 'notes.txt\ndata/\n' }));
  const command = 'mkdir data; touch data/a notes.txt b.txt; echo PASSWORD=swordfish';
  await playTurn(model, api, id, [call('Bash', { command })]);
  await page.goto(`/sessions/${id}`);
  const act = async (name: string) => {
    await page.getByRole('button', { name: 'Session actions' }).click();
    await page.getByRole('menuitem', { name }).click();
  };
  for (const [name, value] of [
    ['Export as Markdown', '[redacted]'],
    ['Export with secrets, as JSONL', 'swordfish'],
  ] as const) {
    const [download] = await Promise.all([page.waitForEvent('download'), act(name)]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(`PASSWORD=${value}`);
  }

  await page.getByRole('textbox', { name: 'Message' }).fill('Half a thought');
  await act('Delete session');
  for (const text of [
    'It has unpublished work: 1 uncommitted file.',
    'Deleting also loses what git ignores: notes.txt and data/.',
    'the folders that git ignores: data/.',
    'This browser also holds 1 unsent message.',
  ])
    await expect(page.getByRole('dialog')).toContainText(text);
});
