import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { call, httpError, newGate, say, startScriptedModel, think, wait } from '@/e2e/model/scripted-model';
import { refusal } from '@/e2e/support/app';
import { startBerth } from '@/e2e/support/berth';
import { ableModel } from '@/e2e/support/able-model';
import { freePort } from '@/e2e/support/listen';
import { totalTokens } from '@/lib/protocol/content';
import { modelEndpoint, modelEndpointList, sessionModel, trialResults } from '@/lib/protocol/models';
import { addDays, budget, dayOf, spendingReport } from '@/lib/protocol/spending';

const SECOND_KEY = 'the-key-of-the-second';
const UNPRICED = 'claude-sonnet-4-9';
const [first, second] = await Promise.all([startScriptedModel(), startScriptedModel({ apiKey: SECOND_KEY })]);
let berth;
let api;
let count = 0;

beforeAll(async () => {
  for (const server of [first, second]) server.otherwise(say('Done.'));
  berth = await startBerth({ model: first });
  api = berth.api;
});
afterEach(() => [first, second].forEach((server) => server.assertClean()));
afterAll(() => Promise.all([berth?.dispose(), first.close(), second.close()]));

async function put(path, body, caller = api) {
  expect((await caller.request('PUT', path, body)).ok).toBe(true);
}

const addEndpoint = (settings = {}) =>
  api.json(modelEndpoint, 'POST', '/model-endpoints', {
    name: `Second ${++count}`,
    baseUrl: second.url,
    apiKey: SECOND_KEY,
    model: 'claude-opus-5-6',
    smallModel: UNPRICED,
    ...settings,
  });

/** A developer in a project of their own, so that no other test's spending counts. */
async function developer() {
  const [user, projectId] = await Promise.all([api.createUser(), api.createProject()]);
  await put(`/projects/${projectId}/members/${user.id}`, { role: 'developer' });
  return { ...user, projectId, start: (model?) => user.api.createSession(projectId, { model }) };
}

async function endOfTurn(session) {
  await api.untilIdle(session);
  const { outcome, error } = (await api.events(session)).findLast(({ type }) => type === 'turn.ended');
  return error ? `${error.code}: ${error.message}` : outcome;
}

/** Messages name their session, which makes its id the marker of a script. */
async function turn(session) {
  await api.send(session, session);
  return endOfTurn(session);
}

const modelsAsked = (server, session) => server.requestsFor(session).map(({ body }) => body.model);
const aCall = () => call('TodoWrite', { todos: [] });

function rows(query, ...values) {
  const database = new Sqlite(join(berth.dataDir, 'berth.db'), { readonly: true });
  onTestFinished(() => void database.close());
  return database.prepare(query).all(...values);
}

