import { expect, test } from 'vitest';
import { openDatabase } from '@/server/db/database';
import { selectAudit } from '@/server/features/audit/search';
import { auditDecision } from './audit-entries';

const KEY = `ghp_${'aB3dE6gH9'.repeat(4)}`;

test("an entry outlives its session, so it keeps no key from a call or from a decision's reason", () => {
  const database = openDatabase();
  auditDecision(
    database,
    { id: 'session', projectId: 'project', ownerId: 'owner' },
    {
      type: 'tool.refused',
      name: 'Bash',
      judged: { input: { command: `echo ${KEY}` } },
      decision: { outcome: 'deny', by: 'hook', reason: `It holds ${KEY}` },
    },
  );
  expect(selectAudit(database, undefined, 1)).toMatchObject([
    { subject: 'echo [redacted]', details: { reason: 'It holds [redacted]' } },
  ]);
});
