import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { agentShell } from '@/e2e/support/agent-shell';
import { trustAll } from '@/e2e/support/hooks';
import { REGISTRY_LOGIN, startImageRegistry } from '@/e2e/support/image-registry';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';
import { readSettings } from '@/server/platform/settings';
import { archive } from '@/server/sandbox/docker/archive';
import { connectEngine, follow, MISSING, unless } from '@/server/sandbox/docker/engine';
import { ensureImage, has } from '@/server/sandbox/docker/image';

const { model, berth, api } = await sharedBerth({ backend: 'docker' });
const registry = await startImageRegistry();
const [TOOLS, BASE, SERVICE] = ['tools', 'base', 'service'].map((name) => `${registry.host}/team/${name}:1`);
let engine;

beforeAll(async () => {
  const settings = readSettings(process.env, import.meta.dirname);
  engine = await connectEngine(settings.sandbox.dockerHost);
  const sandboxImage = await ensureImage(engine, settings, {
    report() {},
    signal: new AbortController().signal,
  });
  // Only what Berth asks of an image, since a whole one takes minutes to push.
  const content = `FROM ${sandboxImage}
USER root
RUN mkdir /small && for program in /bin/sh /bin/bash /usr/bin/git $(dpkg -L coreutils | grep /bin/); do \\
  cp -L --parents $program $(ldd $program | grep -o '/[^ ]*') /small; done && \\
  cp -L --parents /lib/*/libstdc++.so.6 /lib/*/libgcc_s.so.1 /lib/*/libm.so.6 /lib/*/libdl.so.2 /lib/*/libpthread.so.0 /lib/*/librt.so.1 /small && \\
  echo private ${randomUUID()} > /small/note
FROM scratch
COPY --from=0 /small /`;
  const { docker } = engine;
  await follow(
    await docker.buildImage(archive([{ name: 'Dockerfile', content }]), { t: TOOLS, networkmode: 'none' }),
  );
  for (const name of [BASE, SERVICE]) await docker.getImage(TOOLS).tag({ repo: name });
  for (const name of [TOOLS, BASE, SERVICE]) {
    await follow(await docker.getImage(name).push({ authconfig: REGISTRY_LOGIN }));
    await docker.getImage(name).remove();
  }
  await api.request('PUT', '/installation/network', { privateHosts: [registry.host] });
  await api.request('PUT', '/installation/sandboxes', { buildNetwork: 'none' });
});

afterAll(async () => {
  await registry.close();
  for (const name of [TOOLS, BASE, SERVICE])
    await unless([MISSING], engine.docker.getImage(name).remove({ force: true }));
});

const get = async (path) => (await api.request('GET', path)).json();
const loginOf = (project) => `/projects/${project}/registries/${registry.host}`;
const buildOf = (project) =>
  until('the image', async () => {
    const { build } = await get(`/projects/${project}/setup`);
    return build?.phase !== 'building' && build;
  });

async function outcomeOf(project, image) {
  await api.request('PUT', `/projects/${project}/setup`, { image });
  await api.request('POST', `/projects/${project}/setup/build`);
  const { phase, failure } = await buildOf(project);
  return failure ?? phase;
}

test('a private image is pulled with its project’s login, and the engine’s copy serves no other project', async () => {
  const [owner, other] = [await api.createProject(), await api.createProject()];
  const image = { kind: 'name', name: TOOLS };
  expect(await outcomeOf(owner, image)).toMatch(/no basic auth.*needs a registry login/);
  await api.request('PUT', loginOf(owner), { ...REGISTRY_LOGIN, password: 'a wrong password' });
  expect(await outcomeOf(owner, image)).toMatch(/unauthorized.*the login of puller/);
  expect(await has(engine, TOOLS)).toBe(false);
  await api.request('PUT', loginOf(owner), REGISTRY_LOGIN);
  expect(await outcomeOf(owner, image)).toBe('ready');

  await berth.restart();
  const { Id } = await engine.docker.getImage(TOOLS).inspect();
  expect(await outcomeOf(other, image)).toContain('needs a registry login');
  for (const [dockerfile, cause] of [
    [`FROM ${TOOLS}`, 'needs a registry login'],
    [`FROM scratch\nCOPY --from=${TOOLS} /note /`, 'needs a registry login'],
    [`FROM ${Id}`, 'is not a name|reads as an id'],
  ])
    expect(await outcomeOf(other, { kind: 'dockerfile', dockerfile })).toMatch(new RegExp(cause));

  const audit = JSON.stringify(await get(`/audit?projectId=${owner}`));
  expect(audit).toContain('registry-login.set');
  expect(audit).not.toContain(REGISTRY_LOGIN.password);
  expect(await get(`/projects/${owner}/registries`)).toEqual({
    logins: [{ registry: registry.host, username: 'puller', savedAt: expect.any(String) }],
  });
  await api.request('DELETE', loginOf(owner));
  expect(await outcomeOf(owner, image)).toContain('needs a registry login');
});

test('a dev container builds on a private image and runs a private service, with the files that were trusted', async () => {
  const repository = createRepository(api.scratch, {
    '.devcontainer/devcontainer.json': '{"dockerComposeFile": "../compose.yaml", "service": "app"}',
    'compose.yaml': `services:
  app: { build: { context: ., args: { WORD: argument } } }
  helper: { image: "${SERVICE}", command: "sh -c 'cat /greeting; sleep 1000'", volumes: [./greeting:/greeting] }`,
    Dockerfile: `ARG BERTH_IMAGE
FROM ${BASE} AS base
FROM \${BERTH_IMAGE}
ARG WORD
ENV WORD=$WORD
COPY --from=base /note /tools/
COPY tools/ gree* /tools/`,
    '.dockerignore': '**/*.log',
    'tools/version': 'trusted\n',
    'tools/build.log': '',
    greeting: 'as trusted\n',
  });
  const { id: project } = await (
    await api.request('POST', '/projects', { name: 'private', gitUrl: repository.path })
  ).json();
  await api.request('PUT', loginOf(project), REGISTRY_LOGIN);
  await trustAll(api, project);
  repository.commit('Change what is copied', { 'tools/version': 'changed\n', greeting: 'changed\n' });
  await api.request('POST', `/projects/${project}/repository/fetch`);

  const shell = agentShell(api, model, await api.createSession(project));
  expect(await shell.run('(cd /tools; echo * $WORD; cat version; cut -c-7 note)')).toBe(
    'greeting note version argument\ntrusted\nprivate',
  );
  const log = await until(
    'the service',
    async () => (await get(`/sessions/${shell.id}/services/helper/log`)).log || undefined,
  );
  expect(log).toContain('as trusted');
  expect(await shell.run('env')).not.toContain(REGISTRY_LOGIN.password);

  await shell.run(`echo ${REGISTRY_LOGIN.password}`);
  const exported = await (await api.request('GET', `/sessions/${shell.id}/export`)).text();
  expect([exported.includes('cut -c-7 note'), exported.includes(REGISTRY_LOGIN.password)]).toEqual([
    true,
    false,
  ]);
});
