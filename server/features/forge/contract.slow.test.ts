// What every forge's adapter must do. Gitea is the real one, and GitHub and GitLab are stand-ins.
import { generateKeyPairSync } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startContractHost } from '@/e2e/support/forge-stand-ins/contract-hosts';
import { holdAgainst } from '@/e2e/support/forge-stand-ins/descriptions';
import { listen } from '@/e2e/support/listen';
import { until } from '@/e2e/support/until';
import { forgeKind } from '@/lib/protocol/forge';
import { openDatabase } from '@/server/db/database';
import { readSettings } from '@/server/platform/settings';
import { openVault } from '@/server/platform/vault';
import { Outbound } from '@/server/sandbox/network/outbound';
import { accountClient, forgeClient, isSignedBy, readEvent } from './client';
import { detectForge, usualApiUrl } from './detect';

const SECRET = 'marmalade-skies-4217';
const numbered = (count) => Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join('');
const FILES = { 'a.txt': numbered(30), 'gone.txt': 'old\n', 'moved.txt': numbered(50).toUpperCase() };

const folder = mkdtempSync(join(tmpdir(), 'berth-contract-'));
afterAll(() => rmSync(folder, { recursive: true }));
const outbound = new Outbound({ network: {}, privateHosts: () => ['127.0.0.1'] });
const services = {
  database: openDatabase(),
  vault: openVault(folder),
  settings: readSettings({}, folder),
  secretSources: [() => [{ kind: 'a stored secret', value: SECRET }]],
  projects: { mirrorOf: () => ({ upstream: { outbound } }) },
};

/** GitLab generates its description, and in these places the stand-in follows its manual and its source instead. */
const KNOWN_DEPARTURES = {
  github: [],
  gitlab: [
    'GET /api/v4/projects/{id}/members/all/{user_id}: answer.access_level is number, not string',
    'GET /api/v4/projects/{id}/merge_requests/{merge_request_iid}/approvals: answer.approved_by is array, not object',
    'GET /api/v4/projects/{id}/merge_requests/{merge_request_iid}/reviewers: ?page is unknown',
    'GET /api/v4/projects/{id}/merge_requests/{merge_request_iid}/reviewers: ?per_page is unknown',
    'GET /api/v4/projects/{id}/merge_requests/{merge_request_iid}/reviewers: answer is array, not object',
    'POST /api/v4/projects/{id}/statuses/{sha}: status 201 is unknown',
    'PUT /api/v4/projects/{id}/issues/{issue_iid}: request.add_labels is string, not array',
    'PUT /api/v4/projects/{id}/merge_requests/{merge_request_iid}: request.add_labels is string, not array',
  ],
};

