import { expect, test } from 'vitest';
import { openDatabase } from '@/server/db/database';
import { auditLog } from '@/server/db/schema/audit';
import { searchAudit } from './search';

test('paging gives every entry once, across the edges of the stretches that one query reads', async () => {
  const database = openDatabase();
  const ids = [70_000, 60_001, 60_000, 59_999, 50_000, 20_002, 20_001, 10_001, 10_000, 2, 1];
  const entry = { at: '2030-01-01T00:00:00.000Z', category: 'rules', action: 'a', subject: 's' } as const;
  database
    .insert(auditLog)
    .values(ids.map((id) => ({ id, ...entry })))
    .run();

  for (const limit of [1, 2, 3, 11, 50]) {
    const seen: number[] = [];
    for (let more = true; more; ) {
      const page = await searchAudit(database, { limit, before: seen.at(-1) }, new AbortController().signal);
      expect(page.entries).not.toEqual([]);
      seen.push(...page.entries.map(({ id }) => id));
      more = page.more;
    }
    expect(seen).toEqual(ids);
  }
});
