import { join } from 'node:path';
import Database from 'better-sqlite3';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { z } from 'zod';
import { startBerth } from '@/e2e/support/berth';
import { standInGitlab } from '@/e2e/support/forge-stand-ins/gitlab';
import { startHttpGitHost } from '@/e2e/support/git-servers';
import { startGitea } from '@/e2e/support/gitea';
import { createRepository } from '@/e2e/support/repository';

let berth;
let gitea;
let ada;
beforeAll(async () => {
  [berth, gitea] = await Promise.all([startBerth(), startGitea()]);
  ada = await gitea.createUser('ada');
});
afterAll(() => Promise.all([berth?.dispose(), gitea?.close()]));

const ask = (...request) => berth.api.json(z.any(), ...request);
const add = async (name, gitUrl, credential) =>
  (await ask('POST', '/projects', { name, gitUrl, credential })).id;
const forgeOf = (id) => ask('GET', `/projects/${id}/forge`);

test('a Gitea is detected, a choice overrides that, and forgetting the choice detects it again', async () => {
  const id = await add('Detected', (await ada.createRepository()).gitUrl, ada.token);
  const detected = { kind: 'gitea', apiUrl: `${gitea.url}/api/v1`, token: 'git' };
  expect(await forgeOf(id)).toEqual(detected);
  await ask('PUT', `/projects/${id}/forge`, { kind: 'gitlab', token: 'a-token' });
  expect(await forgeOf(id)).toMatchObject({ kind: 'gitlab', token: 'own' });
  await berth.api.request('DELETE', `/projects/${id}/forge`);
  expect(await forgeOf(id)).toEqual(detected);
});

test('a plain git host is no forge, and one that serves GitLab in a folder is found there', async () => {
  const host = await startHttpGitHost(berth.folder, 'a-token');
  try {
    const repository = createRepository(berth.folder, { 'a.txt': 'a\n' });
    expect(await forgeOf(await add('Plain', host.urlOf(repository), 'a-token'))).toMatchObject({
      kind: null,
    });

    const { service } = standInGitlab(repository, { name: 'team/app' });
    host.services = [
      (request, response) => {
        if (!request.url.startsWith('/lab/')) return false;
        request.url = request.url.slice('/lab'.length);
        return service(request, response);
      },
    ];
    const id = await add(
      'Folder',
      host.urlOf(repository).replace('/repository-', '/lab/team/repository-'),
      'a-token',
    );
    expect(await forgeOf(id)).toEqual({
      kind: 'gitlab',
      apiUrl: `http://127.0.0.1:${host.port}/lab/api/v4`,
      token: 'git',
    });
  } finally {
    host.close();
  }
});

test('a Gitea that 0.1.0 stored as GitHub is a Gitea, and keeps its token when it is saved again', async () => {
  const id = await add('Old', (await ada.createRepository()).gitUrl, ada.token);
  const apiUrl = `${gitea.url}/api/v1`;
  await ask('PUT', `/projects/${id}/forge`, { kind: 'gitea', token: ada.token });
  await berth.stop();
  const database = new Database(join(berth.dataDir, 'berth.db'));
  expect(database.prepare("UPDATE forges SET kind = 'github' WHERE project_id = ?").run(id).changes).toBe(1);
  database.close();
  await berth.restart();

  const shown = { kind: 'gitea', apiUrl, token: 'own' };
  expect(await forgeOf(id)).toEqual(shown);
  expect(await ask('PUT', `/projects/${id}/forge`, { kind: 'github', apiUrl })).toEqual(shown);
});
