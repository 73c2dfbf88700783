import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { imageSize } from 'image-size';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { APP, browsingAgent, INSTALL_MS } from '@/e2e/support/agent-browser';
import { startBerth } from '@/e2e/support/berth';
import { startPackageHost, startSite } from '@/e2e/support/outside';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const folder = mkdtempSync(join(tmpdir(), 'berth-browser-'));
const [site, secure] = await Promise.all([startSite('127.0.0.2'), startPackageHost(folder, '127.0.0.3')]);
const { model, api } = await sharedBerth({ env: { NODE_EXTRA_CA_CERTS: secure.authorityFile } });
afterAll(() => {
  site.close();
  secure.close();
  rmSync(folder, { recursive: true });
});

const SHOP = `<title>Shop</title><h1>Café</h1><img src="/logo.png" alt="Logo">
<form onsubmit="event.preventDefault(); out.textContent = who.value + ' takes ' + size.value; console.log('sent')">
<label>Name <input id="who"></label><select id="size"><option>small<option>large</select><button>Order</button></form>
<p id="out"></p><button id="ask" onclick="out.textContent = confirm('Sure?')">Ask</button>
<script>console.error('no basket'); missing();</script>`;
const PAGES = {
  'shop.html': SHOP,
  'files.html': `<input type="file" id="upload"><a href="file:///workspace/.env">Secret</a>
    <iframe src="file:///workspace/.env"></iframe>`,
  'hung.html': '<script>for (;;);</script>',
  'long.html': `${'<p>Some words that fill the page.</p>'.repeat(600)}<h1>The end</h1>`,
  'outside.html': `<script src="${site.url}/library.js"></script><h1>Loaded</h1>`,
  '.env': 'TOKEN=swordfish',
};

async function served(client = api) {
  const agent = await browsingAgent(client, model, PAGES);
  await agent.serve();
  return agent;
}
const open = (agent, path) => agent.browse({ action: 'open', url: `${APP}/${path}` });
const chromiums = async (agent) => Number(await agent.run('grep -l ^chromium /proc/*/comm | wc -l'));
const sizeOf = ({ content }) => imageSize(Buffer.from(content[1].source.data, 'base64'));

