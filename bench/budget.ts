// Times the check of the caps before a request, and the month's report, over 50,000 calls. It starts no server.
import { dayOf, monthUpTo } from '@/lib/protocol/spending';
import { reportSpending } from '@/server/db/daily-spending';
import { openDatabase } from '@/server/db/database';
import { insertModelCall } from '@/server/db/model-calls';
import { requireBudget, saveCaps } from '@/server/model/budget';
import { type Figures, ms, percentile, timed } from './measure';

const CALLS = 50_000;
const CALLS_PER_SESSION = 1000;

async function median(work: () => unknown): Promise<number> {
  const times: number[] = [];
  while (times.length < 51) times.push(await timed(async () => work()));
  return percentile(times, 50);
}

/** One person's busy month in ten projects, in a database in memory. */
export async function budgetBench(): Promise<Figures> {
  const database = openDatabase();
  saveCaps(database, { sessionUsd: 1e6, monthUsd: 1e6 }, { id: 'admin', name: 'Admin' });
  const check = (): void => requireBudget(database, { ownerId: 'person', id: 'session-0' }, 'usd');
  const empty = await median(check);

  const month = monthUpTo(dayOf(new Date()));
  const usage = {
    inputTokens: 5,
    outputTokens: 300,
    cacheReadTokens: 40_000,
    cacheWriteTokens: 900,
    costUsd: 0.01,
  };
  for (let call = 0; call < CALLS; call++) {
    const session = Math.floor(call / CALLS_PER_SESSION);
    const at = new Date(month.from);
    at.setUTCDate(1 + (call % new Date(month.to).getUTCDate()));
    const names = { sessionId: `session-${session}`, projectId: `project-${session % 10}`, userId: 'person' };
    insertModelCall(database, { ...names, agentId: 'main', model: 'model', at: at.toISOString(), ...usage });
  }
  const busy = await median(check);
  return {
    'A check of the caps, with no calls': ms(empty),
    'With 50,000 this month, 1,000 in the session': `${ms(busy)} (${(busy / empty).toFixed(1)} ×)`,
    "The month's report": ms(await median(() => reportSpending(database, month))),
  };
}
