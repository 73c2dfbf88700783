import { createHmac } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { call, hang, httpError, say } from '@/e2e/model/scripted-model';
import { addPerson } from '@/e2e/support/people';
import { ask } from '@/e2e/support/publishing-session.mjs';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { scriptTeam } from '@/e2e/support/team';
import { until } from '@/e2e/support/until';
import { startReceiver } from '@/e2e/support/webhook-receiver';

const { model, berth, api } = await sharedBerth();
const PATH = '/services/T000/B000/aPathThatIsTheCredential';
const namePrivate = (...privateHosts) => ask(api, 'PUT', '/installation/network', { privateHosts });

async function begin({ name, topics } = {}) {
  const receiver = await startReceiver();
  onTestFinished(() => receiver.close());
  const host = `127.0.0.1:${receiver.port}`;
  await namePrivate(host);
  const projectId = await api.createProject({ 'a.txt': 'a\n' }, name);
  const route = `/projects/${projectId}/outgoing-webhooks`;
  const made = await ask(api, 'POST', route, { name: 'Chat', url: `http://${host}${PATH}`, topics });
  const state = async () => (await ask(api, 'GET', route)).webhooks[0];
  return {
    ...receiver,
    ...made,
    projectId,
    route,
    state,
    /** Gives all messages, once none waits. */
    async delivered() {
      await until('the outbox to empty', async () => (await state()).waiting === 0);
      return receiver.received.map(({ message }) => message);
    },
  };
}

async function turn(id, text, steps, as = api) {
  model.script(steps);
  await as.send(id, text);
  return api.untilIdle(id);
}

test("plans, approvals and finished work are told and signed, without any of a private session's content", async () => {
  const hook = await begin({ name: 'R&D <!channel>' });
  const owner = await addPerson(api, { name: 'Al <@U123> Bo' });
  await ask(api, 'PUT', `/projects/${hook.projectId}/members/${owner.id}`, { role: 'developer' });
  const id = await owner.api.createSession(hook.projectId, { mode: 'plan' });
  await ask(api, 'PUT', `/sessions/${id}/plan/next-mode`, { mode: 'default' });
  const steps = [
    call('ExitPlanMode', { plan: 'A private plan', paths: ['private'] }),
    call('Bash', { command: 'touch private' }),
    say('A private reply'),
  ];
  await turn(id, 'A private title', steps, owner.api);
  await ask(api, 'POST', `/sessions/${id}/plan/reviews`, {
    version: 1,
    decision: 'approve',
    comment: 'private',
  });
  const [{ id: approvalId }] = (await api.untilIdle(id)).pending;
  await ask(api, 'POST', `/approvals/${approvalId}`, { decision: 'allow' });
  await api.untilIdle(id);
  await turn(id, 'Again', [httpError(400)]);
  // Neither a command nor a turn that was stopped is finished work.
  await turn(id, '/clear', []);
  const asked = model.requests.length;
  model.script([hang()]);
  await api.send(id, 'Stop this');
  await until('the request', () => model.requests.length > asked);
  await api.interrupt(id);

  const messages = await hook.delivered();
  expect(messages.map(({ type }) => type).join(' ')).toBe(
    'plan.proposed plan.decided approval.requested work.finished work.failed',
  );
  expect(messages[0].text).toBe(
    `A plan waits for review: Al &lt;@U123&gt; Bo’s session in R&amp;D &lt;!channel&gt;. <${berth.url}/sessions/${id}/plan|Open the plan>`,
  );
  expect(messages[2].data).toMatchObject({ approval: { id: approvalId }, session: { id, title: null } });
  expect(JSON.stringify(messages)).not.toContain('private');
  for (const { path, headers, raw, message } of hook.received) {
    const signed = `${message.id}.${headers['webhook-timestamp']}.${raw}`;
    const digest = createHmac('sha256', Buffer.from(hook.secret.slice(6), 'base64'))
      .update(signed)
      .digest('base64');
    expect(path).toBe(PATH);
    expect(headers).toMatchObject({ 'webhook-id': message.id, 'webhook-signature': `v1,${digest}` });
  }
});