describe('on bubblewrap', () => {
  test('an agent opens a page, sees its faults, fills in its form and takes a screenshot', async () => {
    const agent = await served();
    expect((await agent.browse({ action: 'read' })).text).toContain('No page is open');
    const { text } = await agent.browse({ action: 'open', url: 'localhost:8000/shop.html' });
    expect(text).toContain(`Shop · ${APP}/shop.html · HTTP 200`);
    expect(text).toContain('heading "Café"');
    expect(text).toMatch(/Console errors:.*no basket.*missing is not defined/s);
    expect(text).toContain(`GET ${APP}/logo.png: 404`);

    const [, ref] = /textbox "Name" \[ref=(\w+)]/.exec(text);
    await agent.browse({ action: 'type', target: ref, text: 'Ann' });
    await agent.browse({ action: 'type', selector: '#size', text: 'large' });
    const ordered = await agent.browse({ action: 'click', target: 'text=Order' });
    expect(ordered.text).toContain('Ann takes large');
    expect(ordered.text).not.toContain('no basket');
    expect(ordered.details.element).toBe('Order');
    expect((await agent.browse({ action: 'press', target: '#ask', text: 'Enter' })).text).toContain(
      'confirm dialog: Sure?',
    );
    expect((await agent.browse({ action: 'console' })).text).toMatch(/no basket.*log: sent/s);
    expect((await agent.browse({ action: 'click', target: 'e999' })).text).toContain('no element e999');

    await agent.browse({ action: 'resize', width: 390, height: 700 });
    expect(sizeOf(await agent.browse({ action: 'screenshot' }))).toMatchObject({ width: 390, height: 700 });

    const [, offset] = /read with offset (\d+)/.exec((await open(agent, 'long.html')).text);
    expect((await agent.browse({ action: 'read', offset: offset * 2 })).text).toContain('The end');
    expect((await agent.browse({ action: 'open', url: 'localhost:8001' })).text).toContain('Nothing listens');
  });

  test('no address, link, frame or upload shows a file', async () => {
    const agent = await served();
    const texts = [];
    for (const url of [
      'file:///workspace/.env',
      ' FILE:/workspace/.env',
      'view-source:file:///workspace/.env',
      '/workspace/.env',
    ])
      expect((await agent.browse({ action: 'open', url })).text).toContain('only http and https');
    texts.push(await open(agent, 'files.html'));
    texts.push(await agent.browse({ action: 'click', target: 'text=Secret' }));
    texts.push(await agent.browse({ action: 'type', target: '#upload', text: '/workspace/.env' }));
    expect(texts[1].text).toContain('Not allowed to load local resource');
    expect(texts[2].isError).toBe(true);
    expect(JSON.stringify(texts)).not.toContain('swordfish');
  });

  test("a page's hosts are asked about as a command's are, and once means one call", async () => {
    await api.request('PUT', '/installation/network', { privateHosts: [site.host, secure.host] });
    const agent = await served();
    const denied = open(agent, 'outside.html');
    expect((await agent.card()).request).toMatchObject({ kind: 'network', host: site.host });
    await agent.answer({ decision: 'deny', reason: 'Vendor it.' });
    expect((await denied).text).toMatch(/Loaded.*library\.js: 403.*said: Vendor it\./s);
    expect(site.requests).toEqual([]);

    const allowed = open(agent, 'outside.html');
    await agent.answer({ decision: 'allow' });
    expect((await allowed).text).toContain('Loaded');
    expect(site.requests.map(({ url }) => url)).toEqual(['/library.js']);

    const overTls = agent.browse({ action: 'open', url: `${secure.url}/hello` });
    await agent.answer({ decision: 'allow' });
    expect((await overTls).text).toContain('hello from curl');
  });

  test('a hung page and a killed browser are named, and the next page opens', async () => {
    const agent = await served();
    expect((await open(agent, 'hung.html')).text).toContain('The page hangs');
    expect((await open(agent, 'shop.html')).text).toContain('heading');
    await agent.run('kill -9 $(grep -l ^chromium /proc/*/comm | cut -d/ -f3)');
    await until('the loss', async () =>
      /Chromium crashed/.test((await agent.browse({ action: 'read' })).text),
    );
    expect((await open(agent, 'shop.html')).text).toContain('heading');
  });

  test('a crashed page and a stopped sandbox are named', async () => {
    const agent = await served();
    const read = async () => (await agent.browse({ action: 'read' })).text;
    await open(agent, 'shop.html');
    await agent.run("kill -9 $(grep -l 'type=rendere[r]' /proc/*/cmdline | cut -d/ -f3)");
    await until('the loss', async () => (await read()).includes('The page crashed'));
    await api.request('POST', `/sessions/${agent.id}/sandbox/stop?scope=writable`);
    expect(await read()).toMatch(/No page is open.*The browser has ended.*stopped/s);
  });

  test('in plan mode it reaches neither the app nor a host', async () => {
    const agent = await served();
    await open(agent, 'shop.html');
    await api.request('PUT', `/sessions/${agent.id}/mode`, { mode: 'plan' });
    expect((await agent.browse({ action: 'read' })).text).toMatch(/No page is open.*was closed/);
    expect((await open(agent, 'shop.html')).text).toContain('While you are read-only');
    await agent.serve();
    expect((await open(agent, 'outside.html')).text).toMatch(/Loaded.*library\.js: net::/s);
  });
});

test("a subagent's browser ends with it, and Stop ends a page that never answers", async () => {
  const agent = await served();
  const ended = () => until('Chromium to end', async () => (await chromiums(agent)) === 0);
  model.script('Look at the shop', [
    call('Browser', { action: 'open', url: `${APP}/shop.html` }),
    ({ results }) => say(results[0].text),
  ]);
  const report = await agent.call('Agent', { description: 'Look', prompt: 'Look at the shop' });
  expect(report.text).toContain('heading "Café"');
  await ended();

  const waiting = open(agent, 'silent');
  await until(
    'the request',
    async () => (await api.request('GET', `/sessions/${agent.id}/file?path=asked`)).ok,
  );
  await api.interrupt(agent.id);
  await waiting;
  // This turn takes the closing reply that Stop left over.
  await api.send(agent.id, 'Go on.');
  await api.untilIdle(agent.id);
  await ended();
});

test('on Docker it is brought into a running sandbox, with libraries of its own', {
  timeout: INSTALL_MS,
}, async () => {
  const berth = await startBerth({ model, backend: 'docker' });
  onTestFinished(() => berth.dispose());
  const agent = await served(berth.api);
  expect((await open(agent, 'shop.html')).text).toContain('heading "Café"');
  expect(sizeOf(await agent.browse({ action: 'screenshot' }))).toMatchObject({ width: 1280, height: 800 });
  // So it runs in a project's image too, whatever that has.
  const mapped = await agent.run(
    String.raw`for name in $(grep -l ^chromium /proc/*/comm); do grep -o '/\S*\.so\S*$' $(dirname $name)/maps; done | sort -u`,
  );
  expect(mapped).toContain('/lib/libc.so.6');
  expect(
    mapped.split('\n').filter((path) => path.startsWith('/') && !path.startsWith('/opt/berth-browser/')),
  ).toEqual([]);
  expect(await agent.run('touch /opt/berth-browser/x')).toContain('Read-only file system');
});
