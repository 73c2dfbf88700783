import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { call, httpError, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { newBerth, runBerth } from '@/e2e/support/berth-command';
import { freePort, listen } from '@/e2e/support/listen';
import { playTurn } from '@/e2e/support/play-turn';
import { ask, publishingSession } from '@/e2e/support/publishing-session.mjs';
import { createRepository } from '@/e2e/support/repository';
import { until } from '@/e2e/support/until';

const METRICS_TOKEN = 'token-of-the-scraper';
const ADMIN = { email: 'admin@example.com', name: 'Test admin', role: 'admin' };
let model, berth, project;

beforeAll(async () => {
  model = await startScriptedModel();
  berth = await startBerth({ model, env: { BERTH_METRICS_TOKEN: METRICS_TOKEN } });
  project = await berth.api.createProject({ 'a.txt': 'content-of-a-file' });
  await berth.api.request('POST', '/users', ADMIN);
});
afterEach(() => model.assertClean());
afterAll(async () => {
  await berth?.dispose();
  await model?.close();
});

const roundTrip = () => model.script([call('Read', {}), ({ results }) => say(results[0].text), say('Green')]);
const contentsOf = (folder) =>
  readdirSync(folder, { withFileTypes: true }).map((entry) => [
    entry.name,
    entry.isFile() && readFileSync(join(folder, entry.name)).toString('base64'),
  ]);

function changeDatabase(dataDir, statements) {
  new Sqlite(join(dataDir, 'berth.db')).exec(statements).close();
}

test('metrics count what sessions do, for admins and for a token that opens nothing else', async () => {
  const session = await berth.api.createSession(project);
  await playTurn(model, berth.api, session, [
    call('Read', { file_path: 'a.txt' }).call('Read', { file_path: 'b.txt' }),
  ]);
  const scrape = (token) =>
    fetch(`${berth.url}/metrics`, { headers: token && { authorization: `Bearer ${token}` } });
  const text = await (await scrape(METRICS_TOKEN)).text();
  const { usage } = await berth.api.session(session);
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'berth_ready 1',
      'berth_sessions{status="idle"} 1',
      'berth_sandboxes{phase="running"} 1',
      'berth_turns_total{outcome="finished"} 1',
      'berth_tool_calls_total{outcome="ok"} 1',
      'berth_tool_calls_total{outcome="error"} 1',
      'berth_model_reply_seconds_count{model="claude-sonnet-5-6"} 2',
      'berth_http_request_seconds_count{status="202"} 1',
      `berth_model_tokens_total{model="claude-sonnet-5-6",kind="cache_read"} ${usage.cacheReadTokens}`,
    ]),
  );
  expect(text).not.toContain(session);

  const member = await berth.api.createUser();
  const { token } = await (
    await berth.api.request('POST', `/users/${member.id}/tokens`, { name: 'a' })
  ).json();
  const statuses = [berth.adminToken, token, 'wrong', undefined].map(
    async (each) => (await scrape(each)).status,
  );
  expect(await Promise.all(statuses)).toEqual([200, 403, 401, 401]);
  expect((await berth.as(METRICS_TOKEN).request('GET', '/sessions')).status).toBe(401);
});

test('the log is lines of JSON, and holds no secret, prompt or file, even when things fail', async () => {
  const { api } = berth;
  await api.request('PUT', `/projects/${project}/variables/KEY`, {
    value: 'value-of-a-secret',
    secret: true,
  });
  await berth.as().request('POST', '/sign-in', { email: ADMIN.email, password: 'a-mistyped-password' });
  const gitUrl = `http://user:password-of-git@${new URL(berth.url).host}/a.git`;
  expect((await api.request('POST', '/projects', { name: 'unreachable', gitUrl })).status).toBe(400);
  const session = await api.createSession(project);
  const command = 'cat a.txt; echo $KEY; kill -9 $PPID # words-of-a-command';
  model.script([call('Bash', { command }), httpError(400)]);
  await api.send(session, 'words-of-a-prompt');
  expect((await api.untilIdle(session)).status).toBe('error');
  // A write that fails has the prompt among its parameters.
  const trigger =
    "create trigger broken before insert on events begin select raise(fail, 'No more events'); end";
  changeDatabase(berth.dataDir, trigger);
  const refused = await api.request('POST', `/sessions/${session}/messages`, { text: 'words-of-a-prompt' });
  changeDatabase(berth.dataDir, 'drop trigger broken');
  expect(refused.status).toBe(500);

  await until('the log', () => berth.output.includes('No more events'));
  const lines = berth.output.trim().split('\n');
  const logged = lines.filter((line) => !/^(Sandboxes|Berth is listening|Create the admin)/.test(line));
  expect(logged.map((line) => JSON.parse(line).msg)).toEqual(
    expect.arrayContaining(['Lost a sandbox', 'A request failed']),
  );
  const key = readFileSync(join(berth.dataDir, 'secret.key'), 'utf8');
  for (const secret of ['dummy-key', berth.adminToken, METRICS_TOKEN, key])
    expect(berth.output).not.toContain(secret);
  expect(berth.output).not.toMatch(/words-of|content-of|value-of|password-of|mistyped/);
});

