import { findSession } from '@/server/db/sessions';
import type { Core, Feature } from '@/server/feature';
import { notFound } from '@/server/platform/refusal';
import { COMMIT } from './commit';
import { publishingRoutes } from './routes';
import { ABANDONING, decisionIntent, type MirrorOf, updateIntent } from './update';

export { walk } from './commit-files';
export { recordAction } from './record';
export { requireAgentsAtRest, branchStatusOf } from './branch-status';

/** Commits, updates and pushes a session's branch, and opens its pull request. */
export function publishingFeature(core: Core): Feature {
  const mirrorOf: MirrorOf = (sessionId) => {
    const row = findSession(core.database, sessionId);
    if (!row) throw notFound('session');
    return core.projects.mirrorOf(row.projectId);
  };
  const intents = [COMMIT, updateIntent(mirrorOf), ABANDONING, decisionIntent(mirrorOf)];
  return { routes: publishingRoutes(core), intents };
}
