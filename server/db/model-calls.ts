import { count, eq, sql } from 'drizzle-orm';
import { costOfSum, NO_USAGE, type Usage } from '@/lib/protocol/content';
import { BUILT_IN_ENDPOINT } from '@/lib/protocol/models';
import { dayOf } from '@/lib/protocol/spending';
import { addToDay, total } from './daily-spending';
import type { Database } from './database';
import { inserter, prepared } from './prepared';
import { modelCalls } from './schema/sessions';

type ModelCall = typeof modelCalls.$inferInsert & Usage;

const insertCall = inserter(modelCalls);

export function insertModelCall(database: Database, call: ModelCall): void {
  insertCall(database, call);
  const { userId, projectId, endpointId = BUILT_IN_ENDPOINT, model, at } = call;
  addToDay(database, { userId, projectId, endpointId, model, day: dayOf(new Date(at)) }, call);
}

const spendingOf = prepared((database) => {
  const { costUsd, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, sessionId } = modelCalls;
  const all = sql`${inputTokens} + ${outputTokens} + ${cacheReadTokens} + ${cacheWriteTokens}`;
  const sums = { usd: total(costUsd), tokens: sql<number>`total(${all}) filter (where ${costUsd} is null)` };
  return database
    .select(sums)
    .from(modelCalls)
    .where(eq(sessionId, sql.placeholder('sessionId')))
    .prepare();
});

/** What counts against a session's caps: the known cost, and the tokens of calls that have none. */
export function sessionSpending(database: Database, sessionId: string): { usd: number; tokens: number } {
  return spendingOf(database).get({ sessionId }) ?? { usd: 0, tokens: 0 };
}

const USAGE_SUMS = {
  inputTokens: total(modelCalls.inputTokens),
  outputTokens: total(modelCalls.outputTokens),
  cacheReadTokens: total(modelCalls.cacheReadTokens),
  cacheWriteTokens: total(modelCalls.cacheWriteTokens),
  knownUsd: total(modelCalls.costUsd),
  unpriced: sql<number>`count(*) - count(${modelCalls.costUsd})`,
};

function usageOf({ knownUsd, unpriced, ...tokens }: Record<keyof typeof USAGE_SUMS, number>): Usage {
  return { ...tokens, ...costOfSum(knownUsd, unpriced === 0) };
}

export function sessionUsage(database: Database, sessionId: string): Usage {
  const sums = database.select(USAGE_SUMS).from(modelCalls).where(eq(modelCalls.sessionId, sessionId)).get();
  return sums ? usageOf(sums) : NO_USAGE;
}

export function usageByAgent(database: Database, sessionId: string): { agentId: string; usage: Usage }[] {
  return database
    .select({ agentId: modelCalls.agentId, sums: USAGE_SUMS })
    .from(modelCalls)
    .where(eq(modelCalls.sessionId, sessionId))
    .groupBy(modelCalls.agentId)
    .all()
    .map(({ agentId, sums }) => ({ agentId, usage: usageOf(sums) }));
}

export function usageByModel(
  database: Database,
  sessionId: string,
): { model: string; calls: number; usage: Usage }[] {
  return database
    .select({ model: modelCalls.model, calls: count(), sums: USAGE_SUMS })
    .from(modelCalls)
    .where(eq(modelCalls.sessionId, sessionId))
    .groupBy(modelCalls.model)
    .all()
    .map(({ sums, ...model }) => ({ ...model, usage: usageOf(sums) }));
}
