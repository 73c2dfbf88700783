import type { WebSocketRoute } from '@playwright/test';
import { say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { PREVIEWED_APP } from '@/e2e/support/preview';
import { viteArchive } from '@/e2e/support/vite-archive';
import { ChatPane } from './pages/chat';
import { Inspector } from './pages/inspector';
import { TerminalPane } from './pages/terminal';

test('terminals have tabs, follow their pane, and come back after a lost socket or a reload', async ({
  signedIn: page,
  berth,
}) => {
  const id = await berth.api.createSession(await berth.api.createProject({ 'a.txt': 'alpha\n' }));
  const sockets: WebSocketRoute[] = [];
  let away = false;
  await page.routeWebSocket(/\/terminals\//, (socket) => {
    if (away) return socket.close({ code: 1012 });
    socket.connectToServer();
    sockets.push(socket);
  });
  await page.goto(`/sessions/${id}`);
  const terminal = new TerminalPane(page);
  await terminal.open();
  await terminal.run('echo "<b>$(cat a.txt)</b>"; wide=$COLUMNS', '<b>alpha</b>');
  await page.setViewportSize({ width: 1100, height: 900 });
  await terminal.run('until (( $(tput cols) < wide )); do sleep .1; done; echo narrow$?', 'narrow0');

  await terminal.run('sleep .5; echo meanwhile$?');
  await expect(terminal.screen).toContainText('echo meanwhile');
  away = true;
  await sockets[0]?.close({ code: 1012 });
  await expect(terminal.region).toContainText('Reconnecting');
  await terminal.run('echo held$?');
  away = false;
  await expect(terminal.screen).toContainText('held0');
  await expect(terminal.screen).toContainText('meanwhile0');
  expect((await terminal.screen.innerText()).match(/<b>alpha/g)).toHaveLength(1);

  await terminal.region.getByRole('button', { name: 'New terminal' }).click();
  await expect(terminal.region.getByRole('tab', { selected: true })).toHaveText('2: bash');
  await expect(terminal.screen).toContainText('$');
  await terminal.run(String.raw`printf '\e[?1049h\e[3;5Hfull %s' screen; cat`, 'full screen');
  await page.reload();
  await expect(terminal.region.getByRole('tab')).toHaveText(['1: bash', '2: cat']);
  await expect(terminal.screen).toHaveText(/^\s*full screen\s*$/);

  await terminal.input.press('Shift+Escape');
  await expect(terminal.region.getByRole('tab', { name: '2: cat' })).toBeFocused();
  await page.keyboard.press('Delete');
  await expect(terminal.region.getByRole('tab')).toHaveText(['1: bash']);
  await expect(terminal.screen).toContainText('meanwhile0');

  await berth.api.request('POST', `/sessions/${id}/sandbox/stop?scope=writable`);
  await expect(terminal.region.getByRole('alert')).toContainText('stopped');
  await terminal.region.getByRole('button', { name: 'Start a new shell' }).click();
  await expect(terminal.screen).toHaveText(/^\/workspace \$\s*$/);

  // On a phone the rail is in another pane, and its button brings the open terminal to the front.
  await page.setViewportSize({ width: 390, height: 800 });
  await page.getByRole('tab', { name: 'Files' }).click();
  await terminal.open();
  await terminal.run('exit');
  await expect(terminal.region).toBeHidden();
});

test('a localhost link in the chat opens the preview, which is reloaded where the app has gone', async ({
  signedIn: page,
  berth,
  model,
}) => {
  const id = await berth.api.createSession(await berth.api.createProject({ 'app.mjs': PREVIEWED_APP }));
  model.script(id, [say('It runs at http://localhost:4004/cart, and so does `http://localhost:4004/help`.')]);
  await page.goto(`/sessions/${id}`);
  const [chat, terminal] = [new ChatPane(page), new TerminalPane(page)];
  await terminal.open();
  await terminal.run('node app.mjs 127.0.0.1 4004');
  await chat.send(id);
  await chat.expectFinished('/help');
  await chat.replies.getByRole('link', { name: '/cart' }).click();
  const app = page.frameLocator('iframe').locator('body');
  await expect(app).toContainText('"url":"/cart"');

  await app.evaluate(() => history.pushState(null, '', '/cart/7?tab=2'));
  await expect(page.getByRole('textbox', { name: 'Path' })).toHaveValue('/cart/7?tab=2');
  await page.getByRole('button', { name: 'Reload the preview' }).click();
  await expect(app).toContainText('"url":"/cart/7?tab=2"');
  await page.reload();
  await expect(app).toContainText('"url":"/cart/7?tab=2"');
  await new Inspector(page).inspect('preview from a link');
  await new Inspector(page).inspectOnPhone('preview from a link', ['Chat', 'Editor']);
  await expect(app).toContainText('"url":"/cart/7?tab=2"');
});

