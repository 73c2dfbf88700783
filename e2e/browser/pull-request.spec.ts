import { call, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { startGitea } from '@/e2e/support/gitea';

test("the agent's push and pull request are approved from their cards, and the header follows the forge", async ({
  signedIn: page,
  berth,
  model,
}) => {
  const gitea = await startGitea();
  try {
    const [ada, rita] = [await gitea.createUser('ada'), await gitea.createUser('rita')];
    const repo = await ada.createRepository({ 'a.txt': 'alpha\n' });
    await repo.addCollaborator(rita);
    const projectId = await repo.addToBerth(berth.api);
    expect((await berth.api.request('POST', `/projects/${projectId}/webhook/registration`, {})).ok).toBe(
      true,
    );
    const id = await berth.api.createSession(projectId);
    model.script(id, [
      call('ReadForge', { what: 'issue', number: await repo.openIssue('Say beta', 'Not alpha.') }),
      call('Bash', { command: 'echo beta >a.txt; git commit -qam "Say <b>beta</b>"; touch notes.txt' }),
      call('Push', {}),
      call('OpenPullRequest', { title: 'Say beta', description: 'Closes #1.', draft: true }),
      say('It is open.'),
    ]);
    await berth.api.send(id, id);
    await page.goto(`/sessions/${id}`);

    const pushing = page.getByRole('region', { name: 'Push these commits?' });
    await expect(pushing).toContainText(/Say <b>beta<\/b>.*a\.txt.*1 uncommitted file stays behind/);
    await pushing.getByRole('button', { name: 'Allow once' }).click();
    const opening = page.getByRole('region', { name: 'Open this draft pull request?' });
    await expect(opening).toContainText(/Closes #1\..*a session in Berth/s);
    await opening.getByRole('button', { name: 'Allow once' }).click();
    await expect(page.getByText('It is open.')).toBeVisible();

    await repo.as(rita).review(2, {
      event: 'REQUEST_CHANGES',
      comments: [{ path: 'a.txt', line: 1, body: '<i>Why</i>?' }],
      body: 'See below.',
    });
    await repo.setStatus((await repo.pull(2)).head.sha, 'failure', { description: '1 test failed' });
    await page.getByRole('button', { name: '#2 Draft, checks failed' }).click();
    const details = page.getByRole('dialog', { name: 'The session’s pull request' });
    await expect(details.getByRole('list', { name: 'Reviews' })).toContainText('rita asked for changes');
    await expect(details.getByRole('list', { name: 'Open threads' })).toContainText(
      /a\.txt:1.*rita: <i>Why<\/i>\?/,
    );
    await details.getByRole('button', { name: 'Mark ready for review' }).click();
    await expect(page.getByRole('button', { name: '#2 Open' })).toBeVisible();
    await page.keyboard.press('Escape');

    await repo.setState(2, 'closed');
    await repo.deleteBranch((await berth.api.session(id)).branch);
    await page.getByRole('navigation', { name: 'Views' }).getByRole('button', { name: 'Publish' }).click();
    await expect(page.getByRole('region', { name: 'Publish' })).toContainText(
      /closed without a merge.*was deleted/,
    );
  } finally {
    await gitea.close();
  }
});
