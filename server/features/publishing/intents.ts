import { findSession } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { notFound } from '@/server/platform/refusal';
import type { Intent } from '@/server/session/intents';
import { COMMIT } from './commit';
import { ABANDONING, decisionIntent, type MirrorOf, updateIntent } from './update';

/** What a killed server may have left half done. */
export function publishingIntents(services: Pick<Core, 'database' | 'projects'>): Intent[] {
  const mirrorOf: MirrorOf = (sessionId) => {
    const row = findSession(services.database, sessionId);
    if (!row) throw notFound('session');
    return services.projects.mirrorOf(row.projectId);
  };
  return [COMMIT, updateIntent(mirrorOf), ABANDONING, decisionIntent(mirrorOf)];
}
