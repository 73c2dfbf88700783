import { randomUUID } from 'node:crypto';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import sharp from 'sharp';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { hang, httpError, reply, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { startBerth } from '@/e2e/support/berth';
import { startCompanyProxy, startPackageHost } from '@/e2e/support/outside';
import { until } from '@/e2e/support/until';
import { searchPage, startWebSite } from '@/e2e/support/web-site';
import { textOf } from '@/lib/protocol/content';

const NOTEBOOK = (source, outputs) =>
  `\ufeff{\r\n "cells": [\r\n  {\r\n   "cell_type": "code",\r\n   "execution_count": ${outputs ? 1 : null},\r\n   "metadata": {"big": 12345678901234567890},\r\n   "outputs": [${outputs}],\r\n   "source": [\r\n    "${source}"\r\n   ]\r\n  }\r\n ],\r\n "nbformat": 4, "nbformat_minor": 2\r\n}`;

let model, berth, api, projectId, site, other, unnamed;

beforeAll(async () => {
  model = await startScriptedModel();
  [berth, site, other, unnamed] = await Promise.all([
    startBerth({ model, env: { BERTH_CONTEXT_TOKENS: '100000' } }),
    ...['127.0.0.2', '127.0.0.3', '127.0.0.4'].map((host) => startWebSite(host)),
  ]);
  api = berth.api;
  projectId = await api.createProject({
    'big.log': Array.from({ length: 20_000 }, (_, line) => `记录 ${line + 1}\n`).join(''),
    'a.txt': 'alpha\n',
    'n.ipynb': NOTEBOOK('old', '{"output_type": "stream", "text": "1"}'),
  });
  await api.request('PUT', '/installation/network', { privateHosts: [site.host, other.host] });
  site.pages['/guide'] = { body: '<title>Guide</title><h1>Install</h1><p>Run <code>make</code>.</p>' };
  other.pages['/'] = { type: 'text/plain', body: 'elsewhere' };
});
afterEach(() => model.assertClean());
afterAll(async () => {
  for (const server of [site, other, unnamed]) server?.close();
  await berth?.dispose();
  await model?.close();
});

/** `use` has the agent make these calls in one reply, and gives their results in the same order. */
async function open({ mode, allow = [], deny = [] } = {}) {
  await api.request('PUT', `/projects/${projectId}/rules`, { allow, ask: [], deny });
  const id = await api.createSession(projectId, { mode });
  const eventsOf = async (wanted, after) =>
    (await api.events(id, after)).filter(({ type }) => type === wanted);
  async function use(tool, ...inputs) {
    const { seq } = await api.session(id);
    const calls = inputs.reduce((all, input, index) => all.call(tool, input, `c${seq}-${index}`), reply());
    model.script(id, [calls, say('Done.')]);
    await api.send(id, id);
    await until('the turn to end', async () => (await eventsOf('turn.ended', seq)).length > 0, 60_000);
    const results = (await eventsOf('tool.finished', seq)).sort((a, b) => a.callId.localeCompare(b.callId));
    return results.map((result) => ({ ...result, text: textOf(result.content) }));
  }
  return { ...agentShell(api, model, id), use, eventsOf };
}
const fetchAll = async (pages) => {
  Object.assign(site.pages, pages);
  const agent = await open({ allow: ['WebFetch'] });
  return agent.use('WebFetch', ...Object.keys(pages).map((path) => ({ url: site.url + path })));
};
const moved = (location) => ({ status: 302, headers: { location } });
const setSearch = (policy) => api.request('PUT', '/installation/web-search', policy);

test('the card for a page on a private host says beforehand that an admin must name it', async () => {
  const agent = await open();
  const results = agent.use('WebFetch', { url: unnamed.url });
  expect((await agent.card()).request.privateHost).toBe('likely');
  await agent.answer({ decision: 'deny' });
  await results;
});

test('a page is fetched after one card, and a redirect to another host takes another', async () => {
  Object.assign(site.pages, { '/old': moved('/guide'), '/away': moved(other.url) });
  const agent = await open();
  const first = agent.use('WebFetch', { url: `${site.url}/old` });
  expect((await agent.card()).request.suggestedRules).toEqual([`WebFetch(domain:${site.host})`]);
  expect(site.requests).toHaveLength(0);
  await agent.answer({ decision: 'allow' });
  expect(await first).toMatchObject([
    {
      text: `<material>\n# Install\n\nRun \`make\`.\n</material>\n[Redirected to ${site.url}/guide]`,
      details: { title: 'Guide' },
    },
  ]);

  const second = agent.use('WebFetch', { url: `${site.url}/away` });
  await agent.answer({ decision: 'allow' });
  expect((await agent.card()).request).toMatchObject({ kind: 'network', host: other.host });
  await agent.answer({ decision: 'deny', reason: 'Not there.' });
  expect((await second)[0].text).toMatch(/redirects to http:\/\/127\.0\.0\.3.*Not there\./);
  expect(other.requests).toHaveLength(0);
  expect(await agent.eventsOf('network.decided')).toMatchObject([{ host: other.host }]);
});

test('deny rules, the address guard and the offline switch hold, also behind a redirect', async () => {
  Object.assign(site.pages, { '/denied': moved(other.url), '/inner': moved(unnamed.url) });
  const agent = await open({ allow: ['WebFetch'], deny: [`WebFetch(domain:${other.host})`] });
  const urls = [
    `${site.url}/denied`,
    `${site.url}/inner`,
    unnamed.url,
    'ftp://a',
    site.url.replace('//', '//a@'),
  ];
  const results = await agent.use('WebFetch', ...urls.map((url) => ({ url })));
  const causes = [
    /forbids this host/,
    /use curl in Bash/,
    /use curl in Bash/,
    /http or https/,
    /without a login/,
  ];
  expect(results).toMatchObject(
    causes.map((cause) => ({ isError: true, text: expect.stringMatching(cause) })),
  );
  expect([...other.requests, ...unnamed.requests]).toEqual([]);

  await api.request('PUT', `/sessions/${agent.id}/mode`, { mode: 'sandbox', offline: true });
  expect((await agent.use('WebFetch', { url: site.url }))[0].text).toContain('switched off');
});

test('text, JSON and images are read, and the rest is refused with its cause', async () => {
  const image = await sharp({ create: { width: 3, height: 2, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  const results = await fetchAll({
    '/json': {
      type: 'application/ld+json',
      headers: { 'content-encoding': 'br' },
      body: brotliCompressSync('[1.0]'),
    },
    '/latin': { type: 'text/plain; charset=iso-8859-1', body: Buffer.from('café', 'latin1') },
    '/png': { type: 'application/octet-stream', body: image },
    '/pdf': { type: 'application/pdf', body: '%PDF' },
    '/bin': { type: 'application/octet-stream', body: Buffer.alloc(4) },
    '/gone': { status: 410, type: 'text/plain', body: 'Moved to v2' },
    '/loop': moved('/loop'),
    '/file': moved('file:///nothing'),
    '/broken': { headers: { 'content-encoding': 'gzip' }, body: 'not gzip' },
  });
  expect(results.map(({ isError, text }) => `${isError} ${text}`)).toEqual(
    [
      /^false.*\[1\.0]/s,
      /^false.*café/s,
      /^false.*3x2/,
      /^true.*is application\/pdf/,
      /^true.*is application\/octet-stream/,
      /^true.*status 410.*Moved to v2/s,
      /^true.*more than 10 times/,
      /^true.*Only http and https/,
      /^true.*incorrect header/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(results[2].content[1].type).toBe('image');
});

test('a body that unpacks without end is cut, and a tangled page comes as its HTML', async () => {
  const body = Buffer.concat(Array(200).fill(gzipSync(Buffer.alloc(5_000_000, 'a'))));
  const [bomb, tangle] = await fetchAll({
    '/bomb': { type: 'text/plain', headers: { 'content-encoding': 'gzip' }, body },
    '/tangle': { body: `${'<span>'.repeat(100_000)}deep` },
  });
  expect(bomb.text).toMatch(/of 10485760\. For more, use offset 30000.*first 10 MB/s);
  expect(tangle.text).toContain('so this is its HTML');
});

test('a long page comes in parts that fit together', async () => {
  const body = `a${'😀'.repeat(20_000)}`;
  site.pages['/long'] = { type: 'text/plain', body };
  const agent = await open({ allow: ['WebFetch'] });
  const parts = await agent.use(
    'WebFetch',
    ...[0, 29_999, 50_000].map((offset) => ({ url: `${site.url}/long`, offset })),
  );
  expect(parts[0].text).toContain('use offset 29999');
  expect(parts[0].text.split('\n')[1] + parts[1].text.split('\n')[1]).toBe(body);
  expect(parts[2].text).toContain('past its end');
});

test('the small model answers a prompt; if it fails twice the agent gets the page, and Stop reaches it', async () => {
  const agent = await open({ allow: ['WebFetch'] });
  const prompt = randomUUID();
  const input = { url: `${site.url}/guide`, prompt };
  const overloaded = httpError(529, { headers: { 'retry-after': '0' } });
  model.script(prompt, [say('With make.'), overloaded, overloaded, hang()]);
  expect((await agent.use('WebFetch', input))[0].text).toMatch(
    /^<material>\nWith make\.\n.*claude-haiku-5-5/s,
  );
  expect(model.requestsFor(prompt)[0].text).toContain('<material>\n# Install');
  expect(await agent.eventsOf('usage.metered')).toContainEqual(
    expect.objectContaining({ model: 'claude-haiku-5-5' }),
  );

  const [fallback] = await agent.use('WebFetch', input);
  expect(fallback).toMatchObject({
    isError: false,
    text: expect.stringMatching(/# Install.*could not answer/s),
  });

  const stopped = agent.use('WebFetch', input);
  const request = await until('the chore', () => model.requestsFor(prompt)[3]);
  await api.interrupt(agent.id);
  await Promise.all([request.closed, stopped]);
});

test('a question about a large file fits the small model, and does not count as reading it', async () => {
  const agent = await open();
  const question = randomUUID();
  model.script(question, [say('Line 7.'), httpError(400)]);
  const [answer] = await agent.use('Read', { file_path: 'big.log', question });
  const { text } = model.requestsFor(question)[0];
  expect(Buffer.byteLength(text)).toBeLessThan(151_000);
  const next = Number(/use offset (\d+)/.exec(answer.text)[1]);
  expect(text).toContain(`记录 ${next - 1}\n[Lines`);
  expect(answer.text).toMatch(/^<material>\nLine 7\./);
  const edit = (file_path, old_string) => agent.use('Edit', { file_path, old_string, new_string: 'x' });
  expect((await edit('big.log', '记录 20000'))[0].text).toContain('You have not read it');

  expect((await agent.use('Read', { file_path: 'a.txt', question }))[0].text).toMatch(
    /^1\talpha\n.*could not answer/,
  );
  expect((await edit('a.txt', 'alpha'))[0].isError).toBe(false);
});

test('a notebook is edited only as it was read, after a card with its diff, and keeps its other bytes', async () => {
  const agent = await open({ mode: 'default' });
  const edit = { notebook_path: 'n.ipynb', cell_id: 'cell-0', new_source: 'new' };
  const file = `/sessions/${agent.id}/file?path=n.ipynb`;
  expect((await agent.use('NotebookEdit', edit))[0].text).toContain('You have not read it');
  expect((await agent.use('Read', { file_path: 'n.ipynb' }))[0].text).toContain('(code, id cell-0)');

  const editing = agent.use('NotebookEdit', edit);
  expect((await agent.card()).request.diff.hunks[0].lines).toEqual([
    ' [code cell]',
    '-old',
    '-[1 output]',
    '+new',
  ]);
  await agent.answer({ decision: 'allow' });
  expect((await editing)[0].text).toContain('Cleared its 1 stale output');
  expect(Buffer.from(await (await api.request('GET', file)).arrayBuffer()).toString()).toBe(
    NOTEBOOK('new', ''),
  );

  await api.request('PUT', file, Buffer.from(NOTEBOOK('theirs', '')));
  expect((await agent.use('NotebookEdit', edit))[0].text).toContain('has changed since');
});

test('WebSearch is offered once a SearXNG answers; it asks, filters, and is refused offline', async () => {
  onTestFinished(() => setSearch({}));
  const agent = await open();
  expect((await agent.use('WebSearch', { query: 'x' }))[0].text).toContain('no tool named WebSearch');
  const searx = await startWebSite('127.0.0.5', { '/search': { status: 403 } });
  onTestFinished(searx.close);
  expect(await (await setSearch({ searxngUrl: searx.url })).text()).toContain('search.formats');
  const hits = [
    'https://a.test/1',
    'https://old.a.test/',
    'https://b.test/',
    'javascript:a.test',
    'https://a.test/1',
  ];
  searx.pages['/search'] = searchPage(
    hits.map((url) => ({ url, title: 'One', content: 'First\n hit', publishedDate: null })),
  );
  expect(await (await setSearch({ searxngUrl: `${searx.url}/search?q=x` })).json()).toMatchObject({
    searxngUrl: searx.url,
  });

  const searching = agent.use('WebSearch', {
    query: '!! a&b',
    allowed_domains: ['a.test'],
    blocked_domains: ['old.a.test'],
  });
  expect((await agent.card()).request.suggestedRules).toEqual(['WebSearch']);
  await agent.answer({ decision: 'allow', scope: 'session' });
  expect((await searching)[0].text).toBe('<material>\n1. One\nhttps://a.test/1\nFirst hit\n</material>');
  expect(new URL(searx.requests.at(-1).url, searx.url).searchParams.get('q')).toBe(
    '"!!" a&b site:a.test -site:old.a.test',
  );

  searx.pages['/search'] = searchPage([], [['wiki', 'timeout']]);
  expect((await agent.use('WebSearch', { query: 'x' }))[0].text).toContain('wiki: timeout');
  await api.request('PUT', `/sessions/${agent.id}/mode`, { mode: 'sandbox', offline: true });
  expect((await agent.use('WebSearch', { query: 'x' }))[0].text).toContain('switched off for this session');
});

test("the API's search runs in a request of its own, goes on after a pause, and is metered", async () => {
  onTestFinished(() => setSearch({}));
  await setSearch({ modelEndpoints: 'all' });
  const agent = await open({ allow: ['WebSearch'] });
  const query = randomUUID();
  const hit = (path) => [{ url: `https://a.test/${path}`, title: path }];
  model.script(query, [
    reply().search(query, hit('one')).stop('pause_turn'),
    reply().search(query, hit('two')).cite('It is 2.', 'https://a.test/two', 'Version 2'),
    reply().search(query, 'too_many_requests').say('Sorry.'),
    say('I know this already.'),
  ]);
  const [found] = await agent.use('WebSearch', {
    query,
    allowed_domains: ['a.test'],
    blocked_domains: ['b.test'],
  });
  expect(found.text).toContain('It is 2.\n\n1. two\nhttps://a.test/two\nVersion 2\n\n2. one');
  expect(model.requestsFor(query)[0].body.tools).toMatchObject([
    { name: 'web_search', allowed_domains: ['a.test'] },
  ]);
  expect(JSON.stringify(model.requestsFor(agent.id).at(-1).body)).not.toContain('server_tool_use');
  const costs = (await agent.eventsOf('usage.metered')).map(({ usage }) => usage.costUsd);
  expect(costs.filter((cost) => cost > 0.01 && cost < 0.011)).toHaveLength(2);

  expect((await agent.use('WebSearch', { query }))[0].text).toContain('answered too_many_requests');
  expect((await agent.use('WebSearch', { query }))[0].text).toContain('ran no search');
});

test("HTTPS needs a trusted authority, and both schemes go through the company's proxy", async () => {
  const secure = await startPackageHost(berth.folder, site.host);
  const proxy = await startCompanyProxy(site.host, 'a password');
  onTestFinished(secure.close);
  onTestFinished(proxy.close);
  const agent = await open({ allow: ['WebFetch'] });
  const hello = { url: `${secure.url}/hello`.replace('https://', '') };
  expect((await agent.use('WebFetch', hello))[0].text).toMatch(/not fetched.*certificate/);

  await berth.restart({ HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: secure.authorityFile });
  const results = await agent.use('WebFetch', hello, { url: `${site.url}/guide` });
  expect(results.map(({ text }) => text)).toEqual([
    expect.stringContaining('hello from'),
    expect.stringContaining('Install'),
  ]);
  expect(proxy.requests.toSorted()).toEqual([`CONNECT ${new URL(secure.url).host}`, `GET ${site.url}/guide`]);
});