describe('endpoints', () => {
  test('a session moves between endpoints and models, and keeps its choice over a restart', async () => {
    const [endpoint, dev] = await Promise.all([addEndpoint({ contextTokens: 50_000 }), developer()]);
    const session = await dev.start();
    first.script(session, [think('Hm.').say('One.')]);
    await turn(session);
    await put(`/sessions/${session}/model`, { endpointId: endpoint.id }, dev.api);
    await turn(session);
    await put(`/sessions/${session}/model`, { size: 'small' }, dev.api);
    await berth.restart();

    expect(await turn(session)).toBe('finished');
    expect(modelsAsked(first, session)).toEqual(['claude-sonnet-5-6']);
    expect(modelsAsked(second, session)).toEqual(['claude-opus-5-6', UNPRICED]);
    expect((await api.events(session)).filter(({ type }) => type === 'model.chosen')).toMatchObject([
      { endpointId: endpoint.id, size: 'main', userId: dev.id },
      { endpointId: endpoint.id, size: 'small', userId: dev.id },
    ]);
    expect(await api.json(sessionModel, 'GET', `/sessions/${session}/model`)).toMatchObject({
      name: UNPRICED,
      contextTokens: 50_000,
    });
  });

  test("a new default takes new sessions only, and the environment's small model can be chosen", async () => {
    const [endpoint, dev] = await Promise.all([addEndpoint(), developer()]);
    const older = await dev.start({ size: 'small' });
    await api.request('POST', `/model-endpoints/${endpoint.id}/make-default`);
    onTestFinished(() => api.request('POST', '/model-endpoints/built-in/make-default'));
    const newer = await dev.start();
    await Promise.all([turn(older), turn(newer)]);

    expect(modelsAsked(first, older)).toEqual(['claude-haiku-5-5']);
    expect(modelsAsked(second, newer)).toEqual(['claude-opus-5-6']);
    expect(await refusal(api.request('DELETE', `/model-endpoints/${endpoint.id}`))).toMatch(
      /^409 .* is the default/,
    );
  });

  test('a key is in no answer or audit entry, and is dropped when the base URL changes', async () => {
    const { id, key } = await addEndpoint();
    expect(key).toBe('stored');
    expect(await (await api.request('GET', '/model-endpoints')).text()).not.toContain(SECOND_KEY);
    const moved = await api.json(modelEndpoint, 'PATCH', `/model-endpoints/${id}`, { baseUrl: first.url });
    expect(moved.key).toBe('none');
    await api.request('DELETE', `/model-endpoints/${id}`);

    const audit = rows('select * from audit_log where details like ? order by id', `%${id}%`);
    expect(audit.map(({ action }) => action)).toEqual([
      'endpoint.added',
      'endpoint.changed',
      'endpoint.deleted',
    ]);
    expect(JSON.stringify(audit)).not.toContain(SECOND_KEY);
  });

  test.each([
    [{ name: 'TAKEN' }, '409 There is already an endpoint named TAKEN'],
    [{ baseUrl: 'ftp://127.0.0.1' }, 'baseUrl'],
    [{ prices: [{ model: 'a', input: -1, output: 1 }] }, 'input'],
    [{ prices: [1, 2].map((input) => ({ model: 'a', input, output: 1 })) }, 'has two prices'],
    [{ small_model: 'a' }, 'small_model'],
  ])('%j is refused by name', async (changes, message) => {
    await api.request('PATCH', '/model-endpoints/built-in', { name: 'Taken' });
    const body = { name: 'Free', baseUrl: second.url, model: 'a', ...changes };
    expect(await refusal(api.request('POST', '/model-endpoints', body))).toContain(message);
  });

  test('a test asks both models and names what is wrong, without saving or moving the key', async () => {
    const { id } = await addEndpoint();
    const problems = async (changes) => {
      const { results } = await api.json(trialResults, 'POST', '/model-endpoints/test', { id, ...changes });
      return results.map(({ problem }) => problem);
    };
    second.script('Call the Read tool', [...Array(6).fill(ableModel), httpError(404)]);
    expect(await problems({})).toEqual([undefined, undefined]);
    expect(await problems({})).toEqual([
      undefined,
      expect.stringContaining(`does not serve the model "${UNPRICED}"`),
    ]);
    expect((await problems({ apiKey: 'a-wrong-key' }))[0]).toContain('rejected the API key');
    expect((await problems({ baseUrl: first.url }))[0]).toContain('needs an API key');
    expect((await problems({ baseUrl: `http://127.0.0.1:${await freePort()}` }))[0]).toContain('was refused');
    for (const server of [first, second]) server.takeRejections();

    const { endpoints } = await api.json(modelEndpointList, 'GET', '/model-endpoints');
    expect(endpoints.find((each) => each.id === id)).toMatchObject({ baseUrl: second.url, key: 'stored' });
  });

  test('an endpoint that is forbidden in mid-turn gets no further request, not even a retry', async () => {
    const [endpoint, dev] = await Promise.all([addEndpoint(), developer()]);
    const session = await dev.start();
    const gate = newGate();
    first.script(session, [
      () => gate.pass().then(() => httpError(529, { headers: { 'retry-after': '0' } })),
    ]);
    await api.send(session, session);
    await gate.reached;
    const only = { allowed: [endpoint.id] };
    expect((await dev.api.request('PUT', `/projects/${dev.projectId}/models`, only)).status).toBe(403);
    await put(`/projects/${dev.projectId}/models`, only);
    gate.open();

    expect(await endOfTurn(session)).toMatch(/^endpoint_forbidden: .*Choose another model/);
    expect([modelsAsked(first, session).length, modelsAsked(second, session).length]).toEqual([1, 0]);
    const model = { endpointId: 'built-in' };
    expect(await refusal(api.request('POST', '/sessions', { projectId: dev.projectId, model }))).toMatch(
      /^403 /,
    );
    expect((await api.session(await dev.start())).model.endpointId).toBe(endpoint.id);
    await put(`/sessions/${session}/model`, { endpointId: endpoint.id });
    expect(await refusal(api.request('PUT', `/sessions/${session}/model`, model))).toContain(
      'does not allow',
    );
    expect(await turn(session)).toBe('finished');
  });

  test("deleting a project's only endpoint neither lifts its restriction nor moves its sessions", async () => {
    const [endpoint, dev] = await Promise.all([addEndpoint(), developer()]);
    await put(`/projects/${dev.projectId}/models`, { allowed: [endpoint.id] });
    const session = await dev.start();
    const gate = newGate();
    second.script(session, [wait(gate).call('TodoWrite', { todos: [] })]);
    await api.send(session, session);
    await gate.reached;
    await api.request('DELETE', `/model-endpoints/${endpoint.id}`);
    gate.open();

    expect(await endOfTurn(session)).toMatch(/^endpoint_deleted: /);
    const later = await dev.start();
    expect(await turn(later)).toMatch(/^endpoint_deleted: /);
    expect([...modelsAsked(first, session), ...modelsAsked(first, later)]).toEqual([]);
  });
});