describe('berth doctor', () => {
  test.each(['bubblewrap', 'docker'])(
    'passes a new installation on %s, and makes no data folder',
    async (backend) => {
      const fresh = await newBerth({ model, backend });
      roundTrip();
      const { code, stdout } = await runBerth(fresh, ['doctor']);
      const made = existsSync(fresh.dataDir);
      await fresh.dispose();
      expect(stdout).toMatch(/^ok +Image +A sandbox started, wrote a file and ran git version/m);
      expect(stdout).toMatch(/^ok +Model +claude-sonnet-5-6 .* called a tool and read its result/m);
      expect({ code, made }).toEqual({ code: 0, made: false });
    },
    15 * 60_000,
  );

  test('checks a running server with the key that an admin stored, and finds a model that calls no tool', async () => {
    await berth.api.request('PUT', '/installation/model', { apiKey: 'dummy-key' });
    model.script([say('I have no tools.')]);
    const { code, stdout } = await runBerth(berth, ['doctor'], { env: { ANTHROPIC_API_KEY: undefined } });
    expect(stdout).toMatch(/^ok +Database .*\nok +Server +It is running/m);
    expect(stdout).toMatch(/^FAIL +Model .*did not call the tool.*Choose a model/m);
    expect(code).toBe(1);
  });

  test('names the cause and the remedy of everything that fails', async () => {
    const dataDir = join(berth.folder, 'broken');
    mkdirSync(dataDir);
    writeFileSync(join(dataDir, 'berth.db'), 'Not a database. '.repeat(100));
    const env = {
      BERTH_DATA_DIR: dataDir,
      BERTH_SANDBOX: 'docker',
      DOCKER_HOST: `unix://${dataDir}/absent.sock`,
      BERTH_PUBLIC_URL: 'https://berth.example.com',
      ANTHROPIC_API_KEY: 'wrong-key',
    };
    const { stdout, stderr } = await runBerth(berth, ['doctor'], { env });
    model.takeRejections();
    expect(stdout).toMatch(/^FAIL +Database .*not a database.*berth restore/m);
    expect(stdout).toMatch(/^FAIL +Server .*using that port.*set PORT/m);
    expect(stdout).toMatch(/^FAIL +Engine .*absent\.sock.*Start Docker/m);
    expect(stdout).toMatch(/^FAIL +Previews .*set BERTH_PREVIEW_DOMAIN/m);
    expect(stdout).toMatch(/^FAIL +Model .*key/m);
    expect(stdout).not.toContain('wrong-key');
    expect(stderr).toContain('5 checks failed');
  });
});

test('an admin who is locked out gets a link from the command line, whether or not the server runs', async () => {
  for (const password of ['while the server runs', 'while the server is stopped']) {
    if (password.endsWith('stopped')) await berth.stop();
    const { stdout } = await runBerth(berth, ['reset-password', 'Admin@Example.com']);
    if (!berth.pid) await berth.restart();
    const token = new URL(stdout).hash.slice(1);
    expect((await berth.as().request('POST', '/password-link/use', { token, password })).status).toBe(200);
    expect((await berth.as().request('POST', '/sign-in', { email: ADMIN.email, password })).status).toBe(200);
  }
  const { entries } = await (await berth.api.request('GET', '/audit?category=people')).json();
  expect(entries.find(({ action }) => action === 'password.reset').person.name).toBe('The command line');
  const stranger = await runBerth(berth, ['reset-password', 'nobody@example.com']);
  expect(stranger).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`The admins are ${ADMIN.email}.`),
  });
});

