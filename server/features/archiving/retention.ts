import { and, eq, inArray, lt, notInArray, sql } from 'drizzle-orm';
import pLimit from 'p-limit';
import { findArchiveNote } from '@/server/db/archive-notes';
import type { Database } from '@/server/db/database';
import { events, sessions } from '@/server/db/schema/sessions';
import { findSession, type SessionRow } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { terminals } from '@/server/features/terminals';
import { orAbort } from '@/server/platform/abort';
import { logger } from '@/server/platform/logger';
import { archiveSession } from './archiving';
import { publishedTips, remoteHas } from './losses';

const HOUR_MS = 60 * 60_000;
/** The transcript and the audit log name it where they would a person. */
const RETENTION = { id: 'retention', name: 'Retention' };

/**
 * Deletes sessions that have been quiet for too long, or archives them if they hold unpublished work, now and every
 * hour. Gives the function that stops it.
 */
export function enforceRetention(services: Core): () => Promise<void> {
  const { settings, database, projects, sandboxes, sessions } = services;
  const { retentionDays: days } = settings;
  if (days === undefined) return async () => {};
  // A sandbox can take longer than the server has to stop. The next start repairs what is cut short.
  const stopping = new AbortController();
  const { signal } = stopping;

  async function tipsOf(row: SessionRow): Promise<string[] | null | undefined> {
    // Until archiving has ended, the note may be that of an earlier archive.
    if (row.archivedAt) return row.checkedOut ? null : findArchiveNote(database, row.id)?.publishedTips;
    await projects.refresh(row.projectId);
    const { workspace } = sessions.get(row.id);
    await workspace.settled();
    return publishedTips(projects, row, workspace);
  }

  async function isPublished(row: SessionRow): Promise<boolean> {
    const tips = await tipsOf(row);
    return tips ? remoteHas(projects, row, tips) : false;
  }

  async function expire(id: string, since: string): Promise<void> {
    // Somebody may come back during any wait.
    const isQuiet = (): boolean => !signal.aborted && sessionsQuietSince(database, since, id).length > 0;
    const row = isQuiet() && findSession(database, id);
    if (!row || sandboxes.active().some((sandbox) => sandbox.id === row.sandboxId)) return;
    const published = await orAbort(isPublished(row), signal);
    if (!isQuiet()) return;
    if (published) {
      await sessions.remove(id, { action: 'session.expired', details: { days } });
      logger.info({ session: id, days }, 'Deleted a session that was past its retention');
    } else if (!row.archivedAt) {
      await orAbort(archiveSession(services, row, RETENTION), signal);
      logger.info({ session: id, days }, 'Archived a session that was past its retention');
    }
  }

  const sweep = async (): Promise<void> => {
    const since = new Date(Date.now() - days * 24 * HOUR_MS).toISOString();
    for (const id of sessionsQuietSince(database, since)) {
      if (signal.aborted) return;
      await expire(id, since).catch((error: unknown) =>
        logger.warn({ err: error, session: id }, 'A session that is past its retention was left as it is'),
      );
    }
  };

  const inTurn = pLimit(1);
  const startSweep = (): void => {
    inTurn(sweep).catch((error: unknown) => logger.error({ err: error }, 'Retention failed'));
  };
  const timer = setInterval(startSweep, HOUR_MS).unref();
  startSweep();
  return () => {
    stopping.abort(new Error('The server is stopping.'));
    clearInterval(timer);
    return inTurn(() => {});
  };
}

/** The sessions with no turn or terminal, in which nothing has happened since that time. With `id`, at most that one. */
export function sessionsQuietSince(database: Database, time: string, id?: string): string[] {
  const lastEventAt = sql`(select ${events.at} from ${events} where ${events.sessionId} = ${sessions.id}
    order by ${events.seq} desc limit 1)`;
  return database
    .select({ id: sessions.id })
    .from(sessions)
    .where(
      and(
        id === undefined ? undefined : eq(sessions.id, id),
        inArray(sessions.status, ['idle', 'error']),
        lt(sessions.updatedAt, time),
        notInArray(sessions.id, database.select({ id: terminals.sessionId }).from(terminals)),
        sql`coalesce(${lastEventAt}, '') < ${time}`,
      ),
    )
    .all()
    .map((row) => row.id);
}