describe('caps', () => {
  test("a session's cap ends the turn before the next call, and a raised cap lets it carry on", async () => {
    const dev = await developer();
    await put('/caps', { sessionUsd: 0.0001 });
    onTestFinished(() => put('/caps', {}));
    const session = await dev.start();
    first.script(session, [aCall()]);

    expect(await turn(session)).toMatch(/^session_cap: .*cap of \$0\.0001\. An admin can raise it/);
    expect(modelsAsked(first, session)).toHaveLength(1);
    expect(await turn(await dev.start())).toBe('finished');
    expect((await dev.api.request('PUT', `/users/${dev.id}/caps`, { sessionUsd: 5 })).status).toBe(403);
    await put(`/users/${dev.id}/caps`, { sessionUsd: 5 });
    expect(await turn(session)).toBe('finished');
    expect((await dev.api.json(budget, 'GET', `/sessions/${session}/budget`)).meters).toEqual([
      { scope: 'session', unit: 'usd', cap: 5, used: (await api.session(session)).usage.costUsd },
    ]);
    expect(rows("select subject from audit_log where action = 'caps.changed'")).toEqual([
      { subject: 'Default caps' },
      { subject: 'Test member' },
    ]);
  });

  test("an admin raises one session's cap or its owner's month, and no other", async () => {
    const dev = await developer();
    await put(`/users/${dev.id}/caps`, { sessionUsd: 0, monthUsd: 0 });
    const [session, other] = [await dev.start(), await dev.start()];
    const path = `/sessions/${session}/budget`;
    expect(await refusal(api.request('PUT', path, { scope: 'month', unit: 'usd', cap: -1 }))).toMatch(
      /^400 /,
    );

    await put(path, { scope: 'month', unit: 'usd', cap: null });
    expect(await turn(session)).toMatch(/^session_cap: /);
    await put(path, { scope: 'session', unit: 'usd', cap: 5 });
    expect(await turn(session)).toBe('finished');
    expect(await turn(other)).toMatch(/^session_cap: /);
  });

  test('a summary counts against the cap, and is not asked for once that is reached', async () => {
    const dev = await developer();
    const session = await dev.start();
    const summary = newGate();
    first.script(session, [call('Compact', {}), wait(summary).say(`A summary of ${session}.`)]);
    await api.send(session, session);
    await expect.poll(() => modelsAsked(first, session), { timeout: 20_000 }).toHaveLength(2);
    // Only the summary's own cost takes the session over this.
    await put(`/users/${dev.id}/caps`, { sessionUsd: (await api.session(session)).usage.costUsd + 1e-6 });
    summary.open();
    expect(await endOfTurn(session)).toMatch(/^session_cap: /);
    expect(modelsAsked(first, session)).toHaveLength(2);

    const capped = await dev.start();
    await put(`/users/${dev.id}/caps`, { sessionUsd: 0.0001 });
    first.script(capped, [call('Compact', {})]);
    expect(await turn(capped)).toMatch(/^session_cap: /);
    expect(modelsAsked(first, capped)).toHaveLength(1);
  });

  test("a monthly cap counts all of a person's sessions, also deleted ones, and nobody else's", async () => {
    const [dev, other] = await Promise.all([developer(), developer()]);
    await put('/caps', { monthUsd: 0.0001 });
    onTestFinished(() => put('/caps', {}));
    const spent = await dev.start();
    await turn(spent);
    await api.request('DELETE', `/sessions/${spent}`);

    const session = await dev.start();
    expect(await turn(session)).toMatch(/^monthly_cap: /);
    expect(modelsAsked(first, session)).toEqual([]);
    expect(await turn(await other.start())).toBe('finished');
    await put(`/users/${dev.id}/caps`, { monthUsd: null });
    expect(await turn(session)).toBe('finished');
  });

  test('a model with no price has an unknown cost, and a cap in dollars caps its tokens', async () => {
    const [endpoint, dev] = await Promise.all([addEndpoint(), developer()]);
    await put(`/users/${dev.id}/caps`, { sessionUsd: 0.0001 });
    const session = await dev.start({ endpointId: endpoint.id, size: 'small' });
    await turn(session);

    expect(await turn(session)).toContain('cap of 100 tokens for models with no price');
    const { total } = await dev.api.json(spendingReport, 'GET', `/users/${dev.id}/spending`);
    expect(total).toMatchObject({
      costUsd: null,
      unpricedTokens: totalTokens((await api.session(session)).usage),
    });
    await put(`/users/${dev.id}/caps`, { sessionUsd: 0.0001, sessionTokens: 1_000_000 });
    expect(await turn(session)).toBe('finished');
  });
});

