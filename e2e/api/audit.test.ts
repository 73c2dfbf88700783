import { beforeAll, describe, expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { refusal } from '@/e2e/support/app';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { auditPage, explainedAuditEntry } from '@/lib/protocol/audit';
import { replayResult } from '@/lib/protocol/replay';

const { model, berth, api } = await sharedBerth();
let projectId;
let maintainer;
let developer;
/** The maintainer's session, and the developer's private one. */
let own;
let unseen;

const run = (command) => call('Bash', { command });
const search = async (filter) =>
  (await api.json(auditPage, 'GET', `/audit?${new URLSearchParams(filter)}`)).entries;
const subjects = async (filter) =>
  (await search({ category: 'decision', ...filter })).map(({ subject }) => subject);
const originOf = async ({ id }) =>
  (await api.json(explainedAuditEntry, 'GET', `/audit/entries/${id}`)).origin;
const replayAs = (caller, rules) =>
  caller.json(replayResult, 'POST', `/projects/${projectId}/rules/replay`, { rules });

async function play(caller, marker, steps, options, answers = []) {
  model.script(marker, [...steps, say('Done.')]);
  const id = await caller.createSession(projectId, options);
  await caller.send(id, marker);
  for (const answer of answers) {
    await caller.request('POST', `/approvals/${(await caller.untilIdle(id)).pending[0].id}`, answer);
  }
  expect((await caller.untilIdle(id)).status).toBe('idle');
  return id;
}

beforeAll(async () => {
  projectId = await api.createProject({ 'a.txt': 'alpha\n' }, 'shop');
  [maintainer, developer] = [await api.createUser(), await api.createUser()];
  await api.request('PUT', `/projects/${projectId}/members/${maintainer.id}`, { role: 'maintainer' });
  await api.request('PUT', `/projects/${projectId}/members/${developer.id}`, { role: 'developer' });
  own = await play(
    maintainer.api,
    'first job',
    [run('touch one'), run('touch two'), run('=1+1; rm é_100%'), call('Read', { file_path: 'a.txt' })],
    { mode: 'default' },
    [
      { decision: 'allow', scope: 'project', rules: ['Bash(touch:*)'] },
      { decision: 'deny', reason: 'Not that, "please".' },
    ],
  );
  unseen = await play(developer.api, 'private job', [run('touch private'), run('mkdir private-folder')]);
});

describe('the audit log', () => {
  test('says who or what decided each call, and points at its event', async () => {
    const entries = await search({ sessionId: own, category: 'decision' });
    expect(entries).toMatchObject([
      { action: 'call.allowed', subject: 'a.txt', details: { tool: 'Read', by: 'mode', mode: 'default' } },
      { action: 'call.denied', person: { id: maintainer.id }, details: { reason: 'Not that, "please".' } },
      { subject: 'touch two', rule: 'Bash(touch:*)', layer: 'project', projectName: 'shop' },
      { subject: 'touch one', outcome: 'allow', person: { id: maintainer.id } },
    ]);
    const [event] = await api.events(own, entries[2].seq - 1);
    expect(event).toMatchObject({ type: 'tool.started', judged: { input: { command: 'touch two' } } });
  });

  test('leads from a call that a rule allowed to the person who added the rule', async () => {
    const [entry] = await search({ text: 'touch private', category: 'decision' });
    expect(entry.ownerId).toBe(developer.id);
    expect(await originOf(entry)).toMatchObject({ category: 'rules', person: { id: maintainer.id } });
  });

  test('narrows by each filter, and takes wildcards in a search as text', async () => {
    expect(await subjects({ outcome: 'deny' })).toEqual(['=1+1; rm é_100%']);
    expect(await subjects({ personId: maintainer.id, outcome: 'allow' })).toEqual(['touch one']);
    expect(await subjects({ rule: 'touch', layer: 'project' })).toEqual(['touch private', 'touch two']);
    expect(await subjects({ layer: 'session' })).toEqual([]);
    expect(await subjects({ projectId: 'another' })).toEqual([]);
    expect(await subjects({ text: '%' })).toHaveLength(1);
    expect(await subjects({ text: 'touch_one' })).toEqual([]);
    const [{ at }] = await search({ text: 'touch two' });
    expect(await subjects({ from: at, to: at })).toEqual(['touch two']);
    expect(await subjects({ from: at.slice(0, 10), to: at.slice(0, 10) })).toContain('touch two');
    expect(await refusal(api.request('GET', '/audit?from=yesterday'))).toMatch(/^400 from: Write a date/);
  });

  test('exports the filter as CSV without formulas, and as JSONL unchanged', async () => {
    const csv = await api.request('GET', '/audit/export?outcome=deny');
    expect(csv.headers.get('content-disposition')).toMatch(/^attachment; filename=".+\.csv"$/);
    const [header, row, end] = Buffer.from(await csv.arrayBuffer())
      .toString()
      .split('\r\n');
    expect(header).toMatch(/^\uFEFF"id","at","category"/);
    expect(row).toContain(`"deny","'=1+1; rm é_100%","Test member"`);
    expect(end).toBe('');
    const byRule = await (await api.request('GET', '/audit/export?text=touch+private')).text();
    expect(byRule).toContain(`"Test member","added the rule","${maintainer.id}"`);

    const jsonl = await (await api.request('GET', `/audit/export?format=jsonl&sessionId=${own}`)).text();
    expect(
      jsonl
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual(await search({ sessionId: own }));
  });
});

describe('a replay', () => {
  test('groups what would change under the mode that each call ran in, and saves nothing', async () => {
    const rules = { ask: ['Read(a.txt)'], maintainerOnly: ['Read(a.txt)'], deny: ['Bash(mkdir:*)'] };
    const { judged, changes } = await replayAs(api, rules);
    expect(judged).toBe(6);
    // `touch private` ran in the sandbox mode, which needs no allow rule.
    expect(changes.toSorted((a, b) => a.to.localeCompare(b.to))).toMatchObject([
      {
        from: 'allow',
        to: 'ask',
        count: 2,
        rules: [{ rule: 'Bash(touch:*)', count: 2 }],
        calls: [{ subject: 'touch two' }, { subject: 'touch one' }],
      },
      { from: 'allow', to: 'askMaintainer', calls: [{ tool: 'Read', sessionId: own }] },
      { from: 'allow', to: 'deny', calls: [{ sessionId: unseen, rule: 'Bash(mkdir:*)' }] },
    ]);
    expect((await replayAs(api, { allow: ['Bash(touch:*)'] })).changes).toEqual([]);
  });

  test("of the organisation's rules keeps each project's own", async () => {
    const { changes } = await api.json(replayResult, 'POST', '/organisation/rules/replay', {
      rules: { deny: ['Bash(rm:*)'] },
    });
    expect(changes).toMatchObject([{ from: 'ask', to: 'deny', count: 1 }]);
    const [{ sessionId, seq }] = changes[0].calls;
    expect((await api.events(sessionId, seq - 1))[0].type).toBe('tool.refused');
  });

  test('only counts the calls of sessions that a maintainer may not see', async () => {
    const result = await replayAs(maintainer.api, { deny: ['Bash(touch:*)'] });
    expect(result.changes).toMatchObject([{ count: 3, hidden: 1, rules: [{ count: 2 }] }]);
    expect(JSON.stringify(result)).not.toMatch(new RegExp(`private|${unseen}`));
  });

  test('refuses a rule that cannot be parsed, and people who may not change the rules', async () => {
    const ask = (caller, path, rules = {}) => refusal(caller.request('POST', path, { rules }));
    expect(await ask(api, '/organisation/rules/replay', { deny: ['Bash(rm'] })).toMatch(/^400 .*"Bash\(rm"/);
    expect(await ask(maintainer.api, '/organisation/rules/replay')).toMatch(/^403/);
    expect(await ask(developer.api, `/projects/${projectId}/rules/replay`)).toMatch(/^403/);
  });

  test('is refused while too many wait, and callers who leave give up their places', async () => {
    const leaving = new AbortController();
    const crowd = Array.from({ length: 30 }, () =>
      fetch(`${berth.url}/api/v1/organisation/rules/replay`, {
        method: 'POST',
        headers: { authorization: `Bearer ${berth.adminToken}` },
        body: '{"rules": {}}',
        signal: leaving.signal,
      }).then(({ status }) => (status === 429 ? status : Promise.reject(new Error('It was served.')))),
    );
    expect(await Promise.any(crowd)).toBe(429);
    leaving.abort();
    await expect.poll(() => replayAs(api, {}), { timeout: 20_000 }).toMatchObject({ judged: 6 });
  });
});

test('a change of mode names its person, explains later calls, and outlives its session', async () => {
  await api.request('PUT', `/sessions/${unseen}/mode`, { mode: 'acceptEdits' });
  model.script('private job', [call('Write', { file_path: 'b.txt', content: 'beta' }), say('Done.')]);
  await developer.api.send(unseen, 'Go on.');
  await api.untilIdle(unseen);
  await api.request('DELETE', `/sessions/${unseen}`);

  const [entry] = await search({ sessionId: unseen, text: 'b.txt' });
  expect(entry.sessionTitle).toBeUndefined();
  const admin = await (await api.request('GET', '/me')).json();
  expect(await originOf(entry)).toMatchObject({
    action: 'mode.changed',
    subject: 'acceptEdits',
    person: { id: admin.id },
    details: { before: 'sandbox' },
  });
});

test('a call that the mode let through is not blamed on a rule for one of its parts', async () => {
  const sessionId = await play(developer.api, 'mixed job', [run('touch mixed && rm mixed')]);
  const [entry] = await search({ sessionId });
  expect(entry.rule).toBeUndefined();
  expect(entry.details).toMatchObject({ by: 'mode', otherRules: ['Bash(touch:*) in the project layer'] });
});

test('the log tells who chose the mode after a plan from who approved the plan', async () => {
  model.script('planned job', [call('ExitPlanMode', { plan: 'Do it.' }), run('ls'), say('Done.')]);
  const sessionId = await developer.api.createSession(projectId, { mode: 'plan' });
  await developer.api.send(sessionId, 'planned job');
  await api.untilIdle(sessionId);
  const plan = `/sessions/${sessionId}/plan`;
  await developer.api.request('PUT', `${plan}/next-mode`, { mode: 'dontAsk' });
  await maintainer.api.request('POST', `${plan}/reviews`, { version: 2, decision: 'approve' });
  await api.untilIdle(sessionId);

  const entries = await search({ sessionId, category: 'decision' });
  const chosen = { person: { id: developer.id }, act: 'chose the mode' };
  expect(entries).toMatchObject([
    { subject: 'ls', responsible: chosen },
    { subject: 'ExitPlanMode', details: { mode: 'plan' }, responsible: { act: 'started the session' } },
    { action: 'mode.changed', person: { id: developer.id }, responsible: chosen },
    { action: 'mode.planned', person: { id: developer.id } },
  ]);
  expect(await originOf(entries[0])).toMatchObject({ action: 'mode.planned' });
  expect(await originOf(entries[1])).toBeUndefined();
});
