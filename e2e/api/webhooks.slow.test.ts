// The project's webhook, polling and automatic review, against a real Gitea and the stand-ins for the other two.
import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { call, newGate, say, wait } from '@/e2e/model/scripted-model';
import { newBerth } from '@/e2e/support/berth-command';
import { standInGithub } from '@/e2e/support/forge-stand-ins/github';
import { standInGitlab } from '@/e2e/support/forge-stand-ins/gitlab';
import { forgeName } from '@/e2e/support/forges';
import { startHttpGitHost } from '@/e2e/support/git-servers';
import { startGitea } from '@/e2e/support/gitea';
import { deliver as deliverAsGithub } from '@/e2e/support/github-reviews';
import { freePort } from '@/e2e/support/listen';
import { addPerson } from '@/e2e/support/people';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';
import { releases } from '@/e2e/upgrades/releases';
import { isActive } from '@/lib/protocol/review';
import { openVault } from '@/server/platform/vault';

// Polls come only at boot and when a test asks.
const { model, berth, api } = await sharedBerth({ env: { BERTH_POLL_SECONDS: '3600' } });
let gitea, ada, grace;

beforeAll(async () => {
  gitea = await startGitea();
  [ada, grace] = [await gitea.createUser('ada'), await gitea.createUser('grace')];
});
afterAll(() => gitea?.close());

async function ask(...request) {
  const response = await api.request(...request);
  const text = await response.text();
  expect(response.ok, text).toBe(true);
  return text && JSON.parse(text);
}

const submit = (summary, findings = []) => [
  call('SubmitReview', { summary, findings, labels: [] }),
  say('Done.'),
];
const at = (path, line, more) => ({ path, line, severity: 'high', comment: `About line ${line}.`, ...more });

function watch(id) {
  const base = `/projects/${id}`;
  const reviews = async () => (await ask('GET', `${base}/review/deliveries`)).deliveries;
  return {
    base,
    reviews,
    state: () => ask('GET', `${base}/webhook`),
    deliveries: async () => (await ask('GET', `${base}/webhook/deliveries`)).deliveries,
    settled: (count) =>
      until(`${count} calls for a review to settle`, async () => {
        // A busy Gitea can tell of a branch's first push after its pull request has opened.
        const all = (await reviews()).filter(
          ({ event, status }) => event !== 'synchronize' || status !== 'skipped',
        );
        return all.length >= count && !all.some(isActive) && all;
      }),
  };
}

async function openPull(repository, title, files = { 'a.js': `${title}\n` }) {
  const branch = title.replaceAll(/\W+/g, '-');
  await repository.commit(files, { branch, from: 'main' });
  return { branch, number: await repository.openPull(title, branch) };
}

/** As Gitea signs and names it. */
function deliver(url, secret, event, payload) {
  const body = JSON.stringify(payload);
  const signature = createHmac('sha256', secret).update(body).digest('hex');
  const names = { 'x-gitea-event': event, 'x-gitea-event-type': event, 'x-github-event': event };
  const headers = { ...names, 'x-gitea-signature': signature, 'x-hub-signature-256': `sha256=${signature}` };
  return fetch(url, { method: 'POST', headers, body });
}

