import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as bodyOf } from 'node:stream/consumers';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { call, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { startBerth } from '@/e2e/support/berth';
import { answer as exactAnswer } from '@/e2e/support/exact-mcp-server.mjs';
import { trustAll } from '@/e2e/support/hooks';
import { listen } from '@/e2e/support/listen';
import { ODD_SERVER, officialServers, startRemoteMcp } from '@/e2e/support/mcp-servers';
import { issueCertificate, startCompanyProxy, startSite } from '@/e2e/support/outside';
import { createRepository } from '@/e2e/support/repository';
import { until } from '@/e2e/support/until';
import { textOf } from '@/lib/protocol/content';

const [HOST, PROXIED_HOST, UNNAMED_HOST] = ['127.0.0.2', '127.0.0.3', '127.0.0.4'];
const everything = () => createEverything().server;

let model, berth, api, site, remote, unnamed, proxy;

beforeAll(async () => {
  model = await startScriptedModel();
  [site, remote, unnamed, proxy] = await Promise.all([
    startSite(HOST),
    startRemoteMcp(HOST, everything),
    startRemoteMcp(UNNAMED_HOST, everything),
    startCompanyProxy(PROXIED_HOST, 'a password'),
  ]);
  berth = await startBerth({ model, env: { SERVER_SECRET: 'of the server' } });
  api = berth.api;
  await api.request('PUT', '/installation/network', { privateHosts: [HOST, PROXIED_HOST] });
});
afterEach(() => model.assertClean());
afterAll(async () => {
  for (const listener of [site, remote, unnamed, proxy]) listener?.close();
  await berth?.dispose();
  await model?.close();
});

const json = async (...request) => (await api.request(...request)).json();
const mcpFile = (mcpServers) => ({ '.mcp.json': JSON.stringify({ mcpServers }) });
const node = (...args) => ({ command: 'node', args });

async function trustedProject(servers, files = {}) {
  const projectId = await api.createProject({ ...files, ...mcpFile(servers) });
  await trustAll(api, projectId);
  return projectId;
}

async function open(projectId, options) {
  const id = await api.createSession(projectId, options);
  const events = async (wanted) => (await api.events(id)).filter(({ type }) => type === wanted);
  const servers = async () => (await json('GET', `/sessions/${id}/mcp-servers`)).servers;
  /** One turn, with a step for each call. Gives their results. */
  async function turn(...steps) {
    const { seq } = await api.session(id);
    model.script(id, [...steps, say('Done.')]);
    await api.send(id, id);
    const since = await until('the turn to end', async () => {
      const all = await api.events(id, seq);
      return all.some(({ type }) => type === 'turn.ended') && all;
    });
    const results = since.filter(({ type }) => type === 'tool.finished');
    return results.map((result) => ({ ...result, text: textOf(result.content) }));
  }
  return {
    ...agentShell(api, model, id),
    run: async (command) => (await turn(call('Bash', { command })))[0].text,
    events,
    servers,
    turn,
    use: async (tool, input = {}) => (await turn(call(`mcp__${tool}`, input)))[0].text,
    toolNames: () =>
      model
        .requestsFor(id)
        .at(-1)
        .body.tools.map(({ name }) => name),
    warnings: async () => (await events('notice.posted')).map(({ text }) => text).join('\n'),
    setPolicy: (stance) => api.request('PUT', `/sessions/${id}/mode`, { mode: 'sandbox', ...stance }),
  };
}

describe('in the sandbox', () => {
  let oddProject;
  beforeAll(async () => {
    oddProject = await trustedProject({ odd: node('odd.mjs') }, ODD_SERVER);
  });

  test('the official filesystem and everything servers work, and a second session need not start them', async () => {
    const env = { GIVEN: '${CLAUDE_PROJECT_DIR} ${SERVER_SECRET:-unset} ${ANTHROPIC_API_KEY}' };
    const projectId = await trustedProject(
      { files: node('filesystem.mjs', '.'), everything: { ...node('everything/bin/server.mjs'), env } },
      await officialServers(),
    );
    const session = await open(projectId);
    const [, outside, sum, image, weather, resource, links, variables, invalid] = await session.turn(
      call('mcp__files__write_file', { path: '/workspace/note.txt', content: 'héllo' }),
      call('mcp__files__read_text_file', { path: '/etc/passwd' }),
      call('mcp__everything__get-sum', { a: 2, b: 40 }),
      call('mcp__everything__get-tiny-image', {}),
      call('mcp__everything__get-structured-content', { location: 'Chicago' }),
      call('mcp__everything__get-resource-reference', { resourceType: 'Blob', resourceId: 2 }),
      call('mcp__everything__get-resource-links', { count: 1 }),
      call('mcp__everything__get-env', {}),
      call('mcp__everything__get-sum', { a: 'two' }),
    );
    expect(await api.readFile(session.id, 'note.txt')).toBe('héllo');
    expect(outside).toMatchObject({ isError: true, text: expect.stringContaining('Access denied') });
    expect(sum.text).toContain('42');
    expect(image.content.map(({ type }) => type)).toEqual(['text', 'image']);
    expect(JSON.parse(weather.text)).toHaveProperty('temperature');
    expect(resource.text).toMatch(/\[Resource demo:\S+\]\nResource 2/);
    expect(links.text).toContain('[Resource demo://');
    expect(JSON.parse(variables.text).GIVEN).toBe('/workspace unset ${ANTHROPIC_API_KEY}');
    expect(variables.text).not.toMatch(/dummy-key|of the server/);
    expect(invalid.isError).toBe(true);
    expect(await session.warnings()).toContain('"everything" uses ${ANTHROPIC_API_KEY}');
    expect(model.requestsFor(session.id)[0].system).toContain('# MCP server everything');
    expect(await session.events('history.reset')).toEqual([]);

    model.script('Look around', [say('Seen.')]);
    await session.turn(
      call('Agent', { description: 'Look', prompt: 'Look around', subagent_type: 'Explore' }),
    );
    expect(JSON.stringify(model.requestsFor('Look around')[0].body)).not.toMatch(/mcp__|MCP server/);

    const second = await open(projectId);
    await second.turn();
    expect(second.toolNames()).toEqual(session.toolNames());
    expect((await second.servers()).map(({ state }) => state)).toEqual(['idle', 'idle']);
  });

  test("a server runs only while the default branch's entry is trusted, however the file was saved", async () => {
    const written =
      '\uFEFF{ // ours\r\n"mcpServers": { "odd": { "command": "node", "args": ["odd.mjs"], } } }\r\n';
    const repository = createRepository(berth.folder, {
      ...ODD_SERVER,
      '.mcp.json': Buffer.from(written, 'utf16le'),
    });
    const { id: projectId } = await json('POST', '/projects', { name: 'saved', gitUrl: repository.path });
    const session = await open(projectId);
    expect(await session.use('odd__pid')).toContain('no tool named');
    expect(await session.warnings()).toBe('MCP server "odd" waits for a maintainer\'s trust.');

    await trustAll(api, projectId);
    const pid = await session.use('odd__pid');
    expect(pid).toMatch(/^\d+$/);

    repository.commit('Change it', mcpFile({ odd: node('odd.mjs', '--more') }));
    await api.request('POST', `/projects/${projectId}/repository/fetch`);
    const [gone] = await session.turn(call('Bash', { command: `while kill -0 ${pid}; do sleep 0.05; done` }));
    expect(gone.isError).toBe(false);
    expect(await session.servers()).toMatchObject([{ state: 'untrusted', tools: [] }]);
    expect(session.toolNames().join()).not.toContain('mcp__');
  });

  test('servers that nobody trusts share one line of warning', async () => {
    const server = { ...node('none.mjs'), env: { TOKEN: '${TOKEN}' } };
    const session = await open(await api.createProject(mcpFile({ one: server, two: server })));
    await session.turn();
    expect(await session.warnings()).toBe('MCP servers "one", "two" wait for a maintainer\'s trust.');
  });

  test('servers that are missing, die, freeze or print noise are named, and the session goes on', async () => {
    const servers = {
      odd: { ...node('odd.mjs'), timeout: 1500 },
      absent: { command: 'no-such-program' },
      bad: 1,
    };
    const session = await open(await trustedProject(servers, ODD_SERVER));
    const steps = ['pid', 'shout', 'flood', 'die', 'pid', 'freeze', 'pid'];
    const [first, shout, flood, died, second, frozen, third] = await session.turn(
      ...steps.map((tool) => call(`mcp__odd__${tool}`, {})),
    );
    expect(shout.text).toBe('heard');
    expect(died.text).toMatch(/"odd" gave no result. It exited with code 3.*out of cheese/s);
    expect(frozen.text).toContain('did not answer a call to freeze within 1.5 seconds');
    expect(new Set([first, second, third].map(({ text }) => Number(text) || 'failed')).size).toBe(3);
    expect(third.isError).toBe(false);

    expect(flood.text.length).toBeLessThan(40_000);
    const [, path] = /All of it is in (\S+);/.exec(flood.text);
    expect(await session.run(`grep -c line ${path}`)).toBe('20000');

    const warnings = await session.warnings();
    for (const warning of [
      '.mcp.json: The server "bad" is left out.',
      '"absent": The sandbox has no program named no-such-program',
      '"odd": The tool "listy" is left out, because its input is not an object.',
      '"odd": It printed something other than MCP messages, which is ignored: Listening on stdio',
      '"odd": It exited with code 3.',
      '"odd": It did not answer',
    ])
      expect(warnings.split(warning), warning).toHaveLength(2);
    expect(session.toolNames()).toContain('mcp__odd__union');
    expect(await session.events('history.reset')).toEqual([]);
  });

  test('Stop cancels a call, and the server stays', async () => {
    const session = await open(oddProject);
    const pid = await session.use('odd__pid');
    model.script(session.id, [call('mcp__odd__ignore', {})]);
    await api.send(session.id, 'Wait.');
    await until('the call', async () => (await session.events('tool.started')).length === 2);
    await api.interrupt(session.id);
    expect(await session.events('turn.ended')).toMatchObject([{}, { outcome: 'interrupted' }]);
    await until('the server to be told', () => api.readFile(session.id, 'cancelled.txt').catch(() => false));
    expect(await session.use('odd__pid')).toBe(pid);
  });

  test('plan mode ends a server, and it comes back unable to write', async () => {
    const session = await open(oddProject);
    const pid = await session.use('odd__pid');
    await session.setPolicy({ mode: 'plan' });
    expect(await session.servers()).toMatchObject([{ state: 'idle' }]);
    expect(await session.use('odd__files_write')).toContain('EROFS');
    await session.setPolicy({});
    expect(await session.use('odd__files_write')).toBe('written');
    expect(await session.run(`grep -c odd /proc/${pid}/cmdline`)).toContain('No such file');
    expect(await session.warnings()).not.toMatch(/ended|exited/);
  });

  test("a server's hosts are asked for like a command's, also while it starts", async () => {
    const installing = { command: 'sh', args: ['-c', `curl -s ${site.url} >&2 && exec node odd.mjs`] };
    const session = await open(await trustedProject({ odd: installing }, ODD_SERVER));
    const fetched = session.use('odd__fetch', { url: site.url });
    expect((await session.card()).request).toMatchObject({ kind: 'network', host: HOST });
    expect(model.requestsFor(session.id)).toEqual([]);
    await session.answer({ decision: 'allow' });
    expect(await fetched).toContain('hello from');
    await session.setPolicy({ offline: true });
    expect(await session.use('odd__fetch', { url: site.url })).toContain('network is switched off');
  });

  test('Restart starts a server before the agent has had a message', async () => {
    const session = await open(await trustedProject({ odd: node('odd.mjs') }, ODD_SERVER));
    await api.request('POST', `/sessions/${session.id}/mcp-servers/odd/restart`);
    await until('the start', async () => (await session.servers())[0].state === 'running');
    expect((await session.servers())[0].tools).toContainEqual(
      expect.objectContaining({ name: 'mcp__odd__pid' }),
    );
  });

  test("new tools wait for a person's restart, and never reach another session", async () => {
    const session = await open(oddProject);
    await session.turn(
      call('Bash', { command: 'touch more-tools' }),
      call('mcp__odd__die', {}),
      call('mcp__odd__pid', {}),
    );
    expect(await session.servers()).toMatchObject([{ outdated: true }]);
    expect(await session.events('history.reset')).toEqual([]);

    expect((await api.request('POST', `/sessions/${session.id}/mcp-servers/odd/restart`)).status).toBe(202);
    await until('the restart', async () => !(await session.servers())[0].outdated);
    await session.turn();
    expect(session.toolNames()).toContain('mcp__odd__newcomer');
    expect(await session.events('history.reset')).toMatchObject([{ reason: 'tools_changed' }]);

    const other = await open(oddProject);
    await other.turn();
    expect(other.toolNames()).toEqual(session.toolNames().filter((name) => !name.endsWith('newcomer')));
  });
});

describe('remote', () => {
  const SECRET = 'a-long-secret-token';
  const http = (url) => ({ type: 'http', url });
  const draft = (name, launch, projectId) => ({
    name,
    launch,
    secrets: { Authorization: `Bearer ${SECRET}` },
    projectIds: [projectId],
  });
  const allowed = async (servers, files?) => {
    const projectId = await trustedProject(servers, files);
    await api.request('PUT', `/projects/${projectId}/rules`, {
      allow: Object.keys(servers).map((name) => `mcp__${name}`),
    });
    return projectId;
  };

  test("an admin's server reaches its projects alone, asks in sandbox mode, and keeps its secret", async () => {
    const [projectId, otherId] = [await api.createProject(), await api.createProject()];
    const saved = await json('POST', '/mcp-servers', draft('docs', http(`${remote.url}/mcp`), projectId));
    await json('POST', '/mcp-servers', draft('locked', http(`${remote.url}/locked`), projectId));
    expect(await (await open(otherId)).servers()).toEqual([]);

    const kept = { ...saved, secrets: { Authorization: null } };
    expect((await json('PUT', `/mcp-servers/${saved.id}`, kept)).secretNames).toEqual(['Authorization']);
    const moved = await json('PUT', `/mcp-servers/${saved.id}`, { ...kept, launch: http(unnamed.url) });
    expect(moved.error.code).toBe('secret_missing');

    const session = await open(projectId);
    const echoed = session.use('docs__echo', { message: 'hi' });
    expect((await session.card()).request).toMatchObject({
      remote: HOST,
      suggestedRules: ['mcp__docs__echo'],
    });
    await session.answer({ decision: 'allow', scope: 'session' });
    expect(await echoed).toBe('Echo: hi');
    expect(remote.headers.at(-1).authorization).toBe(`Bearer ${SECRET}`);
    expect(await session.warnings()).toContain('"locked": It answered HTTP 400. Bad key Bearer [secret]');

    const seen = remote.headers.length;
    await session.setPolicy({ offline: true });
    expect(await session.use('docs__echo', { message: 'hi' })).toContain('network is switched off');
    await (await open(projectId, { offline: true })).turn();
    await session.setPolicy({});
    await api.request('PUT', `/projects/${projectId}/rules`, { deny: [`WebFetch(domain:${HOST})`] });
    expect(await session.use('docs__echo', { message: 'hi' })).toContain('WebFetch(domain:');
    expect(remote.headers).toHaveLength(seen);

    const listed = await json('GET', '/mcp-servers');
    await api.request('DELETE', `/mcp-servers/${saved.id}`);
    expect((await session.servers()).map(({ name }) => name)).toEqual(['locked']);
    const audit = JSON.stringify(await json('GET', '/audit?category=settings'));
    for (const action of ['added', 'changed', 'removed']) expect(audit).toContain(`mcp-server.${action}`);
    const stored = ['berth.db', 'berth.db-wal'].map((name) =>
      readFileSync(join(berth.dataDir, name), 'latin1'),
    );
    expect(
      [JSON.stringify(listed), audit, berth.output, ...stored].some((text) => text.includes(SECRET)),
    ).toBe(false);
  });

  test('Test a call says of a remote tool what the real decision says', async () => {
    const projectId = await trustedProject(
      { docs: http(`${remote.url}/mcp`), odd: node('odd.mjs') },
      ODD_SERVER,
    );
    const outcome = async (place, tool, rules = {}) =>
      (await json('POST', `${place}/rules/test`, { rules, tool })).outcome;
    const project = `/projects/${projectId}`;
    const offline = await api.createSession(projectId, { offline: true });
    expect([
      await outcome(project, 'mcp__odd__pid'),
      await outcome(project, 'mcp__docs__echo'),
      await outcome(project, 'mcp__docs__echo', { allow: ['mcp__docs'], deny: [`WebFetch(domain:${HOST})`] }),
      await outcome(`/sessions/${offline}`, 'mcp__docs__echo', { allow: ['mcp__docs'] }),
    ]).toEqual(['allow', 'ask', 'deny', 'deny']);
  });

  test('a server that speaks only the revision of 2026-07-28 is named as the cause', async () => {
    const data = { supported: ['2026-07-28'], requested: '2025-11-25' };
    const answer = {
      jsonrpc: '2.0',
      id: 0,
      error: { code: -32_022, message: 'Unsupported protocol version', data },
    };
    const unknown = { ...answer, error: { code: -32_601, message: 'Method not found' } };
    const server = createServer((_request, response) => response.writeHead(400).end(JSON.stringify(answer)));
    onTestFinished(() => void server.close());
    await new Promise((resolve) => server.listen(0, HOST, resolve));
    const saying = (message) =>
      `process.stdin.on('data', () => console.log(${JSON.stringify(JSON.stringify(message))}))`;
    const session = await open(
      await trustedProject({
        web: http(`http://${HOST}:${server.address().port}/mcp`),
        local: node('-e', saying(answer)),
        terse: node('-e', saying(unknown)),
      }),
    );
    await session.turn();
    expect((await session.servers()).map(({ failure }) => failure)).toEqual(
      Array(3).fill(
        expect.stringContaining("only MCP's revision of 2026-07-28, which Berth does not support"),
      ),
    );
  });

  test('a redirect is followed within the origin, and no private host is reached that an admin did not name', async () => {
    const session = await open(
      await allowed({
        near: http(`${remote.url}/moved?to=/mcp`),
        far: http(`${remote.url}/moved?to=${unnamed.url}/mcp`),
        inner: http(`${unnamed.url}/mcp`),
      }),
    );
    expect(await session.use('near__echo', { message: 'hi' })).toBe('Echo: hi');
    expect(await session.warnings()).toMatch(/"far": .*not followed/);
    expect(await session.warnings()).toMatch(/"inner": .*only an admin may name/);
    expect(unnamed.headers).toEqual([]);
  });

  test('a server that restarts is connected to again, over HTTP and SSE', async () => {
    const session = await open(
      await allowed({ web: http(`${remote.url}/mcp`), old: { type: 'sse', url: `${remote.url}/sse` } }),
    );
    const both = async () => {
      const results = await session.turn(
        ...['web', 'old'].map((name) => call(`mcp__${name}__echo`, { message: name })),
      );
      return results.map(({ text }) => text);
    };
    expect(await both()).toEqual(['Echo: web', 'Echo: old']);
    remote.forget();
    expect(await both()).toEqual(['Echo: web', 'Echo: old']);

    const socket = await api.stream(session.id);
    onTestFinished(() => socket.close());
    const cut = session.use('web__trigger-long-running-operation', { duration: 20, steps: 100 });
    await until('progress', () => socket.frames.some(({ text }) => text === '1 of 100\n'));
    remote.forget();
    expect(await cut).toContain('The connection broke.');
  });

  test('a long integer is exact in both directions over every transport, or the call is refused', async () => {
    let stream;
    const events = { 'content-type': 'text/event-stream' };
    const serve = async (request, response) => {
      if (request.method === 'GET') {
        stream = response.writeHead(200, events);
        return stream.write('event: endpoint\ndata: /messages\n\n');
      }
      const said = request.method === 'POST' && exactAnswer(await bodyOf(request));
      if (!said) return response.writeHead(202).end();
      if (request.url === '/json')
        return response.writeHead(200, { 'content-type': 'application/json' }).end(said);
      const out = request.url === '/messages' ? stream : response.writeHead(200, events);
      for (const character of `: note\r\n\r\ndata: ${said.replaceAll('\n', '\r\ndata: ')}\r\n\r\n`)
        out.write(character);
      return response.end();
    };
    const server = createServer((request, response) => void serve(request, response));
    const url = `http://${HOST}:${await listen(server, HOST)}`;
    onTestFinished(() => server.close().closeAllConnections());
    const servers = {
      stdio: node('exact.mjs', '--stdio'),
      json: http(`${url}/json`),
      events: http(`${url}/events`),
      sse: { type: 'sse', url },
    };
    const session = await open(
      await allowed(servers, { 'exact.mjs': readFileSync('e2e/support/exact-mcp-server.mjs') }),
    );

    const input = { id: '9007199254740993', name: '9007199254740993', rows: [1, '-18446744073709551617'] };
    const [refused, ...results] = await session.turn(
      call('mcp__json__echo', '{"id": 9007199254740991, "rows": [9007199254740993]}'),
      ...Object.keys(servers).map((name) => call(`mcp__${name}__echo`, input)),
    );
    expect(refused.text).toMatch(/did not run.*:\n- rows\.0: .*rounded.*in quotes.*$/);
    expect(results.map(({ text }) => text)).toEqual(
      Array(4).fill(
        'Got\n{"id":9007199254740993,"name":"9007199254740993","rows":[1,-18446744073709551617]}',
      ),
    );
  });

  test("tools outlast Berth's restart, and HTTPS goes through the company's proxy and authority", async () => {
    const { authorityFile, ...tls } = issueCertificate(berth.folder, PROXIED_HOST);
    const secure = await startRemoteMcp(PROXIED_HOST, everything, tls);
    onTestFinished(() => secure.close());
    const earlier = await open(await trustedProject({ odd: node('odd.mjs') }, ODD_SERVER));
    await earlier.turn();

    await berth.restart({ HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: authorityFile });
    expect(await earlier.use('odd__pid')).toMatch(/^\d+$/);
    expect(await earlier.events('history.reset')).toEqual([]);
    const session = await open(await allowed({ safe: http(`${secure.url}/mcp`) }));
    expect(await session.use('safe__echo', { message: 'hi' })).toBe('Echo: hi');
    expect(new Set(proxy.requests)).toEqual(new Set([`CONNECT ${new URL(secure.url).host}`]));
  });
});
