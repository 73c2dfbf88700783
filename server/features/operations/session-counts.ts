import { count } from 'drizzle-orm';
import type { SessionStatus } from '@/lib/protocol/sessions';
import type { Database } from '@/server/db/database';
import { sessions } from '@/server/db/schema/sessions';

export function countSessions(database: Database): Map<SessionStatus, number> {
  const { status } = sessions;
  const rows = database.select({ status, number: count() }).from(sessions).groupBy(status).all();
  return new Map(rows.map((row) => [row.status, row.number]));
}