test('retention archives unpublished work, deletes other quiet sessions, and leaves those in use', async () => {
  const { api, dataDir } = berth;
  const ids = [];
  for (let count = 0; count < 6; count++) ids.push(await api.createSession(project, { mode: 'default' }));
  const [clean, archivedClean, unpublished, archivedUnpublished, edited, waiting] = ids;
  for (const id of [unpublished, archivedUnpublished, edited])
    await api.request('PUT', `/sessions/${id}/file?path=b.txt`, Buffer.from('b'));
  for (const id of [archivedClean, archivedUnpublished]) await api.request('POST', `/sessions/${id}/archive`);
  await api.readFile(clean, 'a.txt');
  model.script([call('Bash', { command: 'touch c' })]);
  await api.send(waiting, 'Go.');
  expect((await api.untilIdle(waiting)).status).toBe('waiting');
  await berth.stop();
  const longAgo = new Date(Date.now() - 31 * 86_400_000).toISOString();
  changeDatabase(
    dataDir,
    `update sessions set updated_at = '${longAgo}';
     update events set at = '${longAgo}' where session_id in ('${ids.filter((id) => id !== edited).join("', '")}')`,
  );
  const folders = () => readdirSync(join(dataDir, 'sandboxes')).length;
  const before = folders();

  await berth.restart({ BERTH_RETENTION_DAYS: '30' });
  await until('retention', () => berth.output.match(/was past its retention/g)?.length === 3);
  await berth.restart();
  const states = ids.map(async (id) => {
    const answer = await api.request('GET', `/sessions/${id}`);
    return answer.ok ? ((await answer.json()).archivedAt ? 'archived' : 'kept') : 'deleted';
  });
  expect((await Promise.all(states)).join(' ')).toBe('deleted deleted archived archived kept kept');
  expect(folders()).toBe(before - 2);
  const { entries } = await (await api.request('GET', '/audit?text=session.expired')).json();
  expect(new Set(entries.map(({ sessionId }) => sessionId))).toEqual(new Set([clean, archivedClean]));
  await api.request('POST', `/sessions/${unpublished}/restore`);
  expect(await api.readFile(unpublished, 'b.txt')).toBe('b');
});

async function restartPastRetention({ id }, statements = '') {
  await berth.stop();
  changeDatabase(
    berth.dataDir,
    `update sessions set updated_at = '2000-01-01T00:00:00.000Z' where id = '${id}';
     update events set at = '2000-01-01T00:00:00.000Z' where session_id = '${id}'; ${statements}`,
  );
  await berth.restart({ BERTH_RETENTION_DAYS: '30' });
}

test('retention does not judge a half-archived session by its earlier archive', async () => {
  const session = await publishingSession(model, berth.api, project);
  await session.post('/archive');
  await session.post('/restore');
  await session.write('b.txt', 'b');
  await restartPastRetention(
    session,
    `update sessions set archived_at = updated_at where id = '${session.id}';
     insert into intents (session_id, kind, details) values ('${session.id}', 'archiving', '{}')`,
  );
  await until('the repair', async () => (await session.notices()).includes('has been undone'));
  expect(await session.read('b.txt')).toBe('b');
});

test('retention archives pushed work that a force-push took off the remote', async () => {
  const remote = createRepository(berth.folder, { 'a.txt': 'a' });
  const { id } = await ask(berth.api, 'POST', '/projects', { name: 'forced', gitUrl: remote.path });
  const session = await publishingSession(model, berth.api, id);
  await session.commit({ 'b.txt': 'b' });
  expect(await session.post('/publish/push')).toMatchObject({ unpushed: 0 });
  remote.git('branch', '--force', session.branch, 'main');
  await restartPastRetention(session);
  await until('retention', async () => (await session.notices()).includes('Retention archived'));
});

test('retention does not hold up a server that is stopping', async () => {
  const session = await publishingSession(model, berth.api, project);
  await session.run(`touch b.txt; mkdir -p ~/.local/bin
    echo 'sleep 300' >~/.local/bin/tar; chmod +x ~/.local/bin/tar`);
  await restartPastRetention(session);
  await until('archiving to begin', async () => (await berth.api.session(session.id)).archivedAt !== null);
  await berth.stop();
  expect(berth.output).toContain('past its retention was left as it is');
  await berth.restart({ BERTH_RETENTION_DAYS: '36500' });
  await until('the repair', async () => (await berth.api.session(session.id)).archivedAt === null);
});

