import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import sharp from 'sharp';
import { call, reply, say, think } from '@/e2e/model/scripted-model';
import { refusal } from '@/e2e/support/app';
import { addPerson } from '@/e2e/support/people';
import { playTurn } from '@/e2e/support/play-turn';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';
import { sharedPage } from '@/lib/protocol/shares';
import { openDatabase } from '@/server/db/database';
import { saveVariable } from '@/server/db/project-variables';
import { openVault } from '@/server/platform/vault';

const KEY = `ghp_${'aB3dE6gH9'.repeat(4)}`;

const { model, berth } = await sharedBerth();
let admin, nobody, project, owner, colleague;

beforeAll(async () => {
  [admin, nobody] = [berth.api, berth.as()];
  project = await admin.createProject({
    'a.txt': 'alpha\n',
    'old/.env': 'FIRST=read-with-read\n# a remark of ours\n',
  });
  owner = await addPerson(admin, { name: 'Owner', projectId: project });
  colleague = await addPerson(admin, { name: 'Colleague', projectId: project });
});

const bash = (command) => call('Bash', { command });
const body = async (answer) => {
  const response = await answer;
  expect(response.ok, await response.clone().text()).toBe(true);
  return response.json();
};
const ask = (id, wanted, api = owner.api) => api.request('POST', `/sessions/${id}/shares`, wanted);
const share = (id, wanted = {}) => body(ask(id, { audience: 'public', ...wanted }));
const put = (id, path, bytes) =>
  owner.api.request('PUT', `/sessions/${id}/file?path=${path}`, Buffer.from(bytes));
const search = (q, api = owner.api, more = {}) =>
  body(api.request('GET', `/search?${new URLSearchParams({ q, ...more })}`));

/** Its data and both exports. */
const answers = ({ token }, api = nobody) =>
  Promise.all(
    ['', '/export', '/export?format=jsonl'].map((end) => api.request('GET', `/shared/${token}${end}`)),
  );
const statuses = async (link, api?) => (await answers(link, api)).map(({ status }) => status).join();
const texts = async (link) => Promise.all((await answers(link)).map((answer) => answer.text()));

/** Leaves the session as version 0.1.0 would have, which lacked the table. */
function forget(table, sessionId) {
  const { $client } = openDatabase(berth.dataDir);
  $client.prepare(`delete from ${table} where session_id = ?`).run(sessionId);
  $client.close();
}

async function played(steps) {
  const id = await owner.api.createSession(project, { mode: 'sandbox' });
  await playTurn(model, owner.api, id, steps);
  return id;
}

