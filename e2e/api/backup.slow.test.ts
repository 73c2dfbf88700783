import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { buffer } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { call, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { newBerth, runBerth } from '@/e2e/support/berth-command';
import { playTurn } from '@/e2e/support/play-turn';
import { BACKENDS } from '@/e2e/support/sandboxes';
import { until } from '@/e2e/support/until';

let model;
const made = [];
const keep = (berth) => (made.push(berth), berth);

beforeAll(async () => {
  model = await startScriptedModel();
});
afterEach(async () => {
  for (const berth of made) await berth.stop();
  for (const berth of made.splice(0)) await berth.dispose();
  model.assertClean();
});
afterAll(() => model?.close());

async function shell(api, session, command) {
  const [, { results }] = await playTurn(model, api, session, [call('Bash', { command })]);
  return results[0].text;
}

const WORK = `
  echo beta >b.txt && git add b.txt && git commit -qm 'Add b' && echo gamma >>a.txt
  mkdir -p ignored/locked empty && head -c 20000000 /dev/urandom >ignored/large && chmod 555 ignored/locked
  echo ignored >.gitignore; ln -s /etc/passwd link; echo odd >$'-\\xff na\\nme'; echo 'at home' >~/note; chmod +x b.txt`;
const DESCRIBE = `git fsck --no-dangling; git log --format=%H; git status --short; cat ~/note; sha256sum ignored/large
  find . -mindepth 1 -name .git -prune -o -printf '%M %u %p>%l\\n' | LC_ALL=C sort | cat -v`;

test.each(BACKENDS)(
  '%s: a backup taken during a turn restores into an empty folder and carries on',
  async (backend) => {
    const old = keep(await startBerth({ model, backend }));
    // The key is now in the database, under the installation's own.
    await old.api.request('PUT', '/installation/model', { apiKey: 'dummy-key' });
    const project = await old.api.createProject({ 'a.txt': 'alpha\n' });
    const member = await old.api.createUser('admin');
    const session = await old.api.createSession(project);
    await shell(old.api, session, WORK);
    const files = await shell(old.api, session, DESCRIBE);
    expect(files).toContain('at home');

    model.script([call('Bash', { command: 'touch .git/index.lock; until [ -e go ]; do sleep 0.05; done' })]);
    await old.api.send(session, 'Wait.');
    await until('the command', () =>
      old.api.readFile(session, '.git/index.lock').then(
        () => true,
        () => false,
      ),
    );
    const events = await old.api.events(session);
    const file = join(old.folder, 'saved.tar.gz');
    expect(await runBerth(old, ['backup', file])).toMatchObject({ code: 0, stderr: '' });
    expect(statSync(file).mode & 0o777).toBe(0o600);

    // The original is undisturbed, and goes on running beside its copy.
    model.script([say('The original is done.')]);
    await old.api.request('PUT', `/sessions/${session}/file?path=go`, new Uint8Array());
    expect((await old.api.untilIdle(session)).status).toBe('idle');
    expect(model.requests.at(-1).results[0].isError).toBeFalsy();

    const copy = keep(await newBerth({ model, backend, env: { ANTHROPIC_API_KEY: undefined } }));
    expect(await runBerth(copy, ['restore', file])).toMatchObject({ code: 0, stderr: '' });
    const from = model.requests.length;
    model.script([
      call('Bash', { command: `${DESCRIBE}; git add --dry-run a.txt` }),
      say('The copy is done.'),
    ]);
    await copy.restart();
    expect((await copy.api.untilIdle(session, 120_000)).status).toBe('idle');
    const [resumed, looked] = model.requests.slice(from);
    expect(resumed.results[0].text).toMatch(/unknown/);
    expect(looked.results[0].text).toBe(`${files}\nadd 'a.txt'`);
    expect((await copy.api.events(session)).slice(0, events.length)).toEqual(events);
    expect(readdirSync(join(copy.dataDir, 'archives'))).toEqual([]);
    expect(await old.api.readFile(session, 'go')).toBe('');

    await shell(copy.api, session, 'rm -rf ~/.berth');
    const { checkpoints } = await (await copy.api.request('GET', `/sessions/${session}/checkpoints`)).json();
    await copy.api.request('POST', `/sessions/${session}/rewind`, {
      checkpointId: checkpoints[0].id,
      scope: 'files',
    });
    expect(await copy.api.readFile(session, 'a.txt')).toBe('alpha\n');
    expect((await copy.api.request('GET', `/users/${member.id}/tokens`)).status).toBe(200);
  },
  240_000,
);

test.each(BACKENDS)(
  "%s: a stopped server's backup moves to bubblewrap, with archived sessions and mirrors",
  async (backend) => {
    const old = keep(await startBerth({ backend }));
    const project = await old.api.createProject({ 'a.txt': 'alpha' });
    await old.api.request('POST', '/projects', { name: 'empty' });
    const [open, archived] = [await old.api.createSession(project), await old.api.createSession(project)];
    for (const id of [open, archived])
      await old.api.request('PUT', `/sessions/${id}/file?path=id`, Buffer.from(id));
    expect((await old.api.request('POST', `/sessions/${archived}/archive`)).ok).toBe(true);
    await old.kill();
    const first = await runBerth(old, ['backup', '-']);
    expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining('2 sessions') });
    const names = execFileSync('tar', ['-tz'], { input: first.bytes, encoding: 'utf8' }).match(/^[^/\n]+/gm);
    // The saves' checkpoints may or may not have come before the kill.
    expect([...new Set(names)].filter((name) => name !== 'checkpoints')).toEqual([
      'berth-backup.json',
      'berth.db',
      'secret.key',
      'mirrors',
      'archives',
      'manifest.json',
    ]);

    // A workspace that nobody has opened since a restore is in the next backup too.
    const [between, copy] = [keep(await newBerth()), keep(await newBerth())];
    expect((await runBerth(between, ['restore', '-'], { input: first.bytes })).code).toBe(0);
    const second = await runBerth(between, ['backup', '-']);
    expect((await runBerth(copy, ['restore', '-'], { input: second.bytes })).code).toBe(0);
    // Only the mirror is left to clone from.
    for (const name of readdirSync(old.folder).filter((name) => name !== 'data'))
      rmSync(join(old.folder, name), { recursive: true });
    await copy.restart();
    await copy.api.request('POST', `/sessions/${archived}/restore`);
    for (const id of [open, archived]) expect(await copy.api.readFile(id, 'id')).toBe(id);
    expect(await copy.api.readFile(await copy.api.createSession(project), 'a.txt')).toBe('alpha');
    for (const mirror of readdirSync(join(copy.dataDir, 'mirrors')).filter((name) => name.endsWith('.git')))
      execFileSync('git', ['--git-dir', join(copy.dataDir, 'mirrors', mirror), 'fsck'], { stdio: 'pipe' });
  },
  240_000,
);

