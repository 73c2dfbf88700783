import { startBerth } from '@/e2e/support/berth';
import { browserTest, expect, test } from '@/e2e/support/fixtures';
import { POSTGRES_IMAGE as image, postgresImage } from '@/e2e/support/postgres-image';

browserTest.beforeAll(async () => {
  // An engine that lacks it builds it first.
  browserTest.setTimeout(900_000);
  await postgresImage();
});

browserTest('the panel shows health and logs, and resets a service', async ({ teammate }) => {
  const berth = await startBerth({ backend: 'docker' });
  try {
    const { page, api } = await teammate(berth, { installationRole: 'admin' });
    const project = await api.createProject();
    await page.goto(`/sessions/${await api.createSession(project)}`);
    await expect(page.getByRole('textbox', { name: 'Message' })).toBeVisible();
    const services = [
      { name: 'db', image, env: { POSTGRES_PASSWORD: 'password' }, ports: [5432] },
      { name: 'reports', image },
    ];
    await api.request('PUT', `/projects/${project}/setup`, { services });

    const panel = page.getByRole('region', { name: 'Services' });
    await expect(panel).toContainText('reports: It exited with code 1.');
    await panel.getByRole('button', { name: /^Services/ }).click();
    const db = panel.getByRole('listitem', { name: 'db' });
    await db.getByRole('button', { name: /^db .*running$/ }).click();
    await expect(db).toContainText('ready to accept connections');
    const firstStart = /.*ready to accept connections/.exec(await db.locator('pre').innerText())?.[0] ?? '';

    await db.getByRole('button', { name: 'Reset db' }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Delete its data' }).click();
    await expect(db).not.toContainText(firstStart);
    await expect(db.getByRole('button', { name: /^db .*running$/ })).toBeVisible();
  } finally {
    await berth.dispose();
  }
});

test('on bubblewrap it says that images need an engine', async ({ signedIn: page, berth: { api } }) => {
  const project = await api.createProject();
  await api.request('PUT', `/projects/${project}/setup`, {
    services: [{ name: 'db', image: 'postgres:17' }],
  });
  await page.goto(`/sessions/${await api.createSession(project)}`);
  const panel = page.getByRole('region', { name: 'Services' });
  await panel.getByRole('button', { name: /^Services unavailable/ }).click();
  await expect(panel).toContainText(/Images need Docker or Kubernetes.*A start command/);
  await expect(panel.getByRole('button', { name: 'Reset db' })).toHaveCount(0);
});
