import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { POSTGRES_IMAGE, postgresImage } from '@/e2e/support/postgres-image';
import { BACKENDS, testSandboxes } from '@/e2e/support/sandboxes';
import { shell } from '@/e2e/support/shell';
import { until } from '@/e2e/support/until';
import { DEFAULT_LIMITS } from '@/lib/protocol/setup';
import { ServiceSupervisor } from './service-supervisor';

const IMAGE_BUILD_MS = 900_000;

function service(name, more = {}) {
  const none = { aliases: [], env: {}, ports: [], dependsOn: [], volumes: [], tmpfs: [], files: [] };
  return { name, image: POSTGRES_IMAGE, ...none, ...more };
}
const script = (name, command, more) =>
  service(name, { entrypoint: ['sh', '-c'], command: [command], ...more });
const check = (test, retries) => ({ test, retries, intervalMs: 500, timeoutMs: 20_000, startPeriodMs: 0 });
const file = (target, content) => ({ target, content: Buffer.from(content), executable: false });

const PASSWORD = 'pa$$ $(HOME)';
const DATABASE = service('db', {
  aliases: ['main_db'],
  env: { POSTGRES_PASSWORD: PASSWORD },
  ports: [{ target: 5432, published: 54_320 }],
  healthcheck: check(['pg_isready'], 200),
  files: [file('/docker-entrypoint-initdb.d/notes.sql', 'CREATE TABLE notes (text text);')],
});
const SEED = script('seed', `psql -h main_db -U postgres -c "INSERT INTO notes VALUES ('seeded')"`, {
  env: { PGPASSWORD: PASSWORD },
  dependsOn: [{ name: 'db', until: 'healthy' }],
});
const SERVICES = {
  main: [DATABASE, SEED],
  faulty: [
    service('missing', { image: 'localhost:1/missing:1' }),
    service('dying'),
    script('ailing', 'echo still warming up; exec sleep 4242', {
      healthcheck: check(['sh', '-c', 'echo not yet; exit 3'], 2),
    }),
    script('needy', 'true', { dependsOn: [{ name: 'ailing', until: 'healthy' }] }),
    script('writer', 'echo data > /dev/full || cat /etc/passwd > /dev/full'),
  ],
};

describe.each(BACKENDS.filter((name) => name === 'bubblewrap'))('%s', (backend) => {
  test('has no services, and its docker command says why', async () => {
    const sandboxes = await testSandboxes(backend);
    const said = await shell(sandboxes.create(), 'docker compose up -d 2>&1; echo "exit $?"').finally(() =>
      sandboxes.close(),
    );
    expect(sandboxes.services).toBeUndefined();
    expect(said).toMatch(/Images need a Docker engine[^]*start command[^]*exit 1$/);
  });
});

