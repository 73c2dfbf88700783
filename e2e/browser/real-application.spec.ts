import { z } from 'zod';
import { call, type ScriptedModel, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { ADMIN, expect, browserTest as test } from '@/e2e/support/fixtures';
import { type Guestbook, REGISTRY_HOST, startGuestbook } from '@/e2e/support/guestbook';
import { createRepository } from '@/e2e/support/repository';
import { preparedWorkspace } from '@/lib/protocol/prepared';
import { sessionPorts } from '@/lib/protocol/previews';
import { AccountPages } from './pages/accounts';
import { ChatPane } from './pages/chat';
import { ProjectPages } from './pages/projects';

/** A new machine first builds the images and fetches the agent's browser. */
const FIRST_RUN_MS = 15 * 60_000;
const SETUP = 'Work out how this project gets ready to run';
const TASK = 'Say in the heading how many guests there are.';
const APP = 'http://localhost:3000/';

let model: ScriptedModel;
let berth: Berth;
let guestbook: Guestbook;

test.beforeAll(async () => {
  test.setTimeout(FIRST_RUN_MS);
  model = await startScriptedModel();
  guestbook = await startGuestbook();
  berth = await startBerth({ backend: 'docker', model });
  await berth.api.request('PUT', '/installation/network', { privateHosts: [REGISTRY_HOST] });
});

test.afterAll(async () => {
  guestbook?.close();
  await Promise.all([berth?.dispose(), model?.close()]);
});

const resultsOf = (marker: string): string[] =>
  model.requestsFor(marker).flatMap(({ results }) => results.map(({ text }) => text));

test('a maintainer accepts a proposed set-up, and the agent then tests the app, looks at it and mends it', async ({
  page,
}) => {
  test.setTimeout(FIRST_RUN_MS);
  const projects = new ProjectPages(page);
  const chat = new ChatPane(page);
  const proposal = chat.calls('ProposeSetup');
  const app = chat.root.getByRole('region', { name: 'App', exact: true });
  const preview = page.frameLocator('iframe[title="Preview of port 3000"]');
  let projectId = '';

  await test.step('add the project, and have the agent try it out', async () => {
    model.script(SETUP, [
      call('Bash', { command: 'cat package.json compose.yaml' }),
      call('Bash', { command: 'npm ci' }),
      call('ProposeSetup', {
        command: 'npm ci',
        composeFile: 'compose.yaml',
        start: [{ name: 'web', command: 'npm run migrate && npm start', port: 3000 }],
        hosts: [REGISTRY_HOST],
      }),
      say('The install works. I could not try the database.'),
    ]);
    await new AccountPages(page).createAdmin(berth.setupLink, ADMIN);
    await projects.addProject({
      name: 'Guestbook',
      folder: createRepository(berth.folder, guestbook.files).path,
    });
    projectId = new URL(page.url()).pathname.replace('/projects/', '');
    await page.getByRole('button', { name: 'Propose a set-up' }).click();
    await chat.root.getByRole('button', { name: /^Allow once/ }).click({ timeout: 120_000 });
    await chat.expectFinished('The install works.');
    expect(resultsOf(SETUP)[1]).toContain('added 1 package');
  });

  await test.step('read the proposal and accept it', async () => {
    for (const shown of ['npm ci', 'POSTGRES_USER', 'Start web on port 3000', REGISTRY_HOST])
      await expect(proposal).toContainText(shown);
    await proposal.getByRole('button', { name: 'Accept set-up' }).click();
    await expect(proposal).toContainText('In force.');
    const prepared = async (): Promise<string> =>
      (await berth.api.json(z.object({ prepared: preparedWorkspace }), 'GET', `/projects/${projectId}/setup`))
        .prepared.status;
    await expect.poll(prepared, { timeout: 120_000 }).toBe('ready');
  });

  await test.step('a new session has its dependencies, its database and the app', async () => {
    const downloads = guestbook.downloads();
    const sessionId = await projects.startSession();
    await expect(app).toContainText('running', { timeout: 120_000 });
    await expect(preview.getByRole('listitem')).toHaveText(['Ada', 'Grace']);
    expect(guestbook.downloads()).toBe(downloads);
    // Nobody chose to show it to those who only watch.
    expect((await berth.api.json(sessionPorts, 'GET', `/sessions/${sessionId}/ports`)).shown).toEqual([]);
  });

  await test.step('the agent runs the tests, sees its mistake on the page and mends it', async () => {
    const edit = (old_string: string, new_string: string): ReturnType<typeof call> =>
      call('Edit', { file_path: 'page.js', old_string, new_string }).call('KillShell', {
        id: 'web',
        restart: true,
      });
    model.script(TASK, [
      call('Read', { file_path: 'page.js' }),
      edit("'Guestbook';", "guests.size + ' guests';"),
      call('Bash', { command: 'npm test' }),
      call('Browser', { action: 'open', url: APP }),
      edit('guests.size', 'guests.length'),
      call('Browser', { action: 'open', url: APP }).call('Browser', { action: 'screenshot' }),
      say('The heading now counts the guests.'),
    ]);
    await chat.send(TASK);
    await chat.expectFinished('The heading now counts the guests.', FIRST_RUN_MS);
    const [, , , tests, mistaken, , , mended] = resultsOf(TASK);
    expect(tests).toMatch(/pass 1\n. fail 0/);
    expect(mistaken).toContain('heading "undefined guests"');
    expect(mended).toContain('heading "2 guests"');
    await expect(chat.calls('Browser').last().getByRole('img')).toBeVisible();
    await expect(preview.getByRole('heading')).toHaveText('2 guests');
    model.assertClean();
  });

  await test.step('a person reads its output, stops it and starts it', async () => {
    await app.getByRole('button', { name: /^App/ }).click();
    await app.getByRole('button', { name: /^web/ }).click();
    await expect(app).toContainText('The guestbook is open');
    await app.getByRole('button', { name: 'Stop web' }).click();
    await expect(page.getByText('Nothing is listening on port 3000')).toBeVisible();
    await app.getByRole('button', { name: 'Start web' }).click();
    await expect(preview.getByRole('heading')).toHaveText('2 guests');
  });
});
