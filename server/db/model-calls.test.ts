import { expect, test } from 'vitest';
import { addUsage, NO_USAGE } from '@/lib/protocol/content';
import { describeCost } from '@/lib/protocol/spending';
import { openDatabase } from './database';
import { insertModelCall, sessionUsage, usageByAgent, usageByModel } from './model-calls';

test.each([
  [[1.25, null, 0.5], '$1.75 + unknown'],
  [[null, 2], '$2.00 + unknown'],
  [[1, 2], '$3.00'],
  [[null, null], undefined],
])('calls that cost %j come to %s, stored or added up', (costs, shown) => {
  const database = openDatabase();
  const calls = costs.map((costUsd) => ({ ...NO_USAGE, inputTokens: 1, costUsd }));
  const place = { sessionId: 's', projectId: 'p', userId: 'u', agentId: 'main', model: 'm' };
  for (const usage of calls) insertModelCall(database, { ...place, at: '2026-01-01T00:00:00Z', ...usage });

  const sum = calls.reduce(addUsage, NO_USAGE);
  expect(describeCost(sum)).toBe(shown);
  expect(sessionUsage(database, 's')).toEqual(sum);
  expect(usageByAgent(database, 's')[0].usage).toEqual(sum);
  expect(usageByModel(database, 's')[0].usage).toEqual(sum);
});
