import { call, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { standInGithub } from '@/e2e/support/forge-stand-ins/github';
import { forgeName } from '@/e2e/support/forges';
import { startHttpGitHost } from '@/e2e/support/git-servers';
import { createRepository } from '@/e2e/support/repository';
import { project } from '@/lib/protocol/projects';
import { ChatPane } from './pages/chat';

test('work goes from a drafted commit through a conflict to a pull request, and survives archiving', async ({
  signedIn: page,
  berth,
  model,
}) => {
  const remote = createRepository(berth.folder, { 'a.txt': 'alpha\n', 'logo.png': '\0' });
  const host = await startHttpGitHost(berth.folder, 'token');
  const github = standInGithub(remote, { name: forgeName(remote) });
  github.model.addAccount('bot', 'write', 'token');
  host.services.push(github.service);
  await berth.api.request('PUT', '/installation/network', { privateHosts: [`127.0.0.1:${host.port}`] });
  const gitUrl = `http://127.0.0.1:${host.port}/${forgeName(remote)}`;
  const { id: projectId } = await berth.api.json(project, 'POST', '/projects', {
    name: 'Published',
    gitUrl,
    credential: 'token',
  });
  const id = await berth.api.createSession(projectId);
  const write = (path: string, text: string) =>
    berth.api.request('PUT', `/sessions/${id}/file?path=${path}`, Buffer.from(text));
  const press = (name: string | RegExp) => page.getByRole('button', { name }).click();

  await page.goto(`/projects/${projectId}/settings`);
  await page.getByLabel('New access token').fill('wrong');
  await press('Replace token');
  await expect(page.getByRole('region', { name: 'Git access' })).toContainText('refused the access token');
  await page.getByLabel('Host', { exact: true }).selectOption('GitHub');
  await press('Save host');
  await expect(page.getByLabel('API address')).toHaveValue(/\/api\/v3$/);

  await write('a.txt', 'ours\n');
  await write('<b>.txt', 'new\n');
  await write('logo.png', '\0ours');
  await write('key.js', `use('ghp_${'x7Rq2LmZ9vT4bN8cK1sW5dY3hF6jP0aGuE2i'}');\n`);
  remote.commit('Theirs', { 'a.txt': 'theirs\n', 'logo.png': '\0theirs' });
  await page.goto(`/sessions/${id}`);
  await page.getByRole('navigation', { name: 'Views' }).getByRole('button', { name: 'Publish' }).click();
  const view = page.getByRole('region', { name: 'Publish' });
  await expect(view.getByRole('button', { name: '<b>.txt, added' })).toBeVisible();
  await expect(view).toContainText('1 commit behind');
  model.chore('commit-message', say('Take our side'));
  await press('Draft message');
  await expect(view.getByLabel('Commit message')).toHaveValue('Take our side');
  await view.getByLabel('Commit message').press('Control+Enter');
  await expect(view).toContainText('1 to push');

  await press('Update from main');
  await expect(view).toContainText('conflicts in 2 files');
  await view.getByRole('group', { name: 'logo.png' }).getByRole('button', { name: 'Take theirs' }).click();
  await expect(view).toContainText('conflicts in 1 file');
  model.script('conflicts of the open merge', [
    call('Bash', { command: 'echo both >a.txt; git commit -qa --no-edit' }),
    say('Merged both.'),
  ]);
  await press('Ask the agent to resolve');
  await new ChatPane(page).expectFinished('Merged both.');
  await expect(view.getByRole('list', { name: 'Files of the branch' }).getByRole('listitem')).toContainText([
    '<b>.txt',
    'a.txt',
    'key.js',
  ]);
  await expect(view).toContainText('2 to push');
  await expect(view.getByRole('button', { name: /^Push berth/ })).toBeDisabled();
  await press('Overrule…');
  await page.getByRole('checkbox', { name: /^key\.js:1 / }).check();
  await press('Overrule and push');
  await expect(page.getByRole('log')).toContainText('overruled 1 finding');
  await press('Open a pull request');
  await page.getByLabel('Title').fill('Take both sides');
  await press('Open pull request');
  await expect(view.getByRole('link', { name: 'GitHub pull request #1' })).toHaveAttribute(
    'href',
    `https://github.example.com/${forgeName(remote)}/pull/1`,
  );
  expect(github.model.pulls).toMatchObject([{ title: 'Take both sides', base: 'main' }]);
  expect(remote.git('show', `${github.model.pulls[0]?.head}:a.txt`)).toBe('both');
  const [download] = await Promise.all([page.waitForEvent('download'), press('Patch')]);
  expect(download.suggestedFilename()).toMatch(/^berth-\w+\.patch$/);

  await write('later.txt', 'unpublished\n');
  await press('Session actions');
  await page.getByRole('menuitem', { name: 'Delete session' }).click();
  await expect(page.getByRole('dialog')).toContainText('It has unpublished work: 1 uncommitted file.');
  await press('Archive instead');
  await expect(page.getByRole('dialog')).toBeHidden();
  await expect(page.getByRole('log')).toContainText('archived the session');
  await expect(view).toBeHidden();
  await press('Restore session');
  await expect(view.getByRole('button', { name: 'later.txt, added' })).toBeVisible();
  host.close();
});

test('a session carries on a pull request, commits some files and rebases, and another takes a name and a template', async ({
  signedIn: page,
  berth,
}) => {
  const remote = createRepository(berth.folder, {
    'a.txt': 'alpha\n',
    '.github/pull_request_template.md': '## Why\n',
    '.github/PULL_REQUEST_TEMPLATE/release.md': '## Version\n',
  });
  const host = await startHttpGitHost(berth.folder, 'token');
  const { model: github, service } = standInGithub(remote, { name: forgeName(remote) });
  host.services.push(service);
  github.commit({ 'a.txt': 'begun\n' }, { branch: 'fix/login', from: 'main' });
  github.openPull(github.addAccount('bot', 'write', 'token'), 'Mend <the> login', 'fix/login');
  github.commit({ 'a.txt': 'theirs\n' });
  await berth.api.request('PUT', '/installation/network', { privateHosts: [`127.0.0.1:${host.port}`] });
  const gitUrl = `http://127.0.0.1:${host.port}/${forgeName(remote)}`;
  const { id: projectId } = await berth.api.json(project, 'POST', '/projects', {
    name: 'Carried',
    gitUrl,
    credential: 'token',
  });
  await berth.api.request('PUT', `/projects/${projectId}/forge`, { kind: 'github' });
  const press = (name: string | RegExp) => page.getByRole('button', { name }).first().click();
  const view = page.getByRole('region', { name: 'Publish' });
  const write = (path: string, text: string) =>
    berth.api.request('PUT', `${new URL(page.url()).pathname}/file?path=${path}`, Buffer.from(text));
  async function startAndPublish(...paths: string[]): Promise<void> {
    await press('Start session');
    await page.waitForURL(/\/sessions\//);
    for (const path of paths) await write(path, `${path}\n`);
    await page.getByRole('navigation', { name: 'Views' }).getByRole('button', { name: 'Publish' }).click();
    await view.getByLabel('Commit message').fill('Work');
  }

  await page.goto(`/projects/${projectId}`);
  await press('New session');
  await page.getByLabel('Work on').selectOption('An open pull request');
  await page.getByLabel('Pull request', { exact: true }).selectOption('#1 Mend <the> login');
  await expect(page.getByRole('dialog')).toContainText('pushes to fix/login, which goes into main');
  await startAndPublish('first.txt', 'second.txt');
  await view.getByRole('checkbox', { name: 'Commit second.txt' }).uncheck();
  await press('Commit 1 file');
  await expect(view.getByRole('button', { name: 'first.txt, added' })).toBeHidden();
  await view.getByLabel('Commit message').fill('More');
  await press('Commit all');
  await press('Rebase onto main');
  await expect(view).toContainText('The rebase has conflicts in 1 file');
  await write('a.txt', 'both\n');
  await press('Finish rebase');
  await expect(view).toContainText('The rebased commits replace the pushed ones');
  await press('Push fix/login');
  await expect(view.getByRole('region', { name: 'Push' })).toContainText('Pushed');
  expect(remote.git('log', '--format=%s', 'main..fix/login')).toBe('More\nWork\nChange files');

  await page.goto(`/projects/${projectId}`);
  await press('New session');
  await page.getByLabel('Branch name').fill('main');
  await press('Start session');
  await expect(page.getByRole('dialog')).toContainText('main is the default branch');
  await page.getByLabel('Branch name').fill('release/2');
  await startAndPublish('version.txt');
  await press('Commit all');
  await press('Push release/2');
  await press('Open a pull request');
  await expect(page.getByLabel('Description')).toHaveValue('## Why');
  await page.getByLabel('Template').selectOption('release.md');
  await press('Open pull request');
  await expect(view.getByRole('link', { name: 'GitHub pull request #2' })).toBeVisible();
  expect(github.pulls[1]).toMatchObject({
    head: 'release/2',
    body: expect.stringMatching(/^## Version\n\n/),
  });
  host.close();
});
