import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { call, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { newBerth, runBerth } from '@/e2e/support/berth-command';
import { rewindable } from '@/e2e/support/checkpoints';
import { scriptTeam, senderOf } from '@/e2e/support/team';
import { until } from '@/e2e/support/until';
import { eventPayload } from '@/lib/protocol/events';
import { EMPTY_TRANSCRIPT, foldEvents } from '@/lib/transcript/transcript';
import { packageFile } from '@/server/platform/package-files';
import { brokenPromises, unannounced, upgradeStepsSince } from './api-promises';
import { historyOf, releases } from './releases';

const RELEASES = releases();

test('the recorded data folders hold every type of event', () => {
  const events = RELEASES.flatMap(({ facts }) =>
    Object.values(facts.sessions).flatMap(({ events }) => events),
  );
  const held = new Set(events.map(({ type }) => type));
  const missing = eventPayload.options.map(({ shape }) => shape.type.value).filter((type) => !held.has(type));
  expect(missing, 'Cause them in every-event.ts, and record this version: see docs/testing.md').toEqual([]);
});

test('the comparison of APIs finds a lost route, field or value and a new demand, and lets additions pass', () => {
  const some = ['health', 'sessions', 'sessions/{id}/events'].map((path) => `/api/v1/${path}`);
  const api = { paths: Object.fromEntries(some.map((path) => [path, RELEASES[0].api.paths[path]])) };
  const schemaOf = ({ content }) => content['application/json'].schema;
  const after = (change) => {
    const later = structuredClone(api);
    const { post } = later.paths['/api/v1/sessions'];
    const { items } = schemaOf(later.paths['/api/v1/sessions/{id}/events'].get.responses[200]).properties
      .events;
    change({
      paths: later.paths,
      body: schemaOf(post.requestBody),
      reply: schemaOf(post.responses[201]),
      items,
    });
    return brokenPromises(api, later).join('\n');
  };
  expect(after(({ paths }) => delete paths['/api/v1/health'])).toContain('lost: GET /api/v1/health');
  expect(after(({ reply }) => delete reply.properties.seq)).toMatch(/^lost: POST .*\.seq$/m);
  expect(after(({ body }) => body.properties.mode.enum.shift())).toMatch(/^lost: .*\.mode = /);
  expect(after(({ body }) => body.required.push('ref'))).toMatch(/^new: .*\.ref is required$/);
  expect(after(({ items }) => delete items.allOf[1].oneOf[0].properties.text)).toContain(
    '<type=message.queued>.text',
  );
  expect(after(({ body }) => (body.properties.extra = { type: 'object', required: ['a'] }))).toBe('');
});

test('a break of the API passes only with a later upgrade step that names its route and what changed', () => {
  const changelog = [
    '## Unreleased',
    '- `GET /a` has a new `size`.',
    '### Upgrading from 0.2.0',
    '| Read `title` from `GET /a` | Read `name` |',
    '| Send the `mode` `auto` to `POST /a` | Leave it out |',
    '- `GET /b` is removed.',
    '## 0.2.0',
    '### Upgrading from 0.1.0',
    '- `GET /c` is removed.',
  ].join('\n');
  const announced = [
    'lost: GET /api/v1/a answers 200 application/json.items[].title always',
    'lost: POST /api/v1/a takes application/json.mode = "auto"',
    'lost: GET /api/v1/b',
    'lost: GET /api/v1/b answers 200 application/json.id',
  ];
  const silent = [
    'lost: GET /api/v1/a',
    'lost: GET /api/v1/a answers 200 application/json.size',
    'new: POST /api/v1/a takes application/json.title is required',
  ];
  const older = 'lost: GET /api/v1/c';
  const since = (version) =>
    unannounced([...announced, ...silent, older], upgradeStepsSince(version, changelog));
  expect(since('0.2.0')).toEqual([...silent, older]);
  expect(since('0.1.0')).toEqual(silent);
});

describe.each(RELEASES)('what $version left', (release) => {
  const { sessions, answers, account, secret } = release.facts;
  const steps = { lead: [] };
  let model, berth, api;

  beforeAll(async () => {
    model = await startScriptedModel();
    scriptTeam(model, steps);
    berth = await newBerth({ model });
    api = berth.api;
    release.unpackInto(berth.folder);
  });
  afterAll(async () => {
    await berth?.dispose();
    await model?.close();
  });

  // The tests follow one installation through its upgrade, in order.
  test('can be backed up before its first start', async () => {
    expect(await runBerth(berth, ['backup', 'before.tar.gz'])).toMatchObject({ code: 0, stderr: '' });
  });

  test('opens, and finishes the turn that was under way', async () => {
    await berth.restart();
    const { id, history } = sessions.running;
    expect((await api.untilIdle(id)).status).toBe('idle');
    expect(historyOf(model.requests[0]).slice(0, history.length)).toEqual(history);
    expect(model.requests[0].results[0].text).toContain('unknown');
  });

  test('is whole', async () => {
    for (const { id, events } of Object.values(sessions)) {
      const read = (await api.events(id)).slice(0, events.length);
      expect(read).toMatchObject(events);
      expect(foldEvents(EMPTY_TRANSCRIPT, read).items.length).toBeGreaterThan(1);
    }
    for (const [path, answer] of Object.entries(answers))
      expect(await (await api.request('GET', path)).json(), path).toMatchObject(answer);
    expect((await berth.as().request('POST', '/sign-in', account)).status).toBe(200);
    expect((await berth.as(account.token).session(sessions.tools.id)).status).toBe('idle');
  });

  test('has a cap on sessions, and no session that only its plan had opened', async () => {
    const get = async (path) => (await api.request('GET', path)).json();
    expect((await get('/caps')).defaults.sessionUsd).toBe(25);
    expect((await get(`/sessions/${sessions.waiting.id}/access`)).openToProject).toBe(false);
  });

  test('runs the call that waited, once a person allows it', async () => {
    const { id } = sessions.waiting;
    const [card] = (await api.session(id)).pending;
    await api.request('POST', `/approvals/${card.id}`, { decision: 'allow' });
    await api.untilIdle(id);
    expect(await api.readFile(id, 'approved')).toBe('');
    await api.request('PUT', `/sessions/${id}/mode`, { mode: 'sandbox' });
  });

  test.each(Object.keys(sessions))(
    'continues its %s session, with its history, files and secrets',
    async (name) => {
      const { id, history } = sessions[name];
      if ((await api.session(id)).archivedAt) await api.request('POST', `/sessions/${id}/restore`);
      const command = `cat notes.txt; echo; [ "$KEY" = ${secret.split('').join("''")} ] && echo "$GREETING"`;
      steps.lead.push(call('Bash', { command }), say('Done.'));
      await api.send(id, 'Carry on.');
      expect((await api.untilIdle(id)).status).toBe('idle');
      const last = model.requests.findLast((request) => senderOf(request) === 'lead');
      expect(last.results[0].text.trim()).toBe(`Notes of ${id}\nhello`);
      expect(historyOf(last).slice(0, history.length)).toEqual(history);
      model.assertClean();
    },
  );

  test.each(['rewound', 'archived'])(
    'has checkpoints in its %s session that the server copies and rewinds to',
    async (name) => {
      const session = rewindable(api, model, sessions[name].id);
      const [{ id }] = (await session.checkpoints()).checkpoints;
      const store = join(berth.dataDir, 'checkpoints', `${session.id}.git`);
      await until('its copy', () => existsSync(join(store, 'refs/checkpoints', id)));
      steps.lead.push(call('Bash', { command: 'rm -rf ~/.berth notes.txt' }), say('Done.'));
      await api.send(session.id, 'Tidy up.');
      await api.untilIdle(session.id);
      expect(await session.rewind(id)).toMatchObject({ status: 200 });
      expect(await session.read('notes.txt')).toBe(`Notes of ${session.id}`);
    },
  );

  test('has an API that this version still serves, but for what the changelog gives an upgrade step', async () => {
    const current = await (await api.request('GET', '/openapi.json')).json();
    const announced = upgradeStepsSince(release.version, readFileSync(packageFile('CHANGELOG.md'), 'utf8'));
    expect(unannounced(brokenPromises(release.api, current), announced)).toEqual([]);
  });

  test('has a backup that this version restores', async () => {
    const restored = await newBerth({ model });
    onTestFinished(() => restored.dispose());
    expect(await runBerth(restored, ['restore', release.backup])).toMatchObject({ code: 0, stderr: '' });
    await restored.restart();
    const { id } = sessions.running;
    expect((await restored.api.untilIdle(id)).status).toBe('idle');
    expect(await restored.api.readFile(id, 'notes.txt')).toBe(`Notes of ${id}`);
  });
});