test('retention keeps an archived session while the remote lacks its work, or cannot be asked', async () => {
  const remote = createRepository(berth.folder, { 'a.txt': 'a' });
  const { id: projectId } = await ask(berth.api, 'POST', '/projects', {
    name: 'dropped',
    gitUrl: remote.path,
  });
  const pushed = async (name) => {
    const session = await publishingSession(model, berth.api, projectId);
    await session.commit({ [name]: name });
    await session.post('/publish/push');
    return session;
  };
  const [forced, deleted, aside] = await Promise.all(['forced', 'deleted', 'aside'].map(pushed));
  const safe = await pushed('safe');
  const sessions = [forced, deleted, aside, safe];
  await aside.run('git switch -q --detach main');
  await Promise.all(sessions.map((session) => session.post('/archive')));
  for (const { branch } of [forced, aside]) remote.git('branch', '--force', branch, 'main');
  remote.git('branch', '--delete', '--force', deleted.branch);
  const ids = `('${sessions.map(({ id }) => id).join("', '")}')`;
  const longAgo = `update sessions set updated_at = '2000-01-01T00:00:00.000Z' where id in ${ids};
    update events set at = '2000-01-01T00:00:00.000Z' where session_id in ${ids}`;
  const isThere = async ({ id }) => (await berth.api.request('GET', `/sessions/${id}`)).ok;

  renameSync(remote.path, `${remote.path}.away`);
  await restartPastRetention(safe, longAgo);
  await until('retention', () =>
    sessions.every(({ id }) => new RegExp(`${id}.*past its retention`).test(berth.output)),
  );
  expect(await Promise.all(sessions.map(isThere))).toEqual([true, true, true, true]);

  renameSync(`${remote.path}.away`, remote.path);
  await berth.restart();
  // It is the last that retention comes to.
  await until('retention', async () => !(await isThere(safe)));
  expect(await Promise.all(sessions.map(isThere))).toEqual([true, true, true, false]);
});

describe('a start that is refused changes nothing', () => {
  let dataDir;
  const serve = async (within, env) =>
    runBerth(berth, ['serve'], {
      within,
      env: { BERTH_DATA_DIR: dataDir, PORT: String(await freePort()), ...env },
    });
  // Without its capabilities, root too is held to a file's mode.
  const unprivileged = ['bwrap', '--dev-bind', '/', '/', '--cap-drop', 'ALL'];

  beforeAll(async () => {
    await berth.stop();
    dataDir = join(berth.folder, 'refused');
    for (const name of ['berth.db', 'secret.key', 'server.lock'])
      cpSync(join(berth.dataDir, name), join(dataDir, name));
  });

  test('on a taken port', async () => {
    const other = createServer();
    const absent = join(berth.folder, 'absent');
    const { code, stderr } = await serve([], { PORT: String(await listen(other)), BERTH_DATA_DIR: absent });
    other.close();
    expect(stderr).toMatch(/^berth: .*another program is using that port\. Stop it, or set PORT\.\n$/);
    expect({ code, made: existsSync(absent) }).toEqual({ code: 1, made: false });
  });

  test('with a folder or a database that cannot be written', async () => {
    const before = contentsOf(dataDir);
    const readOnly = await serve(['bwrap', '--dev-bind', '/', '/', '--ro-bind', dataDir, dataDir]);
    expect(readOnly.stderr).toContain(
      `a read-only file system holds ${dataDir}. Make it writable, or set BERTH_DATA_DIR.`,
    );
    for (const path of [dataDir, join(dataDir, 'berth.db')]) {
      chmodSync(path, 0o500);
      const refused = await serve(unprivileged);
      chmodSync(path, 0o700);
      expect(refused).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(`may not write to ${path}.`),
      });
    }
    expect(contentsOf(dataDir)).toEqual(before);
  });

  test('with a database from a newer version', async () => {
    changeDatabase(
      dataDir,
      "insert into __drizzle_migrations (hash, created_at) values ('later', 9999999999999)",
    );
    const before = contentsOf(dataDir);
    expect(await serve()).toMatchObject({ code: 1, stderr: expect.stringContaining('from a newer version') });
    expect(contentsOf(dataDir)).toEqual(before);
  });
});
