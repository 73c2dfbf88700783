import { expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { addPerson } from '@/e2e/support/people';
import { playTurn } from '@/e2e/support/play-turn';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';

const { model, berth, api } = await sharedBerth();

const COMPOSE = 'services:\n  db:\n    image: postgres:17\n';
const WEB = { name: 'web', command: 'npm start', port: 3000 };
const get = async (path) => (await api.request('GET', path)).json();
const hasTool = ({ body }) => body.tools.some(({ name }) => name === 'ProposeSetup');

async function newProject(files = { 'compose.yaml': COMPOSE }) {
  const repository = createRepository(berth.folder, files);
  const made = await api.request('POST', '/projects', { name: repository.path, gitUrl: repository.path });
  const { id } = await made.json();
  const at = `/projects/${id}`;
  const review = async (proposal) =>
    (await api.request('POST', `${at}/setup/proposal/review`, proposal)).json();
  const accept = (proposal, { version }, client = api) =>
    client.request('POST', `${at}/setup/proposal/accept`, { proposal, version });
  return { id, at, repository, review, accept };
}

test('only /setup gives the tool, which names what is wrong with a proposal and changes nothing', async () => {
  const { id, at } = await newProject({ 'compose.yaml': 'services: [' });
  await api.request('PUT', `${at}/setup`, { start: [WEB] });
  const session = await api.createSession(id);
  expect((await playTurn(model, api, session, [])).map(hasTool)).toEqual([false]);

  model.script([
    call('ProposeSetup', {}),
    call('ProposeSetup', { composeFile: 'compose.yaml' }),
    call('ProposeSetup', { hosts: ['*'] }),
    call('ProposeSetup', { start: [WEB, { ...WEB, name: 'api' }] }),
    call('ProposeSetup', { command: 'make', hosts: '["packages.example"]' }),
    say('Proposed.'),
  ]);
  await api.send(session, '/setup We use make.');
  await api.untilIdle(session);
  const [asked, ...answers] = model.requests.slice(-6);
  expect(asked.text).toMatch(/We use make\..*Start web on port 3000: npm start.*runs no images/s);
  expect(answers.map(({ results }) => results[0].text)).toEqual([
    expect.stringContaining('The proposal is empty'),
    expect.stringMatching(/could not be accepted.*compose\.yaml/s),
    expect.stringContaining('without a scheme, port, path or wildcard'),
    expect.stringContaining('both use port 3000'),
    expect.stringContaining('Nothing changes until a maintainer accepts it'),
  ]);
  expect((await api.events(session)).findLast(({ details }) => details).details).toEqual({
    kind: 'setup-proposal',
    proposal: { command: 'make', hosts: ['packages.example'] },
  });
  expect((await get(`${at}/setup`)).choices).toEqual({ start: [WEB] });
  expect((await playTurn(model, api, session, [])).map(hasTool)).toEqual([true]);
});

test('a maintainer accepts what the review showed, and the other choices stay', async () => {
  const { id, at, review, accept } = await newProject();
  await api.request('PUT', `${at}/setup`, { memoryMb: 512, command: 'echo old', start: [WEB] });
  await api.request('PUT', `${at}/rules`, { allow: ['Read'], ask: [], deny: ['Bash(rm *)'] });
  const proposal = { command: 'echo new', composeFile: 'compose.yaml', hosts: ['Packages.example'] };
  const shown = await review(proposal);
  expect(shown.lines.slice(0, 5)).toEqual([
    { kind: 'Set-up command', text: 'echo old', change: 'removed' },
    { kind: 'Set-up command', text: 'echo new', change: 'added' },
    { kind: 'Compose file', text: 'compose.yaml', change: 'added' },
    { kind: 'Start web on port 3000', text: 'npm start' },
    { kind: 'Allow host', text: 'packages.example', change: 'added' },
  ]);
  expect(shown.lines.at(-1)).toMatchObject({
    kind: 'Trust: db',
    text: expect.stringContaining('postgres:17'),
  });

  const developer = await addPerson(api, { projectId: id });
  expect((await accept(proposal, shown, developer.api)).status).toBe(403);
  expect((await accept({ ...proposal, command: 'echo other' }, shown)).status).toBe(409);
  expect((await accept(proposal, shown)).status).toBe(204);

  const { choices, inForce } = await get(`${at}/setup`);
  expect(choices).toEqual({ memoryMb: 512, command: 'echo new', composeFile: 'compose.yaml', start: [WEB] });
  expect(inForce.services).toMatchObject([{ name: 'db' }]);
  expect(await get(`${at}/rules`)).toMatchObject({
    allow: ['Read', 'WebFetch(domain:packages.example)'],
    deny: ['Bash(rm *)'],
  });
  const { entries } = await get(`/audit?projectId=${id}`);
  expect(entries.slice(0, 3).map(({ action }) => action)).toEqual([
    'trust.given',
    'setup.changed',
    'rules.changed',
  ]);
  expect((await review(proposal)).lines.filter(({ change }) => change)).toEqual([]);
});

test('nothing is applied if the compose file has changed since the review', async () => {
  const { at, repository, review, accept } = await newProject();
  const proposal = { composeFile: 'compose.yaml', hosts: ['packages.example'] };
  const shown = await review(proposal);
  repository.commit('Use another image', { 'compose.yaml': COMPOSE.replace('postgres', 'other') });
  await get(`${at}/branches`);

  expect(await (await accept(proposal, shown)).json()).toMatchObject({ error: { code: 'setup_changed' } });
  expect((await get(`${at}/setup`)).choices).toEqual({});
  expect((await get(`${at}/rules`)).allow).toEqual([]);
});
