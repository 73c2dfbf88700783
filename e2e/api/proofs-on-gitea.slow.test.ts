import { createServer, request as forward } from 'node:http';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { startGitea } from '@/e2e/support/gitea';
import { listen } from '@/e2e/support/listen';
import { lastProof, startTurnstile } from '@/e2e/support/proofs';
import { ask, publishingSession } from '@/e2e/support/publishing-session.mjs';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const gitea = await startGitea();
afterAll(() => gitea.close());
const { model, berth, api } = await sharedBerth();

const ANSWER = { name: 'answer', command: 'cat answer.txt; grep -qx right answer.txt' };

async function open(setup) {
  const repository = await (await gitea.createUser()).createRepository({ 'answer.txt': 'right\n' });
  const projectId = await repository.addToBerth(api);
  await api.request('PUT', `/projects/${projectId}/setup`, setup);
  const session = await publishingSession(model, api, projectId);
  return {
    repository,
    session,
    push: async (files) => {
      const { head } = await session.commit(files);
      expect(await session.post('/publish/push')).toMatchObject({ pushedCommit: head });
      return head;
    },
    statusIs: (commit, wanted) =>
      until(`the status ${wanted}`, async () =>
        (await repository.statuses(commit)).find(
          ({ context, status }) => context === 'berth/proof' && status === wanted,
        ),
      ),
    commentHas: (pattern) =>
      until(`a comment with ${pattern}`, async () =>
        (await repository.comments(1)).find(({ body }) => pattern.test(body)),
      ),
  };
}

test('each push gets a status, one comment is kept current, and only a passing proof leaves draft', async () => {
  const { repository, session, push, statusIs, commentHas } = await open({
    checks: [ANSWER],
    requireProof: true,
  });
  const wrong = await push({ 'answer.txt': 'wrong @site-admin\n', 'a.test.js': '' });
  expect(await statusIs(wrong, 'failure')).toMatchObject({ description: 'Failed: answer' });

  const opened = await session.post('/publish/pull-request', {
    title: 'Answer',
    description: '',
    draft: false,
  });
  expect(opened.warning).toContain('requires a passing proof');
  expect(await repository.pull(1)).toMatchObject({
    draft: true,
    body: expect.stringContaining('Proof failed'),
  });
  const { id } = await commentHas(
    /Proof failed.*passes on the base.*`a\.test\.js` \(test, added\).*wrong @site-admin/s,
  );
  expect(await session.post('/pull-request/ready')).toMatchObject({ status: 409, code: 'not_ready' });

  await repository.call('PATCH', '/pulls/1', { title: 'Answer' });
  await session.post('/pull-request/refresh');
  await until('the notice', async () => (await session.notices()).includes('Berth made it a draft again'));
  expect((await repository.pull(1)).draft).toBe(true);

  const right = await push({ 'answer.txt': 'right\n' });
  await statusIs(right, 'success');
  await commentHas(new RegExp(`Proof passed.*${right.slice(0, 8)}`, 's'));
  await until('Gitea to move the head', async () => (await repository.pull(1)).head.sha === right);

  // A proof counts only for the checks that it ran.
  const save = (checks) =>
    api.request('PUT', `/projects/${session.projectId}/setup`, { checks, requireProof: true });
  await save([ANSWER, { name: 'more', command: 'true' }]);
  expect((await session.post('/pull-request/ready')).message).toContain('present checks');
  await save([ANSWER]);
  // One that is stopped takes nothing back.
  await session.post('/proofs');
  await session.post('/proofs/stop');
  await session.post('/pull-request/ready');
  expect((await repository.pull(1)).draft).toBe(false);
  expect((await repository.comments(1)).map((comment) => comment.id)).toEqual([id]);
});

test('an outage, a lost answer and a kill lose nothing and double nothing', async () => {
  let fault;
  const relay = createServer((request, response) => {
    if (fault === 'down') return void response.writeHead(503).end();
    const { method, headers, url } = request;
    const isLost = fault === 'deaf' && method === 'POST' && url.endsWith('/comments');
    const onAnswer = (answer) => {
      if (isLost) return void answer.resume();
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    };
    request.pipe(forward(gitea.url + url, { method, headers }, onAnswer));
  });
  const host = `127.0.0.1:${await listen(relay)}`;
  const turnstile = await startTurnstile();
  onTestFinished(() => {
    relay.close().closeAllConnections();
    turnstile.close();
  });
  const { repository, session, push, statusIs, commentHas } = await open({
    checks: [{ name: 'wait', command: turnstile.command }, ANSWER],
  });
  await turnstile.allow(api, session.projectId);
  const { privateHosts } = await ask(api, 'GET', '/installation/network');
  await api.request('PUT', '/installation/network', { privateHosts: [...privateHosts, host] });
  const forge = { kind: 'gitea', apiUrl: `http://${host}/api/v1`, token: repository.user.token };
  await api.request('PUT', `/projects/${session.projectId}/forge`, forge);

  const older = await push({ 'answer.txt': 'wrong\n' });
  await statusIs(older, 'pending');
  fault = 'deaf';
  await session.post('/publish/pull-request', { title: 'Answer', description: '', draft: true });
  await commentHas(/Proof running/);
  fault = 'down';
  await berth.kill();
  await berth.restart();
  const newer = await push({ 'answer.txt': 'right\n' });
  turnstile.open();
  await lastProof(api, session.id);
  await until(
    'the outage to show',
    async () => (await ask(api, 'GET', `/sessions/${session.id}/proofs`)).unreported,
  );

  await berth.kill();
  fault = undefined;
  await berth.restart();
  await statusIs(older, 'failure');
  await statusIs(newer, 'success');
  await commentHas(new RegExp(`Proof passed.*${newer.slice(0, 8)}`, 's'));
  expect(await repository.comments(1)).toHaveLength(1);
  expect(await repository.call('GET', `/statuses/${older}`)).toHaveLength(2);

  turnstile.shut();
  const last = await push({ 'b.txt': 'b' });
  await statusIs(last, 'pending');
  await api.request('DELETE', `/sessions/${session.id}`);
  expect(await statusIs(last, 'failure')).toMatchObject({ description: 'Its session was deleted.' });
});