test("an open session's title is told without its secrets, and only under the chosen topics", async () => {
  const hook = await begin({ topics: ['finished'] });
  const id = await api.createSession(hook.projectId, { mode: 'default' });
  const title = `Use <b> ghp_${'aB3dE6gH9jK2'.repeat(3)} ${hook.secret}`;
  await ask(api, 'PATCH', `/sessions/${id}`, { title });
  await ask(api, 'PATCH', `/sessions/${id}/access`, { openToProject: true });
  const { pending } = await turn(id, 'Go.', [call('Bash', { command: 'touch b' }), say('Done.')]);
  await ask(api, 'POST', `/approvals/${pending[0].id}`, { decision: 'deny' });
  await api.untilIdle(id);
  const messages = await hook.delivered();
  expect(messages).toMatchObject([{ text: expect.stringContaining('“Use &lt;b&gt; [') }]);
  expect(hook.received[0].raw).not.toMatch(/aB3dE6|whsec_\w/);
});

test("a team's work is finished once, when its lead has heard that all are idle", async () => {
  const hook = await begin();
  const id = await api.createSession(hook.projectId, { team: true });
  const afterTeammate = async () => {
    await until('the teammate', async () => (await api.events(id)).some(({ type }) => type === 'turn.ended'));
    return say('Waiting.');
  };
  scriptTeam(model, {
    lead: [call('SpawnTeammate', { name: 'ann', role: 'helper', prompt: 'Help.' }), afterTeammate],
  });
  await turn(id, 'Go.', []);
  expect((await hook.delivered()).map(({ type }) => type)).toEqual(['work.finished']);
});

test('a refused message comes again under its id, also after a kill, and then no more', async () => {
  const hook = await begin();
  hook.answers.push(
    (response) => response.writeHead(503).end(),
    () => {},
  );
  const id = await api.createSession(hook.projectId);
  await ask(api, 'PATCH', `/sessions/${id}/access`, { openToProject: true });
  await turn(id, 'Open at first', [say('Done.')]);
  await until('the second attempt', () => hook.received.length === 2);
  expect(await hook.state()).toMatchObject({
    waiting: 1,
    last: { ok: false, message: `${hook.host} answered 503.` },
  });
  await ask(api, 'PATCH', `/sessions/${id}/access`, { openToProject: false });
  await berth.kill();
  await berth.restart();

  const messages = await hook.delivered();
  expect(messages.map(({ data }) => data.session.title)).toEqual(['Open at first', 'Open at first', null]);
  expect(new Set(messages.map((message) => message.id)).size).toBe(1);
  expect((await hook.state()).last.ok).toBe(true);
});

test('a test says what the receiver or the address guard made of it, and the URL and secret stay sealed', async () => {
  const hook = await begin();
  const one = `${hook.route}/${hook.id}`;
  const tried = async (answer) => {
    if (answer) hook.answers.push(answer);
    return (await ask(api, 'POST', `${one}/test`)).message.replace(hook.host, 'It');
  };
  expect(await tried()).toBe('It answered 200.');
  expect(await tried((response) => response.writeHead(404).end('no_service'))).toBe(
    'It answered 404 (no_service).',
  );
  expect(await tried((response) => response.writeHead(500).end('An inner page'))).toBe('It answered 500.');
  expect(await tried((response) => response.writeHead(307, { location: '/other' }).end())).toContain(
    'no redirect',
  );
  expect(await tried((response) => response.destroy())).toContain('Nothing reached It');

  await namePrivate();
  expect(await tried()).toContain('only an admin may name');
  const change = (url) => ask(api, 'PATCH', one, { url });
  expect(await change(`http://${hook.host}/`)).toMatchObject({ status: 403, code: 'private_address' });
  expect(await change(`ftp://${hook.host}/`)).toMatchObject({ status: 400 });
  const stored = readdirSync(berth.dataDir).filter((name) => name.startsWith('berth.'));
  expect(stored).not.toEqual([]);
  const seen = [
    JSON.stringify([await hook.state(), await ask(api, 'GET', '/audit')]),
    berth.output,
    ...stored.map((name) => readFileSync(join(berth.dataDir, name), 'latin1')),
  ];
  expect(seen.filter((text) => text.includes(PATH) || text.includes(hook.secret))).toEqual([]);

  await change(`http://localhost:${hook.port}/`);
  expect(await tried()).toContain('only an admin may name');
  expect(hook.received).toHaveLength(5);
  const elsewhere = `/projects/${await api.createProject()}/outgoing-webhooks/${hook.id}`;
  expect((await ask(api, 'DELETE', elsewhere)).status).toBe(404);
  await ask(api, 'DELETE', one);
  expect(await hook.state()).toBeUndefined();
});
