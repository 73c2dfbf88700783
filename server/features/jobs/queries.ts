import { eq } from 'drizzle-orm';
import type { Database } from '@/server/db/database';
import { sessionsWithJobs } from './tables';

export function markJobs(database: Database, sessionId: string, running: boolean): void {
  if (running) database.insert(sessionsWithJobs).values({ sessionId }).onConflictDoNothing().run();
  else database.delete(sessionsWithJobs).where(eq(sessionsWithJobs.sessionId, sessionId)).run();
}

export function sessionIdsWithJobs(database: Database): string[] {
  return database
    .select()
    .from(sessionsWithJobs)
    .all()
    .map(({ sessionId }) => sessionId);
}
