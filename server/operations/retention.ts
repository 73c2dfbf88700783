import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { sessionsQuietSince } from '@/server/db/expired-sessions';
import { findSession } from '@/server/db/sessions';
import { logger } from '@/server/platform/logger';
import type { Settings } from '@/server/platform/settings';
import type { Sandboxes } from '@/server/sandbox/sandbox';
import type { Sessions } from '@/server/session/sessions';

const HOUR_MS = 60 * 60_000;

interface Services {
  settings: Pick<Settings, 'retentionDays'>;
  database: Database;
  sandboxes: Pick<Sandboxes, 'active'>;
  sessions: Pick<Sessions, 'remove'>;
}

/** Deletes sessions that have been quiet for too long, now and every hour. Gives the function that stops it. */
export function enforceRetention({ settings, database, sandboxes, sessions }: Services): () => Promise<void> {
  const { retentionDays: days } = settings;
  if (days === undefined) return async () => {};
  let stopped = false;

  async function expire(id: string, since: string): Promise<void> {
    // Somebody may have come back while others were deleted.
    const row = sessionsQuietSince(database, since, id).length > 0 && findSession(database, id);
    if (!row || sandboxes.active().some((sandbox) => sandbox.id === row.sandboxId)) return;
    await sessions.remove(id);
    recordAudit(database, {
      category: 'settings',
      action: 'session.expired',
      subject: row.branch,
      projectId: row.projectId,
      sessionId: id,
      details: { days },
    });
    logger.info({ session: id, days }, 'Deleted a session that was past its retention');
  }

  const sweep = async (): Promise<void> => {
    const since = new Date(Date.now() - days * 24 * HOUR_MS).toISOString();
    for (const id of sessionsQuietSince(database, since)) {
      if (stopped) return;
      await expire(id, since).catch((error: unknown) =>
        logger.warn({ err: error, session: id }, 'A session that is past its retention could not be deleted'),
      );
    }
  };

  let sweeping = Promise.resolve();
  const startSweep = (): void => {
    sweeping = sweeping
      .then(sweep)
      .catch((error: unknown) => logger.error({ err: error }, 'Retention failed'));
  };
  const timer = setInterval(startSweep, HOUR_MS).unref();
  startSweep();
  return () => {
    stopped = true;
    clearInterval(timer);
    return sweeping;
  };
}
