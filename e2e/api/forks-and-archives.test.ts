// What other features do in a workspace that was copied or brought back.
import { beforeAll, expect, test } from 'vitest';
import { call } from '@/e2e/model/scripted-model';
import { addPerson } from '@/e2e/support/people';
import { playTurn } from '@/e2e/support/play-turn';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { TerminalSocket } from '@/e2e/support/terminal';

const { model, api } = await sharedBerth();
let projectId;

beforeAll(async () => {
  projectId = await api.createProject({ '.gitignore': '.env\nbuild/\n', 'version.txt': 'one\n' });
  await api.request('PUT', `/projects/${projectId}/setup`, {
    command: 'mkdir -p build; cp version.txt build',
  });
  await api.request('PUT', `/projects/${projectId}/variables/REGION`, { value: 'north', secret: false });
});

async function answer(method, path, body) {
  const response = await api.request(method, path, body);
  return { ...(await response.json().catch(() => ({}))), status: response.status };
}
const run = async (id, command) =>
  (await playTurn(model, api, id, [call('Bash', { command })]))[1].results[0].text.trim();
const latest = async (id) => (await answer('GET', `/sessions/${id}/checkpoints`)).checkpoints.at(-1).id;

async function expectAtWork(id) {
  expect(await run(id, 'cat build/version.txt')).toBe('two');
  const terminal = await TerminalSocket.open(api, id);
  await terminal.run('echo "$REGION $(cat version.txt)"', 'north two');
  terminal.socket.close();
  expect((await answer('GET', `/sessions/${id}/changes`)).files).toMatchObject([{ path: 'version.txt' }]);
  expect((await answer('POST', `/sessions/${id}/publish/commit`, { message: 'Two' })).status).toBe(200);
  expect(await answer('POST', `/sessions/${id}/publish/push`, {})).toMatchObject({
    status: 200,
    unpushed: 0,
  });
}

test("a fork is set up from its checkpoint's files, and its shares hide the values of its origin's .env", async () => {
  const id = await api.createSession(projectId);
  await api.request('PUT', `/sessions/${id}/file?path=.env`, Buffer.from('DATABASE=orchid-garden\n'));
  expect(await run(id, 'echo two > version.txt; cut -d= -f2 .??v')).toBe('orchid-garden');
  await run(id, 'true');
  const fork = await answer('POST', `/sessions/${id}/forks`, { checkpointId: await latest(id) });

  const preview = () => answer('POST', `/sessions/${fork.id}/shares/preview`, {});
  const shown = await preview();
  expect(shown).toMatchObject({ warnings: [], status: 200 });
  expect(JSON.stringify(shown)).toContain('[redacted]');
  expect(JSON.stringify(shown)).not.toContain('orchid-garden');

  await api.request('DELETE', `/sessions/${id}`);
  expect(await preview()).toMatchObject({ warnings: [], items: shown.items });
  await expectAtWork(fork.id);
});

test('an archived session refuses work, and comes back set up and committing as whoever owns it by then', async () => {
  const id = await api.createSession(projectId);
  await run(id, 'echo two > version.txt');
  const checkpointId = await latest(id);
  const terminal = await TerminalSocket.open(api, id);
  await api.request('POST', `/sessions/${id}/archive`);
  await terminal.closed;

  const asked = {
    terminals: { columns: 80, rows: 24 },
    rewind: { checkpointId, scope: 'both' },
    forks: { checkpointId },
    'publish/push': {},
  };
  for (const [path, body] of Object.entries(asked)) {
    expect.soft(await answer('POST', `/sessions/${id}/${path}`, body), path).toMatchObject({
      status: 409,
      error: { code: 'archived' },
    });
  }
  const heir = await addPerson(api, { projectId });
  expect((await answer('PUT', `/sessions/${id}/owner`, { userId: heir.id })).status).toBe(204);
  await heir.api.request('POST', `/handovers/${id}`, { decision: 'accept' });
  await api.request('POST', `/sessions/${id}/restore`);
  await expectAtWork(id);
  expect(await run(id, 'git log -1 --format=%ae; git config user.email')).toBe(
    `${heir.email}\n${heir.email}`,
  );
});
