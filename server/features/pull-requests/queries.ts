import { and, eq, isNotNull, isNull, or, sql } from 'drizzle-orm';
import type { SessionPullRequest } from '@/lib/protocol/pull-requests';
import type { Database } from '@/server/db/database';
import { finder } from '@/server/db/prepared';
import { sessions } from '@/server/db/schema/sessions';
import { pullRequests } from '@/server/features/forge';
import { pullRequestStates } from './tables';

export const findState = finder(pullRequestStates, pullRequestStates.sessionId);

/** Enough of a session's pull request to tell whether a hint is about it. */
export interface Followed {
  sessionId: string;
  branch: string;
  number: number | null;
  state: SessionPullRequest['state'] | null;
  base: string | null;
  headCommit: string | null;
  /** Its last reading did. */
  failed: boolean;
}

const field = <Name extends keyof SessionPullRequest>(name: Name) =>
  sql<SessionPullRequest[Name] | null>`${pullRequestStates.state} ->> ${name}`;

/** The sessions that are not archived, and have pushed or have a pull request. */
export function listFollowed(database: Database, projectId: string, limit = -1): Followed[] {
  return database
    .select({
      sessionId: sessions.id,
      branch: sessions.branch,
      number: pullRequests.number,
      state: field('state'),
      base: field('base'),
      headCommit: field('headCommit'),
      failed: isNotNull(pullRequestStates.error).mapWith(Boolean),
    })
    .from(sessions)
    .leftJoin(pullRequests, eq(pullRequests.sessionId, sessions.id))
    .leftJoin(pullRequestStates, eq(pullRequestStates.sessionId, sessions.id))
    .where(
      and(
        eq(sessions.projectId, projectId),
        isNull(sessions.archivedAt),
        or(isNotNull(pullRequests.sessionId), isNotNull(pullRequestStates.sessionId)),
      ),
    )
    .limit(limit)
    .all();
}