describe('spending', () => {
  test("the report adds up the calls by person, project and model, at the admin's prices", async () => {
    const prices = [{ model: 'claude-opus-5-6', input: 1, output: 2, cacheRead: 3, cacheWrite: 4 }];
    const [endpoint, dev] = await Promise.all([addEndpoint({ prices }), developer()]);
    const session = await dev.start({ endpointId: endpoint.id });
    second.script(session, [aCall()]);
    await turn(session);
    const { costUsd, ...tokens } = (await api.session(session)).usage;
    await put(`/sessions/${session}/model`, { size: 'small' });
    await turn(session);

    expect(Math.min(tokens.cacheReadTokens, tokens.cacheWriteTokens)).toBeGreaterThan(0);
    const weighed =
      tokens.inputTokens + 2 * tokens.outputTokens + 3 * tokens.cacheReadTokens + 4 * tokens.cacheWriteTokens;
    expect(costUsd).toBeCloseTo(weighed / 1e6, 9);
    const from = addDays(dayOf(new Date()), -1);
    const report = await api.json(spendingReport, 'GET', `/spending?from=${from}`);
    const cost = expect.closeTo(costUsd, 9);
    expect(report.models.filter(({ endpointId }) => endpointId === endpoint.id)).toMatchObject([
      { name: `claude-opus-5-6 at ${endpoint.name}`, calls: 2, ...tokens, costUsd: cost, unpricedTokens: 0 },
      { model: UNPRICED, calls: 1, costUsd: null },
    ]);
    expect(report.users.find(({ id }) => id === dev.id)).toMatchObject({ calls: 3, costUsd: cost });
    expect(report.projects.find(({ id }) => id === dev.projectId)).toMatchObject({ calls: 3, costUsd: cost });
    expect(rows('select count(*) as calls from model_calls')).toEqual([{ calls: report.total.calls }]);
    const own = await dev.api.json(spendingReport, 'GET', `/users/${dev.id}/spending?from=${from}`);
    expect(own.total.calls).toBe(3);
  });

  test('a period without calls costs nothing, and a bad period is refused', async () => {
    const { total, from } = await api.json(spendingReport, 'GET', '/spending?to=2020-02-10');
    expect([from, total.calls, total.costUsd]).toEqual(['2020-02-01', 0, 0]);
    const refused = (query) => refusal(api.request('GET', `/spending?${query}`));
    expect(await refused('from=2020-02-02&to=2020-02-01')).toBe('400 The period ends before it begins.');
    expect(await refused('from=2000-01-01')).toContain('two years');
    expect(await refused('from=2021-02-30')).toMatch(/^400 .*from/s);
  });
});