test('no secret reaches the data or an export, wherever it stood and however it came there', async () => {
  const id = await owner.api.createSession(project, { mode: 'sandbox' });
  await put(id, '.env.local', 'QUIET=never-named-by-a-call\n');
  await put(
    id,
    'shot.png',
    await sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } })
      .png()
      .toBuffer(),
  );
  model.script('Subtask', [bash(`echo nested ${KEY}`), say(`Reported ${KEY}`)]);
  await playTurn(model, owner.api, id, [
    think(`Before its time: read-with-read, ${KEY}`)
      .call('TodoWrite', { todos: [{ content: `Rotate ${KEY}`, status: 'pending' }] })
      .call('Read', { file_path: 'old/.env' })
      .call('Read', { file_path: 'shot.png' })
      .call('Write', { file_path: 'b.js', content: `const key = '${KEY}';\n` })
      .call('Write', { file_path: 'new/.env', content: 'SECOND="written with write"\nPORT=3917\n' })
      .call('Edit', { file_path: 'old/.env', old_string: 'absent-old-text', new_string: 'unwritten-text' })
      .call('Unknown', { [KEY]: { deep: [KEY] } })
      .call('Agent', { description: `Check ${KEY}`, prompt: `Subtask ${KEY}` }),
    bash('echo THIRD=written-by-shell >> new/.env; rev old/.env').call('Bash', {
      command: 'cut -d= -f2 .e*l',
    }),
    bash('rm -r old new').say(
      `So: written with write, written-by-shell, ${berth.adminToken} <script>x</script>`,
    ),
  ]);
  await owner.api.request('PATCH', `/sessions/${id}`, { title: `About ${KEY}` });

  const link = await share(id);
  expect(link).toMatchObject({
    url: `${berth.url}/shared/${link.token}`,
    title: 'About [redacted]',
    warnings: [],
  });
  const planted = [
    KEY,
    'read-with-read',
    'a remark of ours',
    'daer-htiw-daer',
    'written with write',
    'PORT=3917',
    'absent-old-text',
    'unwritten-text',
    'written-by-shell',
    'never-named-by-a-call',
    berth.adminToken,
    'iVBOR',
  ];
  const plain = JSON.stringify(await owner.api.events(id));
  expect(planted.filter((secret) => !plain.includes(secret))).toEqual([]);
  const [data, markdown, jsonl] = await texts(link);
  for (const text of [data, markdown, jsonl]) {
    expect(planted.filter((secret) => text.includes(secret))).toEqual([]);
    for (const kept of [
      "+const key = '[redacted]';",
      '+PORT=[redacted]',
      'nested [redacted]',
      'Rotate',
      'An image is left out',
    ])
      expect(text).toContain(kept);
  }
  const { items, todos } = sharedPage.parse(JSON.parse(data));
  expect(
    jsonl
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([{ kind: 'transcript', title: 'About [redacted]', todos }, ...items]);
  expect(markdown).toMatch(/```markdown\nSo: .*<script>x<\/script>\n```/);
  expect(data).not.toMatch(/signature|"judged"|"system"|"seen"/);

  expect((await texts(await share(id, { images: true })))[0]).toContain('iVBOR');
  const exported = async (format) =>
    (await owner.api.request('GET', `/sessions/${id}/export?format=${format}`)).text();
  expect([await exported('markdown'), await exported('jsonl')]).toEqual([markdown, jsonl]);
});