test.runIf(BACKENDS.includes('docker'))(
  'a backup that looks on the wrong back end says so, and does not change the choice',
  async () => {
    const berth = keep(await startBerth({ backend: 'docker' }));
    const session = await berth.api.createSession(await berth.api.createProject({ 'a.txt': 'alpha' }));
    await berth.api.readFile(session, 'a.txt');
    await berth.stop();
    const { code, stderr } = await runBerth(berth, ['backup', '-'], { env: { BERTH_SANDBOX: 'bubblewrap' } });
    expect(stderr).toMatch(new RegExp(`session ${session} is missing: Its files are not on this engine`));
    expect(code).toBe(1);
    expect(readFileSync(join(berth.dataDir, 'sandboxes', 'backend.txt'), 'utf8')).toBe('docker\n');
  },
  240_000,
);

describe('bad input', () => {
  let berth, session, good, dataDir;

  beforeAll(async () => {
    berth = await startBerth();
    // Too long for a socket's path.
    dataDir = join(berth.folder, 'ü'.repeat(60));
    await berth.restart({ BERTH_DATA_DIR: dataDir });
    session = await berth.api.createSession(await berth.api.createProject({ 'a.txt': 'alpha' }));
    await berth.api.request('PUT', `/sessions/${session}/file?path=b.txt`, Buffer.from('needle'));
    good = (await runBerth(berth, ['backup', '-'])).bytes;
  });
  afterAll(() => berth?.dispose());

  const restore = (input, folder) =>
    runBerth(berth, ['restore', '-'], { input, env: { BERTH_DATA_DIR: folder } });
  const rewritten = (from, to) =>
    gzipSync(Buffer.from(gunzipSync(good).toString('latin1').replace(from, to), 'latin1'));
  /** One flip in fifty unzips to the same bytes, as when a match points elsewhere in a run of zeros. */
  function flipped(at) {
    const bytes = good.map((byte, index) => (index === at ? byte ^ 1 : byte));
    try {
      gunzipSync(bytes);
      return flipped(at + 1);
    } catch {
      return bytes;
    }
  }
  function withEntry(name) {
    const tar = pack();
    tar.entry({ name: 'berth-backup.json' }, JSON.stringify({ format: 1, version: '0.1.0', createdAt: '' }));
    tar.entry({ name }, 'text');
    tar.finalize();
    return buffer(tar).then(gzipSync);
  }

  test.each([
    ['cut in half', () => good.subarray(0, good.length >> 1), /is damaged/],
    ['short of its last byte', () => good.subarray(0, -1), /is damaged/],
    ['with a flipped bit', () => flipped(good.length >> 1), /is damaged/],
    ['changed and zipped again', () => rewritten('needle', 'noodle'), /\.tar does not match its checksum/],
    ['that is text', () => Buffer.from('Not a backup.'), /was not made by berth backup/],
    [
      'with a path that leaves the folder',
      () => withEntry('mirrors/a.git/../../../../out'),
      /does not belong/,
    ],
    ['in a later format', () => rewritten('"format":2', '"format":3'), /is from a newer Berth/],
  ])('a backup %s is refused, and changes nothing', async (_name, bytes, message) => {
    const before = readdirSync(berth.folder);
    const { code, stderr } = await restore(await bytes(), join(berth.folder, 'new', 'data'));
    expect(stderr).toMatch(message);
    expect(stderr).toMatch(/Nothing was changed\. \w+/);
    expect(code).toBe(1);
    expect(readdirSync(berth.folder)).toEqual(before);
  });

  test('a folder stays empty after a refusal, and takes one good backup but no second', async () => {
    const folder = join(berth.folder, 'empty');
    mkdirSync(folder);
    expect((await restore(Buffer.alloc(0), folder)).code).toBe(1);
    expect(readdirSync(folder)).toEqual([]);
    expect((await restore(good, folder)).code).toBe(0);
    expect(statSync(join(folder, 'secret.key')).mode & 0o777).toBe(0o600);
    expect((await restore(good, folder)).stderr).toMatch(/is not empty.*set BERTH_DATA_DIR/);
  });

  test('a backup replaces no file, and names a missing folder or installation', async () => {
    writeFileSync(join(berth.folder, 'taken'), 'mine');
    expect((await runBerth(berth, ['backup', 'taken'])).stderr).toContain('taken exists');
    expect(readFileSync(join(berth.folder, 'taken'), 'utf8')).toBe('mine');
    expect((await runBerth(berth, ['backup', 'absent/file'])).stderr).toContain('its folder does not exist');
    const before = readdirSync(berth.folder);
    const nothing = await runBerth(berth, ['backup', 'file'], { env: { BERTH_DATA_DIR: 'absent' } });
    expect(nothing).toMatchObject({ code: 1, stderr: expect.stringContaining('holds no installation') });
    expect(readdirSync(berth.folder)).toEqual(before);
    expect((await runBerth(berth, ['backup'])).code).toBe(2);
  });

  test('a full disk fails a backup, and the server takes the next', async () => {
    const within = ['sh', '-c', 'exec "$@" >/dev/full', 'sh'];
    const full = await runBerth(berth, ['backup', '-'], { within });
    expect(full).toMatchObject({ code: 1, stderr: expect.stringMatching(/could not be written.*no space/) });
    expect((await runBerth(berth, ['backup', '-'])).code).toBe(0);
    expect(existsSync(join(dataDir, 'backup-scratch'))).toBe(false);
  });

  test('an interrupted restore leaves no folder', async () => {
    const folder = join(berth.folder, 'interrupted');
    // Its input never ends, and the signal comes once it has begun to unpack.
    const script = `exec 3<&0; (cat <&3; while [ -e "$0" ] || [ ! -e sent ]; do sleep 0.05; done) | "$@" &
      until [ -e "$0/restoring" ]; do sleep 0.05; done; kill $!; touch sent; wait $!`;
    const within = ['bash', '-c', script, folder];
    const { code } = await runBerth(berth, ['restore', '-'], {
      within,
      input: good,
      env: { BERTH_DATA_DIR: folder },
    });
    expect({ code, left: existsSync(folder) }).toEqual({ code: 143, left: false });
  });

  test('a workspace that cannot be read fails the backup by name, and the rest is saved', async () => {
    await berth.stop();
    const env = { BERTH_SANDBOX: 'docker', DOCKER_HOST: `unix://${berth.folder}/absent.sock` };
    const { code, stderr, bytes } = await runBerth(berth, ['backup', '-'], { env });
    expect(stderr).toMatch(new RegExp(`session ${session} is missing: .*No Docker engine answers`));
    expect(code).toBe(1);
    const folder = join(berth.folder, 'partial');
    expect(await restore(bytes, folder)).toMatchObject({ code: 0, stderr: expect.stringContaining(session) });
    await berth.restart({ BERTH_DATA_DIR: folder });
    expect(await berth.api.readFile(session, 'a.txt')).toBe('alpha');
  });
});