describe.each(forgeKind.options)('%s', (kind) => {
  let host;
  let client;
  let branches = 0;
  const loginOf = (token) => ({ kind, apiUrl: usualApiUrl(kind, host.url), token });
  const clientOf = (token, rest) =>
    forgeClient(services, 'shop', { ...loginOf(token), repository: host.repository, ...rest });
  const userOf = (name) => ({ id: String(host.people[name].id), login: name });
  const onPull = ({ number }) => ({ kind: 'pull', number });
  const openIssue = async (title = 'An issue', body = '') => ({
    kind: 'issue',
    number: await host.openIssue(title, body),
  });

  async function openPull(files, { head = `work/${++branches}`, ...fields } = {}) {
    await host.commit(files ?? { [`${head}.txt`]: 'new\n' }, { branch: head, from: 'main' });
    return client.openPull({
      head,
      base: 'main',
      title: 'Work',
      description: 'Why',
      draft: false,
      ...fields,
    });
  }
  /** A forge works some things out a moment later. */
  const settled = (ask) => expect.poll(ask, { timeout: 50_000, interval: 150 });

  beforeAll(async () => {
    host = await startContractHost(kind, FILES);
    client = clientOf(host.people.owner.token);
  });
  afterAll(() => host?.stop());

  test('is detected without a token', async () => {
    expect(await detectForge(outbound, host.url)).toEqual({ kind, apiUrl: usualApiUrl(kind, host.url) });
  });

  test('knows whose a token is, lists its repositories and takes a deploy key', async () => {
    const account = accountClient(outbound, loginOf(host.people.writer.token));
    expect(await account.currentUser()).toEqual(userOf('writer'));
    const shown = {
      path: host.repository,
      private: true,
      httpsUrl: expect.stringMatching(/^http.*\/app\.git$/),
    };
    expect(await account.repositories()).toMatchObject([shown]);
    expect(await account.repositories(host.repository.toUpperCase())).toMatchObject([shown]);
    expect(await account.repositories('nothing')).toEqual([]);
    expect(await client.repository()).toMatchObject(shown);

    const raw = generateKeyPairSync('ed25519')
      .publicKey.export({ type: 'spki', format: 'der' })
      .subarray(-32);
    const key = `ssh-ed25519 ${Buffer.concat([Buffer.from('\0\0\0\x0bssh-ed25519\0\0\0\x20'), raw]).toString('base64')}`;
    const wanted = { title: 'Berth', key, write: true };
    await expect(account.addDeployKey(host.repository, wanted)).rejects.toMatchObject({ fault: 'forbidden' });
    await accountClient(outbound, loginOf(host.people.owner.token)).addDeployKey(host.repository, wanted);
    expect(await host.deployKeys()).toEqual([{ title: 'Berth', write: true }]);
  });

  test("tells each person's permission, also to a token that is no admin's", async () => {
    const others = [
      userOf('writer'),
      userOf('reader'),
      userOf('stranger'),
      { id: '999999', login: 'writer' },
    ];
    for (const asker of [client, clientOf(host.people.writer.token)])
      expect(await Promise.all(others.map((user) => asker.permissionOf(user)))).toEqual([
        'write',
        'read',
        'none',
        'none',
      ]);
    expect(await client.permissionOf(userOf('owner'))).toBe('admin');
  });

  test('names the fault of a wrong token, a hidden repository and a missing pull request', async () => {
    await expect(clientOf('expired').pull(1)).rejects.toMatchObject({
      fault: 'bad-token',
      temporary: false,
      message: expect.stringContaining('wrong or has expired. A maintainer'),
    });
    await expect(clientOf('expired', { login: 'ada' }).pull(1)).rejects.toThrow(
      'account ada is wrong or has expired',
    );
    await expect(clientOf(host.people.stranger.token).repository()).rejects.toMatchObject({
      fault: 'not-found',
    });
    await expect(client.pull(9999)).rejects.toMatchObject({
      fault: 'not-found',
      message: expect.stringContaining(`request 9999 in ${host.repository}`),
    });
  });

  test("finds a branch's own pull requests among others, a fork's of the same name too", async () => {
    const head = 'fix/ü#1';
    const first = await openPull(undefined, { head });
    await host.close(onPull(first));
    const own = await client.openPull({ head, base: 'main', title: 'Again', description: '', draft: false });
    const fork = await host.openForkPull(head);
    const others = [await openPull(undefined, { head: `${head}0` }), await openPull(), await openPull()];

    expect(await client.pullsFrom(head)).toMatchObject([
      {
        number: own.number,
        state: 'open',
        fork: false,
        head: { branch: head, commit: await client.branchTip(head) },
      },
      { number: first.number, state: 'closed' },
    ]);
    expect([
      await client.pullsFrom('fix'),
      await client.branchTip('fix'),
      await client.branchTip('fix/ü'),
    ]).toEqual([[], undefined, undefined]);
    expect(await client.pull(fork)).toMatchObject({
      fork: true,
      author: userOf('reader'),
      head: { branch: head },
    });
    const open = [own.number, fork, ...others.map(({ number }) => number)];
    expect((await client.openPulls()).map(({ number }) => number)).toEqual(open.toReversed());
    const twice = client.openPull({ head, base: 'main', title: 'Twice', description: '', draft: false });
    await expect(twice).rejects.toMatchObject({
      fault: 'unprocessable',
      message: expect.stringContaining('already exists'),
    });
  });

  test('follows a pull request from draft, through a conflict, to its merge and the loss of its branch', async () => {
    const { number, head, url } = await openPull({ 'shared.txt': 'ours\n' }, { draft: true });
    const now = () => client.pull(number);
    expect(url).toMatch(new RegExp(`^http.*/${number}$`));
    await client.editPull(number, { title: 'Better', description: 'Because' });
    expect(await now()).toMatchObject({
      title: 'Better',
      body: 'Because',
      draft: true,
      author: userOf('owner'),
      base: { branch: 'main' },
    });
    for (const draft of [false, false, true, false]) {
      await client.setDraft(number, draft);
      expect(await now()).toMatchObject({ title: 'Better', body: 'Because', draft });
    }
    await settled(now).toMatchObject({ conflicts: false });
    await host.commit({ 'shared.txt': 'theirs\n' });
    await settled(now).toMatchObject({ conflicts: true });
    const commit = await host.commit({ 'shared.txt': 'theirs\n', 'more.txt': '' }, { branch: head.branch });
    await settled(now).toMatchObject({ conflicts: false, head: { commit } });

    await host.merge(number);
    await host.deleteBranch(head.branch);
    expect(await client.branchTip(head.branch)).toBeUndefined();
    expect(await client.pullsFrom(head.branch)).toMatchObject([
      { number, state: 'merged', head: { branch: head.branch, commit } },
    ]);
    await expect(
      client.openPull({ head: head.branch, base: 'main', title: 'Gone', description: '', draft: false }),
    ).rejects.toMatchObject({ temporary: false });
  });

  test("tells a protected branch, also to a token that is no admin's", async () => {
    await host.commit({ 'g.txt': '' }, { branch: 'release/1', from: 'main' });
    await host.protect('release/1');
    const asker = clientOf(host.people.writer.token);
    await settled(() =>
      Promise.all(['release/1', 'main', 'none'].map((branch) => asker.isProtected(branch))),
    ).toEqual([true, false, undefined]);
  });

  test('lists what changed since a time, and who added each label', async () => {
    const issue = await openIssue('Broken', 'It is.');
    const { createdAt } = await client.issue(issue);
    const pull = onPull(await openPull());
    const others = [await openIssue(), await openIssue(), await openIssue()];
    // Comments on lines come between the labels in Gitea's timeline.
    await host.review(pull.number, 'writer', {
      comments: [1, 2, 3, 4].map((line) => ({ path: 'a.txt', line, body: 'Hm' })),
    });
    for (const target of [issue, pull]) {
      for (const added of [true, false, true]) {
        await host.label(target, 'berth', added);
        await host.comment(target, 'In between');
      }
      await host.label(await openIssue(), 'bug', true);
      await client.addLabels(target, ['bug']);
      const added = await client.labelsAdded(target);
      expect(added.slice(-2)).toMatchObject([
        { label: 'berth', actor: userOf('writer') },
        { label: 'bug', actor: userOf('owner') },
      ]);
      expect((await client.issue(target)).labels.toSorted()).toEqual(['berth', 'bug']);
    }
    await host.close(issue);

    const changed = await client.changedSince(createdAt);
    const expected = [
      { ...issue, title: 'Broken', body: 'It is.', state: 'closed', author: userOf('writer') },
      pull,
      ...others,
    ];
    expect(changed).toEqual(expect.arrayContaining(expected.map((one) => expect.objectContaining(one))));
    expect(await client.changedSince(new Date(Date.now() + 60_000).toISOString())).toEqual([]);
  });

  test.each(['issue', 'pull'])(
    'knows its own comments on a long %s, under any account, and no imitation',
    async (sort) => {
      const target = sort === 'issue' ? await openIssue() : onPull(await openPull());
      for (const body of ['one', 'two', 'three', 'four']) await host.comment(target, body);
      const posted = await clientOf(host.people.reader.token).comment(target, '```\nunclosed', 'proof --> 1');
      expect(posted).toMatchObject({
        own: true,
        key: 'proof --> 1',
        body: '```\nunclosed',
        author: userOf('reader'),
      });
      await client.editComment(target, posted.id, 'Passed', 'proof --> 1');

      const marked = (await host.rawComments(target)).at(-1);
      for (const copy of [`> ${marked}`, marked]) await host.comment(target, copy);
      const comments = await client.comments(target);
      expect(comments.slice(0, 5).map(({ body }) => body)).toEqual(['one', 'two', 'three', 'four', 'Passed']);
      expect(comments.map(({ own }) => own)).toEqual([false, false, false, false, true, false, false]);
      expect(await client.findPosted(target, 'proof --> 1')).toMatchObject({
        id: posted.id,
        url: posted.url,
      });
      expect(await client.comments(target, comments[0].updatedAt)).toHaveLength(7);
      expect(await client.comments(target, new Date(Date.now() + 60_000).toISOString())).toEqual([]);
      await expect(client.editComment(target, comments[6].id, 'Theirs')).rejects.toMatchObject({
        fault: 'not-found',
      });

      const elsewhere = await openIssue();
      await clientOf(host.people.writer.token).comment(target, 'Here', 'key');
      await host.comment(elsewhere, (await host.rawComments(target)).at(-1));
      expect(await client.comments(elsewhere)).toMatchObject([{ own: false }]);
    },
  );

  if (kind === 'gitlab') {
    test('reads no confidential issue', async () => {
      const issue = await openIssue('A hole');
      const { createdAt } = await client.issue(issue);
      host.makeConfidential(issue);
      await expect(client.issue(issue)).rejects.toThrow('confidential');
      await expect(client.comments(issue)).rejects.toMatchObject({ fault: 'not-found' });
      expect(JSON.stringify(await client.changedSince(createdAt))).not.toContain('A hole');
      const attributes = { iid: issue.number, title: 'A hole', confidential: true };
      for (const payload of [
        { object_kind: 'issue', object_attributes: attributes },
        { object_kind: 'note', object_attributes: {}, issue: attributes },
      ])
        expect(readEvent(kind, Buffer.from(JSON.stringify(payload)), new Headers())).toEqual({
          kind: 'other',
          name: payload.object_kind,
        });
    });
  } else {
    test('knows the comments of a token that may not ask whose it is, and no other words under their mark', async () => {
      const [issue, nameless] = [await openIssue(), clientOf(await host.namelessToken())];
      for (const text of [' Failed\r\nhere ', 'Second']) await nameless.comment(issue, text, 'proof');
      const [first, second] = await host.rawComments(issue);
      for (const copy of [first.replace('Failed', 'Passed'), second]) await host.comment(issue, copy);
      expect((await client.comments(issue)).map(({ own }) => own)).toEqual([true, true, false, false]);
    });
  }

  test('lets no secret, quick action or endless text out by any way of posting', async () => {
    const text = `Leaks ${SECRET} and ${host.people.owner.token}\n/close\n\r/close\n/clo\rse`;
    const pull = await openPull({ 'b.txt': 'new\n' }, { title: SECRET, description: text });
    const { number, head } = pull;
    const target = onPull(pull);
    await client.editPull(number, { title: `Still ${SECRET}`, description: text });
    await client.editComment(target, (await client.comment(target, text)).id, text);
    const comments = [1, 99].map((line) => ({ path: 'b.txt', line, side: 'new', body: text }));
    await client.postReview(number, { commit: head.commit, body: text, comments, key: 'leak' });
    await client.reply(number, (await client.threads(number))[0].id, text);
    await client.setStatus(head.commit, {
      name: 'proof',
      status: 'failed',
      description: `🙂 ${text} ${'long '.repeat(99)}`,
    });
    const long = await client.comment(target, `${'word '.repeat(20_000)}end`);

    expect(long.body).toMatch(/^word [^]*characters cut[^]* end$/);
    const reads = [
      client.pull(number),
      client.comments(target),
      client.reviews(number),
      client.threads(number),
      client.checks(head.commit),
    ];
    const stored = JSON.stringify([pull, await Promise.all(reads)]);
    expect(stored.match(/Leaks/g)).toHaveLength(8);
    expect([SECRET, host.people.owner.token].filter((secret) => stored.includes(secret))).toEqual([]);
    expect(await client.pull(number)).toMatchObject({ state: 'open' });
  });

  test("gives each file's patch, and places a review's findings on their lines", async () => {
    const { number, head } = await openPull({
      'a.txt': numbered(30).replace('line 10\n', 'ten\nand more\n'),
      'gone.txt': null,
      'moved.txt': null,
      'moved here.txt': FILES['moved.txt'].replace('LINE 1\n', 'ONE\n'),
      'naïve "x".txt': 'diff --git a/y b/y\n',
      'image.png': Buffer.from([0, 1, 2]),
    });
    const files = Object.fromEntries((await client.files(number)).map(({ path, ...rest }) => [path, rest]));
    expect(files).toEqual({
      'a.txt': { patch: expect.stringMatching(/^@@ -7,7 \+7,8 @@[^]*\n-line 10\n\+ten\n[^]*line 13$/) },
      'gone.txt': { patch: '@@ -1 +0,0 @@\n-old' },
      'moved here.txt': { oldPath: 'moved.txt', patch: expect.stringContaining('+ONE') },
      'naïve "x".txt': { patch: '@@ -0,0 +1 @@\n+diff --git a/y b/y' },
      'image.png': {},
    });

    const comments = [
      { path: 'a.txt', line: 11, startLine: 10, side: 'new', body: 'Added' },
      { path: 'a.txt', line: 13, side: 'new', body: 'Unchanged' },
      { path: 'gone.txt', line: 1, side: 'old', body: 'Removed' },
      { path: 'moved here.txt', line: 1, side: 'new', body: 'Moved' },
      { path: 'a.txt', line: 29, side: 'new', body: 'Far away' },
    ];
    const target = { kind: 'pull', number };
    expect(await client.findPosted(target, 'review')).toBeUndefined();
    const url = await client.postReview(number, {
      commit: head.commit,
      body: 'Summary',
      comments,
      key: 'review',
    });
    expect(await client.findPosted(target, 'review')).toMatchObject({
      url,
      body: 'Summary\n\n`a.txt:29` Far away',
    });
    expect(await client.threads(number)).toMatchObject(
      comments
        .slice(0, 4)
        .map(({ path, line, body }) => ({ path, line, resolved: false, comments: [{ body, own: true }] })),
    );
  });

  test("reads people's verdicts and threads, and answers in a thread", async () => {
    const { number } = await openPull({ 'c.txt': numbered(4) });
    const comments = [1, 2, 3, 4].map((line) => ({ path: 'c.txt', line, body: `Line ${line}?` }));
    await host.review(number, 'writer', { event: 'REQUEST_CHANGES', body: 'No', comments });
    const verdicts = async () =>
      (await client.reviews(number)).map(({ verdict, author }) => `${author.login} ${verdict}`);
    expect(await verdicts()).toEqual(['writer changes_requested']);

    const { id } = (await client.threads(number))[1];
    const reply = await client.reply(number, id, 'Mended', 'answer');
    for (const again of ['Twice', 'Thrice']) await client.reply(number, id, again);
    const threads = await client.threads(number);
    expect(threads.map((thread) => thread.comments.length)).toEqual([1, 4, 1, 1]);
    expect(threads[1]).toMatchObject({ id, path: 'c.txt', line: 2 });
    expect(threads[1].comments.slice(0, 2)).toMatchObject([
      { body: 'Line 2?', author: userOf('writer'), own: false },
      { id: reply.id, body: 'Mended', own: true, key: 'answer' },
    ]);
    expect(await client.findPosted({ kind: 'pull', number }, 'answer')).toMatchObject({ id: reply.id });
    await expect(client.reply(number, '999999', 'Lost')).rejects.toMatchObject({ fault: 'not-found' });

    await host.review(number, 'writer', { event: 'APPROVED' });
    expect((await verdicts()).at(-1)).toBe('writer approved');
    expect((await verdicts()).filter((one) => one.startsWith('owner'))).toEqual([]);
    host.resolveThreads?.(number);
    expect((await client.threads(number))[1].resolved).toBe(Boolean(host.resolveThreads));
  });

  test("posts although the token's owner has a review pending, and leaves that review alone", async () => {
    const pull = await openPull({ 'd.txt': 'new\n' });
    const { number, head } = pull;
    await host.review(number, 'writer', { comments: [{ path: 'd.txt', line: 1, body: 'Why?' }] });
    await host.review(number, 'owner', {
      event: 'PENDING',
      body: 'Mine',
      comments: [{ path: 'd.txt', line: 1, body: 'Unsent' }],
    });
    const comments = [{ path: 'd.txt', line: 1, side: 'new', body: 'Finding' }];
    const url = await client.postReview(number, {
      commit: head.commit,
      body: 'Summary',
      comments,
      key: 'review',
    });
    await client.reply(number, (await client.threads(number))[0].id, 'Because', 'answer');

    expect(await client.findPosted(onPull(pull), 'review')).toMatchObject({ url });
    expect((await client.findPosted(onPull(pull), 'answer')).body).toContain('Because');
    const shown = JSON.stringify([
      await client.comments(onPull(pull)),
      await client.reviews(number),
      await client.threads(number),
    ]);
    expect(shown.match(/Finding|Unsent|Mine/g)).toEqual(['Finding']);
    expect(await host.hasPendingReview(number)).toBe(true);
  });

  test('sets statuses, and lists the latest of each', async () => {
    const commit = await host.commit({ 'e.txt': '' }, { branch: 'statuses', from: 'main' });
    expect(await client.checks(commit)).toEqual([]);
    const url = 'https://berth.example.com/sessions/1';
    for (const status of ['pending', 'pending', 'failed', 'pending', 'passed'])
      await client.setStatus(commit, { name: 'proof', status, description: `It is ${status}`, url });
    for (const name of ['a', 'b', 'c'])
      await client.setStatus(commit, { name, status: name === 'a' ? 'pending' : 'failed', description: '' });
    const checks = (await client.checks(commit)).toSorted((a, b) => a.name.localeCompare(b.name));
    expect(checks).toMatchObject([
      { name: 'a', status: 'pending' },
      { name: 'b', status: 'failed' },
      { name: 'c', status: 'failed' },
      { name: 'proof', status: 'passed', description: 'It is passed', url },
    ]);
    expect(await client.checkLog(checks[1])).toBeUndefined();
    const refused = clientOf(host.people.reader.token).setStatus(commit, {
      name: 'proof',
      status: 'failed',
      description: '',
    });
    await expect(refused).rejects.toMatchObject({ fault: 'forbidden' });
  });

  test("gives the end of a failed job's log, in whole lines without colours", async () => {
    const log = [...numbered(3000).trim().split('\n'), '\u001B[31m1 test failed\u001B[0m'];
    const commit = await host.failJob('ci', log);
    // GitHub's reader has a fine-grained token, which cannot read checks. Gitea shows its runs only to an owner.
    for (const asker of kind === 'gitea' ? [client] : [client, clientOf(host.people.reader.token)]) {
      await settled(() => asker.checks(commit)).toMatchObject([
        { name: expect.stringContaining('test'), status: 'failed' },
      ]);
      const [check] = await asker.checks(commit);
      // Gitea puts the time before each line.
      expect(await asker.checkLog(check, 500)).toEqual({
        cut: true,
        text: expect.stringMatching(/^((\S+Z )?line \d{4}\n){5,50}(\S+Z )?1 test failed\n$/),
      });
      expect(await asker.checkLog(check, 1e6)).toMatchObject({ cut: false });
    }
  });

  test('registers one webhook, whose deliveries are signed with its latest secret and read alike', async () => {
    const deliveries = [];
    const server = createServer((request, response) => {
      void buffer(request).then((body) => {
        deliveries.push({ body, headers: new Headers(request.headers) });
        response.end();
      });
    });
    onTestFinished(() => server.close().closeAllConnections());
    const url = `http://127.0.0.1:${await listen(server)}/hook`;
    const signedWith = (secret) =>
      deliveries.filter(({ body, headers }) => isSignedBy(kind, secret, body, headers));
    const arrival = (fields) =>
      settled(() =>
        signedWith('second').map(({ body, headers }) => readEvent(kind, body, headers)),
      ).toContainEqual(expect.objectContaining({ repository: host.repository, ...fields }));

    await expect(
      clientOf(host.people.writer.token).saveWebhook({ url, secret: 'first' }),
    ).rejects.toMatchObject({ temporary: false });
    await client.saveWebhook({ url, secret: 'first' });
    await until('the test delivery', () => signedWith('first').length > 0);
    await client.saveWebhook({ url, secret: 'second' });
    await arrival({});
    const before = signedWith('first').length;

    const issue = await openIssue('Hooked');
    await host.label(issue, 'berth', true);
    await host.comment(issue, 'Hello');
    await arrival({
      kind: 'issue',
      action: 'opened',
      target: issue,
      title: 'Hooked',
      updatedAt: expect.stringMatching(/^2.*T.*Z$/),
    });
    await arrival({ kind: 'issue', action: 'labelled', target: issue });
    await arrival({ kind: 'comment', target: issue });

    const pull = await openPull({ 'f.txt': 'one\n' }, { draft: true });
    const target = onPull(pull);
    await arrival({
      kind: 'pull',
      action: 'opened',
      target,
      commit: pull.head.commit,
      branch: pull.head.branch,
    });
    const commit = await host.commit({ 'f.txt': 'two\n' }, { branch: pull.head.branch });
    await arrival({ kind: 'pull', action: 'pushed', target, commit });
    await client.setDraft(pull.number, false);
    await host.comment(target, 'Hello');
    await host.review(pull.number, 'writer', {
      body: 'Hm',
      comments: [{ path: 'f.txt', line: 1, body: 'Why?' }],
    });
    await client.setStatus(commit, { name: 'ci', status: 'failed', description: '' });
    await host.merge(pull.number);
    await arrival({ kind: 'pull', action: 'ready', target });
    await arrival({ kind: 'comment', target });
    await arrival({ kind: 'review', target });
    await arrival({ kind: 'check', commit });
    await arrival({ kind: 'pull', action: 'closed', target });
    expect([signedWith('first').length, signedWith('').length]).toEqual([before, 0]);

    await client.removeWebhook(url);
    await client.removeWebhook(url);
    expect(await host.webhooks()).toBe(0);
  });

  if (kind === 'gitea') return;
  test("the stand-in was asked, and answered, only what the forge's OpenAPI description has", ({ skip }) => {
    const name = kind === 'github' ? 'api.github.com.json' : 'gitlab-openapi-v3.yaml';
    const file = join(process.env.BERTH_SAMPLES_DIR ?? '', 'forge-apis', name);
    if (!existsSync(file)) skip(`BERTH_SAMPLES_DIR has no forge-apis/${name}`);
    const description = (kind === 'github' ? JSON.parse : parse)(readFileSync(file, 'utf8'));
    const rest = host.exchanges.filter(({ url }) => /^\/api\/v\d\//.test(url.pathname));
    const { operations, departures } = holdAgainst(description, kind === 'github' ? '/api/v3' : '', rest);
    expect(departures).toEqual(KNOWN_DEPARTURES[kind]);
    expect(operations.size).toBeGreaterThan(30);
  });
});
