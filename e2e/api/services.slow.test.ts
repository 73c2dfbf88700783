import Docker from 'dockerode';
import { expect, onTestFinished, test } from 'vitest';
import { call } from '@/e2e/model/scripted-model';
import { rewindable } from '@/e2e/support/checkpoints';
import { trustAll } from '@/e2e/support/hooks';
import { addPerson } from '@/e2e/support/people';
import { scriptTeam, senderOf } from '@/e2e/support/team';
import { noticesOf } from '@/e2e/support/play-turn';
import { postgresImage } from '@/e2e/support/postgres-image';
import { partsInDocker } from '@/e2e/support/remove-from-docker';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';
import { openDatabase } from '@/server/db/database';
import { findSession, updateSession } from '@/server/db/sessions';

const image = await postgresImage();
const { model, berth, api } = await sharedBerth({ backend: 'docker' });

const DB = { name: 'db', image, env: { POSTGRES_PASSWORD: 'password' }, ports: ['54320:5432'] };
const sql = (query) => `docker compose exec -T db psql -U postgres -qtAc "${query}"`;
const NOTES = sql(
  "SELECT coalesce(string_agg(tablename, ' '), 'none') FROM pg_tables WHERE schemaname = 'public'",
);

const modelSaw = () => JSON.stringify(model.requests.at(-1).body.messages);

function inDatabase(work) {
  const database = openDatabase(berth.dataDir);
  try {
    return work(database);
  } finally {
    database.$client.close();
  }
}

function sessionOf(id) {
  const session = rewindable(api, model, id);
  const stateOf = async (name) =>
    (await session.ask('GET', '/services')).services.find((one) => one.name === name);
  return {
    ...session,
    stateOf,
    reaches: (phase, name = 'db') =>
      until(`${name} to be ${phase}`, async () => (await stateOf(name)).phase === phase),
    /** The states of its services' containers in the engine, and the number of their volumes. */
    async parts() {
      const label = [
        `berth.sandbox=${(session.sandboxId ??= inDatabase((database) => findSession(database, id).sandboxId))}`,
        'berth.service',
      ];
      const docker = new Docker();
      const containers = await docker.listContainers({ all: true, filters: { label } });
      const { Volumes } = await docker.listVolumes({ filters: { label } });
      return { containers: containers.map(({ State }) => State), volumes: Volumes?.length ?? 0 };
    },
  };
}

async function open(setup = { services: [DB] }, options = {}, files = { 'README.md': 'A shop.' }) {
  const projectId = await api.createProject(files);
  expect((await api.request('PUT', `/projects/${projectId}/setup`, setup)).status).toBe(200);
  const owner = await addPerson(api, { name: 'Owner', projectId });
  const id = await owner.api.createSession(projectId, options);
  onTestFinished(() => api.request('DELETE', `/sessions/${id}`));
  return { ...sessionOf(id), projectId, owner };
}