test("one press adds the webhook, and Gitea's deliveries bring a review with its findings on their lines", async () => {
  const repository = await ada.createRepository({ 'a.js': 'one\ntwo\nthree\n', 'gone.js': 'old\n' });
  const id = await repository.addToBerth(api);
  const project = watch(id);
  expect(await project.state()).not.toHaveProperty('polling');
  await ask('PUT', `${project.base}/review`, {});
  expect((await project.state()).polling).toMatchObject({ isBackup: false });
  for (let press = 0; press < 2; press++) await ask('POST', `${project.base}/webhook/registration`);
  expect(await repository.call('GET', '/hooks')).toMatchObject([
    { active: true, config: { url: `${berth.url}/api/v1/webhooks/gitea/${id}` } },
  ]);
  await until("Gitea's test delivery", async () => (await project.state()).polling.isBackup);

  const { number, branch } = await openPull(repository, 'WIP: Count higher', {
    'a.js': 'zero\none\n2\nthree\n',
    'gone.js': null,
  });
  expect(await project.settled(1)).toMatchObject([{ event: 'opened', detail: 'It is a draft.' }]);
  const findings = [at('a.js', 3), at('a.js', 4), at('gone.js', 1, { side: 'old' })];
  model.script('Count higher', [...submit('First look.', findings), ...submit('Second look.')]);
  await repository.call('PATCH', `/pulls/${number}`, { title: 'Count higher' });
  expect((await project.settled(2))[0]).toMatchObject({ event: 'ready_for_review', status: 'posted' });
  const [review] = await repository.reviews(number);
  expect(review).toMatchObject({ state: 'COMMENT', body: expect.stringContaining('First look.') });
  const places = review.comments.map((one) => `${one.path} -${one.original_position} +${one.position}`);
  expect(places.toSorted()).toEqual(['a.js -0 +3', 'a.js -0 +4', 'gone.js -1 +0']);

  const commit = await repository.commit({ 'a.js': 'more\n' }, { branch });
  expect((await project.settled(3))[0]).toMatchObject({ event: 'synchronize', status: 'posted' });
  expect((await repository.reviews(number)).at(-1).commit_id).toBe(commit);
  const { length } = await project.reviews();
  await ask('POST', `${project.base}/webhook/polls`);
  expect(await project.reviews()).toHaveLength(length);
  expect(await project.deliveries()).toContainEqual(
    expect.objectContaining({
      subject: expect.stringMatching(/^#1 .*Count higher/),
      outcomes: [{ listener: 'Reviews', status: 'done', detail: 'It is a draft.' }],
    }),
  );
  const developer = await addPerson(api, { projectId: id });
  expect((await developer.api.request('GET', `${project.base}/webhook/deliveries`)).status).toBe(403);

  await ask('DELETE', `${project.base}/review`);
  expect(await project.state()).toMatchObject({ setUp: 'registered', listeners: [] });
  await ask('DELETE', `${project.base}/webhook`);
  expect(await repository.call('GET', '/hooks')).toEqual([]);
});

test('a token that may not add the webhook gets advice, and it works by hand or by a linked account', async () => {
  const repository = await ada.createRepository();
  await repository.addCollaborator(grace);
  const id = await repository.as(grace).addToBerth(api);
  const project = watch(id);
  const refusal = await api.request('POST', `${project.base}/webhook/registration`);
  expect([refusal.status, await refusal.text()]).toEqual([
    409,
    expect.stringMatching(/webhook_not_allowed.*by hand/),
  ]);

  const { url, secret } = await ask('POST', `${project.base}/webhook/secret`);
  const config = { url, secret, content_type: 'form' };
  await repository.call('POST', '/hooks', { type: 'gitea', active: true, events: ['issues'], config });
  await repository.openIssue('A wish');
  expect(await until('the delivery', async () => (await project.deliveries())[0])).toMatchObject({
    subject: '#1 A wish',
    note: 'Nothing here needs this event.',
  });
  // It has brought no pull request yet, so reviews do not rely on it.
  expect(await ask('PUT', `${project.base}/review`, {})).not.toHaveProperty('secret');
  expect((await project.state()).polling.isBackup).toBe(false);
  await ask('DELETE', `${project.base}/review`);

  const owner = (await addPerson(api, { projectId: id, role: 'maintainer' })).api;
  await owner.request('POST', '/me/forge-accounts', { kind: 'gitea', url: gitea.url, token: ada.token });
  expect((await owner.request('POST', `${project.base}/webhook/registration`)).status).toBe(200);
  expect(await repository.call('GET', '/hooks')).toMatchObject([
    { events: expect.arrayContaining(['status']) },
  ]);
  // The admin has no such account. The secret ends all the same.
  const removal = await api.request('DELETE', `${project.base}/webhook`);
  expect(await removal.text()).toContain('still on Gitea');
  expect((await deliver(url, secret, 'issues', {})).status).toBe(404);
});

test('forged, repeated and late deliveries are each told so, and leave a review in progress alone', async () => {
  const repository = await ada.createRepository();
  const project = watch(await repository.addToBerth(api));
  const { webhookUrl, secret } = await ask('PUT', `${project.base}/review`, {});
  const { number } = await openPull(repository, 'Close and reopen');
  const [pull, origin] = [await repository.pull(number), await repository.call('GET', '')];
  const whole = await repository.call('GET', `/pulls/${number}`);
  const event = (action, updated_at) => ({
    action,
    number,
    repository: origin,
    pull_request: { ...whole, updated_at },
  });
  const [closed, reopened] = [
    event('closed', '2026-01-01T10:00:00Z'),
    event('reopened', '2026-01-01T10:00:05Z'),
  ];
  const send = async (payload) =>
    (await (await deliver(webhookUrl, secret, 'pull_request', payload)).json()).outcome;

  const forged = await deliver(webhookUrl, 'another secret', 'pull_request', reopened);
  expect([forged.status, await forged.text()]).toEqual([
    401,
    expect.stringContaining('X-Gitea-Signature does not fit'),
  ]);
  expect(await project.state()).toHaveProperty('refusedAt');
  expect(await project.deliveries()).toEqual([]);

  const gate = newGate();
  const [submitting, done] = submit('Fine.');
  model.script(pull.title, [wait(gate).call('ReadDiff'), submitting, done]);
  await send(reopened);
  await gate.reached;
  expect(await send(reopened)).toBe('This delivery has come before.');
  expect(await send(closed)).toContain('It came after a newer one.');
  await until('the late one to be decided', async () => (await project.reviews())[0].status === 'skipped');
  gate.open();
  expect(await project.settled(2)).toMatchObject([
    { event: 'closed', detail: 'This commit is being reviewed already.' },
    { event: 'reopened', status: 'posted' },
  ]);
  expect((await project.deliveries()).map(({ repeats }) => repeats)).toEqual([0, 1]);
  expect(await repository.reviews(number)).toHaveLength(1);

  expect((await project.state()).polling.isBackup).toBe(true);
  expect(await send({ ...closed, repository: { ...origin, full_name: 'ada/renamed' } })).toContain(
    'from ada/renamed',
  );
  expect((await project.state()).polling.isBackup).toBe(false);

  await ask('DELETE', `${project.base}/review`);
  expect((await deliver(webhookUrl, secret, 'pull_request', closed)).status).toBe(404);
});

test("a poll finds what is new, spares outsiders' and older pull requests, and leaves a pending review pending", async () => {
  const repository = await ada.createRepository({ 'a.js': 'one\n' }, { isPrivate: false });
  await openPull(repository, 'From before');
  const project = watch(await repository.addToBerth(api));
  await ask('PUT', `${project.base}/review`, {});

  await (await repository.as(grace).fork()).commit({ 'a.js': 'theirs\n' });
  await repository.as(grace).openPull('From outside', 'grace:main');
  const { number } = await openPull(repository, 'From inside');
  const comments = [{ path: 'a.js', line: 1, body: 'Not for your eyes yet.' }];
  await repository.review(number, { event: 'PENDING', body: 'A draft.', comments });
  model.script('From inside', submit('Looked.', [at('a.js', 1)]));
  for (let poll = 0; poll < 2; poll++) await ask('POST', `${project.base}/webhook/polls`);
  expect(await project.settled(2)).toMatchObject([
    { title: 'From inside', status: 'posted' },
    { title: 'From outside', detail: expect.stringContaining('not a collaborator') },
  ]);
  expect(await repository.reviews(number)).toMatchObject([
    { state: 'PENDING', comments: [{ body: 'Not for your eyes yet.' }] },
  ]);
  expect(await repository.comments(number)).toMatchObject([
    { body: expect.stringMatching(/Looked[^]*About line 1/) },
  ]);
  await ask('DELETE', `${project.base}/review`);
});

test('what happened while the server was down is reviewed at boot, and a review of what was closed ends', async () => {
  const repository = await ada.createRepository();
  const project = watch(await repository.addToBerth(api));
  await ask('PUT', `${project.base}/review`, {});
  await ask('POST', `${project.base}/webhook/registration`);
  const gate = newGate();
  model.script('Given up', [wait(gate), wait(newGate())]);
  const givenUp = await openPull(repository, 'Given up');
  await gate.reached;

  await berth.kill();
  await repository.setState(givenUp.number, 'closed');
  const { number } = await openPull(repository, 'In the dark');
  model.script('In the dark', submit('Caught up.'));
  await berth.restart();
  await until('the review', async () => (await repository.reviews(number)).length > 0);
  const all = await project.settled(3);
  expect(all.at(-1)).toMatchObject({ title: 'Given up', detail: 'The pull request was closed.' });
  expect(await repository.reviews(number)).toMatchObject([{ body: expect.stringContaining('Caught up.') }]);
  await ask('DELETE', `${project.base}/review`);
});

test('a Gitea that is set up as GitHub is reviewed through its address, and a session links its own pull request', async () => {
  const repository = await ada.createRepository();
  const id = await repository.addToBerth(api);
  const project = watch(id);
  await ask('PUT', `${project.base}/forge`, { kind: 'github', apiUrl: `${gitea.url}/api/v1` });
  const { secret } = await ask('PUT', `${project.base}/review`, {});
  const config = { url: `${berth.url}/api/v1/webhooks/github/${id}`, secret, content_type: 'json' };
  await repository.call('POST', '/hooks', { type: 'gitea', active: true, events: ['pull_request'], config });
  model.script("Somebody else's", submit('Inline.', [at('a.js', 1)]));
  const other = await openPull(repository, "Somebody else's");
  await project.settled(1);
  expect(await repository.reviews(other.number)).toMatchObject([
    { comments: [{ path: 'a.js', position: 1 }] },
  ]);
  await ask('DELETE', `${project.base}/review`);

  const session = `/sessions/${await api.createSession(id)}`;
  await ask('PUT', `${session}/file?path=own.txt`, Buffer.from('own\n'));
  await ask('POST', `${session}/publish/commit`, { message: 'Add my own' });
  await ask('POST', `${session}/publish/push`, {});
  await ask('POST', `${session}/publish/pull-request`, { title: 'My own' });
  const { pullRequest, branch } = await ask('GET', `${session}/publish`);
  expect(await repository.pull(pullRequest.number)).toMatchObject({ title: 'My own', head: { ref: branch } });
});

test.each([
  ['github', standInGithub],
  ['gitlab', standInGitlab],
])('on the stand-in for %s, the registered webhook and a poll each bring a review', async (kind, standIn) => {
  const repository = createRepository(berth.folder, { 'a.js': 'one\ntwo\nthree\n' });
  const { model: forge, service } = standIn(repository, { name: forgeName(repository) });
  const [bot, author] = [forge.addAccount('bot', 'admin'), forge.addAccount('author', 'write')];
  const host = await startHttpGitHost(berth.folder, bot.token);
  onTestFinished(() => host.close());
  host.services.push(service);
  const gitUrl = `http://127.0.0.1:${host.port}/${forge.name}`;
  const project = watch((await ask('POST', '/projects', { name: kind, gitUrl, credential: bot.token })).id);
  await ask('PUT', `${project.base}/forge`, { kind });
  await ask('PUT', `${project.base}/review`, {});
  const { url } = await ask('POST', `${project.base}/webhook/registration`);
  expect((await deliver(url, 'a guess', 'ping', {})).status).toBe(401);

  const findings = [at('a.js', 3), at('a.js', 4), at('a.js', 2, { side: 'old' })];
  model.script(`Sent to ${kind}`, [...submit('Told.', findings), ...submit('Polled.')]);
  forge.commit({ 'a.js': 'zero\none\n2\nthree\n' }, { branch: 'work', from: 'main' });
  const pull = forge.openPull(author, `Sent to ${kind}`, 'work');
  expect(await project.settled(1)).toMatchObject([{ event: 'opened', status: 'posted' }]);
  expect(pull.threads.filter(({ path }) => path)).toMatchObject([
    { newLine: 3 },
    { newLine: 4 },
    { oldLine: 2 },
  ]);

  await ask('DELETE', `${project.base}/webhook`);
  expect(forge.hooks.size).toBe(0);
  forge.commit({ 'a.js': 'more\n' }, { branch: 'work' });
  await ask('POST', `${project.base}/webhook/polls`);
  expect((await project.settled(2))[0]).toMatchObject({ event: 'synchronize', status: 'posted' });
  await ask('DELETE', `${project.base}/review`);
});

test("the secret and the deliveries that 0.1.0 stored for reviews are whole, and GitHub's webhook goes on", async () => {
  const old = await newBerth({ model });
  onTestFinished(() => old.dispose());
  releases()
    .find(({ version }) => version === '0.1.0')
    .unpackInto(old.folder);
  const database = new Sqlite(join(old.dataDir, 'berth.db'));
  const id = String(database.prepare('select id from projects').pluck().get());
  const ownerId = database.prepare("select id from users where role = 'admin'").pluck().get();
  const run = (sql, ...values) => database.prepare(sql).run(...values);
  // The recorded sessions have no part in this. Nothing listens on the forge's port.
  const origin = `http://127.0.0.1:${await freePort()}`;
  run('delete from sessions');
  run('update projects set git_url = ? where id = ?', `${origin}/team/app.git`, id);
  run("insert or replace into forges values (?, 'github', ?, null)", id, `${origin}/api/v3`);
  run(
    'insert into review_settings values (?, ?, ?, 1, 0)',
    id,
    ownerId,
    openVault(old.dataDir).seal('the old secret'),
  );
  const stored = {
    at: '2026-01-01T00:00:00.000Z',
    event: 'opened',
    number: 7,
    title: 'Old',
    status: 'posted',
  };
  const columns = 'project_id, at, event, number, title, status';
  run(`insert into deliveries (${columns}) values (?, ?, ?, ?, ?, ?)`, id, ...Object.values(stored));
  database.close();

  await old.restart();
  const get = async (path) => (await old.api.request('GET', `/projects/${id}${path}`)).json();
  const webhookUrl = `${old.url}/api/v1/webhooks/github/${id}`;
  expect(await get('/review')).toMatchObject({ webhookUrl, active: { drafts: true, outsiders: false } });
  expect(await get('/review/deliveries')).toMatchObject({ deliveries: [stored] });
  const ping = { zen: 'Keep it simple.', repository: { full_name: 'team/app' } };
  expect((await deliverAsGithub(webhookUrl, 'a new secret', 'ping', ping)).status).toBe(401);
  const receipt = await deliverAsGithub(webhookUrl, 'the old secret', 'ping', ping);
  expect([receipt.status, await receipt.json()]).toEqual([202, { outcome: 'The webhook works.' }]);
});
