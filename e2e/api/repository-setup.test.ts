import { expect, test } from 'vitest';
import { agentShell } from '@/e2e/support/agent-shell';
import { trustAll } from '@/e2e/support/hooks';
import { addPerson } from '@/e2e/support/people';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';

const { model, api } = await sharedBerth();

async function projectOf(files) {
  const repository = createRepository(api.scratch, files);
  const made = await api.request('POST', '/projects', {
    name: repository.path.slice(-17),
    gitUrl: repository.path,
  });
  const { id } = await made.json();
  const get = async (path) => (await api.request('GET', `/projects/${id}/${path}`)).json();
  return {
    id,
    setup: () => get('setup'),
    pieces: async () => (await get('trust')).pieces,
    choose: (choices) => api.request('PUT', `/projects/${id}/setup`, choices),
    async commit(changes) {
      repository.commit('Change the set-up', changes);
      await api.request('POST', `/projects/${id}/repository/fetch`);
    },
  };
}

test('a compose file runs only as it was trusted, whatever changes in it, its env file or its mounts', async () => {
  const compose = (image) => `services:
  db: { image: "${image}", ports: [5432], env_file: db.env, volumes: [./init.sql:/init.sql], user: "\${WHO}" }`;
  const project = await projectOf({
    'infra/compose.yaml': compose('postgres:16'),
    'infra/db.env': 'PASSWORD=first',
    'infra/init.sql': 'select 1',
    'other.yaml': compose('postgres:16'),
  });
  expect(await project.setup()).toMatchObject({ composeFiles: ['infra/compose.yaml'], warnings: [] });
  await api.request('PUT', `/projects/${project.id}/variables/WHO`, { value: 'a secret name', secret: true });
  const waiting = await (await project.choose({ composeFile: './infra/compose.yaml' })).json();
  expect([waiting.inForce.services, waiting.warnings[0]]).toEqual([
    undefined,
    expect.stringContaining('until a maintainer trusts it'),
  ]);
  const shown = JSON.stringify(await project.pieces());
  expect(shown).toMatch(/postgres:16.*PASSWORD: first.*infra\/init.sql/);
  expect(shown).not.toContain('a secret name');

  const services = [
    {
      name: 'db',
      image: 'postgres:16',
      ports: [{ target: 5432, published: 5432 }],
      source: 'infra/compose.yaml',
    },
  ];
  for (const [change, status] of [
    [{ 'infra/compose.yaml': `# Tidied\n${compose('postgres:16')}` }, 'trusted'],
    [{ 'infra/db.env': 'PASSWORD=second' }, 'changed'],
    [{ 'infra/init.sql': 'select 2' }, 'changed'],
    [{ 'infra/compose.yaml': compose('postgres:17') }, 'changed'],
  ] as const) {
    await trustAll(api, project.id);
    await project.commit(change);
    expect(await project.pieces()).toMatchObject([{ name: 'compose', status }]);
    expect((await project.setup()).inForce.services).toEqual(services);
  }
  expect((await project.setup()).warnings.join('\n')).toMatch(
    /run as they were.*need a container engine.*start command/s,
  );

  const clashing = await project.choose({
    composeFile: 'infra/compose.yaml',
    services: [{ name: 'own', image: 'x:1', ports: [5432] }],
  });
  expect((await clashing.json()).warnings).toContainEqual(
    expect.stringContaining('"own" and "db" both use port 5432'),
  );
  expect(
    (await (await project.choose({ composeFile: 'other.yaml' })).json()).inForce.services,
  ).toBeUndefined();
});

