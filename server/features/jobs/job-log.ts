import type { EventOf, SessionEvent } from '@/lib/protocol/events';
import type { Job } from '@/lib/protocol/jobs';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';

export interface LoggedJob {
  started: EventOf<'job.started'>;
  ended?: EventOf<'job.ended'>;
}

/** By id, oldest first. */
export function readJobs(database: Database, sessionId: string): Map<string, LoggedJob> {
  const jobs = new Map<string, LoggedJob>();
  for (const event of eventsOfTypes(database, sessionId, ['job.started', 'job.ended']))
    addToJobs(jobs, event);
  return jobs;
}

export function addToJobs(jobs: Map<string, LoggedJob>, event: SessionEvent): void {
  if (event.type === 'job.started') jobs.set(event.jobId, { started: event });
  const job = event.type === 'job.ended' && jobs.get(event.jobId);
  if (job) job.ended = event;
}

export function shown({ started, ended }: LoggedJob): Job {
  const { jobId, command, description, agentId, at } = started;
  const end = ended && { outcome: ended.outcome, exitCode: ended.exitCode, at: ended.at };
  return { jobId, command, description, agentId, startedAt: at, end };
}

/** Whether Stop came after a person's last message. */
export function isHushed(database: Database, sessionId: string): boolean {
  const events = eventsOfTypes(database, sessionId, ['jobs.hushed', 'message.queued']);
  return events.findLast((event) => !('source' in event))?.type === 'jobs.hushed';
}