const VITE_APP = {
  'index.html': '<h1></h1><input aria-label="Note"><script type="module" src="/main.js"></script>',
  'main.js': `import { words } from './words.js';
const show = (text) => (document.querySelector('h1').textContent = text);
show(words);
import.meta.hot.accept('./words.js', (next) => show(next.words));`,
  'words.js': "export const words = 'First';",
};

test('Vite is previewed with hot reload, under both names of Berth, and kept apart from it', async ({
  signedIn: page,
  berth,
  teammate,
}) => {
  const projectId = await berth.api.createProject(VITE_APP);
  const id = await berth.api.createSession(projectId);
  const write = (path: string, bytes: Buffer) =>
    berth.api.request('PUT', `/sessions/${id}/file?path=${path}`, bytes);
  expect((await write('vite.tar', viteArchive())).ok).toBe(true);
  await page.goto(`/sessions/${id}`);
  const terminal = new TerminalPane(page);
  await terminal.open();
  await terminal.run('tar xf vite.tar && node node_modules/vite/bin/vite.js', 'localhost:5173');
  const link = terminal.screen.getByText('http://localhost:');
  await expect(async () => {
    // xterm lays its own layer over the text, and finds a link only once the pointer rests on it.
    await link.click({ force: true });
    await expect(page.getByRole('region', { name: 'Preview' })).toBeVisible({ timeout: 1000 });
  }).toPass();

  await berth.api.request('PATCH', `/sessions/${id}/access`, { openToProject: true });
  const { page: reviewing } = await teammate(berth, { projectId, role: 'reviewer' });
  const onLocalhost = berth.url.replace('127.0.0.1', 'localhost');
  const cookies = await reviewing.context().cookies();
  await reviewing.context().addCookies(cookies.map(({ name, value }) => ({ name, value, url: onLocalhost })));
  await reviewing.goto(`${onLocalhost}/sessions/${id}`);
  await reviewing.getByRole('button', { name: 'Preview 5173' }).click();
  await expect(reviewing.getByRole('button', { name: 'Terminal' })).toBeHidden();
  const opening = reviewing.context().waitForEvent('page');
  await reviewing.getByRole('button', { name: 'Open in a new tab' }).click();
  const tab = await opening;

  const apps = [page.frameLocator('iframe'), reviewing.frameLocator('iframe'), tab];
  for (const app of apps) {
    await expect(app.getByRole('heading')).toHaveText('First');
    await app.getByLabel('Note').fill('kept');
  }
  await write('words.js', Buffer.from("export const words = 'Second';"));
  for (const app of apps) {
    await expect(app.getByRole('heading')).toHaveText('Second');
    await expect(app.getByLabel('Note')).toHaveValue('kept');
  }

  const { title } = await berth.api.session(id);
  for (const [index, app] of apps.entries()) {
    const reached = await app.locator('body').evaluate(
      async (_body, path) => {
        document.cookie = 'planted=1; Domain=localhost; Path=/';
        await fetch(`${path}/messages`, {
          method: 'POST',
          mode: 'no-cors',
          credentials: 'include',
          body: '{"text":"hi"}',
        }).catch(() => {});
        const read = await fetch(path, { credentials: 'include' }).then(
          () => true,
          () => false,
        );
        const socket = new WebSocket(`${path.replace('http', 'ws')}/stream`);
        const listened = await new Promise((done) => {
          socket.addEventListener('open', () => done(true));
          socket.addEventListener('error', () => done(false));
        });
        return { read, listened, cookies: document.cookie };
      },
      `${index === 0 ? berth.url : onLocalhost}/api/v1/sessions/${id}`,
    );
    expect(reached).toEqual({ read: false, listened: false, cookies: '' });
  }
  expect(await berth.api.session(id)).toMatchObject({ title, status: 'idle' });
  expect((await reviewing.context().cookies()).map(({ name }) => name)).not.toContain('planted');

  await berth.api.request('PATCH', `/sessions/${id}/access`, { openToProject: false });
  await expect(async () => {
    await tab.reload();
    expect(await tab.locator('body').innerText()).toContain('No such session.');
  }).toPass();

  await terminal.input.press('Control+c');
  await expect(page.getByRole('region', { name: 'Preview' })).toContainText(
    'Nothing is listening on port 5173',
  );
});