test('services and start commands that cannot be used are refused with their cause', async () => {
  const project = await projectOf({});
  const db = { name: 'db', image: 'postgres:16', ports: [5432] };
  for (const [choices, cause] of [
    [{ composeFile: '../compose.yaml' }, 'is outside the repository'],
    [{ services: [db, { ...db, name: 'test', ports: ['5433:5432'] }] }, '"db" and "test" both use port 5432'],
    [{ services: [db, { ...db, ports: [] }] }, 'two services named "db"'],
    [{ services: [{ ...db, image: 'Postgres 16' }] }, 'is not a name'],
    [{ services: [{ ...db, ports: ['http'] }] }, '"http" is not a port'],
    [{ services: [{ ...db, env: { 'A=B': '' } }] }, 'cannot be a variable'],
    [
      { services: [db], start: [{ name: 'web', command: 'true', port: 5432 }] },
      '"db" and "web" both use port 5432',
    ],
  ] as const) {
    const answer = await project.choose(choices);
    expect([answer.status, (await answer.json()).error.message]).toEqual([
      400,
      expect.stringContaining(cause),
    ]);
  }
  const missing = await (await project.choose({ composeFile: 'compose.yaml' })).json();
  expect(missing.warnings).toEqual([expect.stringContaining('The default branch has no such file')]);
});

test('a dev container’s trust covers what was shown, and what is added to the file waits', async () => {
  const first = { postCreateCommand: 'echo post $GREETING >> order' };
  const project = await projectOf({ '.devcontainer.json': JSON.stringify(first) });
  // As 0.1.0 stored it.
  expect((await project.pieces())[0].grants).toEqual([
    { kind: 'Run', text: "/bin/sh -c 'echo post $GREETING >> order'" },
  ]);
  await trustAll(api, project.id);
  const before = (await project.setup()).inForce;
  await project.commit({
    '.devcontainer.json': JSON.stringify({
      ...first,
      initializeCommand: 'echo never >> order',
      onCreateCommand: { one: 'echo create >> order', two: 'true' },
      updateContentCommand: 'echo update >> order',
      postStartCommand: 'sleep 1000',
      containerEnv: { GREETING: 'hello', OWN: 'file' },
      remoteEnv: { BOTH: '${containerEnv:GREETING} ${localEnv:PATH:there}' },
      forwardPorts: [3000],
    }),
  });
  expect(await project.setup()).toEqual(
    expect.objectContaining({
      inForce: before,
      warnings: expect.arrayContaining([expect.stringMatching(/^Part of .* is not used until/)]),
    }),
  );

  await trustAll(api, project.id);
  await api.request('PUT', `/projects/${project.id}/variables/OWN`, { value: 'project', secret: false });
  expect((await project.setup()).inForce.start).toEqual([
    { name: 'postStart', command: "/bin/sh -c 'sleep 1000'", port: 3000 },
  ]);
  const shell = agentShell(api, model, await api.createSession(project.id));
  expect(await shell.run('sh -c \'cat order; echo "$BOTH, $OWN"\'')).toBe(
    'create\nupdate\npost hello\nhello there, project',
  );
});

test('a dev container’s Dockerfile needs the trust of someone who may write one', async () => {
  const project = await projectOf({
    '.devcontainer/devcontainer.json':
      '{"dockerComposeFile": ["compose.yaml"], "service": "app", "runServices": ["db"]}',
    '.devcontainer/compose.yaml': `services:
  app: { build: ., environment: { URL: db }, volumes: ["../..:/workspaces"], network_mode: "service:db" }
  db: { image: postgres }
  extra: { image: redis }`,
    '.devcontainer/Dockerfile': 'FROM node:24',
  });
  const maintainer = await addPerson(api, { projectId: project.id, role: 'maintainer' });
  await trustAll(maintainer.api, project.id);
  const { inForce, warnings } = await project.setup();
  expect(inForce).toEqual({
    limits: expect.anything(),
    env: { URL: 'db' },
    services: [expect.objectContaining({ name: 'db' })],
  });
  expect(warnings).toContainEqual(expect.stringContaining('only an admin’s trust counts'));

  await api.request('PUT', '/installation/sandboxes', { dockerfiles: 'maintainers' });
  expect((await project.setup()).inForce.image).toEqual({ kind: 'dockerfile', dockerfile: 'FROM node:24' });
  await project.commit({ '.devcontainer/Dockerfile': 'FROM node:25' });
  expect((await project.setup()).inForce.image).toBeUndefined();
});
