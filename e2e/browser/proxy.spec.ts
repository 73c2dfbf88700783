// A hosted Berth. `npm test` puts nginx in front of it, and `npm run test:shipping caddy` Caddy.
import { expect, type Page, test } from '@playwright/test';
import { auditPage } from '@/lib/protocol/audit';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { ADMIN } from '@/e2e/support/fixtures';
import { PREVIEWED_APP } from '@/e2e/support/preview';
import {
  freePorts,
  PREVIEW_DOMAIN,
  PUBLIC_HOST,
  proxiedSettings,
  startProxy,
} from '@/e2e/support/reverse-proxies';
import { AccountPages } from './pages/accounts';
import { TerminalPane } from './pages/terminal';

const PROXY = process.env.BERTH_TEST_PROXY ?? 'nginx';
const NAMES = `MAP ${PUBLIC_HOST} 127.0.0.1, MAP *.${PREVIEW_DOMAIN} 127.0.0.1`;

test.use({
  ignoreHTTPSErrors: true,
  launchOptions: [
    ({ launchOptions: { args = [], ...options } }, provide) =>
      provide({ ...options, args: args.map((arg) => arg.replace('-rules=', `-rules=${NAMES}, `)) }),
    { scope: 'worker' },
  ],
});

let berth: Berth;
let site: string;
let stopProxy: (() => Promise<void>) | undefined;

test.beforeAll(async () => {
  const ports = await freePorts();
  const env = proxiedSettings(ports.https);
  site = env.BERTH_PUBLIC_URL;
  berth = await startBerth({ env: { ...env, BERTH_PROXY_HOPS: '1' } });
  stopProxy = await startProxy(PROXY, ports, berth.url);
});

test.afterAll(async () => {
  await berth?.dispose();
  await stopProxy?.();
});

/** Each attempt claims another address. */
function signInStatuses(page: Page, accounts: object[]): Promise<number[]> {
  return page.evaluate(async (bodies) => {
    const statuses = [];
    for (const [index, body] of bodies.entries()) {
      const headers = { 'content-type': 'application/json', 'x-forwarded-for': `192.0.2.${index}` };
      const answer = await fetch('/api/v1/sign-in', { method: 'POST', headers, body: JSON.stringify(body) });
      statuses.push(answer.status);
    }
    return statuses;
  }, accounts);
}

test(`cookies, sockets, uploads, previews and sign-in limits work behind ${PROXY}`, async ({ page }) => {
  const id = await berth.api.createSession(await berth.api.createProject({ 'app.mjs': PREVIEWED_APP }));

  await test.step('the sign-in cookie is secure and bound to its host', async () => {
    expect(berth.setupLink).toContain(`${site}/setup`);
    await new AccountPages(page).createAdmin(berth.setupLink, ADMIN);
    const bound = {
      name: expect.stringMatching(/^__Host-berth-/),
      domain: PUBLIC_HOST,
      secure: true,
      httpOnly: true,
    };
    expect(await page.context().cookies()).toMatchObject([bound, bound]);
    const opened = await page.goto(`${site}/sessions/${id}`);
    expect(opened?.headers()['strict-transport-security']).toContain('max-age');
  });

  const terminal = new TerminalPane(page);
  await test.step("an upload passes the proxy's usual limit, and a terminal's socket stays open", async () => {
    const status = await page.evaluate(
      async (path) => (await fetch(path, { method: 'PUT', body: new Uint8Array(3_000_000) })).status,
      `/api/v1/sessions/${id}/file?path=large`,
    );
    expect(status).toBeLessThan(300);
    await terminal.open();
    await terminal.run('wc -c large; node app.mjs 127.0.0.1 8080', '3000000 large');
  });

  await test.step("a framed preview streams and opens sockets, and sees nothing of Berth's", async () => {
    // The session's own socket brings the news of the port.
    await page.getByRole('button', { name: 'Preview 8080' }).click();
    const app = page.frameLocator('iframe').locator('body');
    await expect(app).toContainText('localhost:8080');
    const seen = await app.evaluate(async () => {
      const socket = new WebSocket(`wss://${location.host}/`);
      const greeting = new Promise((done) => socket.addEventListener('message', ({ data }) => done(data)));
      await fetch('/?set-cookie=own%3D1');
      const { headers } = await (await fetch('/')).json();
      const long = (await fetch(`/?x-long=${'x'.repeat(6000)}`)).headers.get('x-long')?.length;
      const start = await (await fetch('/endless')).body?.getReader().read();
      const streamed = new TextDecoder().decode(start?.value);
      return { host: location.hostname, greeting: await greeting, headers, long, streamed };
    });
    expect(seen).toMatchObject({
      host: `8080-${id}.${PREVIEW_DOMAIN}`,
      greeting: 'hi',
      headers: { cookie: 'own=1' },
      long: 6000,
      streamed: 'begun',
    });
    expect(Object.keys(seen.headers).join()).not.toContain('forwarded');
  });

  await test.step('a client cannot claim another address, and its failures shut no other account', async () => {
    const guess = { email: 'guessed@example.com', password: 'not the password' };
    const statuses = await signInStatuses(page, [...Array(11).fill(guess), ADMIN]);
    expect(statuses).toEqual([...Array(10).fill(401), 429, 200]);
    const { entries } = await berth.api.json(auditPage, 'GET', '/audit?category=sign-in');
    expect(entries.slice(0, 2)).toMatchObject([
      { action: 'sign-in.succeeded', person: { name: ADMIN.name } },
      { action: 'sign-in.failed', subject: guess.email },
    ]);
  });

  await test.step('Berth keeps an idle connection for longer than a proxy does', async () => {
    const offer = (await berth.api.request('GET', '/health')).headers.get('keep-alive');
    expect(Number(offer?.replace('timeout=', ''))).toBeGreaterThan(120);
  });
});