test("the agent is told of its database, and the project's own docker commands work on it", async () => {
  const session = await open({ services: [DB], command: sql('CREATE TABLE migrated ()') });
  expect(await session.run(NOTES)).toBe('migrated');
  expect(modelSaw()).toContain(`- db: ${image}, on port 54320 and 5432`);

  const said = await session.run(
    `
    docker compose -f infra/compose.yaml up -d --wait; echo "up $?"
    echo 'SELECT 6 * 7' | docker exec -i -u postgres shop-db-1 psql -tA
    echo unread | { docker exec db true; cat; }
    head -c 3000000 /dev/urandom > /tmp/in; docker-compose exec db cat < /tmp/in | cmp - /tmp/in && echo same
    docker exec db yes | head -1
    docker exec -e WORD='a b' db sh -c 'echo "$WORD" >&2; exit 9'; echo "exec $?"
    curl -s db:54320; echo "curl $?"
    docker compose logs --tail 200 db | grep -c '^db | .*ready to accept'
    docker compose stop; docker compose ps; docker exec db true; echo "stopped $?"
    docker compose up -d db; ${NOTES}
    docker compose down -v; docker compose up -d; ${NOTES}`,
    200_000,
  );
  expect(said.split('\n').map((line) => line.replace(/ +/g, ' '))).toEqual([
    'The service db is running.',
    'up 0',
    '42',
    'unread',
    'same',
    'y',
    'a b',
    'exec 9',
    // An empty reply: Postgres itself hung up, and the proxy was not asked.
    'curl 52',
    '2',
    'The service db is stopped.',
    'NAME IMAGE STATUS PORTS',
    `db ${image} stopped localhost:54320->5432`,
    'docker: The service db is not running.',
    'stopped 1',
    'The service db is running.',
    'migrated',
    'The service db is stopped, and its data is gone.',
    'The service db is running.',
    'none',
  ]);

  expect(modelSaw().match(/# Services/g)).toHaveLength(1);

  const refused = await session.run(
    'docker run -v /:/host debian; docker exec --privileged db id; docker compose up -d web',
  );
  expect(refused).toMatch(
    /`docker run` is not available[^]*--privileged is not available[^]*no service or container web[^]*They are: db\./,
  );
}, 240_000);

test('its data stays through a rewind and a killed server, is not in a fork, and goes at a reset or with the session', async () => {
  const session = await open();
  await session.run(`touch new; ${sql('CREATE TABLE kept ()')}`);
  const before = (await session.checkpoints()).checkpoints[0].id;
  expect((await session.rewind(before)).status).toBe(200);
  const fork = sessionOf((await session.ask('POST', '/forks', { checkpointId: before })).id);

  expect(await fork.run(NOTES)).toBe('none');
  expect((await fork.ask('POST', '/archive', {})).status).toBe(200);
  expect(await fork.parts()).toEqual({ containers: [], volumes: 0 });
  expect(await fork.ask('GET', '/services')).toMatchObject({
    unavailable: expect.stringContaining('archived'),
  });

  await berth.kill();
  await berth.restart();
  expect(await session.run(NOTES)).toBe('kept');
  expect(await session.parts()).toEqual({ containers: ['running'], volumes: 1 });
  expect((await session.ask('POST', '/services/db/restart')).status).toBe(200);
  expect(await session.run(NOTES)).toBe('kept');
  expect((await session.ask('POST', '/services/db/reset')).status).toBe(200);
  expect(await session.run(NOTES)).toBe('none');
  expect((await session.ask('POST', '/services/other/reset')).status).toBe(404);

  expect((await api.request('DELETE', `/sessions/${session.id}`)).ok).toBe(true);
  expect(await session.parts()).toEqual({ containers: [], volumes: 0 });
}, 240_000);

test('a service that is added later starts at once, and the agent and the chat hear why one fails', async () => {
  const session = await open({});
  expect(await session.run('docker compose up -d')).toContain(
    "A maintainer declares services on the project's Set-up tab",
  );
  await session.run(
    'python3 -m http.server 5432 > /dev/null 2>&1 & until curl -so /dev/null localhost:5432; do sleep 0.1; done',
  );
  await api.request('PUT', `/projects/${session.projectId}/setup`, {
    services: [DB, { name: 'inner', image: '127.0.0.1:1/shop/cache:1' }],
  });
  await session.reaches('failed');
  await session.reaches('failed', 'inner');
  expect((await session.stateOf('inner')).detail).toMatch(/127\.0\.0\.1.*(private|own)/);
  const clash = 'The service db has failed. Another program in the sandbox already listens on port 5432.';
  await session.run('true');
  expect(modelSaw().split(clash)).toHaveLength(2);
  expect(await noticesOf(api, session.id)).toContain(`${clash} See Services.`);

  expect(await session.run('pkill -f http.serve[r]; docker compose up -d db; getent hosts db')).toMatch(
    /db is running\.\n127\.0\.0\.1 +db/,
  );
  await session.run('docker exec db sh -c "kill -QUIT 1"');
  await until('it to end', async () => (await session.stateOf('db')).phase !== 'running');
  expect((await session.ask('GET', '/services/db/log')).log).toContain('immediate shutdown');
}, 120_000);

test('plan mode cannot reach it, a reviewer cannot reset it, and it stops when its owner is disabled', async () => {
  const session = await open(undefined, { mode: 'plan' });
  await session.reaches('running');
  expect(await session.run('docker compose down -v; (exec 3<>/dev/tcp/localhost/5432)')).toMatch(
    /read-only[^]*bash: connect: /,
  );
  const reviewer = await addPerson(api, { name: 'Reviewer', projectId: session.projectId, role: 'reviewer' });
  expect([403, 404]).toContain(
    (await reviewer.api.request('POST', `/sessions/${session.id}/services/db/reset`)).status,
  );
  expect(await session.parts()).toMatchObject({ containers: ['running'] });

  // Nobody opens the session on the next server.
  await berth.kill();
  await berth.restart();
  await api.request('PATCH', `/users/${session.owner.id}`, { disabled: true });
  await until('it to stop', async () => (await session.parts()).containers[0] === 'exited');
  await api.readFile(session.id, 'README.md');
  expect(await session.ask('GET', '/services')).toMatchObject({
    services: [{ phase: 'stopped' }],
    unavailable: expect.stringContaining('disabled'),
  });
  expect((await session.ask('POST', '/services/db/restart')).status).toBe(409);
}, 120_000);

test("a trusted compose file's services run, and another file's name is refused", async () => {
  const compose = `services:
    db:
      image: ${image}
      container_name: shop_db
      env_file: db.env
      volumes: [./schema:/docker-entrypoint-initdb.d]
      healthcheck: { test: pg_isready, interval: 30s }`;
  const files = {
    'compose.yaml': compose,
    'db.env': 'POSTGRES_PASSWORD=password',
    'schema/1.sql': 'CREATE TABLE mounted ();',
  };
  const session = await open({ composeFile: 'compose.yaml' }, {}, files);
  expect((await session.ask('GET', '/services')).services).toEqual([]);
  await trustAll(api, session.projectId);
  expect(
    await session.run(`docker compose -f test.yaml down -v; docker exec shop_db true && ${NOTES}`),
  ).toMatch(/^docker: The services are those of compose.yaml, not of test.yaml\.[^]*\nmounted$/);
  expect((await session.stateOf('db')).phase).toBe('healthy');
  const inTerminal = `import os, pty; pty.spawn(['docker', 'exec', '-it', 'db', 'tty'])`;
  expect(await session.run(`python3 -c "${inTerminal}"`)).toContain('/dev/pts/');

  const choose = (choices) => api.request('PUT', `/projects/${session.projectId}/setup`, choices);
  await choose({});
  await until('it to be withdrawn', async () => (await session.stateOf('db')) === undefined);
  expect(await session.run('docker compose up -d db')).toContain('no service');
  expect((await session.parts()).containers).toEqual(['exited']);
  await choose({ composeFile: 'compose.yaml' });
  expect(await session.run(NOTES)).toBe('mounted');
}, 120_000);

test("a team's agents are each told of it, and share it", async () => {
  const session = await open({ services: [DB], command: sql('CREATE TABLE shared ()') }, { team: true });
  scriptTeam(model, {
    lead: [call('SpawnTeammate', { name: 'ann', role: 'helper', prompt: 'Help.' })],
    ann: [call('Bash', { command: NOTES })],
  });
  await api.send(session.id, 'Go.');
  const { results, body } = await until('her result', () =>
    model.requests.find((request) => senderOf(request) === 'ann' && request.results.length > 0),
  );
  expect(results[0].text).toBe('shared');
  expect(JSON.stringify(body.messages)).toContain('# Services');
  await api.untilIdle(session.id);
}, 120_000);

test('a server that is killed while they start leaves none running, and an untrusted session gets none', async () => {
  const session = await open();
  await until('a container', async () => (await session.parts()).containers.length > 0);
  await berth.kill();
  // As the review of an outsider's pull request is stored.
  inDatabase((database) => updateSession(database, session.id, { trusted: false }));
  await berth.restart({ BERTH_SANDBOX_IDLE_SECONDS: '1' });
  const running = async () => {
    const { containers } = await partsInDocker(berth.dataDir, process.env.DOCKER_HOST);
    return (await Promise.all(containers.map((one) => one.inspect()))).filter(({ State }) => State.Running);
  };
  await until('all to stop', async () => (await running()).length === 0);

  expect(await session.run('docker compose up -d')).toContain('none are within reach');
  expect(await session.ask('GET', '/services')).toMatchObject({
    services: [],
    unavailable: expect.stringContaining('review'),
  });
  expect((await session.parts()).containers).not.toContain('running');
}, 120_000);