test('an export is redacted, unless the owner or an admin asks on the record', async () => {
  const command = `echo ${KEY} 'password = "a.b$c&d"' STRIPE_KEY=letters curl -u ann:swordfish`;
  const id = await played([bash(command).call('Unknown', { passphrase: 'two words' })]);
  await owner.api.request('PATCH', `/sessions/${id}/access`, { openToProject: true });
  const exported = (api, query) => api.request('GET', `/sessions/${id}/export?${query}`);
  const planted = [KEY, 'a.b$c&d', 'letters', 'swordfish', 'two words'];
  const shown = async (answer) => {
    const text = await (await answer).text();
    expect(text).toContain('STRIPE_KEY=');
    return planted.filter((secret) => text.includes(secret));
  };
  for (const api of [owner.api, colleague.api])
    for (const format of ['markdown', 'jsonl'])
      expect(await shown(exported(api, `format=${format}`))).toEqual([]);

  expect(await refusal(exported(colleague.api, 'redact=false'))).toMatch(/^403 Only the session's owner/);
  expect(await shown(exported(owner.api, 'redact=false'))).toEqual(planted);
  expect(await shown(exported(admin, 'redact=false&format=jsonl'))).toEqual(planted);
  const { entries } = await body(admin.request('GET', `/audit?sessionId=${id}&text=unredacted`));
  expect(entries.map(({ person }) => person.name)).toEqual([expect.any(String), 'Owner']);
  const audit = await (await admin.request('GET', `/audit/export?sessionId=${id}`)).text();
  expect(audit).toContain('echo [redacted]');
  expect(audit).not.toContain(KEY);
});

test("an archived session's export still hides the values of its .env", async () => {
  const id = await played([bash('cut -d= -f2 old/.e*')]);
  expect((await owner.api.request('POST', `/sessions/${id}/archive`)).status).toBe(200);
  expect(JSON.stringify(await owner.api.events(id))).toContain('read-with-read');
  const text = await (await owner.api.request('GET', `/sessions/${id}/export`)).text();
  expect(text).toContain('[redacted]');
  expect(text).not.toMatch(/read-with-read|could not be searched/);
});

/** How each way out answers, for someone who manages the session. */
const waysOut = (id, api = owner.api) =>
  Promise.all(
    [
      ask(id, { audience: 'team' }, api),
      api.request('POST', `/sessions/${id}/shares/preview`, {}),
      api.request('GET', `/sessions/${id}/export`),
    ].map(async (answer) => ((await answer).ok ? 'out' : refusal(answer))),
  );
const refusedFor = (cause) => Array(3).fill(expect.stringMatching(cause));
const OUT = ['out', 'out', 'out'];

test.each([
  ['is too large', 'head -c 200000 /dev/zero >big.env', 'rm big.env', /^409 .*\.env files.* big\.env: /],
  ['is one of too many', 'touch {1..100}.env', 'for f in *.env; do mv $f $f.example; done', /more than 100/],
  [
    'is missed by a search that dies',
    `mkdir -p ~/.local/bin; printf '#!/bin/sh\\nkill -9 $$\\n' >~/.local/bin/find; chmod +x ~/.local/bin/find`,
    'rm ~/.local/bin/find',
    /did not finish/,
  ],
])('nothing leaves while a .env file %s', async (_, harm, remedy, cause) => {
  const id = await played([bash(harm)]);
  expect(await waysOut(id)).toEqual(refusedFor(cause));
  await playTurn(model, owner.api, id, [bash(remedy)]);
  expect(await waysOut(id)).toEqual(OUT);
});

test('a session whose .env files were not read as it was archived must be restored first', async () => {
  const [unreadable, unnoted] = [await played([bash('head -c 200000 /dev/zero >big.env')]), await played([])];
  for (const id of [unreadable, unnoted]) await body(owner.api.request('POST', `/sessions/${id}/archive`));
  forget('archive_notes', unnoted);
  for (const id of [unreadable, unnoted]) expect(await waysOut(id)).toEqual(refusedFor(/Restore it first/));
  await body(owner.api.request('POST', `/sessions/${unnoted}/restore`));
  expect(await waysOut(unnoted)).toEqual(OUT);
});

test("a fork needs its origin only if it was not told of that one's .env files", async () => {
  const id = await played([bash('cut -d= -f2 old/.e*; rm -r old')]);
  await playTurn(model, owner.api, id, []);
  const open = (openToProject) => owner.api.request('PATCH', `/sessions/${id}/access`, { openToProject });
  await open(true);
  const { checkpoints } = await body(owner.api.request('GET', `/sessions/${id}/checkpoints`));
  const checkpointId = checkpoints.at(-1).id;
  const fork = await body(colleague.api.request('POST', `/sessions/${id}/forks`, { checkpointId }));
  await open(false);
  expect(await waysOut(fork.id, colleague.api)).toEqual(OUT);

  forget('inherited_env_files', fork.id);
  expect(await waysOut(fork.id, colleague.api)).toEqual(refusedFor(/forked from.*closed to you/));
  await open(true);
  expect(await waysOut(fork.id, colleague.api)).toEqual(OUT);
  await owner.api.request('DELETE', `/sessions/${id}`);
  await playTurn(model, colleague.api, fork.id, [bash('echo after the fork')]);
  expect(JSON.stringify(await colleague.api.events(fork.id))).toContain('read-with-read');
  const link = await body(ask(fork.id, { audience: 'public' }, colleague.api));
  expect(link.warnings).toEqual([expect.stringContaining('has been deleted')]);
  const exported = await (await colleague.api.request('GET', `/sessions/${fork.id}/export`)).text();
  for (const text of [exported, ...(await texts(link))]) {
    expect(text).not.toContain('read-with-read');
    expect(text).toMatch(/before the fork is left out.*after the fork/s);
  }
  await colleague.api.request('DELETE', `/sessions/${fork.id}`);
});

test('a link expires after 30 days, unless it is asked not to', async () => {
  const id = await played([]);
  const { createdAt, expiresAt } = await share(id);
  expect((Date.parse(expiresAt) - Date.parse(createdAt)) / 86_400_000).toBeCloseTo(30);
  expect((await share(id, { expiresAt: null })).expiresAt).toBeNull();
});

test('the owner hides rows, the plan and text, and a share is what its preview was', async () => {
  const id = await owner.api.createSession(project, { mode: 'plan' });
  model.script(id, [
    say('An aside.').call('ExitPlanMode', { plan: `# Bill 山田\n\nUse ${KEY}` }),
    say('A tool for 山田.'),
    say('After the preview.'),
  ]);
  await owner.api.send(id, id);
  await owner.api.untilIdle(id);
  await body(owner.api.request('POST', `/sessions/${id}/plan/reviews`, { version: 1, decision: 'approve' }));
  await owner.api.untilIdle(id);
  const hideTexts = ['山田', 'tool', 'person'];
  const preview = await body(owner.api.request('POST', `/sessions/${id}/shares/preview`, { hideTexts }));
  expect(preview.plan).toEqual({ text: '# Bill [redacted]\n\nUse [redacted]', approved: true });
  await owner.api.send(id, 'More.');
  await owner.api.untilIdle(id);

  const { key } = preview.items.find(({ text }) => text === 'An aside.');
  const link = await share(id, { upTo: preview.upTo, hideTexts, hideItems: [key, 'plan', 'title'] });
  const shared = await nobody.json(sharedPage, 'GET', `/shared/${link.token}`);
  const gap = { kind: 'notice', key, level: 'info', text: 'Hidden from this share' };
  expect(shared.items).toEqual(preview.items.map((item) => (item.key === key ? gap : item)));
  expect(shared.items.at(-1).text).toBe('A [redacted] for [redacted].');
  expect([shared.title, shared.plan]).toEqual(['A session', undefined]);

  for (const [wanted, cause] of [
    [{ hideItems: ['999.0'] }, /^400 .*no row 999.0/],
    [{ hideTexts: [' a '] }, /^400 .*two characters/],
    [{ expiresAt: '2001-01-01T00:00:00Z' }, /^400 .*future/],
    [{ expiresAt: 'soon' }, /^400 .*expiresAt/],
  ] as const) {
    expect(await refusal(ask(id, { audience: 'team', ...wanted }))).toMatch(cause);
  }
});

test("a rewound turn is left out, and a project's secret is hidden though it was printed before it was one", async () => {
  const id = await played([bash('echo marmalade-skies')]);
  const todos = [{ content: 'A false start', status: 'completed' }];
  await playTurn(model, owner.api, id, [call('TodoWrite', { todos })]);
  expect((await texts(await share(id))).join()).toMatch(/marmalade-skies[^]*A false start/);

  const { checkpoints } = await body(owner.api.request('GET', `/sessions/${id}/checkpoints`));
  const rewind = { checkpointId: checkpoints.at(-1).id, scope: 'conversation' };
  await body(owner.api.request('POST', `/sessions/${id}/rewind`, rewind));
  const database = openDatabase(berth.dataDir);
  const value = openVault(berth.dataDir).seal('marmalade-skies');
  saveVariable(database, { projectId: project, name: 'WEATHER', secret: true, value });
  database.$client.close();
  for (const text of await texts(await share(id))) {
    expect(text).toContain('echo [redacted]');
    expect(text).not.toMatch(/marmalade|false start/);
  }
});

test('a link works for its audience until it expires, is forbidden or revoked, or its session goes', async () => {
  const id = await played([]);
  const [open, team] = [await share(id), await share(id, { audience: 'team' })];
  const brief = await share(id, { expiresAt: new Date(Date.now() + 2500).toISOString() });
  expect(await statuses(open)).toBe('200,200,200');
  expect(await statuses(team)).toBe('401,401,401');
  expect(await statuses(team, colleague.api)).toBe('200,200,200');
  for (const { headers } of await answers(open)) {
    expect(Object.fromEntries(headers)).toMatchObject({
      'x-robots-tag': expect.stringContaining('noindex'),
      'referrer-policy': 'no-referrer',
      'cache-control': 'no-store',
    });
  }
  await until('the link to expire', async () => (await statuses(brief)) === '404,404,404');

  const allow = (allowPublic) => body(admin.request('PUT', '/installation/shares', { allowPublic }));
  await allow(false);
  expect(await statuses(open, owner.api)).toBe('404,404,404');
  expect(await refusal(ask(id, { audience: 'public' }))).toMatch(/^403 An admin has forbidden/);
  const listed = await body(owner.api.request('GET', `/sessions/${id}/shares`));
  expect(listed.shares.map(({ state, url }) => [state, url])).toEqual([
    ['expired', brief.url],
    ['open', team.url],
    ['forbidden', open.url],
  ]);
  await allow(true);

  expect(await body(colleague.api.request('GET', '/shares'))).toEqual({ shares: [] });
  expect((await colleague.api.request('GET', '/shares?of=everyone')).status).toBe(403);
  expect((await colleague.api.request('DELETE', `/shares/${open.id}`)).status).toBe(404);
  expect(await statuses(open)).toBe('200,200,200');
  expect((await owner.api.request('DELETE', `/shares/${open.id}`)).status).toBe(204);
  expect(await statuses(open)).toBe('404,404,404');
  await owner.api.request('DELETE', `/sessions/${id}`);
  expect(await statuses(team, colleague.api)).toBe('404,404,404');

  const { entries } = await body(admin.request('GET', '/audit?category=share&limit=4'));
  expect(entries.map(({ action }) => action)).toEqual([
    'share.revoked',
    'public_links.allowed',
    'public_links.forbidden',
    'share.created',
  ]);
  expect(JSON.stringify(entries)).not.toContain(open.token);
});

test('a long transcript comes in pages, and so do the results of a search', async () => {
  const notes = Array.from({ length: 600 }, (_, index) => `Note ${index}`);
  const looks = Array.from({ length: 60 }).reduce(
    (calls) => calls.call('Read', { file_path: 'a.txt' }),
    reply(),
  );
  const id = await played([notes.reduce((all, note) => all.say(note), looks), call('LS', { path: '.' })]);
  const link = await share(id);
  const pages = await Promise.all(
    [1, 2].map((page) => body(nobody.request('GET', `/shared/${link.token}?page=${page}`))),
  );
  const said = pages.flatMap(({ items }) =>
    items.filter(({ kind }) => kind === 'text').map(({ text }) => text),
  );
  expect([pages[0].pages, ...said]).toEqual([2, ...notes, 'Done.']);
  expect((await texts(link))[1]).toContain('Note 599');

  const first = await search('alpha');
  const second = await search('alpha', owner.api, { before: first.next });
  expect(new Set([...first.hits, ...second.hits].map(({ seq }) => seq)).size).toBe(60);
});

test('search finds words of any script in the transcripts that one may see, also after a crash', async () => {
  const id = await played([
    say('修复了数据库连接。ログインできません。Crème BRÛLÉE in user_table').call('Bash', {
      command: 'echo zebra$((6*7))',
    }),
  ]);
  const found = async (q, api?) => (await search(q, api)).hits.map(({ from }) => from);
  for (const q of [
    '库',
    '连接',
    '数据库',
    'ログイン',
    'ﾛｸﾞ',
    'creme brulee',
    'user_tab',
    '"连接" (crème*) -user:',
  ]) {
    expect(await found(q), q).toEqual(['Agent']);
  }
  for (const q of ['接连', 'crème OR nowhere', 'NEAR(a b)', '"', '*', '\0', "'; drop table words"]) {
    expect(await found(q), q).toEqual([]);
  }
  const [hit] = (await search('zebra42')).hits;
  expect(hit).toMatchObject({ session: { id }, from: 'Bash', excerpt: [{ text: 'zebra42', matches: true }] });
  expect((await owner.api.events(id, hit.seq - 1))[0].type).toBe('tool.finished');
  expect(await found('zebra42', colleague.api)).toEqual([]);
  await owner.api.request('PATCH', `/sessions/${id}/access`, { openToProject: true });
  expect(await found('zebra42', colleague.api)).toEqual(['Bash']);

  await playTurn(model, owner.api, id, [say('quokka').call('LS', { path: '.' })]);
  await berth.kill();
  await berth.restart();
  expect([await found('quokka'), await found('zebra42')]).toEqual([['Agent'], ['Bash']]);
  await berth.kill();
  rmSync(join(berth.dataDir, 'search.db-wal'));
  writeFileSync(join(berth.dataDir, 'search.db'), 'no database');
  await berth.restart();
  await until('the index to be made anew', async () => (await found('quokka')).length === 1);
  await owner.api.request('DELETE', `/sessions/${id}`);
  expect(await found('quokka', admin)).toEqual([]);
});
