// Searches and exports an audit log of 1,000,000 entries. A search is for a page of 50, and the median of three.
import { sql } from 'drizzle-orm';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { auditPage } from '@/lib/protocol/audit';
import type { Database } from '@/server/db/database';
import { checkHealth, type Figures, ms, percentile, seed, slowdown, timed } from './measure';

const ENTRIES = 1_000_000;

const SEARCHES = {
  'The first page': '',
  'A page near the end': 'before=1000',
  'One old session': 'sessionId=session-3',
  "One person's answers": 'personId=person-1',
  'Text that is nowhere (reads every entry)': 'text=nowhere',
};

/** One entry every 30 seconds, 200 to a session, in ten projects. A person answered one in a thousand. */
function fill(database: Database): void {
  database.run(sql`
    with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${ENTRIES})
    insert into audit_log (at, category, action, outcome, subject, person_id, project_id, session_id, seq, details)
    select strftime('%Y-%m-%dT%H:%M:%fZ', 1700000000 + n * 30, 'unixepoch'), 'decision', 'call.allowed', 'allow',
      'npm test -- src/billing/part-' || n || '.ts 2>&1 | tail -40',
      iif(n % 1000 = 0, 'person-' || (n / 1000 % 50), null), 'project-' || (n / 200 % 10), 'session-' || (n / 200),
      n % 200, '{"tool":"Bash","by":"mode","mode":"sandbox","agent":"main"}'
    from numbers`);
}

async function measure(berth: Berth): Promise<Figures> {
  await seed(berth, fill);
  const figures: Figures = {};
  for (const [label, query] of Object.entries(SEARCHES)) {
    const times: number[] = [];
    while (times.length < 3)
      times.push(await timed(() => berth.api.json(auditPage, 'GET', `/audit?${query}`)));
    figures[label] = ms(percentile(times, 50));
  }
  const download = async (): Promise<void> => {
    const { ok, body } = await berth.api.request('GET', '/audit/export?projectId=project-1');
    if (!ok || !body) throw new Error('The export failed.');
    figures['CSV of one project (100,000 entries)'] = ms(
      await timed(() => body.pipeTo(new WritableStream())),
    );
  };
  const meanwhile = await slowdown('/health during that export', () => checkHealth(berth), download);
  return { ...figures, ...meanwhile };
}

export async function auditBench(): Promise<Figures> {
  const berth = await startBerth();
  return measure(berth).finally(() => berth.dispose());
}