describe.each(BACKENDS.filter((name) => name !== 'bubblewrap'))('%s', (backend) => {
  let sandboxes;
  let main;
  const wanted = (id) => ({ limits: DEFAULT_LIMITS, services: SERVICES[id] ?? [] });
  const specOf = async (id) => wanted(id);
  const sh = (command, id = 'main') => shell(sandboxes.get(id), command);
  const phases = (services) =>
    Object.fromEntries(services.map(({ name, phase, detail }) => [name, [phase, detail].join(' ').trim()]));

  async function supervise(id) {
    await sh('true', id);
    return new ServiceSupervisor(sandboxes.services, id, sandboxes.get(id), wanted(id));
  }
  async function startMain() {
    main?.close();
    main = await supervise('main');
    await main.settled();
    await until('the seed to end', () => main.services[1].phase !== 'running');
    expect(phases(main.services)).toEqual({ db: 'healthy', seed: 'completed' });
  }
  async function inDatabase(command, more) {
    const output = new PassThrough();
    const said = text(output);
    const signal = new AbortController().signal;
    const code = await main.exec('db', { command, output, errors: output, signal, ...more });
    output.end();
    return { code, said: (await said).trim() };
  }
  const sql = async (query) =>
    (await inDatabase(['psql', '-U', 'postgres', '-tA'], { input: Readable.from([query]) })).said;
  const reaches = (place, id) => sh(`(exec 3<>/dev/tcp/${place}) 2>/dev/null && echo yes || echo no`, id);

  beforeAll(async () => {
    // The cluster was given it as it started.
    if (backend === 'docker') await postgresImage();
    sandboxes = await testSandboxes(backend, { specOf });
    await startMain();
  }, IMAGE_BUILD_MS);
  afterAll(() => {
    main?.close();
    return sandboxes.close();
  });

  test('a service gets its variables and files, and one that depends on it runs after it', async () => {
    expect(await sql('SELECT text FROM notes')).toBe('seeded');
    const more = { env: { EXTRA: 'a b' }, workingDir: '/tmp' };
    const command = ['sh', '-c', 'echo "$POSTGRES_PASSWORD, $EXTRA, $PWD"; exit 7'];
    expect(await inDatabase(command, more)).toEqual({ code: 7, said: `${PASSWORD}, a b, /tmp` });
    const log = await main.logs('db', 100);
    expect(log.map((line) => line.text).join('\n')).toContain('ready to accept connections');
  });

  test('its sandbox reaches it by its names and on its published port, and no other sandbox does', async () => {
    for (const place of ['localhost/5432', 'db/5432', 'main_db/5432'])
      expect(await reaches(place)).toBe('yes');
    const forwarded = await inDatabase(['pg_isready', '--host', 'db', '--port', '54320']);
    expect(forwarded).toEqual({ code: 0, said: 'db:54320 - accepting connections' });
    for (const place of ['localhost/5432', 'db/5432']) expect(await reaches(place, 'other')).toBe('no');
    await sandboxes.remove('other');
  });

  test("it has the sandbox's network, and neither its files nor its executor nor a way to more privileges", async () => {
    const look =
      'readlink /proc/self/ns/net; grep -E "CapBnd|NoNewPrivs" /proc/self/status; ls -d /workspace /run/berth /run/docker.sock 2>/dev/null; grep -c " @" /proc/net/unix';
    const { said } = await inDatabase(['sh', '-c', look]);
    // CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID and SETUID.
    const capabilities = (backend === 'docker' ? 'eb' : '').padStart(16, '0');
    expect(said.split(/\s+/)).toEqual([
      await sh('readlink /proc/self/ns/net'),
      'CapBnd:',
      capabilities,
      'NoNewPrivs:',
      '1',
      '0',
    ]);
    const limit = 'cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes 2>/dev/null';
    expect((await inDatabase(['sh', '-c', limit])).said).toBe(`${(DEFAULT_LIMITS.memoryMb / 2) * 1024 ** 2}`);
  });

  test('it outlives the server, stops with its sandbox, and keeps its data until that is erased', async () => {
    const startedAt = await sql("INSERT INTO notes VALUES ('mine') RETURNING pg_postmaster_start_time()");
    main.close();
    await sandboxes.restart({ specOf });
    await startMain();
    expect(startedAt).toContain(await sql('SELECT pg_postmaster_start_time()'));

    main.close();
    await sandboxes.get('main').stop('Enough.');
    expect((await sandboxes.services.state('main', DATABASE)).phase).not.toBe('running');
    await startMain();
    expect(await sql("SELECT count(*) FROM notes WHERE text = 'mine'")).toBe('1');

    await main.erase(['db']);
    main.close();
    await sandboxes.get('main').stop('Enough.');
    await startMain();
    expect(await sql('SELECT text FROM notes')).toBe('seeded');
  }, 240_000);

  // A cluster's claim has a size of its own.
  test.runIf(backend === 'docker')('one whose data outgrows the quota is stopped', async () => {
    const services = [
      script('hoarder', 'head -c 3000000 /dev/zero > "$PGDATA/all"; trap exit INT; sleep 4242 & wait'),
    ];
    await sh('true', 'full');
    const full = new ServiceSupervisor(sandboxes.services, 'full', sandboxes.get('full'), {
      ...wanted('full'),
      services,
      quotaMb: 2,
    });
    await until('it to be stopped', () => full.services[0].phase === 'failed');
    full.close();
    expect(full.services[0].detail).toContain('its data takes 3 MB, over the quota of 2 MB');
    expect((await sandboxes.services.state('full', services[0])).phase).toBe('exited');
  });

  test('each fault names its cause, the sandbox works all the same, and an orphan goes', async () => {
    const faulty = await supervise('faulty');
    await until('all to be in trouble', () =>
      faulty.services.every(({ phase }) => !['starting', 'running'].includes(phase)),
    );
    faulty.close();
    expect(phases(faulty.services)).toEqual({
      missing: expect.stringMatching(/^failed .*pull .*localhost:1\/missing:1.*Check its name/),
      dying: expect.stringMatching(/^failed It exited with code 1\. Its last output:\n.*POSTGRES_PASSWORD/),
      ailing: expect.stringMatching(
        /^unhealthy Its health check .* exits with code 3: not yet\.[^]*still warming up$/,
      ),
      needy: 'blocked It depends on ailing, which is unhealthy.',
      writer: expect.stringMatching(/^failed It exited with code 1\. The disk is full\./),
    });
    expect(await sh('echo alive', 'faulty')).toBe('alive');

    // As a server finds it that no longer has its session.
    await sandboxes.restart({ specOf, known: () => new Set(['main']) });
    await until(
      'its services to go',
      async () => (await sandboxes.services.state('faulty', SERVICES.faulty[2])).phase === 'absent',
    );
  });
});
