import { expect, onTestFinished, test, vi } from 'vitest';
import { say, startScriptedModel } from '@/e2e/model/scripted-model';
import { openDatabase } from '@/server/db/database';
import { insertModelCall } from '@/server/db/model-calls';
import { insertSession } from '@/server/db/sessions';
import { SessionLog } from '@/server/log/session-log';
import { NO_USAGE } from '@/lib/protocol/content';
import { askOnce } from './ask-once';
import { listCaps, metersOf, saveCaps } from './budget';
import { openModels } from './models';

function sessionCappedAt(caps) {
  const database = openDatabase();
  // The session has no project and no owner.
  database.$client.pragma('foreign_keys = OFF');
  saveCaps(database, caps, { id: 'admin', name: 'Admin' });
  const names = { id: 's', projectId: 'p', ownerId: 'u', ref: 'main', branch: 'b', sandboxId: 'x' };
  return {
    database,
    session: insertSession(database, { ...names, mode: 'sandbox', createdAt: '', updatedAt: '' }),
  };
}

test('a chore uses the small model, is metered with its cut attempts, and counts against the cap', async () => {
  const server = await startScriptedModel();
  onTestFinished(() => server.close());
  server.script([say('A ti').cut(), say('A title')]);
  const { database, session } = sessionCappedAt({ sessionUsd: 1 });
  const model = {
    api: server.api,
    baseUrl: server.url,
    apiKey: server.apiKey,
    model: 'large',
    smallModel: 'claude-haiku-5-5',
  };
  let obstacle;
  const models = openModels({ database, vault: undefined, settings: { model, network: {} } }, () => obstacle);
  const log = new SessionLog(database, session);
  const options = { record: (event) => log.append('main', [event]), signal: new AbortController().signal };
  const chore = () => askOnce(models.forSession(session, 'small'), { text: 'Name this' }, options);

  expect((await chore()).content).toEqual([{ type: 'text', text: 'A title' }]);
  const event = { type: 'usage.metered', endpointId: 'built-in', model: 'claude-haiku-5-5' };
  expect(log.eventsOf('main')).toMatchObject([event, event]);
  saveCaps(database, { sessionUsd: metersOf(database, session)[0].used }, { id: 'admin', name: 'Admin' });
  await expect(chore()).rejects.toMatchObject({ code: 'session_cap' });
  obstacle = 'The owner is disabled.';
  await expect(chore()).rejects.toMatchObject({ code: 'no_authority', message: obstacle });
  expect(server.requests).toHaveLength(2);
});

test("a month starts afresh at midnight UTC, and a session's spending stays", () => {
  const { database, session } = sessionCappedAt({ monthUsd: 10, sessionUsd: 10 });
  const call = { sessionId: 's', projectId: 'p', userId: 'u', agentId: 'main', model: 'm', ...NO_USAGE };
  insertModelCall(database, { ...call, at: '2026-01-31T23:59:59.000Z', costUsd: null, inputTokens: 7 });
  insertModelCall(database, { ...call, at: '2026-01-31T23:59:59.000Z', costUsd: 2 });
  onTestFinished(() => void vi.useRealTimers());
  const usedAt = (time) => {
    vi.setSystemTime(time);
    return metersOf(database, session).map(({ scope, unit, used }) => `${scope} ${used} ${unit}`);
  };
  const ofSession = ['session 2 usd', 'session 7 tokens'];
  expect(usedAt('2026-01-31T23:59:59.999Z')).toEqual(['month 2 usd', 'month 7 tokens', ...ofSession]);
  expect(usedAt('2026-02-01T00:00:00.000Z')).toEqual(['month 0 usd', 'month 0 tokens', ...ofSession]);
});

test('a session is capped at $25, and at as many million tokens without a price, unless an admin chose otherwise', () => {
  expect(listCaps(openDatabase()).defaults).toEqual({ sessionUsd: 25 });
  const capsUnder = (stored) => {
    const { database, session } = sessionCappedAt(stored);
    return metersOf(database, session).flatMap(({ scope, cap }) => (scope === 'session' ? [cap] : []));
  };
  expect(capsUnder({ monthUsd: 300 })).toEqual([25, 25_000_000]);
  expect(capsUnder({ sessionUsd: 40 })).toEqual([40, 40_000_000]);
  expect(capsUnder({ sessionUsd: null })).toEqual([]);
});
