import { call, say } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { browserTest, expect, test } from '@/e2e/support/fixtures';
import { ChatPane } from './pages/chat';

const SECRET = 'pw_live_Zq81xTr4vN0c';

test('a maintainer sets a project up, and a session shows the log with the secret masked', async ({
  signedIn: page,
  berth,
  model,
}) => {
  await page.goto('/admin/sandboxes');
  const policy = page.getByRole('region', { name: 'Limits and images' });
  await policy.getByLabel('Memory (MiB)').fill('6000');
  await policy.getByRole('button', { name: 'Save' }).click();
  await expect(policy).toContainText('Saved.');

  const postCreateCommand =
    'echo "<b>signing in</b> with $TOKEN"; until test -e go; do sleep 0.05; done; exit 3';
  const project = await berth.api.createProject({
    '.devcontainer.json': JSON.stringify({ postCreateCommand, features: {} }),
  });
  await page.goto(`/projects/${project}/setup`);
  await expect(page.getByRole('alert').filter({ hasText: 'ignores "features"' })).toBeVisible();
  const sandbox = page.getByRole('region', { name: 'Sandbox', exact: true });
  const command = sandbox.getByRole('textbox', { name: 'Set-up command' });
  await expect(sandbox).toContainText('bubblewrap, which has no images and no limits');
  await page.getByRole('button', { name: 'Trust', exact: true }).click();
  await expect(command).toHaveAttribute('placeholder', /signing in/);

  await page.getByRole('button', { name: 'Add variable' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Name').fill('TOKEN');
  await dialog.getByLabel('Value').fill(SECRET);
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('listitem', { name: 'TOKEN' })).toContainText('Secret');
  await sandbox.getByLabel('Memory (MiB)').fill('7000');
  await sandbox.getByRole('button', { name: 'Save' }).click();
  await expect(sandbox.getByRole('alert')).toHaveText('Admins allow a sandbox at most 6000 MiB of memory.');

  const session = await berth.api.createSession(project);
  await page.goto(`/sessions/${session}`);
  const chat = new ChatPane(page);
  const panel = page.getByRole('region', { name: 'Set-up' });
  await expect(panel).toContainText('<b>signing in</b> with [masked secret: TOKEN]');
  model.script(session, [call('Bash', { command: 'echo $TOKEN' }), say('The set-up failed.')]);
  await chat.send(session);
  await panel.getByRole('button', { name: /Set-up/ }).click();
  await expect(panel.getByRole('button', { name: 'Stop set-up' })).toBeVisible();
  await berth.api.request('PUT', `/sessions/${session}/file?path=go`, new Uint8Array());
  await chat.expectFinished('The set-up failed.');
  await expect(chat.transcript).toContainText('The set-up command exited with code 3.');
  await expect(page.locator('body')).not.toContainText(SECRET);

  await page.goto(`/projects/${project}/setup`);
  await command.fill('echo mended');
  await command.press('Control+Enter');
  await expect(sandbox).toContainText('Saved.');
  await page.goto(`/sessions/${session}`);
  await panel.getByRole('button', { name: /Set-up/ }).click();
  await panel.getByRole('button', { name: 'Run again' }).click();
  await expect(panel.getByRole('button', { name: 'Set-up done' })).toBeVisible();
  await expect(panel.locator('pre')).toHaveText('mended');
});

test('a maintainer trusts a compose file, and adds services and start commands without losing any', async ({
  signedIn: page,
  berth: { api },
}) => {
  const project = await api.createProject({
    'infra/compose.yaml': `services:
  db: { image: postgres:16, ports: [5432], environment: { NOTE: <b>plain</b> } }
  proxy: { image: traefik, privileged: true }`,
  });
  const path = `/projects/${project}/setup`;
  const cache = {
    name: 'cache',
    image: 'redis:7',
    ports: [6379, '6380:6379'],
    env: { A: ' two\nlines', B: '"' },
  };
  await api.request('PUT', path, { services: [{ name: 'old', image: 'old:1' }, cache] });
  await page.goto(path);
  const form = page.getByRole('region', { name: 'Sandbox', exact: true });
  const save = form.getByRole('button', { name: 'Save' });
  await expect(form).toContainText('a start command can run a database');
  await form.getByRole('button', { name: 'Remove service 1' }).click();
  await form.getByLabel('Compose file').fill('infra/compose.yaml');
  await form.getByRole('button', { name: 'Add start command' }).click();
  const start = form.getByRole('group', { name: 'start command 1' });
  await start.getByLabel('Name').fill('web');
  await start.getByRole('textbox', { name: 'Command' }).fill('npm run dev');
  await start.getByLabel('Port').fill('6379');
  await save.click();
  await expect(form.getByRole('alert')).toHaveText('"cache" and "web" both use port 6379.');
  await start.getByLabel('Port').fill('3000');
  await save.click();
  await expect(form).toContainText('Saved.');

  await expect(
    page.getByRole('alert').filter({ hasText: 'line 3: The service "proxy" does not run' }),
  ).toBeVisible();
  const card = page.getByRole('region', { name: 'Compose services' });
  await expect(card).toContainText('NOTE: <b>plain</b>');
  await card.getByRole('button', { name: 'Trust', exact: true }).click();
  await expect(form).toContainText('infra/compose.yaml gives db (postgres:16).');
  expect((await (await api.request('GET', path)).json()).choices).toEqual({
    composeFile: 'infra/compose.yaml',
    services: [cache],
    start: [{ name: 'web', command: 'npm run dev', port: 3000 }],
  });
});

browserTest('on Docker, the tab shows the log of a build, and why it failed', async ({ teammate }) => {
  const berth = await startBerth({ backend: 'docker' });
  try {
    await berth.api.request('PUT', '/installation/sandboxes', { buildNetwork: 'none' });
    const { page } = await teammate(berth, { installationRole: 'admin' });
    await page.goto(`/projects/${await berth.api.createProject()}/setup`);
    await page.getByRole('radio', { name: 'Dockerfile' }).click();
    const dockerfile = page.getByRole('textbox', { name: 'Dockerfile' });
    await dockerfile.fill(`${await dockerfile.inputValue()}RUN echo no such | tr a-z A-Z; sleep 1; exit 7`);
    await dockerfile.press('Control+Enter');
    const build = page.getByRole('region', { name: 'Image build' });
    await expect(build.getByRole('alert')).toContainText('returned a non-zero code: 7');
    await expect(build.locator('pre')).toContainText('NO SUCH');
    await build.getByRole('button', { name: 'Build again' }).click();
    await expect(build.getByRole('status')).toContainText('Getting the image ready');

    await page.getByRole('button', { name: 'Add login' }).click();
    const dialog = page.getByRole('dialog');
    await dialog.getByLabel('Registry').fill('registry.example:5000');
    await dialog.getByLabel('User name').fill('puller');
    await dialog.getByLabel('Password or token').fill(SECRET);
    await dialog.getByRole('button', { name: 'Save' }).click();
    await expect(page.getByRole('listitem', { name: 'registry.example:5000' })).toContainText('puller');
  } finally {
    await berth.dispose();
  }
});
